package ledger

import (
	"slices"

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
	absent := place.Finder{Fabric: l.absentEnds(finder.Fabric), Names: finder.Names, Labels: noLabels}
	gone, _ := absent.Ports(where) // a place that is not there either has no entries
	return l.OutAt(gone)
}

// PortsFacing returns the ports that were disabled to cut a place off, unless they have a link again.
func (l *Ledger) PortsFacing(finder place.Finder, where place.Place) []*fabric.Port {
	ports := lists.Map(l.CutOff(finder, where), func(e *Entry) *fabric.Port { return e.Port.In(finder.Fabric) })
	return lists.Filter(ports, func(p *fabric.Port) bool { return p != nil && !p.HasLink() })
}

func noLabels(*fabric.Node) (map[mad.PortNum]string, error) { return nil, nil }

// absentEnds makes a graph of the ends that are out, and that discovery has not found.
func (l *Ledger) absentEnds(found *fabric.Fabric) *fabric.Fabric {
	f, nodes := new(fabric.Fabric), map[GUID]*fabric.Node{}
	for _, e := range l.Out() {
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
