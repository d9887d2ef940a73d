package report

// Kind is what sort of finding one is, with all that the rest of the check must know of it. It is declared once,
// beside the rule that reports it.
type Kind struct {
	// Name is released, and never changes. docs/checks.md or docs/host.md has a row for each.
	Name string
	Rank Rank
	// Parts says what a silence must name to hide a finding that gathers several things.
	Parts Parts
	// OnMostLinks ends the sentence "7 of its 8 links ...". If it is set, findings on most links of one switch, or on
	// all of one host, are folded into one.
	OnMostLinks string
	// OfModule means that a module can cause it. Such findings on the ports of one cage are folded into one.
	OfModule bool
	// SetByManager means that the subnet manager brings the fault about or ends it, so that many have one cause.
	SetByManager bool
	// Notes, if it is set, folds all the notes of this kind into one.
	Notes *Notes
	// Blocks means that the ports of such a finding carry no data, and Lost that their cables are not there.
	Blocks, Lost bool
	// WholeSubnet means that such a finding concerns every job, wherever it is.
	WholeSubnet bool
}

func (k Kind) String() string { return k.Name }

// JSONView gives the name.
func (k Kind) JSONView() any { return k.Name }

// Notes words the one note that stands for many.
type Notes struct{ Things, Summary, Advice string }

// Rank orders the findings of one severity, the lowest first. Of two findings on one cable, that with the lower
// rank is taken for the cause. A kind's rank is one of these bands, plus its place in the band.
type Rank int

// The bands.
const (
	RankSubnet Rank = 100 * (1 + iota)
	RankNodes
	RankLinks
	RankRoutes
	RankHosts
	RankCabling
	RankSymptoms
)

// Parts is the things that a finding gathers.
type Parts uint8

// The parts.
const (
	Whole        Parts = iota // it is one thing, and any of its places stands for it
	ByNode                    // each of Nodes
	ByCable                   // each pair of Ports
	ByPlace                   // each of Ports and Nodes
	ByLostUplink              // the switches below the first of Nodes or, if that is alone, its own ports
)

// The kinds that the checks of a fabric and of a host both report.
var (
	LocalPortDown = Kind{Name: "local_port_down", Rank: RankSubnet, WholeSubnet: true}
	LinkStuck     = Kind{
		Name: "link_stuck", Rank: RankLinks + 10, OnMostLinks: "are up but carry no data", SetByManager: true, Blocks: true,
	}
	LinkDegraded   = Kind{Name: "link_degraded", Rank: RankLinks + 60, OnMostLinks: "run below their rate", OfModule: true}
	MissingAdapter = Kind{Name: "missing_adapter", Rank: RankHosts + 10}
)

// Severity is how much a finding matters.
type Severity uint8

// The severities.
const (
	Info    Severity = iota // worth knowing; the fabric is still healthy
	Warning                 // it costs speed or redundancy
	Error                   // traffic is lost, or cannot flow
)

func (s Severity) String() string { return [...]string{"info", "warning", "error"}[s] }
