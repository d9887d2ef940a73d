// Package fabricdiff says how a fabric has changed between two times.
package fabricdiff

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"ibkit/fabric"
	"ibkit/internal/match"
	"ibkit/internal/names/namemap"
	"ibkit/internal/text/natural"
	"ibkit/umad/mad"
)

// Kind is what sort of change one is.
type Kind string

// The kinds.
const (
	NodeGone          Kind = "node_gone"
	NodeSilent        Kind = "node_silent"
	NodeReplaced      Kind = "node_replaced"
	NodeAdded         Kind = "node_added"
	NodeRenamed       Kind = "node_renamed"
	LinkLost          Kind = "link_lost"
	LinkSlowed        Kind = "link_slowed"
	LinkMoved         Kind = "link_moved"
	LinkGained        Kind = "link_gained"
	LinkFaster        Kind = "link_faster"
	LinkState         Kind = "link_state_changed"
	CableReplaced     Kind = "cable_replaced"
	SMChanged         Kind = "sm_changed"
	LIDChanged        Kind = "lid_changed"
	PartitionsChanged Kind = "partitions_changed"
	FirmwareChanged   Kind = "firmware_changed"
	RoutesChanged     Kind = "routes_changed"
	ErrorsRose        Kind = "errors_rose"
)

// wording is how a kind is counted in the summary. The kinds are reported in this order.
var wording = []struct {
	kind      Kind
	one, many string
}{
	{NodeGone, "node gone", "nodes gone"},
	{NodeSilent, "node silent", "nodes silent"},
	{NodeReplaced, "node replaced", "nodes replaced"},
	{NodeAdded, "node added", "nodes added"},
	{NodeRenamed, "node renamed", "nodes renamed"},
	{LinkLost, "link lost", "links lost"},
	{LinkSlowed, "link slowed", "links slowed"},
	{LinkMoved, "link moved", "links moved"},
	{LinkGained, "link gained", "links gained"},
	{LinkFaster, "link faster", "links faster"},
	{LinkState, "link in another state", "links in another state"},
	{CableReplaced, "cable or module replaced", "cables or modules replaced"},
	{SMChanged, "change of subnet manager", "changes of subnet manager"},
	{LIDChanged, "LID changed", "LIDs changed"},
	{PartitionsChanged, "port in other partitions", "ports in other partitions"},
	{FirmwareChanged, "node with other firmware", "nodes with other firmware"},
	{RoutesChanged, "switch rerouted", "switches rerouted"},
	{ErrorsRose, "port with new errors", "ports with new errors"},
}

// Result is the differences between two states of a fabric.
type Result struct {
	// OldTime is when the old state was read, or nil for a listing or a cache file.
	OldTime time.Time
	// NewTime is when the new state was read, or nil for a listing or a cache file.
	NewTime time.Time
	// Same is true if no change was found in what could be compared.
	Same bool
	// Summary has the number of changes of each kind that occurs.
	Summary map[Kind]int
	// Changes lists the changes.
	Changes []Change
	// NotCompared lists what could not be compared, for people; for example, what one side does not hold.
	NotCompared []string
	// OldGaps lists the parts of the fabric that could not be read in the old state.
	OldGaps []fabric.Gap
	// NewGaps lists the parts of the fabric that could not be read in the new state.
	NewGaps []fabric.Gap
}

