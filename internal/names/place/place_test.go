package place

import (
	"fmt"
	"strings"
	"testing"

	"ibkit/fabric"
	"ibkit/internal/fault"
	"ibkit/internal/lists"
	"ibkit/internal/names/namemap"
	"ibkit/umad/mad"
)

// site has node i at LID 4i, with the GUID 0x2c903000000i0. An adapter's port p adds p to both.
func site() Finder {
	f := new(fabric.Fabric)
	for i, name := range []string{
		"MF0;leaf02:MQM9700/U1", "Quantum Mellanox Technologies", "Quantum Mellanox Technologies", "rack 7", "rack",
		"gpu1.example.org mlx5_10", "gpu1.example.org mlx5_2", "oss1 HCA-1",
	} {
		guid, lid := mad.GUID(0x2c90300000010+16*i), mad.LID(4+4*i)
		info := mad.NodeInfo{NodeType: mad.NodeSwitch, NumPorts: 8, NodeGUID: guid, PortGUID: guid}
		if i > 4 {
			info.NodeType, info.NumPorts = mad.NodeCA, 2
		}
		n := f.Add(info)
		n.Description = new(mad.MakeText(name))
		numbers := map[int][]mad.PortNum{5: {1}, 6: {1}, 7: {1, 2}}[i]
		if n.IsSwitch() {
			numbers = []mad.PortNum{0}
		}
		for _, number := range numbers {
			p := n.AddPort(number)
			p.GUID, p.Info = guid+mad.GUID(number), &mad.PortInfo{LID: lid + mad.LID(number)}
		}
	}
	f.Index()
	labels := func(*fabric.Node) (map[mad.PortNum]string, error) {
		return map[mad.PortNum]string{1: "1/1", 2: "1/1/2", 3: "1/2", 5: "2/1/1"}, nil
	}
	return Finder{f, namemap.Map{0x2c90300000030: "spine 1"}, labels}
}

// find takes operands between bars, and gives each port as its node's index and its number.
func find(line string) (string, error) {
	p, err := Parse(strings.Split(line, "|")...)
	if err != nil {
		return "", err
	}
	ports, err := site().Ports(p)
	return strings.Join(lists.Map(ports, func(p *fabric.Port) string { return fmt.Sprint(uint64(p.Node.GUID())>>4&15-1, ":", p.Number) }), " "), err
}

func TestEveryFormFindsItsPorts(t *testing.T) {
	for want, lines := range map[string][]string{
		"0:3": {
			"leaf02[3]", "leaf02|3", " leaf02  3 ", "leaf02|1/2", "leaf02[1/2]", "leaf02|1/2/1", "LEAF02|3", "4|3", "4[3]",
			"MF0;leaf02:MQM9700/U1[3]", "0x0002c90300000010|3", "fe80::2:c903:0:10[3]", "leaf02[3] - spine03[6]:", "leaf02[3]:",
		},
		"0:2":                             {"leaf02|1/1/2"},
		"0:5":                             {"leaf02|2/1"},
		"0:3 0:4":                         {"leaf02[3,4]"},
		"1:7":                             {"Quantum Mellanox Technologies 0x0002c90300000020[7]", "Quantum|Mellanox|Technologies|0x0002c90300000020|7"},
		"2:7":                             {"spine 1[7]", "spine|1|7"},
		"3:1 3:2 3:3 3:4 3:5 3:6 3:7 3:8": {"rack 7"},
		"4:7":                             {"rack|7"},
		"6:1 5:1":                         {"gpu1", "gpu1.example.org", "gpu1.cluster", "gpu1|1"},
		"6:1":                             {"gpu1|mlx5_2", "gpu1.example.org|mlx5_2[1]", "29"},
		"7:1 7:2":                         {"oss1", "0x0002c90300000080"},
		"7:2":                             {"oss1|2", "34", "0x22", "0x0002c90300000082", "0002:c903:0000:0082", "fe80::2:c903:0:82", "33[2]"},
	} {
		for _, line := range lines {
			if got, err := find(line); got != want || err != nil {
				t.Errorf("%s: got %s, %v; want %s", line, got, err, want)
			}
		}
	}
}

func TestBadPlacesSayWhy(t *testing.T) {
	for line, want := range map[string]string{
		"": "empty", "leaf03[4]": `named "leaf03"`, "leaf02[9]": "no port 9", "leaf02|0": "no port 0", "leaf02|9/2": "labelled 9/2",
		"leaf02|1//2": "neither", "leaf02|300": "300", "Quantum|3": "any of 2 nodes", "99": "LID 99", "70000": "LID",
		"gpu1|mlx5_2[2]": "no link to this fabric", "oss1|1/2": "labels of oss1 HCA-1", "fe80::1": "GUID",
	} {
		if _, err := find(line); err == nil || !strings.Contains(err.Error(), want) || fault.AdviceOf(err) == "" {
			t.Errorf("%s: %v, advice %q", line, err, fault.AdviceOf(err))
		}
	}
}

func TestPortListsTheChoices(t *testing.T) {
	p, _ := Parse("gpu1")
	if _, err := site().Port(p); fault.KindOf(err) != fault.Ambiguous || !strings.Contains(err.Error(), "mlx5_10[1]") {
		t.Error(err)
	}
}

func FuzzPlace(f *testing.F) {
	for _, text := range []string{"leaf02[3,4]", "leaf02 1/2", "fe80::2:c903:0:82", "a 0x0002c90300000020[7]"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if got, err := find(text); (got == "") == (err == nil) {
			t.Errorf("%q: %q, %v", text, got, err)
		}
	})
}
