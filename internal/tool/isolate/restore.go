package isolate

import (
	"context"
	"errors"
	"strings"

	"ibkit/fabric"
	"ibkit/internal/check/site"
	"ibkit/internal/fault"
	"ibkit/internal/lists"
	"ibkit/internal/names/place"
	"ibkit/internal/offline/ledger"
)

// Restore plans to enable the port of a cable that is out. The place may be either end, even one that is cut off. For a
// port that the ledger does not have, it starts an entry, so that the repair is on record.
func (pl Planner) Restore(ctx context.Context, finder place.Finder, where place.Place) (*Change, error) {
	p, earlier, err := pl.findEntry(finder, where)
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
	} else {
		c.Entry.Peer = pl.Ledger.AwaitedAt(p, pl.Fabric)
	}
	if earlier == nil && c.Needless && pl.Reason == "" {
		return nil, fault.New(fault.BadInput, "%s is not disabled, and the ledger does not list it as isolated", c.Subject).
			Advise("'ibkit isolate' lists the isolated cables; to record a repair anyway, give --reason")
	}
	c.Entry.Restored, err = pl.act(ctx, c)
	c.Twins = nil // the module is back in its cage
	return c, err
}

// Find returns the port at a place, or the one that faces it if the ledger tells how it was cut off.
func (pl Planner) Find(finder place.Finder, where place.Place) (*fabric.Port, error) {
	p, err := finder.Port(where)
	if facing := pl.Ledger.PortsFacing(finder, where); errors.Is(err, fault.NotFound) && len(facing) == 1 {
		return facing[0], nil
	}
	return p, err
}

func (pl Planner) findEntry(finder place.Finder, where place.Place) (*fabric.Port, *ledger.Entry, error) {
	ports, err := finder.Ports(where)
	entries := pl.Ledger.OutAt(ports)
	if len(entries) == 0 && fault.KindOf(err) != fault.Ambiguous {
		entries = pl.Ledger.CutOff(finder, where)
	}
	switch len(entries) {
	case 0:
		p, err := pl.Find(finder, where)
		return p, nil, err
	case 1:
		if p := entries[0].Port.In(pl.Fabric); p != nil {
			return p, entries[0], nil
		}
		if far := entries[0].Peer.In(pl.Fabric); far != nil && far.Peer != nil {
			return far.Peer, entries[0], nil // the switch was replaced, or the cable was moved
		}
		return nil, nil, fault.New(fault.NotFound, "%s was disabled, and cannot be reached from here", label(entries[0].Port)).
			Advise("choose its subnet with -C and -P, or first restore the link that leads to it")
	}
	return nil, nil, fault.New(fault.Ambiguous, "%d cables are isolated at %q:\n  %s", len(entries), where,
		strings.Join(lists.Map(entries, subjectOf), "\n  ")).Advise("name one of them")
}
