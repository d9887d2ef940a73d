package reach

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"ibkit/fabric"
	"ibkit/internal/attr/inquiry"
	"ibkit/internal/check/site"
	"ibkit/internal/lists"
	"ibkit/internal/paths"
	"ibkit/internal/paths/lanes"
	"ibkit/internal/paths/partition"
	"ibkit/internal/survey"
	"ibkit/umad"
	"ibkit/umad/mad"
)

const (
	readManagersLog = "check that a subnet manager is master, and look for this port in its log"
)

func (a Answer) because(layout string, args ...any) Step {
	return Step{Outcome: a, Detail: fmt.Sprintf(layout, args...)}
}

func (s Step) advise(advice string) Step {
	s.Advice = &advice
	return s
}

func (t *trial) states() Step {
	if t.Listing() {
		return Unknown.because("a listing holds only cables, rates and LIDs").advise("'ibkit snapshot' saves the rest")
	}
	steps := lists.Map(lists.FlatMap(t.ends[:], site.Ends), t.state)
	verdict := worst(lists.Map(steps, func(s Step) Answer { return s.Outcome }))
	return steps[slices.IndexFunc(steps, func(s Step) bool { return s.Outcome == verdict })]
}

func (t *trial) state(p *fabric.Port) Step {
	switch {
	case p.Info == nil:
		return Unknown.because("the state of %s could not be read", t.Label(p))
	case site.Disabled(p):
		return No.because("%s is disabled", t.Label(p)).
			advise("'ibkit isolate' lists the isolated cables, and 'ibkit restore' brings it back")
	case !p.Up():
		return No.because("%s has no link", t.Label(p)).advise("check that the host is running, and check its cable")
	case !site.Active(p):
		return No.because("%s is %s, not Active", t.Label(p), p.Info.PortState).advise(readManagersLog)
	case p.Peer == nil:
		return Unknown.because("the node behind %s does not answer", t.Label(p)).
			advise("check whether it has hung, or needs an M_Key (-y)")
	}
	return Yes.because("both are Active")
}

func (t *trial) lids() Step {
	for _, p := range t.ends {
		if p.Info == nil {
			return Unknown.because("the LID at %s is not known", t.Label(p))
		}
		if !p.LID().Unicast() {
			return No.because("%s has no LID", t.Label(p)).advise(readManagersLog)
		}
		for other := range t.Fabric.EndPorts() {
			overlaps := other.HasLID(p.LID()) || p.HasLID(other.LID())
			if overlaps && !p.SharesAddress(other) {
				return No.because("%s shares LID %d with %s", t.Label(p), p.LID(), t.Label(other)).advise("make the subnet manager sweep")
			}
		}
	}
	return Yes.because("%d and %d", t.ends[0].LID(), t.ends[1].LID())
}

// tableOf returns the partitions of an adapter, or of the switch's port that enforces them.
func (t *trial) tableOf(p *fabric.Port) (partition.Table, bool) {
	table, known := t.Seen.Partitions[p]
	if !known && !p.Node.IsSwitch() {
		table, known = t.Seen.Partitions[p.FirstPlane()]
	}
	return table, known
}

func (t *trial) partition() Step {
	a, knownA := t.tableOf(t.ends[0])
	b, knownB := t.tableOf(t.ends[1])
	if !knownA || !knownB {
		return Unknown.because("the P_Key tables were not read")
	}
	shared := lists.Filter(a, func(key mad.PKey) bool { return a.TalksIn(key, b) })
	if len(shared) == 0 {
		return No.because("they share no partition in which one is a full member: %s is in %s, and %s in %s",
			t.Label(t.ends[0]), a, t.Label(t.ends[1]), b).advise("add them to one partition in the subnet manager's partitions.conf")
	}
	for _, p := range t.ends {
		enforced, known := t.Seen.Partitions[p.Peer]
		if !known || !partition.Enforces(p.Peer) {
			continue
		}
		shared = lists.Filter(shared, enforced.Has)
		if len(shared) == 0 {
			return No.because("%s blocks all partitions that they share: it has %s", t.Label(p.Peer), enforced).
				advise("make the subnet manager sweep, and read its log")
		}
	}
	t.PKey = new(shared[0].Partition())
	numbers := lists.Map(shared, func(key mad.PKey) string { return key.Partition().String() })
	return Yes.because("they share %s", strings.Join(numbers, ", "))
}

