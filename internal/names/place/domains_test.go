package place

import (
	"testing"

	"ibkit/internal/fault"
	"ibkit/umad/mad"
)

func TestHostsOfTwoDomainsAreTwoPlaces(t *testing.T) {
	finder := site()
	other := finder.Fabric.Node(0x2c90300000080)
	other.Description = new(mad.MakeText("gpu1.example.net HCA-1"))
	for text, want := range map[string]fault.Kind{"gpu1": fault.Ambiguous, "gpu1.example": fault.Ambiguous, "gpu1.cluster": fault.NotFound} {
		p, _ := Parse(text)
		if ports, err := finder.Ports(p); fault.KindOf(err) != want {
			t.Errorf("%s: %d ports, %v", text, len(ports), err)
		}
	}
	p, _ := Parse("GPU1.example.net")
	if ports, err := finder.Ports(p); err != nil || len(ports) != 2 || ports[0].Node != other {
		t.Errorf("%d ports, %v", len(ports), err)
	}
}
