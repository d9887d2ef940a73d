package lanes

import (
	"context"
	"slices"

	"ibkit/fabric"
	"ibkit/internal/lists"
	"ibkit/internal/paths"
	"ibkit/internal/paths/digraph"
	"ibkit/umad/mad"
)

// MaxPairs is the most pairs whose levels are read to rule out a credit loop.
const MaxPairs = 1 << 20

// Credit says whether routes can deadlock.
type Credit struct {
	// Loop is a cycle of buffers, each of which waits for the next. It is nil if none was found.
	Loop []Buffer
	// Suspect is a cycle of ports that would be a loop if all traffic shared a lane. It is set only where Doubt is.
	Suspect []*fabric.Port
	Doubt   Doubt
}

// Buffer is a lane of a port.
type Buffer struct {
	Port *fabric.Port
	Lane Lane
}

// Doubt is why a credit loop could neither be shown nor ruled out.
type Doubt uint8

// The reasons.
const (
	NoDoubt      Doubt = iota
	TooManyPairs       // more than MaxPairs pairs take part in the cycles
	NoLevels           // the SA did not give the level of each of those pairs
	NoTables           // an SL to VL table on their routes was not read
)

// readCredit asks for as little as settles the question. Most fabrics have no cycle even on one lane. One pair for
// each turn of a cycle shows most real loops. Only ruling out a loop takes the levels of all the pairs on any cycle.
func (r *reader) readCredit(ctx context.Context) error {
	waits := r.Usage.Waits()
	cycle := waits.Loop()
	if cycle == nil {
		return nil
	}
	g := newBufferGraph(r, waits)
	doubt, err := g.addPairs(ctx, g.witnesses(cycle), r.readSinglePaths)
	r.Credit.Loop = g.loop()
	if err != nil || r.Credit.Loop != nil {
		return err
	}
	// What kept the first few pairs from being followed would also stop the others.
	if doubt == NoDoubt {
		doubt, err = g.addAllPairs(ctx)
	}
	r.Credit.Loop = g.loop()
	if r.Credit.Loop == nil && doubt != NoDoubt {
		r.Credit.Suspect, r.Credit.Doubt = cycle, doubt
	}
	return err
}

// bufferGraph is the dependencies among buffers that are certain.
type bufferGraph struct {
	*reader
	waits   *paths.Waits
	buffers []Buffer
	vertex  map[Buffer]int32
	next    [][]int32
}

// newBufferGraph starts with the turns between ports that have one lane, where no level makes a difference.
func newBufferGraph(r *reader, waits *paths.Waits) *bufferGraph {
	g := &bufferGraph{reader: r, waits: waits, vertex: map[Buffer]int32{}}
	for turn := range waits.LoopTurns() {
		if !hasChoice(turn) {
			g.addWait(Buffer{Port: turn.In.Peer}, Buffer{Port: turn.Out})
		}
	}
	return g
}

func hasLanes(p *fabric.Port) bool { return HasTable(p) && laneCount(p) != 1 }

// hasChoice reports whether the link before a turn or the one after it has several lanes.
func hasChoice(turn paths.Turn) bool { return hasLanes(turn.In.Peer) || hasLanes(turn.Out) }

func (g *bufferGraph) inQuestion(turn paths.Turn) bool {
	return g.waits.OnLoop(turn) && hasChoice(turn)
}

func (g *bufferGraph) talks(pair paths.Pair) bool {
	return g.options.Partitions.MayTalk(pair.From, pair.To)
}

// witnesses returns a pair for each turn of a cycle.
func (g *bufferGraph) witnesses(cycle []*fabric.Port) (pairs []paths.Pair) {
	for i, p := range cycle {
		turn := paths.Turn{In: p.Peer, Out: cycle[(i+1)%len(cycle)]}
		if !hasChoice(turn) {
			continue
		}
		for pair := range g.Usage.Through(turn) {
			if g.talks(pair) {
				pairs = append(pairs, pair)
				break
			}
		}
	}
	return lists.Distinct(pairs)
}