func (t *trial) askPath(ctx context.Context, from, to *fabric.Port) (mad.PathRecord, error) {
	sa, err := t.Client.SA()
	if err != nil {
		return mad.PathRecord{}, err
	}
	request := inquiry.AskPath(inquiry.End{GID: survey.GIDOf(from), LID: from.LID()}, inquiry.End{GID: survey.GIDOf(to), LID: to.LID()})
	request.To = sa
	return umad.Call[mad.PathRecord](ctx, t.Client, request)
}

func (t *trial) path(ctx context.Context) Step {
	if t.Fabric.Unknown != 0 || t.ends[0].Info == nil || t.ends[1].Info == nil {
		return Unknown.because("the SA could not be asked")
	}
	var records [2]mad.PathRecord
	for i, from := range t.ends {
		var err error
		records[i], err = t.askPath(ctx, from, t.ends[1-i])
		if err != nil {
			return t.withoutPath(from, err)
		}
		t.levels[i] = &records[i].SL
	}
	there := records[0]
	t.SL, t.PKey = &there.SL, new(there.PKey.Partition())
	return Yes.because("the SA gives SL %d, P_Key %s, MTU %d and %g Gb/s", there.SL, there.PKey, there.MTU.Bytes(), there.Rate.Gbps())
}

// withoutPath tells a path that does not exist from one that the SA hides: it shows the local port only the ports
// that it can talk to itself.
func (t *trial) withoutPath(from *fabric.Port, err error) Step {
	refusal, refused := errors.AsType[*umad.StatusError](err)
	local := t.Fabric.Start.Base()
	isHidden := func(p *fabric.Port) bool { return !local.SharesAddress(p) && !t.Seen.Partitions.MayTalk(local, p) }
	switch {
	case errors.Is(err, umad.ErrNotCaptured):
		return Skipped.because("the file does not hold the SA's path, so every service level in use is tried")
	case !refused || refusal.Status != mad.StatusSANoRecords:
		return Unknown.because("the SA gave no answer: %v", err).advise("check that a subnet manager is master")
	case slices.ContainsFunc(t.ends[:], isHidden):
		return Unknown.because("the SA hides their paths from this host, which shares no partition with them").
			advise(partition.UseFullMember)
	}
	return No.because("the SA has no path from %s", t.Label(from)).advise(readManagersLog)
}

func (t *trial) follow() Step {
	for i, from := range t.ends {
		to := t.ends[1-i]
		if from.Node.IsSwitch() || from.Peer == nil {
			return Unknown.because("the node at %s is not known", t.Label(from))
		}
		for offset := to.LMC().Count() - 1; offset >= 0; offset-- { // the base LID comes last, and its route is kept
			pair := paths.Pair{From: from, To: to, LID: to.LID() + mad.LID(offset)}
			var arrives bool
			t.routes[i], arrives = pair.Follow()
			if !arrives {
				return t.broken(pair, t.routes[i])
			}
		}
	}
	names := func(turns []paths.Turn) string {
		if len(turns) == 0 {
			return "one cable"
		}
		return strings.Join(lists.Map(turns, func(turn paths.Turn) string { return t.Label(turn.Out) }), " > ")
	}
	return Yes.because("the route there is %s, and the route back is %s; %s", names(t.routes[0]), names(t.routes[1]), t.narrowest())
}

// broken says where a route ends.
func (t *trial) broken(pair paths.Pair, turns []paths.Turn) Step {
	last := pair.From
	if len(turns) > 0 {
		last = turns[len(turns)-1].Out
	}
	route := fmt.Sprintf("the route to %s (LID %d)", t.Label(pair.To), pair.LID)
	switch {
	case last.Peer == nil && (last.Info == nil || last.Up()):
		return Unknown.because("%s leaves by %s, where nothing answers", route, t.Label(last))
	case !paths.Carries(last):
		return No.because("%s leads into %s, which carries no traffic", route, t.Label(last)).advise("repair that link, or " + paths.Reroute)
	case !last.Peer.Node.IsSwitch():
		return No.because("%s ends at %s", route, t.Label(last.Peer)).advise(paths.Reroute)
	}
	at := last.Peer.Node
	number, known := at.Forward(pair.LID)
	switch {
	case !known:
		return Unknown.because("the forwarding table of %s was not read", t.Name(at))
	case number == 0 || at.Port(number) == nil:
		return No.because("%s ends at %s, whose forwarding table has no route for that LID", route, t.Name(at)).advise(paths.Reroute)
	}
	return No.because("%s runs in a loop through %s", route, t.Name(at)).advise(paths.Reroute)
}

