package top

import (
	"cmp"
	"context"
	"slices"
	"time"

	"ibkit/fabric"
	"ibkit/internal/lists"
	"ibkit/internal/names/namemap"
	"ibkit/internal/survey/stall"
	"ibkit/internal/survey/watch"
	"ibkit/internal/text/natural"
	"ibkit/umad/mad"
)

// Tracker makes a frame of each round, in order.
type Tracker struct {
	Names   namemap.Map
	Options fabric.Options // for its own few questions

	history history
	ticks   stall.Ticks
	tiers   *fabric.Tiers
	namer   *namemap.Namer
	links   []*Link // of the last frame that had any
}

// Frame describes a round, whose client must still be open.
func (t *Tracker) Frame(ctx context.Context, round *watch.Round) *Frame {
	frame := &Frame{Time: round.Started, Took: round.Took, Gaps: round.Gaps(), Error: round.Err, Trouble: round.Trouble()}
	if round.Err != nil {
		return frame
	}
	if round.Rediscovered {
		t.tiers, t.namer = round.Fabric.Tiers(), t.Names.Namer(round.Fabric)
		t.ticks.Retry()
	}
	t.ticks.Learn(ctx, round.Client, round.Address, round.Reading, t.Options)
	frame.PortsKnown, frame.PortsRead = round.PortsKnown(), len(round.Reading.Samples)
	if samples := round.Reading.Samples; len(samples) > 0 {
		frame.Time = samples[0].Time
	}
	changes := round.Changes()
	if round.Earlier != nil {
		frame.Elapsed = new(time.Duration)
	}
	if len(changes) > 0 {
		*frame.Elapsed = changes[0].Elapsed()
	}

	ends := t.ends(round, changes)
	for _, p := range round.Ports {
		if t.comesFirst(p) {
			frame.Links = append(frame.Links, linkOf(p, ends))
		}
	}
	lost := lists.Filter(gone(t.links, frame.Links), func(l *Link) bool { return !stillCabled(round.Fabric, l) })
	frame.Links = append(frame.Links, lost...)
	rank(frame.Links)
	t.links = frame.Links
	return frame
}

func (t *Tracker) ends(round *watch.Round, changes []fabric.Change) map[*fabric.Port]*End {
	ends := make(map[*fabric.Port]*End, len(round.Ports))
	for _, p := range round.Ports {
		n := p.Node
		e := &End{Name: t.Names.Short(n), NodeGUID: new(n.GUID()), Port: int(p.Number), Switch: n.IsSwitch(), shown: t.namer.Name(n)}
		e.resume(t.history.tallies[e.id()])
		ends[p] = e
	}
	for _, s := range round.Reading.Samples {
		ends[s.Port].Read = true
	}
	for _, c := range changes {
		ends[c.Later.Port].take(c.Rises(), t.ticks.Seconds(c.Later.Port))
	}
	t.history.update(round.Reading, round.Earlier, changes, ends)
	return ends
}

// comesFirst reports whether p is the end by which its link is listed: the switch, or the lower of two.
func (t *Tracker) comesFirst(p *fabric.Port) bool {
	q := p.Peer
	switch {
	case q == nil:
		return true
	case p.Node.IsSwitch() != q.Node.IsSwitch():
		return p.Node.IsSwitch()
	}
	return cmp.Or(cmp.Compare(t.tiers.Of(p.Node), t.tiers.Of(q.Node)), cmp.Compare(p.Node.GUID(), q.Node.GUID()),
		cmp.Compare(p.Number, q.Number), cmp.Compare(p.Node.Route.Path, q.Node.Route.Path)) <= 0
}

func linkOf(p *fabric.Port, ends map[*fabric.Port]*End) *Link {
	l := &Link{A: *ends[p], B: ends[p.Peer]}
	var state mad.PortState
	for _, end := range []*fabric.Port{p, p.Peer} {
		if end == nil || end.Info == nil {
			continue
		}
		if s := end.Info.PortState; s != 0 && (state == 0 || s < state) {
			state, l.State = s, s.String()
		}
		if link := end.Link(); l.LineGbps == nil && link.DataGbps() > 0 {
			l.Rate, l.LineGbps = link.Width.String()+" "+link.Speed.String(), new(link.DataGbps())
		}
	}
	l.settle()
	return l
}

// gone returns the earlier links of which neither end is in use now, without their rates.
func gone(earlier, now []*Link) (lost []*Link) {
	used := make(map[portID]bool, 2*len(now))
	for _, l := range now {
		for _, e := range l.ends() {
			used[e.id()] = true
		}
	}
	bare := func(e *End) *End {
		left := &End{Name: e.Name, NodeGUID: e.NodeGUID, Port: e.Port, Switch: e.Switch, shown: e.shown}
		left.resume(e.tally())
		return left
	}
	for _, l := range earlier {
		if !slices.ContainsFunc(l.ends(), func(e *End) bool { return used[e.id()] }) {
			left := &Link{A: *bare(&l.A), State: Gone}
			if l.B != nil {
				left.B = bare(l.B)
			}
			lost = append(lost, left)
		}
	}
	return lost
}

// stillCabled is true of a link that is no longer watched, since the paths of a job have changed.
func stillCabled(f *fabric.Fabric, l *Link) bool {
	n := f.Node(*l.A.NodeGUID)
	if n == nil {
		return false
	}
	p := n.Port(mad.PortNum(l.A.Port))
	return p != nil && p.Peer != nil
}

// rank puts links in order of name, once, so that sorting them again is cheap.
func rank(links []*Link) {
	slices.SortStableFunc(links, func(x, y *Link) int {
		if x.A.Name != y.A.Name {
			return natural.Compare(x.A.Name, y.A.Name)
		}
		return cmp.Or(cmp.Compare(x.A.id().guid, y.A.id().guid), cmp.Compare(x.A.Port, y.A.Port))
	})
	for i, l := range links {
		l.order = i
	}
}
