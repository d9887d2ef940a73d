package listing

import "ibkit/umad/mad"

// Spelling is what a type of node is called in each place.
type Spelling struct {
	Heading string // starts the line of a node
	ID      string // comes before its GUID, as in "S-0002c90300000010"
	GUIDKey string
	Report  string // in a --ports report
	List    string // in a --list
}

var spellings = [...]Spelling{
	mad.NodeCA:     {"Ca", `"H-`, "caguid=", "CA", "Ca"},
	mad.NodeSwitch: {"Switch", `"S-`, "switchguid=", "SW", "Switch"},
	mad.NodeRouter: {"Rt", `"R-`, "rtguid=", "RT", "Router"},
}

// SpellingOf returns the words for an adapter, a switch or a router.
func SpellingOf(t mad.NodeType) Spelling { return spellings[t] }

func asHeading(s Spelling) string { return s.Heading }
func asID(s Spelling) string      { return s.ID }
func asGUIDKey(s Spelling) string { return s.GUIDKey }
func asReport(s Spelling) string  { return s.Report }

// What stands for a width or speed that has no name.
const (
	UnknownWidth = "??"
	UnknownSpeed = "???"
)

// NameSeparator comes between the names of a cable's ends in a --ports report.
const NameSeparator = "' - '"