// narrowest notes the lowest rate and MTU, and names their links if others have more.
func (t *trial) narrowest() string {
	way := t.way()
	byRate := func(a, b *fabric.Port) int { return site.RateOf(a).Compare(site.RateOf(b)) }
	mtuOf := func(p *fabric.Port) int {
		if p.Info == nil {
			return 0
		}
		return p.Info.NeighborMTU.Bytes()
	}
	byMTU := func(a, b *fabric.Port) int { return mtuOf(a) - mtuOf(b) }
	at := func(p *fabric.Port, compare func(a, b *fabric.Port) int) string {
		if compare(p, slices.MaxFunc(way, compare)) == 0 {
			return ""
		}
		return " at " + t.CableLabel(t.NearEnd(p))
	}
	rate, mtu := "an unknown rate", "an unknown MTU"
	if p := slices.MinFunc(way, byRate); site.RateOf(p).Nominal() > 0 {
		t.Gbps, rate = new(site.RateOf(p).Nominal()), site.RateOf(p).String()+at(p, byRate)
	}
	if p := slices.MinFunc(way, byMTU); mtuOf(p) > 0 {
		t.MTU, mtu = new(mtuOf(p)), fmt.Sprintf("MTU %d%s", mtuOf(p), at(p, byMTU))
	}
	return "the lowest rate is " + rate + ", and " + mtu
}

func (t *trial) lanes(ctx context.Context) Step {
	step := Yes.because("each port on the way has a data lane for their service level")
	if t.Steps[len(t.Steps)-1].Outcome != Yes {
		step = Unknown.because("the routes are not known")
	}
	for i, from := range t.ends {
		drops, known := t.dropsFrom(ctx, from, t.routes[i], t.levelsOf(i))
		if len(drops) > 0 {
			return t.dropped(drops[0])
		}
		if !known && step.Outcome == Yes {
			step = Unknown.because("not every SL to VL table on the way was read")
		}
	}
	return step
}

// levelsOf falls back on the levels of the fabric's other paths, and then on level 0.
func (t *trial) levelsOf(direction int) (levels lanes.Levels) {
	if level := t.levels[direction]; level != nil {
		return levels.With(*level)
	}
	if t.Seen.Lanes != nil && t.Seen.Lanes.InUse != 0 {
		return t.Seen.Lanes.InUse
	}
	return levels.With(0)
}

// dropsFrom reads the tables of a route. A snapshot has only one table for most exits, which then stands for the others.
func (t *trial) dropsFrom(
	ctx context.Context, from *fabric.Port, turns []paths.Turn, levels lanes.Levels,
) (drops []lanes.Drop, known bool) {
	own, whole, err := lanes.ReadRoute(ctx, t.Client, from, turns, t.Options)
	if err != nil {
		return nil, false
	}
	if sampled := t.Seen.Lanes; !whole && sampled != nil && lists.All(own.Gaps, fabric.Gap.NotCaptured) {
		exits := lists.Set(append(lists.Map(turns, func(turn paths.Turn) *fabric.Port { return turn.Out }), from))
		drops = lists.Filter(sampled.Drops(levels), func(d lanes.Drop) bool { return exits[d.Out] })
		whole = len(sampled.Gaps) == 0
	}
	// Without the pair's own level, only a port that drops every level is sure to stop it.
	certain, doubtful := lists.Split(append(own.Drops(levels), drops...), func(d lanes.Drop) bool { return d.Levels == levels })
	return certain, whole && len(doubtful) == 0
}

func (t *trial) dropped(d lanes.Drop) Step {
	level := slices.Collect(d.Levels.All())[0]
	why := "which is not operational there"
	if d.Lane == lanes.Management {
		why = "which drops data"
	}
	return No.because("%s maps SL %d to VL %d, %s", t.Label(d.Out), level, d.Lane, why).
		advise("correct the SL to VL tables in the subnet manager's settings (for OpenSM: qos_sl2vl)")
}
