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
	Kind     Kind
	Severity Severity
	Subject  string   // where it is, such as "leaf14[17] - spine3[4]"
	Summary  string   // what is wrong, in one line
	Evidence []string // further lines, with what follows from it
	Counters []Count  // the figures of Summary and Evidence, for programs
	Measures []Measure
	Advice   string // the next step
	Ports    []Port // both ends of each cable concerned, side by side where both are known
	Nodes    []Node // the nodes concerned as a whole
	Also     []Kind // the kinds of the findings that were folded into this one
	Pairs    *int   // in a narrowed report, how many pairs cross it; nil if that is not known
	// AdaptivePairs is set in place of Pairs if the tables' paths do not cross it. It counts the pairs with a shortest path that does.
	AdaptivePairs *int

	// The rest is for later rules and for folding, and is not shown.

	// Weight orders findings of one kind and severity, the greatest first.
	Weight float64 `json:"-"`
	// Cables has the near end of each cable whose fault this is. It is folded with their other faults.
	Cables []*fabric.Port `json:"-"`
	// Suspect is the end of its cable to work on first, if that is known.
	Suspect *fabric.Port `json:"-"`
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
	Name     string
	NodeGUID *mad.GUID    // nil for a node that only a plan knows, by name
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
	Name     string // of the node
	NodeGUID *mad.GUID
	Port     mad.PortNum
	PortGUID *mad.GUID
	LID      *mad.LID
	Cage     *string      // the label on a switch's front panel, such as "17/2"
	Serial   *string      // of the cable or module in it
	At       *fabric.Port `json:"-"` // nil if it is not in the graph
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
