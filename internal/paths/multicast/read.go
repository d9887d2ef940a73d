package multicast

import (
	"context"
	"errors"
	"slices"

	"ibkit/fabric"
	"ibkit/internal/attr/inquiry"
	"ibkit/internal/lists"
	"ibkit/internal/paths"
	"ibkit/internal/paths/partition"
	"ibkit/internal/survey"
	"ibkit/internal/sweep"
	"ibkit/umad"
	"ibkit/umad/mad"
)

const (
	// MaxGroups is how many groups are followed besides the broadcast groups, from the lowest LID up. IPv6 makes a
	// group for each host, and the entries of all of them would cost more than the rest of a check.
	MaxGroups = 256
	// MaxAsked is the most ports of one broadcast group about which the SA is asked.
	MaxAsked = 8192
	// sampleOfUnused is how many ports the SA is asked about first, if no port at all is on a group's tree.
	sampleOfUnused = 64
)

// Options says how to read.
type Options struct {
	fabric.Options
	// Partitions tells which broadcast groups to look for, and which ports they are for.
	Partitions partition.Tables
	// NoSA says that the SA is known not to answer.
	NoSA bool
	// HaveTables says that the switches of the graph hold their whole multicast tables already.
	HaveTables bool
}

// Read reads the multicast tables into the switches of f, and asks the SA about the broadcast groups. It sends only
// queries, and fails only if ctx ends or the local adapter does.
func Read(ctx context.Context, client *umad.Client, f *fabric.Fabric, options Options) (*Map, error) {
	r := &reader{Map: &Map{switches: f.Switches(), ends: paths.Ends(f)}, client: client, fabric: f, options: options}
	if err := sweep.InTurn(ctx, r.readBroadcasts, r.readTables, r.readMembers); err != nil {
		return nil, err
	}
	return r.Map, nil
}

type reader struct {
	*Map
	client  *umad.Client
	fabric  *fabric.Fabric
	options Options
}

// readBroadcasts asks for each group by its address. The table of all groups can be large, and an SA may withhold it.
func (r *reader) readBroadcasts(ctx context.Context) error {
	keys := r.options.Partitions.OrDefault(r.fabric.Start.Base())
	found := make([]*mad.MCMemberRecord, len(keys))
	err := r.askSA(ctx, len(keys), func(i int) fabric.Question {
		return survey.RecordQuestion(nil, inquiry.AskGroup(keys[i]), func(group mad.MCMemberRecord) { found[i] = &group })
	})
	for i, group := range found {
		inPartition := func(p *fabric.Port) bool { return r.options.Partitions.OrDefault(p).Has(keys[i]) }
		if group != nil && group.MLID >= mad.MinMulticastLID {
			r.Broadcasts = append(r.Broadcasts, Broadcast{MCMemberRecord: *group, Ports: lists.Filter(r.ends, inPartition)})
		}
	}
	return err
}

func (r *reader) readTables(ctx context.Context) (err error) {
	const last = mad.MinMulticastLID + MaxGroups - 1
	broadcasts := lists.Map(r.Broadcasts, func(b Broadcast) mad.LID { return b.MLID })
	r.LIDs = slices.Clone(broadcasts)
	for lid := mad.MinMulticastLID; lid <= last; lid++ {
		r.LIDs = append(r.LIDs, lid)
	}
	slices.Sort(r.LIDs)
	r.LIDs = slices.Compact(r.LIDs)

	switches := lists.Filter(r.switches, func(n *fabric.Node) bool { return n.Switch != nil })
	if !r.options.HaveTables {
		options := fabric.TableOptions{Options: r.options.Options, Last: last, Groups: broadcasts}
		r.Gaps, err = fabric.ReadMulticast(ctx, r.client, switches, options)
	}
	r.MoreLIDs = slices.ContainsFunc(switches, func(n *fabric.Node) bool {
		_, top, hasTop := n.LastMLID()
		lastInUse, _ := exits(n, last)
		return top > last && (hasTop || len(lastInUse) > 0)
	})
	return err
}

// readMembers asks the SA about the ports that a broadcast group is for, but that are not on its tree.
func (r *reader) readMembers(ctx context.Context) error {
	found := false
	for i := range r.Broadcasts {
		b := &r.Broadcasts[i]
		all := lists.Filter(b.Ports, func(p *fabric.Port) bool { return p == p.FirstPlane() && offTree(p, b.MLID) && !b.Refuses(p) })
		unused, err := r.isUnused(ctx, b, all)
		if err != nil {
			return err
		}
		if unused {
			continue
		}
		ports := lists.Spread(all, MaxAsked)
		r.Unasked += len(all) - len(ports)
		b.OffTree, err = r.membersAmong(ctx, b, ports)
		if err != nil {
			return err
		}
		found = found || len(b.OffTree) > 0
	}
	if !found {
		return nil
	}
	// A port may have joined since the tables were read.
	err := r.readTables(ctx)
	for i := range r.Broadcasts {
		b := &r.Broadcasts[i]
		b.OffTree = lists.Filter(b.OffTree, func(p *fabric.Port) bool { return offTree(p, b.MLID) })
	}
	return err
}

// isUnused spares the SA a question for every port on a large fabric without IPoIB: no port is on the group's tree, and
// none of a sample has joined it.
func (r *reader) isUnused(ctx context.Context, b *Broadcast, candidates []*fabric.Port) (bool, error) {
	if len(candidates) <= sampleOfUnused || !lists.All(b.Ports, func(p *fabric.Port) bool { return offTree(p, b.MLID) }) {
		return false, nil
	}
	members, err := r.membersAmong(ctx, b, lists.Spread(candidates, sampleOfUnused))
	return len(members) == 0, err
}

// membersAmong asks the SA which of the ports have joined a group.
func (r *reader) membersAmong(ctx context.Context, b *Broadcast, ports []*fabric.Port) ([]*fabric.Port, error) {
	joined := map[*fabric.Port]bool{}
	err := r.askSA(ctx, len(ports), func(i int) fabric.Question {
		p := ports[i]
		return survey.RecordQuestion(p, inquiry.AskMembership(b.PKey, survey.GIDOf(p)), func(mad.MCMemberRecord) { joined[p] = true })
	})
	return lists.Filter(ports, func(p *fabric.Port) bool { return joined[p] }), err
}

// offTree reports whether the switches of an adapter's port are known not to copy a group's packets to it.
func offTree(p *fabric.Port, lid mad.LID) bool {
	return lists.All(p.Planes(), func(plane *fabric.Port) bool {
		if plane.Peer == nil {
			return true
		}
		ports, known := exits(plane.Peer.Node, lid)
		return known && !slices.Contains(ports, plane.Peer)
	})
}

// askSA asks no more after a failure. That the SA has no such record is an answer.
func (r *reader) askSA(ctx context.Context, count int, question func(int) fabric.Question) error {
	if r.options.NoSA || r.SAError != nil || count == 0 {
		return nil
	}
	gaps, err := survey.AskSA(ctx, r.client, r.fabric, "reading multicast groups", r.options.Options, count, question)
	for _, gap := range gaps {
		refusal, refused := errors.AsType[*umad.StatusError](gap.Err)
		if !refused || refusal.Status != mad.StatusSANoRecords {
			r.SAError = gap.Err
			break
		}
	}
	return err
}
