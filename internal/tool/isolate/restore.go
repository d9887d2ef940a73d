package isolate

import (
	"context"
	"slices"
	"strings"

	"ibkit/fabric"
	"ibkit/internal/check/site"
	"ibkit/internal/fault"
	"ibkit/internal/lists"
	"ibkit/internal/names/place"
	"ibkit/internal/offline/ledger"
	"ibkit/umad/mad"
)

// Restore plans to enable the port of a cable that is out. The place may be either end, even one that is cut off. For a
// port that the ledger does not have, it starts an entry, so that the repair is on record.
func (pl Planner) Restore(ctx context.Context, finder place.Finder, where place.Place) (*Change, error) {
	p, earlier, err := pl.find(finder, where)
	if err != nil {
		return nil, err
	}
	c := pl.newChange(p)
	c.enables, c.replaces, c.Entry = true, earlier, &ledger.Entry{Port: pl.endOf(p)}
	c.Needless = p.Info != nil && !site.Disabled(p)
	if earlier != nil {
		c.Entry, c.Subject = new(*earlier), subjectOf(earlier)
	} else if p.Peer != nil {
		c.Entry.Peer = new(pl.endOf(p.Peer))
	}
	if earlier == nil && c.Needless && pl.Reason == "" {
		return nil, fault.New(fault.BadInput, "%s is not disabled, and not in the ledger", c.Subject).
			Advise("'ibkit isolate' lists what is out; to record a repair all the same, give --reason")
	}
	c.Entry.Restored, err = pl.act(ctx, c)
	c.Twins = nil // the module is back in its cage
	return c, err
}

func (pl Planner) find(finder place.Finder, where place.Place) (*fabric.Port, *ledger.Entry, error) {
	out := pl.Ledger.Out()
	entriesAt := func(ports []*fabric.Port) []*ledger.Entry {
		return lists.Filter(out, func(e *ledger.Entry) bool { return slices.ContainsFunc(ports, e.Has) })
	}
	ports, err := finder.Ports(where)
	entries := entriesAt(ports)
	if len(entries) == 0 && fault.KindOf(err) != fault.Ambiguous {
		absent := place.Finder{Fabric: pl.absentEnds(), Names: pl.Names, Labels: noLabels}
		gone, _ := absent.Ports(where) // if it is not there either, the fabric's answer stands
		entries = entriesAt(gone)
	}
	switch len(entries) {
	case 0:
		p, err := finder.Port(where)
		return p, nil, err
	case 1:
		if p := entries[0].Port.In(pl.Fabric); p != nil {
			return p, entries[0], nil
		}
		return nil, nil, fault.New(fault.NotFound, "%s was disabled, and cannot be reached from here", label(entries[0].Port)).
			Advise("choose its subnet with -C and -P, or first restore the link that leads to it")
	}
	return nil, nil, fault.New(fault.Ambiguous, "%d cables are out at %q:\n  %s", len(entries), where,
		strings.Join(lists.Map(entries, subjectOf), "\n  ")).Advise("name one of them")
}

func noLabels(*fabric.Node) (map[mad.PortNum]string, error) { return nil, nil }

// absentEnds makes a graph of the ends in the ledger that discovery has not found.
func (pl Planner) absentEnds() *fabric.Fabric {
	f, nodes := new(fabric.Fabric), map[ledger.GUID]*fabric.Node{}
	for _, e := range pl.Ledger.Out() {
		for _, end := range []*ledger.End{&e.Port, e.Peer} {
			if end == nil || end.In(pl.Fabric) != nil {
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