func (g *bufferGraph) addAllPairs(ctx context.Context) (Doubt, error) {
	var pairs []paths.Pair
	for pair := range g.Usage.Taking(g.inQuestion) {
		if g.talks(pair) {
			pairs = append(pairs, pair)
		}
		if len(pairs) > MaxPairs {
			return TooManyPairs, nil
		}
	}
	return g.addPairs(ctx, pairs, g.readPathTables, g.readSinglePaths)
}

// addPairs reads the levels of pairs and the tables on their routes, and adds the waits that follow from them.
func (g *bufferGraph) addPairs(ctx context.Context, pairs []paths.Pair, ways ...func(context.Context, []paths.Pair) error) (Doubt, error) {
	for _, readLevels := range ways {
		if err := readLevels(ctx, pairs); err != nil {
			return NoDoubt, err
		}
	}
	doubt := NoDoubt
	known := lists.Filter(pairs, g.hasLevel)
	if len(known) < len(pairs) {
		doubt = NoLevels
	}
	if err := g.readTables(ctx, g.tablesFor(known)); err != nil {
		return NoDoubt, err
	}
	for _, pair := range known {
		if !g.addPair(pair, g.levels[keyOf(pair)]) {
			doubt = max(doubt, NoTables)
		}
	}
	return doubt, nil
}

// tablesFor lists the turns whose tables choose the lanes of pairs before and after each turn that is in question.
func (g *bufferGraph) tablesFor(pairs []paths.Pair) (needed []paths.Turn) {
	listed := map[paths.Turn]bool{}
	for _, pair := range pairs {
		g.eachWait(pair, func(before, after paths.Turn) {
			for _, turn := range []paths.Turn{before, after} {
				if hasLanes(turn.Out) && !listed[turn] {
					listed[turn] = true
					needed = append(needed, turn)
				}
			}
		})
	}
	return needed
}

// eachWait visits each turn of a pair that is in question, with the turn before it.
func (g *bufferGraph) eachWait(pair paths.Pair, visit func(before, after paths.Turn)) {
	turns, _ := pair.Follow()
	for i := 1; i < len(turns); i++ {
		if g.inQuestion(turns[i]) {
			visit(turns[i-1], turns[i])
		}
	}
}

// addPair reports whether all the tables that it needed were read. Packets that are dropped wait for nothing.
func (g *bufferGraph) addPair(pair paths.Pair, level mad.SL) (complete bool) {
	complete = true
	g.eachWait(pair, func(before, after paths.Turn) {
		first, knownFirst := g.buffer(before, level)
		second, knownSecond := g.buffer(after, level)
		switch {
		case !knownFirst || !knownSecond:
			complete = false
		case Operational(first.Port, first.Lane) && Operational(second.Port, second.Lane):
			g.addWait(first, second)
		}
	})
	return complete
}

func (g *bufferGraph) buffer(turn paths.Turn, level mad.SL) (b Buffer, known bool) {
	if !hasLanes(turn.Out) {
		return Buffer{Port: turn.Out}, true
	}
	table, read := g.Tables[turn]
	return Buffer{turn.Out, Lane(table.VLs[level])}, read
}

func (g *bufferGraph) addWait(from, to Buffer) {
	a, b := g.vertexOf(from), g.vertexOf(to)
	if !slices.Contains(g.next[a], b) {
		g.next[a] = append(g.next[a], b)
	}
}

func (g *bufferGraph) vertexOf(b Buffer) int32 {
	vertex, known := g.vertex[b]
	if !known {
		vertex = int32(len(g.buffers))
		g.vertex[b], g.buffers, g.next = vertex, append(g.buffers, b), append(g.next, nil)
	}
	return vertex
}

func (g *bufferGraph) loop() (buffers []Buffer) {
	for _, vertex := range digraph.FromLists(g.next).Cycle() {
		buffers = append(buffers, g.buffers[vertex])
	}
	return buffers
}
