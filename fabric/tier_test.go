package fabric_test

import (
	"strings"
	"testing"

	"ibkit/fabric"
	"ibkit/umad/mad"
)

// sketch builds a graph from words such as "l1-s1,s2", which cables l1 to s1 and to s2. A name that
// starts with h is a host, and one that starts with a is an aggregation node.
func sketch(text string) (*fabric.Fabric, map[string]*fabric.Node) {
	f, nodes, used := new(fabric.Fabric), map[string]*fabric.Node{}, map[string]mad.PortNum{}
	nextPort := func(name string) *fabric.Port {
		if nodes[name] == nil {
			info, description := mad.NodeInfo{NodeType: mad.NodeSwitch, NumPorts: 16, NodeGUID: mad.GUID(len(nodes) + 1)}, mad.MakeText(name)
			switch name[0] {
			case 'a':
				description = mad.MakeText("Mellanox Technologies Aggregation Node")
				fallthrough
			case 'h':
				info.NodeType = mad.NodeCA
			}
			nodes[name] = f.Add(info)
			nodes[name].Description = &description
		}
		used[name]++
		return nodes[name].AddPort(used[name])
	}
	for word := range strings.FieldsSeq(text) {
		from, peers, _ := strings.Cut(word, "-")
		for peer := range strings.SplitSeq(peers, ",") {
			fabric.Connect(nextPort(from), nextPort(peer))
		}
	}
	f.Index()
	return f, nodes
}

func TestTiers(t *testing.T) {
	const two = "l1-h1,h2,h3,s1,s2 l2-h4,h5,h6,s1,s2 l3-h7,h8,s1,s2 "
	const three = two + "l4-h9,ha,s3,s4 l5-hb,hc,s3,s4 c1-s1,s3 c2-s2,s4 "
	for name, text := range map[string]string{
		"one switch":           "l1-h1,h2",
		"no hosts":             "l1-l2",
		"ring":                 "l1-h1,l2 l2-h2,l3 l3-h3,l4 l4-h4,l1",
		"two tiers":            two,
		"three tiers":          three,
		"aggregation nodes":    three + "s1-a1 s2-a2 c1-a3 l1-a4",
		"hosts on the spines":  two + "s1-hx s2-hy,hz",
		"leaf without hosts":   three + "l9-s1,s2",
		"pod without hosts":    three + "s5-c1 s6-c2 l8-s5,s6 l9-s5,s6",
		"leaf-to-leaf cable":   two + "l1-l3",
		"nearly empty leaf":    two + "l9-hx,s1,s2 s1-hy,hz",
		"cable between spines": three + "s1-s2",
	} {
		f, _ := sketch(text)
		tiers := f.Tiers()
		for _, n := range f.Switches() {
			if got := tiers.Of(n); got.String()[0] != n.Name()[0] {
				t.Errorf("%s: %s is taken for a %s", name, n.Name(), got)
			}
		}
	}
	f, nodes := sketch(three)
	if tiers := f.Tiers(); tiers.Top() != fabric.Core || len(tiers.Switches(fabric.Spine)) != 4 || len(tiers.Uplinks(nodes["l1"])) != 2 {
		t.Errorf("top %v, spines %v, uplinks %v", tiers.Top(), tiers.Switches(fabric.Spine), tiers.Uplinks(nodes["l1"]))
	}
}

func TestCutOff(t *testing.T) {
	_, nodes := sketch("l1-h1,h2,h3,s1,s1,hd l2-h4,a1,s1,hd")
	for _, c := range []struct {
		node string
		port mad.PortNum
		want string
	}{{"l1", 1, "h1"}, {"h1", 1, "h1"}, {"l1", 4, ""}, {"l1", 6, ""}, {"l2", 2, ""}, {"l2", 3, "h4"}, {"s1", 3, "h4"}, {"l1", 9, ""}} {
		var got []string
		for _, n := range nodes[c.node].Port(c.port).CutOff() {
			got = append(got, n.Name())
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s[%d] cuts off %v, want %q", c.node, c.port, got, c.want)
		}
	}
}

func TestNamesInDescriptions(t *testing.T) {
	for description, want := range map[string]string{
		"gpu017 mlx5_3 ":           "gpu017|mlx5_3|gpu017 mlx5_3",
		"gpu017.example.org HCA-1": "gpu017|HCA-1|gpu017.example.org HCA-1",
		"gpu017":                   "gpu017||gpu017",
		"localhost HCA-1":          "||localhost HCA-1",
		"MT4129 ConnectX7   Mellanox Technologies": "||MT4129 ConnectX7 Mellanox Technologies",
	} {
		text := mad.MakeText(description)
		n := &fabric.Node{Info: mad.NodeInfo{NodeType: mad.NodeCA}, Description: &text}
		if host, adapter := n.Host(); host+"|"+adapter+"|"+n.ShortName() != want {
			t.Errorf("%q: host %q, adapter %q, short name %q", description, host, adapter, n.ShortName())
		}
	}
	for description, want := range map[string]string{"MF0;leaf14:MQM8700/U1": "leaf14", "MF0;core1:CS7500/L05/U1": "core1/L05/U1", "MF0;odd": "MF0;odd"} {
		text := mad.MakeText(description)
		if got := (&fabric.Node{Description: &text}).ShortName(); got != want {
			t.Errorf("%q is shortened to %q", description, got)
		}
	}
}
