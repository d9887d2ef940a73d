package replace

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"ibkit/fabric"
	"ibkit/internal/fault"
	"ibkit/internal/lists"
	"ibkit/internal/names/hostlist"
	"ibkit/internal/names/namemap"
	"ibkit/internal/offline/cables"
	"ibkit/internal/text/natural"
	"ibkit/umad/mad"
)

// Contents is what a new file holds.
type Contents struct {
	Fabric    *fabric.Fabric // nil if it holds no cabling
	Names     namemap.Map
	Hosts     []string // of a file for a scheduler
	Anonymous bool
	Extras    []Extra
}

// Loss is what an old file holds and a new one lacks.
type Loss struct{ hosts, nodes, cables share }

// share is the lost part of one sort of thing.
type share struct {
	lost []string
	of   int
}

// large means more than a tenth. One alone is never much, unless it is all.
func (s share) large() bool {
	return len(s.lost)*10 > s.of && (len(s.lost) > 1 || s.of == 1)
}

func (s share) describe(things, list string) string {
	return fmt.Sprintf("%d of its %d %s (%s)", len(s.lost), s.of, things, list)
}

func (s share) first(count int) string {
	if len(s.lost) <= count {
		return strings.Join(s.lost, ", ")
	}
	return fmt.Sprintf("%s, and %d more", strings.Join(s.lost[:count], ", "), len(s.lost)-count)
}

// Any reports whether anything would be lost.
func (l Loss) Any() bool { return len(l.hosts.lost)+len(l.cables.lost) > 0 }

// Large reports whether the loss is more than the daily changes of a cluster explain.
func (l Loss) Large() bool { return l.hosts.large() || l.nodes.large() || l.cables.large() }

// String names what would be lost, as in "4 of its 12 hosts (node[0005-0008])".
func (l Loss) String() string {
	if len(l.hosts.lost) > 0 {
		return l.hosts.describe("hosts", hostlist.Compress(l.hosts.lost))
	}
	text := l.cables.describe("cables", l.cables.first(8))
	if len(l.nodes.lost) > 0 {
		return l.nodes.describe("nodes", l.nodes.first(20)) + " and " + text
	}
	return text
}

// Compare returns what would be lost if now replaced the file at path, which has passed [Check]. It refuses
// if it cannot tell.
func Compare(path string, kind Kind, now Contents) (Loss, error) {
	head, err := headOf(path)
	if head == nil || kind.read == nil {
		return Loss{}, err
	}
	old, err := kind.read(path)
	lacking := lists.Filter(old.extras, func(extra Extra) bool { return !slices.Contains(now.Extras, extra) })
	switch {
	case err != nil:
		return Loss{}, fault.New(fault.Refused, "%s is not replaced, because ibkit cannot tell what would be lost: %w", path, err).
			Advise("give the output another name, or use --force")
	case now.Anonymous && !old.anonymous && len(old.cables) > 0:
		return Loss{}, fault.New(fault.Refused, "%s has the real names, so an anonymized snapshot does not replace it", path).
			Advise("give the output another name")
	case len(lacking) > 0:
		return Loss{}, fault.New(fault.Refused, "%s is not replaced, because it has %s, which the new file lacks", path, lacking[0]).
			Advise("give the output another name, or use --force")
	case old.anonymous:
		return lossByCount(old.cables, now), nil
	}
	loss := lossOfCables(old, now)
	loss.hosts = lostHosts(old.hosts, now.Hosts)
	return loss, nil
}

func lostHosts(old, now []string) share {
	kept := map[string]bool{}
	for _, host := range now {
		kept[strings.ToLower(host)] = true
	}
	slices.SortFunc(old, natural.Compare)
	old = slices.Compact(old)
	return share{of: len(old), lost: slices.DeleteFunc(old, func(host string) bool { return kept[strings.ToLower(host)] })}
}

