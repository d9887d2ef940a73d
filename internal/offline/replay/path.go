package replay

import (
	"cmp"
	"errors"
	"iter"
	"slices"

	"ibkit/fabric"
	"ibkit/internal/fault"
	"ibkit/internal/lists"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// pathQuery works out path records. The capture holds only those from the local port. The others take their
// MTU and rate from the forwarding tables, and what the SM's policy decides from those that are held.
type pathQuery struct {
	query
	want            *mad.PathRecord
	mtu, rate, life bound
	most            int // for each pair of ports; 0 means all

	held   map[[2]mad.LID]*mad.PathRecord // by SLID and DLID
	policy *mad.PathRecord                // nil if the held paths disagree
	whole  bool                           // held has a path to each port that the local one can reach
	keys   map[*fabric.Port][]mad.PKey
}

func (q query) paths() (Table, error) {
	stored := q.Tables[mad.PathRecord{}.Kind().ID]
	pq := newPathQuery(q, stored)
	if pq.mask&mad.Components(pq.want, "DGID") != 0 && pq.want.DGID[0] == multicastGID {
		return pq.toGroup()
	}
	sources := pq.ends("SGID", pq.want.SGID, "SLID", pq.want.SLID)
	targets := pq.ends("DGID", pq.want.DGID, "DLID", pq.want.DLID)
	const maxPairs = 1 << 22
	if len(sources)*len(targets) > maxPairs {
		return Table{}, fault.New(fault.BadInput, "there are more than %d paths", maxPairs).Advise("give a source or a destination")
	}
	var table Table
	for _, to := range targets {
		for _, from := range sources {
			if err := pq.between(from, to, &table); err != nil {
				return Table{}, err
			}
		}
	}
	return table, nil
}

// multicastGID is the first byte of a group's GID.
const multicastGID = 0xff

// toGroup answers for a path to a multicast group: the query itself, filled in from the group's record.
func (pq *pathQuery) toGroup() (table Table, err error) {
	groups, held := pq.Tables[mad.MCMemberRecord{}.Kind().ID]
	for _, row := range groups.Rows() {
		if g, r := decode[mad.MCMemberRecord](row), *pq.want; g.MGID == r.DGID {
			r.DLID, r.PKey, r.SL, r.Reversible = g.MLID, g.PKey, g.SL, false
			r.TrafficClass, r.FlowLabel, r.HopLimit = g.TrafficClass, g.FlowLabel, g.HopLimit
			r.MTU, r.Rate, r.PacketLifetime, r.NumPaths = g.MTU, g.Rate, g.PacketLifetime, 1
			r.MTUSelector, r.RateSelector, r.PacketLifetimeSelector = mad.SelectExactly, mad.SelectExactly, mad.SelectExactly
			err = table.add(r)
			return table, err
		}
	}
	if !held || !groups.OK() || groups.Cut {
		return table, pq.notCaptured()
	}
	return table, nil
}

func newPathQuery(q query, stored Table) *pathQuery {
	const defaultLifetime = 18
	want := decode[mad.PathRecord](q.template)
	pq := &pathQuery{query: q, want: want, held: map[[2]mad.LID]*mad.PathRecord{}, keys: map[*fabric.Port][]mad.PKey{}}
	pq.whole = stored.OK() && !stored.Cut && len(stored.Data) > 0
	pq.mtu = pq.takeBound(want, "MTU", want.MTUSelector, float64(want.MTU))
	pq.rate = pq.takeBound(want, "Rate", want.RateSelector, want.Rate.Payload())
	pq.life = pq.takeBound(want, "PacketLifetime", want.PacketLifetimeSelector, float64(want.PacketLifetime))
	if pq.take(want, "NumPaths") {
		pq.most = int(want.NumPaths)
	}
	if q.method == mad.MethodGet {
		pq.most = 1
	}
	pq.policy = &mad.PathRecord{PKey: mad.DefaultPKey, PacketLifetime: defaultLifetime}
	if info := q.Fabric.Start.Base().Info; info != nil {
		pq.policy.PacketLifetime = cmp.Or(info.SubnetTimeout, defaultLifetime)
	}
	var first *mad.PathRecord
	for _, row := range stored.Rows() {
		r := decode[mad.PathRecord](row)
		pq.held[[2]mad.LID{r.SLID, r.DLID}] = r
		switch {
		case r.SLID == r.DLID:
		case first == nil:
			first, pq.policy = r, r
		case r.SL != first.SL:
			pq.policy = nil
		}
	}
	return pq
}

// end is a port at one end of a path, with those of its LIDs that were asked for.
type end struct {
	*fabric.Port
	first mad.LID
	count int
}

func (pq *pathQuery) ends(gidField string, gid mad.GID, lidField string, lid mad.LID) []end {
	var ports []*fabric.Port
	byLID := pq.mask&mad.Components(pq.want, lidField) != 0
	switch {
	case pq.mask&mad.Components(pq.want, gidField) != 0:
		p := pq.Fabric.PortByGUID(gid.GUID())
		if p == nil || !p.LID().Unicast() {
			return nil
		}
		ports = append(ports, p)
	case byLID:
		ports = pq.withLID(lid)
	default:
		ports = pq.addressed(func(p *fabric.Port) mad.GUID { return p.GUID })
	}
	var ends []end
	for _, p := range ports {
		switch {
		case !byLID:
			ends = append(ends, end{p, p.LID(), p.LMC().Count()})
		case p.HasLID(lid):
			ends = append(ends, end{p, lid, 1})
		}
	}
	return ends
}

// lidPairs yields the pairs that share no LID first, as OpenSM does, then the rest, each with its preference.
func lidPairs(from, to end) iter.Seq2[[2]mad.LID, uint8] {
	return func(yield func([2]mad.LID, uint8) bool) {
		for i := range min(from.count, to.count) {
			if !yield([2]mad.LID{from.first + mad.LID(i), to.first + mad.LID(i)}, 0) {
				return
			}
		}
		for i := range from.count * to.count {
			s, d := i/to.count, i%to.count
			if s != d && !yield([2]mad.LID{from.first + mad.LID(s), to.first + mad.LID(d)}, 2) {
				return
			}
		}
	}
}

func (pq *pathQuery) between(from, to end, table *Table) error {
	found := 0
	for lids, preference := range lidPairs(from, to) {
		r, err := pq.path(from.Port, to.Port, lids)
		if err != nil && !errors.Is(err, umad.ErrTimeout) {
			return err
		}
		r.Preference = preference
		if err != nil || !pq.fit(&r) {
			continue
		}
		if err := table.add(r); err != nil {
			return err
		}
		found++
		if found == pq.most {
			break
		}
	}
	return nil
}

// path fails with ErrTimeout if there is none.
func (pq *pathQuery) path(from, to *fabric.Port, lids [2]mad.LID) (mad.PathRecord, error) {
	if r := pq.held[lids]; r != nil && pq.admits(r.PKey) {
		return *r, nil
	}
	if pq.whole && from == pq.Fabric.Start.Base() && pq.held[[2]mad.LID{from.LID(), to.LID()}] == nil {
		return mad.PathRecord{}, umad.ErrTimeout
	}
	r := mad.PathRecord{
		SGID: gidOf(from), DGID: gidOf(to), SLID: lids[0], DLID: lids[1], Reversible: true,
		MTUSelector: mad.SelectExactly, RateSelector: mad.SelectExactly, PacketLifetimeSelector: mad.SelectExactly,
	}
	along := []*fabric.Port{from, to}
	_, err := followTables(from, r.DLID, func(exit *fabric.Port) { along = append(along, exit, exit.Peer) })
	switch untold := errors.Is(err, umad.ErrNotCaptured) || pq.Fabric.Unknown != 0; {
	case untold && pq.method == mad.MethodGet:
		return r, nil // enough to find a port by its GUID
	case untold:
		return r, pq.notCaptured()
	case err != nil:
		return r, err
	case pq.Machine != nil && len(pq.held) == 0 && pq.method != mad.MethodGet:
		return r, fault.New(fault.NotCaptured, "the SA gave no path to the snapshot, so service levels are not known")
	case pq.policy == nil:
		return r, fault.New(fault.NotCaptured,
			"the service level varies from path to path, and only the paths from the local port were captured")
	}
	if r.PKey, err = pq.partition(from, to); err != nil {
		return r, err
	}
	r.SL, r.QoSClass = pq.policy.SL, pq.policy.QoSClass
	if from != to {
		r.PacketLifetime = pq.policy.PacketLifetime
	}
	along = slices.DeleteFunc(along, func(p *fabric.Port) bool { return p.Info == nil })
	r.MTU = slices.MinFunc(along, func(a, b *fabric.Port) int { return cmp.Compare(a.Info.MTUCap, b.Info.MTUCap) }).Info.MTUCap
	r.Rate = slices.MinFunc(lists.Map(along, rateOf), func(a, b mad.Rate) int { return cmp.Compare(a.Payload(), b.Payload()) })
	return r, nil
}

// fit applies the query's other demands. The SA lowers a value to meet a bound, and echoes the service level and P_Key.
func (pq *pathQuery) fit(r *mad.PathRecord) bool {
	asked := func(name string) bool { return pq.mask&mad.Components(r, name) != 0 }
	if asked("SL") {
		r.SL = pq.want.SL
	}
	if asked("PKey") {
		r.PKey = pq.want.PKey
	}
	r.MTU = mad.MTU(pq.mtu.lower(float64(r.MTU)))
	if pq.rate.selector == mad.SelectLess && !pq.rate.admits(r.Rate.Payload()) { // an exact rate it only compares
		r.Rate = cmp.Or(rateBelow(pq.want.Rate), r.Rate)
	}
	r.PacketLifetime = uint8(pq.life.lower(float64(r.PacketLifetime)))
	return pq.mtu.admits(float64(r.MTU)) && pq.rate.admits(r.Rate.Payload()) && pq.life.admits(float64(r.PacketLifetime))
}

// lower returns the highest value up to the given one that an upper bound admits. Half a unit below the
// bound rounds down to the next code.
func (b bound) lower(value float64) float64 {
	switch b.selector {
	case mad.SelectLess:
		return min(value, max(b.value-0.5, 0))
	case mad.SelectExactly:
		return min(value, b.value)
	}
	return value
}
