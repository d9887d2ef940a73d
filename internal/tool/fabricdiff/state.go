package fabricdiff

import (
	"context"
	"slices"
	"time"

	"ibkit/fabric"
	"ibkit/internal/attr/mlnx"
	"ibkit/internal/lists"
	"ibkit/internal/paths/partition"
	"ibkit/internal/survey"
	"ibkit/internal/survey/physical"
	"ibkit/umad"
)

// State is a fabric at one time.
type State struct {
	Fabric   *fabric.Fabric
	Time     time.Time       // zero if the source does not say
	Routed   bool            // its forwarding tables were read
	Counters *fabric.Reading // nil if they were not
	Gaps     []fabric.Gap

	Partitions partition.Tables               // of the adapters and routers that told them
	Firmware   map[*fabric.Node]mlnx.Firmware // of the nodes that told it
	Physical   *physical.Reading              // nil if it was not read
}

// Read adds forwarding tables, partitions, firmware, cables and counters to a discovered fabric. If there is an earlier state,
// it leaves out what that lacks, to spare the fabric questions that nothing could be compared with.
func Read(ctx context.Context, client *umad.Client, f *fabric.Fabric, earlier *State, options fabric.Options) (State, error) {
	s := State{Fabric: f, Gaps: slices.Clone(f.Gaps)}
	if err := f.StartIsDown(client.Port()); err != nil { // every node would seem to have gone
		return s, err
	}
	if earlier == nil || earlier.Routed {
		unread := lists.Filter(f.Switches(), func(n *fabric.Node) bool { return n.Unicast == nil }) // OpenSM's dumps have them
		gaps, err := fabric.ReadUnicast(ctx, client, unread, fabric.TableOptions{Options: options})
		if err != nil {
			return s, err
		}
		s.Routed = s.keep(gaps)
	}
	if earlier == nil || len(earlier.Partitions) > 0 {
		tables, gaps, err := partition.Read(ctx, client, lists.Filter(slices.Collect(f.EndPorts()), hasOwnPartitions), options)
		if err != nil {
			return s, err
		}
		s.Partitions = tables
		s.keep(gaps)
	}
	if earlier == nil || len(earlier.Firmware) > 0 {
		firmware, err := survey.Firmware(ctx, client, f, options)
		if err != nil {
			return s, err
		}
		s.Firmware = firmware
	}
	if earlier == nil || earlier.hasSerials() {
		reading, err := physical.Read(ctx, client, f, physical.Options{Options: options, Ports: slices.Collect(f.Ports())})
		if err != nil {
			return s, err
		}
		s.Physical = reading
		s.keep(reading.Gaps)
	}
	if earlier == nil || earlier.Counters != nil {
		reader := fabric.CounterReader{Options: options, Detail: fabric.ErrorCounters}
		reading, err := reader.Read(ctx, client, f.CabledPorts())
		if err != nil {
			return s, err
		}
		s.keep(reading.Gaps)
		if len(reading.Samples) > 0 {
			s.Counters = reading
		}
	}
	return s, nil
}

// hasOwnPartitions leaves out switches, whose tables only follow those of the adapters.
func hasOwnPartitions(p *fabric.Port) bool {
	return p.Info != nil && !p.Node.IsSwitch() && p.FirstPlane() == p
}

// keep adds the gaps that are faults, and reports whether the source held all that was asked for.
func (s *State) keep(gaps []fabric.Gap) (captured bool) {
	faults := fabric.Faults(gaps)
	s.Gaps = append(s.Gaps, faults...)
	return len(faults) == len(gaps)
}
