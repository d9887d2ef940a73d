package namemap

import (
	"fmt"
	"testing"

	"ibkit/fabric"
	"ibkit/internal/lists"
	"ibkit/umad/mad"
)

func adapters(descriptions ...string) *fabric.Fabric {
	f := new(fabric.Fabric)
	for i, text := range descriptions {
		f.Add(mad.NodeInfo{NodeType: mad.NodeCA, NumPorts: 1, NodeGUID: mad.GUID(i + 1)}).Description = new(mad.MakeText(text))
	}
	return f
}

func TestOnlyNamesakesKeepTheirDomain(t *testing.T) {
	f := adapters("a.east x", "a.EAST. y", "a.west x", "b.east x", "b y", "10.0.0.1 x", "10.0.0.2 x", "localhost.one x", "localhost.two x")
	hosts := Map(nil).Hosts(f, nil, adapters("b.old x"))
	if got := fmt.Sprint(lists.Map(f.Nodes, hosts.Name), hosts.Namesakes()); got != "[a.east a.east a.west b b 10.0.0.1 10.0.0.2  ] [[a.east a.west]]" {
		t.Error(got)
	}
	if got := (Map{3: "c"}).Hosts(f).Name(f.Nodes[0]); got != "a" {
		t.Errorf("with its namesake renamed, the host is %q", got)
	}
}

func TestADomainMattersOnlyAmongNamesakes(t *testing.T) {
	hosts := Map(nil).Hosts(adapters("a.east.example x", "a.west.example x", "b.east x", "c.east x"))
	hosts.Note([]string{"c.east", "c.west", "b", "b.ib"})
	for pair, want := range map[[2]string]bool{
		{"a.east.example", "A"}: true, {"a.east.example", "a.East"}: true, {"b", "b.ib"}: true, {"b.east", "b.ib"}: true,
		{"a.east.example", "a.west.example"}: false, {"a.east.example", "a.e"}: false, {"c.east", "c.west"}: false,
		{"a", "b"}: false, {"10.0", "10.0.0.1"}: false,
	} {
		if hosts.MayBe(pair[0], pair[1]) != want || hosts.MayBe(pair[1], pair[0]) != want {
			t.Errorf("%q: want %t", pair, want)
		}
	}
}
