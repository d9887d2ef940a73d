package fabric

import (
	"cmp"
	"context"
	"slices"

	"ibkit/umad"
	"ibkit/umad/mad"
)

// TableOptions says which part of the forwarding tables to read. The zero value means all that is in use.
type TableOptions struct {
	Options
	// First and Last are the LIDs to cover. A Last of zero means the end of the table.
	First, Last mad.LID
	// PastTop also reads the multicast entries above MulticastFDBTop, which a switch does not use.
	PastTop bool
	// Groups are multicast LIDs to cover besides those from First to Last.
	Groups []mad.LID
}

// ReadUnicast reads the linear forwarding tables of switches into their Unicast, at their Route. It first
// reads SwitchInfo where that is nil.
func ReadUnicast(ctx context.Context, client *umad.Client, switches []*Node, options TableOptions) ([]Gap, error) {
	return readTables(ctx, client, switches, options, askUnicast)
}

// ReadMulticast is ReadUnicast for the multicast tables.
func ReadMulticast(ctx context.Context, client *umad.Client, switches []*Node, options TableOptions) ([]Gap, error) {
	return readTables(ctx, client, switches, options, askMulticast)
}

func readTables(
	ctx context.Context, client *umad.Client, switches []*Node, options TableOptions, ask func(*Sweep, *Node, TableOptions),
) ([]Gap, error) {
	sweeps := newShares(client, "reading forwarding tables", options.Options)
	options.Last = cmp.Or(options.Last, mad.PermissiveLID)
	for _, n := range switches {
		s := sweeps.of(n)
		if n.Switch != nil {
			ask(s, n, options)
			continue
		}
		s.Ask(n, NewQuestion(nil, n.Route, mad.SwitchInfo{}, 0, func(info *mad.SwitchInfo) {
			n.Switch = info
			ask(s, n, options)
		}))
	}
	return sweeps.run(ctx)
}

func askUnicast(s *Sweep, n *Node, options TableOptions) {
	table := new(UnicastTable)
	n.Unicast = table
	last := min(options.Last, n.Switch.LinearFDBTop, mad.MaxUnicastLID)
	first, count := blockRange(int(options.First), int(last), unicastBlock)
	askBlocks(s, n, count, func(i int) uint32 { return uint32(first + i) }, func(modifier uint32, block *mad.LinearForwardingTable) {
		table.SetBlock(int(modifier), block)
	})
}

func askMulticast(s *Sweep, n *Node, options TableOptions) {
	const base = int(mad.MinMulticastLID)
	table := new(MulticastTable)
	n.Multicast = table
	room, used, _ := n.LastMLID()
	end := int(used)
	if options.PastTop {
		end = int(room)
	}
	first, count := blockRange(max(int(options.First)-base, 0), min(int(options.Last), end)-base, multicastBlock)
	blocks := make([]int, count)
	for i := range blocks {
		blocks[i] = first + i
	}
	for _, lid := range options.Groups {
		block, inTable := (int(lid)-base)/multicastBlock, base <= int(lid) && int(lid) <= end
		if inTable && !slices.Contains(blocks, block) {
			blocks = append(blocks, block)
		}
	}
	positions := n.maskPositions()
	askBlocks(s, n, len(blocks)*positions, func(i int) uint32 { return multicastModifier(blocks[i/positions], i%positions) }, table.SetBlock)
}

// askBlocks asks a switch for count blocks of a table. They lie side by side in memory, which makes routes quick to follow.
func askBlocks[T mad.Attribute](s *Sweep, n *Node, count int, modifier func(i int) uint32, keep func(modifier uint32, block *T)) {
	var blank T
	request, blocks := umad.NewRequest(n.Route, blank, 0), make([]T, count)
	s.AskEach(n, mad.ClassSubnet, count, func(i int) Question {
		request.Modifier = modifier(i)
		return Question{Request: request, Answer: func(reply umad.Reply) error {
			err := mad.Unmarshal(reply.Data, &blocks[i])
			if err == nil {
				keep(modifier(i), &blocks[i])
			}
			return err
		}}
	})
}

// blockRange returns the blocks of that size which hold the entries from first to last.
func blockRange(first, last, size int) (block, count int) {
	if last < first {
		return 0, 0
	}
	return first / size, last/size - first/size + 1
}