// lossByCount is for an anonymized file, whose names and GUIDs match nothing.
func lossByCount(old []cables.Cable, now Contents) Loss {
	kept := 0
	if now.Fabric != nil {
		kept = len(cables.Of(now.Fabric, (*fabric.Node).Name))
	}
	lost := slices.Repeat([]string{"anonymized"}, max(len(old)-kept, 0))
	return Loss{cables: share{lost, len(old)}}
}

func lossOfCables(old record, now Contents) Loss {
	find := newFinder(old.cables, now)
	loss := Loss{cables: share{of: len(old.cables)}}
	seen := map[cables.End]bool{}
	for _, c := range old.cables {
		if p := find.cable(c); p == nil {
			loss.cables.lost = append(loss.cables.lost, find.cableLabel(c))
		} else if gbps := p.Link().NominalGbps(); old.rated && gbps > 0 && gbps < c.Gbps {
			loss.cables.lost = append(loss.cables.lost, fmt.Sprintf("%s at %g Gb/s, which now has %g", find.cableLabel(c), c.Gbps, gbps))
		}
		for _, node := range []cables.End{{Name: c.A.Name, GUID: c.A.GUID}, {Name: c.B.Name, GUID: c.B.GUID}} {
			if !seen[node] && len(find.nodes(node)) == 0 {
				loss.nodes.lost = append(loss.nodes.lost, find.label(node))
			}
			seen[node] = true
		}
	}
	loss.nodes.of = len(seen)
	slices.SortFunc(loss.nodes.lost, natural.Compare)
	return loss
}

// finder looks for the nodes and cables of an old file in the new fabric.
type finder struct {
	byGUID map[mad.GUID][]*fabric.Node // of the node or of a port; nodes may share one
	byName map[string][]*fabric.Node
	shared map[string]bool // the names that the old file gives to several GUIDs
}

func newFinder(old []cables.Cable, now Contents) finder {
	f := finder{map[mad.GUID][]*fabric.Node{}, map[string][]*fabric.Node{}, map[string]bool{}}
	found := cmp.Or(now.Fabric, new(fabric.Fabric))
	for p := range found.EndPorts() {
		f.byGUID[p.GUID] = append(f.byGUID[p.GUID], p.Node)
	}
	for _, n := range found.Nodes {
		f.byGUID[n.GUID()] = append(f.byGUID[n.GUID()], n)
		host, _ := now.Names.Host(n)
		for _, name := range slices.Compact([]string{now.Names.Of(n), n.Name(), n.ShortName(), host}) {
			f.byName[strings.ToLower(name)] = append(f.byName[strings.ToLower(name)], n)
		}
	}
	delete(f.byGUID, 0)
	delete(f.byName, "")
	owners := map[string]mad.GUID{}
	for _, c := range old {
		for _, end := range []cables.End{c.A, c.B} {
			if owner, known := owners[end.Name]; known && owner != end.GUID {
				f.shared[end.Name] = true
			}
			owners[end.Name] = end.GUID
		}
	}
	return f
}

// nodes returns those that an end may mean. A device that was replaced under its name is not lost.
func (f finder) nodes(end cables.End) []*fabric.Node {
	if nodes := f.byGUID[end.GUID]; nodes != nil {
		return nodes
	}
	if f.shared[end.Name] && end.GUID != 0 {
		return nil
	}
	return f.byName[strings.ToLower(end.Name)]
}

// cable returns an end of c in the new fabric, or nil.
func (f finder) cable(c cables.Cable) *fabric.Port {
	far := f.nodes(c.B)
	for _, n := range f.nodes(c.A) {
		if p := n.Port(c.A.Port); p != nil && p.Peer != nil && p.Peer.Number == c.B.Port && slices.Contains(far, p.Peer.Node) {
			return p
		}
	}
	return nil
}

func (f finder) cableLabel(c cables.Cable) string {
	return fmt.Sprintf("%s[%d] - %s[%d]", f.label(c.A), c.A.Port, f.label(c.B), c.B.Port)
}

func (f finder) label(end cables.End) string {
	if end.GUID != 0 && (end.Name == "" || f.shared[end.Name]) {
		return strings.TrimSpace(end.Name + " " + end.GUID.String())
	}
	return end.Name
}
