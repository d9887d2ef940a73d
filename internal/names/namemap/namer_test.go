package namemap_test

import (
	"testing"

	"ibkit/fabric"
	"ibkit/internal/names/namemap"
	"ibkit/umad/mad"
)

func graph(first mad.GUID, descriptions ...string) *fabric.Fabric {
	f := new(fabric.Fabric)
	for i, description := range descriptions {
		f.Add(mad.NodeInfo{NodeType: mad.NodeSwitch, NodeGUID: first + mad.GUID(i)}).Description = new(mad.MakeText(description))
	}
	f.Index()
	return f
}

func TestSharedNamesCarryTheGUID(t *testing.T) {
	now := graph(1, "Quantum", "Quantum  ", "MF0;leaf1:MQM8700/U1", "Quantum", "", "spine1", "other", "once shared")
	before := graph(0x21, "leaf1", "once shared", "once shared")
	namer := namemap.Map{4: "leaf4", 7: "spine1"}.Namer(now, nil, before)
	for i, want := range []string{
		"Quantum 0x0000000000000001", "Quantum 0x0000000000000002", "leaf1", "leaf4", "0x0000000000000005",
		"spine1 0x0000000000000006", "spine1 0x0000000000000007", "once shared 0x0000000000000008",
	} {
		if got := namer.Name(now.Nodes[i]); got != want {
			t.Errorf("node %d is %q, want %q", i+1, got, want)
		}
	}
}

func TestAbsentNodeIsToldFromItsNamesake(t *testing.T) {
	namer := namemap.Map(nil).Namer(graph(1, "Quantum", "leaf1"))
	for _, c := range []struct {
		name string
		guid mad.GUID
		want string
	}{{"Quantum", 9, "Quantum 0x0000000000000009"}, {"Quantum", 0, "Quantum"}, {"leaf1", 2, "leaf1"}, {"leaf2", 9, "leaf2"}} {
		if got := namer.Absent(c.name, c.guid); got != c.want {
			t.Errorf("%s with GUID %s is %q, want %q", c.name, c.guid, got, c.want)
		}
	}
}
