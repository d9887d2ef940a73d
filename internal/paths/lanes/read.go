package lanes

import (
	"context"
	"slices"
	"sync"

	"ibkit/fabric"
	"ibkit/internal/lists"
	"ibkit/internal/paths"
	"ibkit/internal/paths/partition"
	"ibkit/internal/sweep"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// fewTurns is the number of turns up to which all of their tables are read, because that costs little.
const fewTurns = 1024

// Options says how to read.
type Options struct {
	fabric.Options
	// Partitions, if set, tells which pairs cannot talk, and so have no path.
	Partitions partition.Tables
	// NoSA says that the SA is known not to answer.
	NoSA bool
}

// Read learns the lanes of the routes in the unicast tables of f, which must have been read. It sends only queries,
// and fails only if ctx ends or the local adapter does.
func Read(ctx context.Context, client *umad.Client, f *fabric.Fabric, options Options) (*Map, error) {
	ends := paths.Ends(f)
	r := newReader(client, options)
	r.fabric, r.ends = f, ends
	var following sync.WaitGroup // while the SA works on its answer
	following.Go(func() { r.Usage = paths.Use(f, ends) })
	err := r.readLocalLevels(ctx)
	following.Wait()
	if err != nil {
		return nil, err
	}
	if err := sweep.InTurn(ctx, r.readExits, r.readCredit); err != nil {
		return nil, err
	}
	return r.Map, nil
}

type reader struct {
	*Map
	client  *umad.Client
	fabric  *fabric.Fabric
	ends    []*fabric.Port
	options Options

	asked  map[paths.Turn]bool
	failed map[*fabric.Node]bool // they are asked for no more tables

	levels   map[pathKey]mad.SL
	noTables bool // the SA does not give all the paths of a port at once
}

func newReader(client *umad.Client, options Options) *reader {
	return &reader{
		Map: &Map{Tables: map[paths.Turn]mad.SLToVLTable{}}, client: client, options: options,
		asked: map[paths.Turn]bool{}, failed: map[*fabric.Node]bool{}, levels: map[pathKey]mad.SL{},
	}
}

// readExits reads a table for each port that routes leave by. A subnet manager gives all the entries to a port the
// same table, unless its routing engine changes lanes on the way. So the other entries are read only at a switch whose
// first tables differ.
func (r *reader) readExits(ctx context.Context) error {
	for _, p := range lists.Filter(r.ends, HasTable) {
		r.exits = append(r.exits, paths.Turn{Out: p})
	}
	switches := r.fabric.Switches()
	samples, turns := map[*fabric.Node][]paths.Turn{}, 0
	var firsts []paths.Turn // a switch that does not give one table is asked for no more
	for _, n := range switches {
		some, all := r.sample(n)
		samples[n], turns = some, turns+all
		r.exits, firsts = append(r.exits, some...), append(firsts, some[:min(len(some), 1)]...)
	}
	if err := r.readTables(ctx, firsts); err != nil {
		return err
	}
	if err := r.readTables(ctx, r.exits); err != nil {
		return err
	}
	for _, n := range switches {
		if turns <= fewTurns || r.differ(samples[n]) {
			r.exits = append(r.exits, lists.Filter(r.turnsOf(n), func(t paths.Turn) bool { return !r.asked[t] })...)
		}
	}
	return r.readTables(ctx, r.exits)
}

// turnsOf lists the turns that routes take at a switch and that have a table, exit by exit.
func (r *reader) turnsOf(n *fabric.Node) (turns []paths.Turn) {
	for _, out := range lists.Filter(slices.Collect(n.Ports()), HasTable) {
		for _, in := range r.Usage.Entries(out) {
			turns = append(turns, paths.Turn{In: in, Out: out})
		}
	}
	return turns
}

// sample picks one turn for each exit of a switch, with as many different entries as it can. all counts its turns.
func (r *reader) sample(n *fabric.Node) (some []paths.Turn, all int) {
	var picked [256]int // by entry
	for out := range n.Ports() {
		if !HasTable(out) {
			continue
		}
		if entries := r.Usage.Entries(out); len(entries) > 0 {
			in := slices.MinFunc(entries, func(a, b *fabric.Port) int { return picked[a.Number] - picked[b.Number] })
			picked[in.Number]++
			some, all = append(some, paths.Turn{In: in, Out: out}), all+len(entries)
		}
	}
	return some, all
}

// differ reports whether two exits that have the same number of lanes have different tables.
func (r *reader) differ(turns []paths.Turn) bool {
	usual := map[int]mad.SLToVLTable{}
	for _, turn := range turns {
		table, read := r.Tables[turn]
		if !read {
			continue
		}
		if other, seen := usual[laneCount(turn.Out)]; seen && other != table {
			return true
		}
		usual[laneCount(turn.Out)] = table
	}
	return false
}

// readTables reads those of the tables that have not been asked for.
func (r *reader) readTables(ctx context.Context, turns []paths.Turn) error {
	var fresh []paths.Turn
	for _, turn := range turns {
		if !r.asked[turn] && !r.failed[turn.Out.Node] {
			r.asked[turn] = true
			fresh = append(fresh, turn)
		}
	}
	s := fabric.NewSweep(r.client, "reading SL to VL tables", r.options.Options)
	nodes, byNode := lists.GroupBy(fresh, func(t paths.Turn) *fabric.Node { return t.Out.Node })
	for _, n := range nodes {
		s.AskEach(n, mad.ClassSubnet, len(byNode[n]), func(i int) fabric.Question {
			turn := byNode[n][i]
			keep := func(table *mad.SLToVLTable) { r.Tables[turn] = *table }
			return fabric.NewQuestion(turn.Out, turn.Out.Route(), mad.SLToVLTable{}, Modifier(turn), keep)
		})
	}
	gaps, err := s.Run(ctx)
	for _, gap := range gaps {
		if !r.failed[gap.Node] {
			r.failed[gap.Node] = true
			r.Gaps = append(r.Gaps, gap)
		}
	}
	return err
}
