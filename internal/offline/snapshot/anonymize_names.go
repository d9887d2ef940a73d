package snapshot

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"ibkit/fabric"
	"ibkit/internal/text/natural"
	"ibkit/umad/mad"
)

// namer replaces node descriptions. Only what matches one of its patterns whole is kept.
type namer struct {
	factory, managed, adapter *regexp.Regexp

	assigned bool
	numbers  map[string]map[string]int // by the stand-in's stem, then by the original
}

func newNamer() *namer {
	return &namer{
		factory: regexp.MustCompile(`^(|Mellanox Technologies Aggregation Node|QLogic Infiniband HCA|` +
			`(MT\d+ )?(ConnectX|ConnectIB|Connect-IB|BlueField|Quantum|Switch-?IB|SwitchX|Infiniscale)-?(\d+|IV)?` +
			`[ -]+Mellanox Technologies)$`),
		managed: regexp.MustCompile(`^MF0;([^:]*)(:[A-Z]{2,3}\d{4}[A-Z]?(/[LS]\d+)?/U\d+)$`),
		adapter: regexp.MustCompile(`^(HCA-|mlx\d_|mlx\d_bond_|hfi1_|qib|mthca|ib|ibs|ibp\d+s)\d+(f\d+)?$`),
		numbers: map[string]map[string]int{},
	}
}

// assign numbers the collected names in natural order.
func (n *namer) assign() {
	for _, numbers := range n.numbers {
		for i, name := range slices.SortedFunc(maps.Keys(numbers), natural.Compare) {
			numbers[name] = i + 1
		}
	}
	n.assigned = true
}

func (n *namer) standIn(stem, name string) string {
	if n.numbers[stem] == nil {
		n.numbers[stem] = map[string]int{}
	}
	if !n.assigned {
		n.numbers[stem][name] = 0
	}
	return fmt.Sprintf("%s%0*d", stem, max(len(fmt.Sprint(len(n.numbers[stem]))), 2), n.numbers[stem][name])
}

// text returns a description as it is until the numbers are assigned.
func (n *namer) text(original mad.Text, owner mad.NodeType) mad.Text {
	name := n.description(strings.TrimSpace(original.String()), owner)
	if !n.assigned {
		return original
	}
	return mad.MakeText(name)
}

func (n *namer) description(name string, owner mad.NodeType) string {
	const aggregation = "Aggregation Node"
	switch parts := n.managed.FindStringSubmatch(name); {
	case n.factory.MatchString(name):
		return name
	case strings.HasSuffix(name, aggregation):
		return n.standIn("sharp", name) + " " + aggregation
	case parts != nil:
		return "MF0;" + n.standIn("switch", parts[1]) + parts[2]
	case owner == mad.NodeSwitch:
		return n.standIn("switch", name)
	case owner == mad.NodeRouter:
		return n.standIn("router", name)
	}
	host, adapter, _ := strings.Cut(name, " ")
	if host = fabric.WithoutDomain(host); host != "localhost" {
		host = n.standIn("node", host)
	}
	adapter = strings.TrimSpace(adapter)
	if adapter != "" && !n.adapter.MatchString(adapter) {
		adapter = n.standIn("adapter", adapter)
	}
	return strings.TrimSpace(host + " " + adapter)
}
