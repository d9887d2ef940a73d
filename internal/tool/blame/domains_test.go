package blame

import (
	"testing"

	"ibkit/internal/tool/blame/joblog"
	"ibkit/umad/mad"
)

func TestHostsOfTwoDomainsAreTwoSuspects(t *testing.T) {
	tree := newTree()
	east, west := tree.Hosts[2], tree.Hosts[9]
	east.Description, west.Description = new(mad.MakeText("gpu01.east HCA-1")), new(mad.MakeText("gpu01.west HCA-1"))
	l := newLocator(Scene{Fabric: tree.Fabric})
	if l.nodePart(east) == l.nodePart(west) {
		t.Error("the two hosts are one part")
	}
	for _, name := range []string{"gpu01.west", "gpu01-ib0.west"} {
		if ports := l.locate(joblog.End{Host: name}).ports; len(ports) != 1 || ports[0].Node != west {
			t.Errorf("%s has %d ports", name, len(ports))
		}
	}
}
