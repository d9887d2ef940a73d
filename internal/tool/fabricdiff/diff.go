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

// Result is all that differs.
type Result struct {
	OldTime, NewTime time.Time
	Same             bool
	Summary          map[Kind]int
	Changes          []Change
	NotCompared      []string // what one side does not hold, in words
	OldGaps, NewGaps []fabric.Gap
}

// Change is one difference. Old and New are the nodes or ports that it is about, as they were and are.
type Change struct {
	Kind     Kind
	Text     string
	Old, New []Place
	Routes   *int              `json:",omitempty"` // how many destinations a switch now sends another way
	Counters map[string]uint64 `json:",omitempty"` // by how much each rose, at least

	Partitions *PartitionChange `json:",omitempty"`
	Firmware   *FirmwareChange  `json:",omitempty"`
	Cable      *CableChange     `json:",omitempty"`
}

// Place is a node, or a port of one.
type Place struct {
	NodeType mad.NodeType
	NodeGUID mad.GUID
	Name     string
	Port     *mad.PortNum
	LID      *mad.LID
	Width    mad.Width
	Speed    mad.Speed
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
