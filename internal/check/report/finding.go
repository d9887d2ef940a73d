package report

import (
	"cmp"
	"slices"

	"ibkit/fabric"
	"ibkit/internal/text/natural"
	"ibkit/umad/mad"
)

// Finding is one cause of trouble.
type Finding struct {
	// Kind is the stable name of this kind of finding, such as "link_errors". The manual's page docs/checks.md lists the kinds.
	Kind Kind
	// Severity is one of "error" (traffic is lost), "warning" (speed or redundancy is lost) and "info" (not a fault).
	Severity Severity
	// Subject says where the fault is, for people, such as "leaf14[17] - spine3[4]".
	Subject string
	// Summary says what is wrong, in one line for people.
	Summary string
	// Evidence has the further lines of the finding, for people.
	Evidence []string
	// Counters has the error counters behind the finding, and behind the findings that were merged into it.
	Counters []Count
	// Measures has the other figures behind the finding, and behind the findings that were merged into it.
	Measures []Measure
	// Advice is the next step, for people.
	Advice string
	// Ports lists the ports concerned. The two ends of a cable are next to each other if both are known.
	Ports []Port
	// Nodes lists the nodes that are concerned as a whole.
	Nodes []Node
	// Also lists the kinds of the findings that were merged into this one.
	Also []Kind
	// Pairs is how many pairs of the ports of --hosts have a route that crosses the fault. It is nil without --hosts, if the pairs
	// cannot be counted, or if AdaptivePairs is set.
	Pairs *int
	// AdaptivePairs is how many pairs have a shortest path that crosses the fault. It is set in place of Pairs if the hosts meet the
	// fault only under adaptive routing, and is nil otherwise.
	AdaptivePairs *int

	// The rest is for later rules and for folding, and is not shown.

	// Weight orders findings of one kind and severity, the greatest first.
	Weight float64 `json:"-"`
	// Cables has the near end of each cable whose fault this is. It is folded with their other faults.
	Cables []*fabric.Port `json:"-"`
	// Suspect is the end of its cable to work on first, if that is known.
	Suspect *fabric.Port `json:"-"`
	// InModule means that the fault was measured inside the module at Suspect, so the other end cannot be its cause.
	InModule bool `json:"-"`
	// ShortOfUplinks is the switches that it is known to cost an uplink.
	ShortOfUplinks []*fabric.Node `json:"-"`
	// Unconfigured is the nodes that no subnet manager can set up because of it.
	Unconfigured []*fabric.Node `json:"-"`
	// LinksOfSwitch counts the links, if the faults of most links of a switch were folded into this one.
	LinksOfSwitch int `json:"-"`
	// Example is then the fault of the worst of those links, in one line.
	Example string `json:"-"`
	// Cause names the finding that this one follows from, and is folded into.
	Cause Cause `json:"-"`
	// Replaces is the findings that this one takes the place of, since it knows better.
	Replaces []*Finding `json:"-"`
}

// Cause is the finding that another follows from.
type Cause struct {
	Finding *Finding // nil if there is none
	// Evidence is what the cause is to say of its effect.
	Evidence []string
	// Separate lets the effect be silenced by itself, and be shown by itself when the cause is silenced.
	// Otherwise it goes wherever the cause does.
	Separate bool
}

// Node is a node in a finding.
type Node struct {
	// Name is the node's name from the node name map, or else the short form of its description, such as "leaf01".
	Name string
	// NodeGUID is the GUID of the node. It is nil for a whole host, and for a node that only a plan names.
	NodeGUID *mad.GUID
	At       *fabric.Node `json:"-"` // nil if it is not in the graph
}

// AbsentNode is a node that is not in the graph. Its GUID is 0 if that is not known.
func AbsentNode(name string, guid mad.GUID) Node {
	if guid == 0 {
		return Node{Name: name}
	}
	return Node{Name: name, NodeGUID: &guid}
}

// Port is a port in a finding.
type Port struct {
	// Name is the short name of the node, such as "leaf01". Under check --local, it is the name of the device.
	Name string
	// NodeGUID is the GUID of the node, or nil if it is not known.
	NodeGUID *mad.GUID
	// Port is the number of the port.
	Port mad.PortNum
	// PortGUID is the GUID of the port, or nil if it is not known.
	PortGUID *mad.GUID
	// LID is the base LID of the port, or nil if it is not known.
	LID *mad.LID
	// Cage is the port's label on the front of the switch, such as "17/2", or nil if it is not known.
	Cage *string
	// Serial is the serial number of the cable or module in the port, or nil if it is not known.
	Serial *string
	At     *fabric.Port `json:"-"` // nil if it is not in the graph
}

// IsFault reports whether f is a warning or an error.
func (f *Finding) IsFault() bool { return f.Severity > Info }

// Is reports whether f is of that kind, or has one of that kind folded into it.
func (f *Finding) Is(kind Kind) bool { return f.Kind == kind || slices.Contains(f.Also, kind) }

// Root returns the finding that f will be folded into for its cause, or f itself.
func (f *Finding) Root() *Finding {
	for f.Cause.Finding != nil {
		f = f.Cause.Finding
	}
	return f
}

// Where returns the ports of the graph that f is at. Each stands for its cable, and port 0 for a whole switch.
func (f *Finding) Where() (ports []*fabric.Port) {
	for _, p := range f.Ports {
		if p.At != nil {
			ports = append(ports, p.At)
		}
	}
	for _, n := range f.Nodes {
		if n.At == nil {
			continue
		}
		for p := range n.At.Ports() {
			if p.Number == 0 || !n.At.IsSwitch() && p.Peer != nil {
				ports = append(ports, p)
			}
		}
	}
	return ports
}

// Sort puts the worst findings first.
func Sort(findings []*Finding) {
	slices.SortStableFunc(findings, func(a, b *Finding) int {
		return cmp.Or(cmp.Compare(b.Severity, a.Severity), cmp.Compare(a.Kind.Rank, b.Kind.Rank),
			cmp.Compare(b.Weight, a.Weight), natural.Compare(a.Subject, b.Subject))
	})
}

// FaultsFirst orders warnings and errors, which it takes for equal, before notes.
func FaultsFirst(a, b *Finding) int {
	return cmp.Compare(min(b.Severity, Warning), min(a.Severity, Warning))
}
