package topology

import (
	"fmt"
	"strings"
	"testing"

	"ibkit/fabric"
	"ibkit/internal/fabrictest"
	"ibkit/umad/mad"
)

func rename(n *fabric.Node, name string) { n.Description = new(mad.MakeText(name)) }

func slurm(f *fabric.Fabric) (string, Result) {
	var text strings.Builder
	r := Of(f, nil, Options{NoMerge: true})
	r.WriteSlurm(&text)
	return text.String(), r
}

func TestSlurmListsEachHostOnce(t *testing.T) {
	tree := fabrictest.FatTree(fabrictest.Options{Hosts: 12, Unrouted: true})
	for i := range 4 { // the second leaf is the second rail of the first one's hosts
		rename(tree.Hosts[i], fmt.Sprintf("gpu%02d mlx5_2", i+1))
		rename(tree.Hosts[4+i], fmt.Sprintf("gpu%02d.example mlx5_10", i+1))
	}
	rename(tree.Hosts[9], "Mellanox Technologies Aggregation Node")
	rename(tree.Hosts[10], "bad,name[1] HCA-1")
	rename(tree.Leaves[2], "MF0;row 3:MQM8700/U1")
	rename(tree.Spines[2], "same")
	rename(tree.Spines[3], "same")
	got, r := slurm(tree.Fabric)
	want := fmt.Sprintf(`SwitchName=leaf001 Nodes=gpu[01-04]
SwitchName=row-3 Nodes=node[0009,0012]
SwitchName=S-%016x-sw Switches=leaf001,row-3
SwitchName=S-%016x-sw Switches=leaf001,row-3
SwitchName=spine001 Switches=leaf001,row-3
SwitchName=spine002 Switches=leaf001,row-3
`, uint64(tree.Spines[2].GUID()), uint64(tree.Spines[3].GUID()))
	sorted := func(text string) map[string]bool {
		lines := map[string]bool{}
		for line := range strings.Lines(text) {
			lines[line] = true
		}
		return lines
	}
	if fmt.Sprint(sorted(got)) != fmt.Sprint(sorted(want)) || len(r.Unnamed) != 1 || r.Unnamed[0] != tree.Hosts[10].GUID() {
		t.Errorf("got\n%swant\n%sunnamed: %v", got, want, r.Unnamed)
	}
}

func TestSlurmJoinsLeavesThatHaveNoSpine(t *testing.T) {
	tree := fabrictest.FatTree(fabrictest.Options{Hosts: 8, Unrouted: true})
	for port := mad.PortNum(5); port <= 8; port++ {
		fabric.Connect(tree.Leaves[0].Port(port), tree.Leaves[1].Port(port))
	}
	tree.Fabric.Index()
	want := "SwitchName=leaf001 Nodes=node[0001-0004]\nSwitchName=leaf002 Nodes=node[0005-0008]\nSwitchName=fabric-root Switches=leaf[001-002]\n"
	if got, _ := slurm(tree.Fabric); got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestSlurmKeepsTheHostsOfASpineInTheTree(t *testing.T) {
	tree := fabrictest.FatTree(fabrictest.Options{Hosts: 12, Unrouted: true})
	moved := tree.Hosts[11].Port(1)
	fabric.Connect(tree.Spines[0].Port(8), moved)
	tree.Fabric.Index()
	want := "SwitchName=spine001 Switches=leaf[001-003],spine001-hosts\nSwitchName=spine001-hosts Nodes=node0012\n"
	if got, _ := slurm(tree.Fabric); !strings.Contains(got, want) {
		t.Errorf("got\n%s", got)
	}
}

func TestDOTKeepsADescriptionText(t *testing.T) {
	tree := fabrictest.FatTree(fabrictest.Options{Unrouted: true})
	rename(tree.Hosts[0], "a\"] \\N &lt; \x1b")
	var text strings.Builder
	Of(tree.Fabric, nil, Options{}).WriteDOT(&text)
	if !strings.Contains(text.String(), `[label="a\"] \\N &amp;lt;  "]`) || strings.Count(text.String(), " -- ") != 24 {
		t.Errorf("got\n%s", &text)
	}
}