// Change is one difference.
type Change struct {
	// Kind is one of "node_gone", "node_silent", "node_replaced", "node_added", "node_renamed", "link_lost", "link_slowed",
	// "link_moved", "link_gained", "link_faster", "link_state_changed", "cable_replaced", "sm_changed", "lid_changed",
	// "partitions_changed", "firmware_changed", "routes_changed" and "errors_rose".
	Kind Kind
	// Text describes the change, for people.
	Text string
	// Old lists the nodes or ports concerned, as they were.
	Old []Place
	// New lists the nodes or ports concerned, as they are now.
	New []Place
	// Routes is how many destinations the switch now routes differently. Only "routes_changed" has it.
	Routes *int `json:",omitempty"`
	// Counters says how much each counter rose, at least. Only "errors_rose" has it.
	Counters map[string]uint64 `json:",omitempty"`

	// Partitions has the old and new P_Keys. Only "partitions_changed" has it.
	Partitions *PartitionChange `json:",omitempty"`
	// Firmware has the old and new firmware. Only "firmware_changed" has it.
	Firmware *FirmwareChange `json:",omitempty"`
	// Cable has the old and new cable or module. Only "cable_replaced" has it.
	Cable *CableChange `json:",omitempty"`
}

// Place is a node, or a port of one.
type Place struct {
	// NodeType is the type of the node: "CA" (an adapter), "Switch" or "Router".
	NodeType mad.NodeType
	// NodeGUID is the GUID of the node.
	NodeGUID mad.GUID
	// Name is the node's name from the node name map, or else the short form of its description, such as "leaf01".
	Name string
	// Port is the number of the port, or nil for a whole node.
	Port *mad.PortNum
	// LID is the base LID of the port, or nil if it is not known.
	LID *mad.LID
	// Width is the active width of the link, such as "4x", or nil if it is not known.
	Width mad.Width
	// Speed is the active speed of the link, such as "NDR", or nil if it is not known.
	Speed mad.Speed
}

// comparison is the state of one Compare.
type comparison struct {
	Result
	old, now State
	names    namemap.Map
	namer    *namemap.Namer
	match    *match.Match
}

// Compare lists the differences from old to now.
func Compare(old, now State, names namemap.Map) Result {
	c := &comparison{
		old: old, now: now, names: names,
		namer: names.Namer(old.Fabric, now.Fabric), match: match.Fabrics(old.Fabric, now.Fabric),
	}
	c.OldTime, c.NewTime, c.OldGaps, c.NewGaps, c.Summary = old.Time, now.Time, old.Gaps, now.Gaps, map[Kind]int{}
	c.nodes()
	c.links()
	c.cables()
	c.addresses()
	c.managers()
	c.partitions()
	c.firmware()
	c.routes()
	c.errors()
	rank := map[Kind]int{}
	for i, w := range wording {
		rank[w.kind] = i
	}
	slices.SortStableFunc(c.Changes, func(a, b Change) int {
		return cmp.Or(cmp.Compare(rank[a.Kind], rank[b.Kind]), natural.Compare(a.Text, b.Text))
	})
	c.Same = len(c.Changes) == 0
	return c.Result
}

func (c *comparison) add(kind Kind, old, now []Place, layout string, args ...any) *Change {
	c.Summary[kind]++
	c.Changes = append(c.Changes, Change{Kind: kind, Text: fmt.Sprintf(layout, args...), Old: old, New: now})
	return &c.Changes[len(c.Changes)-1]
}

// unknown reports whether either side's file leaves the things out.
func (c *comparison) unknown(things fabric.Unknown) bool {
	return (c.old.Fabric.Unknown | c.now.Fabric.Unknown).Has(things)
}

func (c *comparison) name(n *fabric.Node) string {
	return c.namer.Name(n)
}

func (c *comparison) label(p *fabric.Port) string {
	return fmt.Sprintf("%s[%d]", c.name(p.Node), p.Number)
}

func (c *comparison) node(n *fabric.Node) []Place {
	return []Place{{NodeType: n.Type(), NodeGUID: n.GUID(), Name: c.names.Short(n)}}
}

func (c *comparison) ports(ports ...*fabric.Port) []Place {
	var places []Place
	for _, p := range ports {
		if p == nil {
			continue
		}
		place := c.node(p.Node)[0]
		place.Port, place.Width, place.Speed = &p.Number, p.Link().Width, p.Link().Speed
		if info := p.Base().Info; info != nil {
			place.LID = &info.LID
		}
		places = append(places, place)
	}
	return places
}
