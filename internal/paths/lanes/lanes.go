// Package lanes reads which service levels the paths of a fabric have, and to which virtual lanes the ports map them.
// It finds the levels that are dropped, and the credit loops.
//
// A switch has a table for each pair of its ports, and the SA has a path for each pair of adapters. Both are too many
// to read, so [Read] asks only for those that can change a finding.
package lanes

import (
	"iter"

	"ibkit/fabric"
	"ibkit/internal/paths"
	"ibkit/umad/mad"
)

// Lane is the number of a virtual lane.
type Lane uint8

// Management is the lane of subnet management. A port drops the data packets that its table maps to it.
const Management Lane = 15

// Levels is a set of service levels.
type Levels uint16

const levelCount = mad.SL(len(mad.SLToVLTable{}.VLs))

// AllLevels has every level.
const AllLevels Levels = 1<<levelCount - 1

// With returns the set with one more level.
func (l Levels) With(level mad.SL) Levels { return l | 1<<level }

// All yields the levels in order.
func (l Levels) All() iter.Seq[mad.SL] {
	return func(yield func(mad.SL) bool) {
		for level := range levelCount {
			if l>>level&1 != 0 && !yield(level) {
				return
			}
		}
	}
}

// Map is what is known of the lanes that the routes among some ends take.
type Map struct {
	Usage *paths.Usage
	// InUse is the levels of the paths that the SA gave. It is empty if it gave none.
	InUse Levels
	// Denied says that the SA has no path for some pair. OpenSM answers so if the pair's level is dropped on the way.
	Denied bool
	// Tables holds the tables that were read. That of an adapter's port is under a turn that has only Out.
	Tables map[paths.Turn]mad.SLToVLTable
	// Gaps is the tables that were asked for in vain.
	Gaps []fabric.Gap
	// Credit says whether the routes can deadlock.
	Credit Credit

	exits []paths.Turn // the keys of Tables that Drops judges, in order
}

// HasTable reports whether the node of p maps levels to lanes at that port. If it does not, it has only lane 0.
func HasTable(p *fabric.Port) bool {
	base := p.Base().Info
	return p.Info != nil && base != nil && base.CapabilityMask.Has(mad.CapSLMapping)
}

// Modifier returns the attribute modifier of the table of a turn.
func Modifier(t paths.Turn) uint32 {
	if t.In == nil {
		return 0
	}
	return uint32(t.In.Number)<<8 | uint32(t.Out.Number)
}

// Operational reports whether p sends data on a lane. A port that does not say how many it has is believed to.
func Operational(p *fabric.Port, lane Lane) bool {
	count := laneCount(p)
	return lane != Management && (count == 0 || int(lane) < count)
}

// laneCount returns the number of p's data lanes, or 0 if it is not known.
func laneCount(p *fabric.Port) int {
	if p.Info == nil {
		return 0
	}
	return p.Info.OperationalVLs.Count()
}

// Drop is a port that does not send the packets of some levels.
type Drop struct {
	paths.Turn // the first table that shows it
	Levels     Levels
	Lane       Lane // of the lowest of those levels: Management, or a lane that is not operational
}

// Drops returns the ports that routes use and that drop any of some levels, each once.
func (m *Map) Drops(levels Levels) (drops []Drop) {
	place := map[*fabric.Port]int{}
	for _, turn := range m.exits {
		table, read := m.Tables[turn]
		for level := range levels.All() {
			lane := Lane(table.VLs[level])
			if !read || Operational(turn.Out, lane) {
				continue
			}
			if _, listed := place[turn.Out]; !listed {
				place[turn.Out] = len(drops)
				drops = append(drops, Drop{Turn: turn, Lane: lane})
			}
			drop := &drops[place[turn.Out]]
			drop.Levels = drop.Levels.With(level)
		}
	}
	return drops
}
