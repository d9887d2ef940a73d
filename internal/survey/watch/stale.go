package watch

import (
	"context"
	"slices"

	"ibkit/fabric"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// probes is how many LIDs are checked after each sweep. A subnet manager that assigns LIDs anew changes
// nearly all of them, so a few tell.
const probes = 4

// sameLocalPort reports whether the local port still has the state, LID and subnet manager of the graph.
func (w *watcher) sameLocalPort(ctx context.Context) bool {
	start := w.fabric.Start
	now, err := umad.Get[mad.PortInfo](ctx, w.client, umad.ByPath(""), uint32(start.Number))
	was := start.Info
	if err != nil || was == nil {
		return false
	}
	return now.LID == was.LID && now.MasterSMLID == was.MasterSMLID && now.PortState == was.PortState
}

// sameLIDs asks a few of the LIDs that answered who they are: first those whose traffic ran backwards,
// as it does when a LID passes to a quieter port, and then others in turn.
func (w *watcher) sameLIDs(ctx context.Context, reading *fabric.Reading) bool {
	var suspects []*fabric.Port
	suspect := func(p *fabric.Port) {
		if len(suspects) < probes && !slices.Contains(suspects, p.Base()) {
			suspects = append(suspects, p.Base())
		}
	}
	for _, c := range reading.Since(w.last) {
		if received(c.Later) < received(c.Earlier) {
			suspect(c.Later.Port)
		}
	}
	for i := range min(probes, len(reading.Samples)) {
		suspect(reading.Samples[(w.nextProbe+i*len(reading.Samples)/probes)%len(reading.Samples)].Port)
	}
	w.nextProbe++
	return !slices.ContainsFunc(suspects, func(p *fabric.Port) bool {
		info, err := umad.Get[mad.NodeInfo](ctx, w.client, umad.Address{LID: p.LID()}, 0)
		return err == nil && info.PortGUID != p.GUID
	})
}

// unsettled reports whether the graph is likely to be, or soon to become, out of date. A port that stays
// silent does not count, or one dead node would keep discovery running.
func unsettled(r *Round) bool {
	switch {
	case len(r.Reading.Samples) == 0:
		return true
	case r.Earlier == nil:
		return len(r.Reading.Gaps)+len(r.Fabric.Gaps) > 0
	case len(r.Reading.Samples) < len(r.Earlier.Samples):
		return true
	}
	return slices.ContainsFunc(r.Changes(), func(c fabric.Change) bool { return linkDowns(c.Later) > linkDowns(c.Earlier) })
}

func received(s *fabric.Sample) uint64 {
	if s.Extended != nil {
		return s.Extended.PortRcvData
	}
	return uint64(s.Basic.PortRcvData)
}

func linkDowns(s *fabric.Sample) uint64 {
	if s.Basic != nil {
		return uint64(s.Basic.LinkDownedCounter)
	}
	return s.Extended.LinkDownedCounter
}
