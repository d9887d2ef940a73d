package multicast

import (
	"cmp"
	"slices"

	"ibkit/fabric"
	"ibkit/internal/lists"
	"ibkit/internal/paths"
	"ibkit/internal/paths/digraph"
	"ibkit/umad/mad"
)

// Loop is a group whose packets are copied round a circle for ever.
type Loop struct {
	LID   mad.LID
	Exits []*fabric.Port // by which the packets leave each switch of the circle
}

// Cut is a group with members that cannot hear most of the others, or cannot be heard by them.
type Cut struct {
	LID     mad.LID
	Members int
	CutOff  []*fabric.Port
	// Omitted is the ports that their switch's entry lacks, though the other end of the link is part of the tree.
	Omitted []*fabric.Port
	// Idle is the ports by which the parts that are cut off try to reach the rest, though they carry no traffic.
	Idle []*fabric.Port
}

// Inspect follows the tree of each group. Where a tree leads to a switch whose table was not read, it assumes the best.
func (m *Map) Inspect() (loops []Loop, cuts []Cut) {
	isEnd := lists.Set(m.ends)
	for _, lid := range m.LIDs {
		t, offTree := m.treeOf(lid), m.offTree(lid)
		if len(t.ports)+len(offTree) == 0 {
			continue
		}
		if exits := t.loop(); exits != nil {
			loops = append(loops, Loop{lid, exits})
		}
		cut := t.cut(isEnd, offTree)
		if len(cut.CutOff) > 0 && cut.Members > 1 { // a subnet manager builds no tree for one member
			cuts = append(cuts, cut)
		}
	}
	return loops, cuts
}

func (m *Map) offTree(lid mad.LID) (ports []*fabric.Port) {
	for _, b := range m.Broadcasts {
		if b.MLID == lid {
			ports = append(ports, b.OffTree...)
		}
	}
	return lists.Distinct(ports)
}

// tree is the entries of the switches for one group.
type tree struct {
	lid    mad.LID
	ports  []*fabric.Port // those that packets are copied to, switch by switch
	exits  map[*fabric.Node][]*fabric.Port
	unread map[*fabric.Node]bool
}

func (m *Map) treeOf(lid mad.LID) *tree {
	t := &tree{lid: lid, exits: map[*fabric.Node][]*fabric.Port{}, unread: map[*fabric.Node]bool{}}
	for _, n := range m.switches {
		switch ports, known := exits(n, lid); {
		case !known:
			t.unread[n] = true
		case len(ports) > 0:
			t.exits[n], t.ports = ports, append(t.ports, ports...)
		}
	}
	return t
}

// loop relies on this: a switch copies a packet to each port of the entry, except to the one that it came in by.
func (t *tree) loop() []*fabric.Port {
	links := lists.Filter(t.ports, toSwitch)
	vertex := make(map[*fabric.Port]int32, len(links))
	for i, p := range links {
		vertex[p] = int32(i)
	}
	next := make([][]int32, len(links))
	for i, p := range links {
		for _, onward := range t.exits[p.Peer.Node] {
			if onward != p.Peer && toSwitch(onward) {
				next[i] = append(next[i], vertex[onward])
			}
		}
	}
	cycle := digraph.FromLists(next).Cycle()
	if cycle == nil {
		return nil
	}
	return lists.Map(cycle, func(i int32) *fabric.Port { return links[i] })
}

// leadsToUnknown reports whether p's link is up, but leads to a node that did not answer or whose table was not read.
func (t *tree) leadsToUnknown(p *fabric.Port) bool {
	if p.Peer == nil {
		return p.Info == nil || p.Up()
	}
	return t.unread[p.Peer.Node]
}

// parts labels the switches of the tree. Those with one label can all send to each other.
func (t *tree) parts() map[*fabric.Node]int32 {
	const unknown = 0 // stands for all that was not read, and passes everything on
	vertex := map[*fabric.Node]int32{}
	for _, p := range t.ports {
		if vertex[p.Node] == unknown {
			vertex[p.Node] = int32(len(vertex) + 1)
		}
	}
	next := make([][]int32, len(vertex)+1)
	for _, p := range t.ports {
		switch from := vertex[p.Node]; {
		case t.leadsToUnknown(p):
			next[from], next[unknown] = append(next[from], unknown), append(next[unknown], from)
		case toSwitch(p) && t.exits[p.Peer.Node] != nil:
			next[from] = append(next[from], vertex[p.Peer.Node])
		}
	}
	labels := digraph.FromLists(next).Components()
	parts := make(map[*fabric.Node]int32, len(vertex))
	for n, i := range vertex {
		parts[n] = labels[i]
	}
	return parts
}

// cut takes the part with the most members of each plane for the sound one.
func (t *tree) cut(isEnd map[*fabric.Port]bool, offTree []*fabric.Port) Cut {
	peers := lists.Map(t.ports, func(p *fabric.Port) *fabric.Port { return p.Peer })
	members := lists.Filter(peers, func(p *fabric.Port) bool { return isEnd[p] })
	parts, sound := t.parts(), map[int32]bool{}
	partOf := func(member *fabric.Port) int32 { return parts[member.Peer.Node] }
	_, byPlane := lists.GroupBy(members, paths.PlaneOf)
	for _, plane := range byPlane {
		sound[lists.CensusOf(lists.Map(plane, partOf)).Commonest(cmp.Compare)] = true
	}
	cut := Cut{LID: t.lid, Members: len(members) + len(offTree)}
	cut.CutOff = lists.Filter(members, func(p *fabric.Port) bool { return !sound[partOf(p)] })
	if len(cut.CutOff) > 0 {
		for _, p := range t.ports {
			switch {
			case t.leadsToUnknown(p):
			case toSwitch(p) && !slices.Contains(t.exits[p.Peer.Node], p.Peer):
				cut.Omitted = append(cut.Omitted, p.Peer)
			case !paths.Carries(p) && !sound[parts[p.Node]]:
				cut.Idle = append(cut.Idle, p)
			}
		}
	}
	for _, p := range offTree {
		cut.CutOff, cut.Omitted = append(cut.CutOff, p), append(cut.Omitted, p.Peer)
	}
	return cut
}
