package ledger

import (
	"slices"
	"time"

	"ibkit/fabric"
	"ibkit/internal/lists"
	"ibkit/internal/names/place"
	"ibkit/umad/mad"
)

// OutAt returns the entries of the cables that are out, and have one of some ports as an end.
func (l *Ledger) OutAt(ports []*fabric.Port) []*Entry {
	return lists.Filter(l.Out(), func(e *Entry) bool { return slices.ContainsFunc(ports, e.Has) })
}

// CutOff returns the entries of the cables that are out at a place which is no longer in the finder's fabric.
func (l *Ledger) CutOff(finder place.Finder, where place.Place) []*Entry {
	return l.OutAt(absentAt(l.Out(), finder, where))
}

// repairTime is how long after a restore a node that has not come back is still looked for at that port.
const repairTime = 24 * time.Hour

// PortsFacing returns the ports that were disabled to cut a place off, unless they have a link again. A port that has
// just been restored counts too.
func (l *Ledger) PortsFacing(finder place.Finder, where place.Place) []*fabric.Port {
	if l == nil {
		return nil
	}
	entries := lists.Filter(l.Entries, (*Entry).isUnderRepair)
	ports := lists.Map(absentAt(entries, finder, where), func(gone *fabric.Port) *fabric.Port { return l.lastAt(gone).Port.In(finder.Fabric) })
	return lists.Filter(lists.Distinct(ports), func(p *fabric.Port) bool { return p != nil && !p.HasLink() })
}

func (e *Entry) isUnderRepair() bool {
	return !e.isRestored() || time.Since(e.Restored.Time) < repairTime
}

// AwaitedAt returns the node that has not come back to p since its cable was last repaired, or nil.
func (l *Ledger) AwaitedAt(p *fabric.Port, f *fabric.Fabric) *End {
	if e := l.lastAt(p); e != nil && e.isUnderRepair() && e.Peer.In(f) == nil {
		return e.Peer
	}
	return nil
}

// lastAt returns the newest entry of which p is an end, or nil.
func (l *Ledger) lastAt(p *fabric.Port) *Entry {
	for _, e := range slices.Backward(l.Entries) {
		if e.Has(p) {
			return e
		}
	}
	return nil
}

// absentAt returns the ends of some entries that are at a place, and that discovery has not found.
func absentAt(entries []*Entry, finder place.Finder, where place.Place) []*fabric.Port {
	absent := place.Finder{Fabric: absentEnds(entries, finder.Fabric), Names: finder.Names, Labels: noLabels}
	gone, _ := absent.Ports(where) // a place that is not there either has no entries
	return lists.Filter(gone, func(p *fabric.Port) bool {
		return slices.ContainsFunc(entries, func(e *Entry) bool { return e.Has(p) })
	})
}

func noLabels(*fabric.Node) (map[mad.PortNum]string, error) { return nil, nil }

// absentEnds makes a graph of the ends that discovery has not found.
func absentEnds(entries []*Entry, found *fabric.Fabric) *fabric.Fabric {
	f, nodes := new(fabric.Fabric), map[GUID]*fabric.Node{}
	for _, e := range entries {
		for _, end := range []*End{&e.Port, e.Peer} {
			if end == nil || end.In(found) != nil {
				continue
			}
			if nodes[end.NodeGUID] == nil {
				info := mad.NodeInfo{NodeType: mad.NodeCA, NodeGUID: mad.GUID(end.NodeGUID), NumPorts: mad.NoRoute - 1}
				nodes[end.NodeGUID] = f.Add(info)
				nodes[end.NodeGUID].Description = new(mad.MakeText(end.Name))
			}
			if p := nodes[end.NodeGUID].AddPort(end.Port); p != nil {
				p.GUID = mad.GUID(end.PortGUID)
			}
		}
	}
	f.Index()
	return f
}
