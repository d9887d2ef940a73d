package smpquery

import (
	"context"
	"fmt"
	"io"
	"slices"

	"ibkit/format"
	"ibkit/umad/mad"
)

// SLToVL is the virtual lane of each service level, for each way into a port.
type SLToVL struct {
	// Mappings has one table for each pair of ports, with a virtual lane for each of the 16 service levels.
	Mappings []Mapping
	// Error says why some tables are missing.
	Error error `json:",omitempty"`

	address string
}

// Mapping is the table for one pair of ports.
type Mapping struct {
	// InPort is the port at which packets arrive. It is 0 on an adapter.
	InPort mad.PortNum
	// OutPort is the port through which packets leave. It is 0 on an adapter.
	OutPort mad.PortNum
	mad.SLToVLTable
}

// WriteText prints a row for each pair of ports.
func (t SLToVL) WriteText(w io.Writer, _ format.Classic) {
	row := func(label string, cells [16]uint8) {
		fmt.Fprintf(w, "%s: |", label)
		for _, cell := range cells {
			fmt.Fprintf(w, "%2d|", cell)
		}
		fmt.Fprintln(w)
	}
	fmt.Fprintf(w, "# SL2VL table: %s\n", t.address)
	row("#                 SL", [16]uint8{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15})
	for _, m := range t.Mappings {
		row(fmt.Sprintf("ports: in %2d, out %2d", m.InPort, m.OutPort), m.VLs)
	}
}

func (q Query) slToVL(ctx context.Context) (Result, error) {
	node, err := q.nodeWithPort(ctx)
	if err != nil {
		return nil, err
	}
	var last, out mad.PortNum
	if node.NodeType == mad.NodeSwitch {
		last, out = node.NumPorts, q.Port
	}
	t := SLToVL{address: q.address()}
	for in := range uint32(last) + 1 {
		var table mad.SLToVLTable
		table, t.Error = get[mad.SLToVLTable](ctx, q, in<<8|uint32(out))
		if t.Error != nil {
			break
		}
		t.Mappings = append(t.Mappings, Mapping{mad.PortNum(in), out, table})
	}
	return t, t.Error
}

// VLArbitration is the two tables of a port's arbiter.
type VLArbitration struct {
	// Low is the table of low priority. It is nil for a switch's base port 0, which has none.
	Low *Arbiter
	// High is the table of high priority. It is nil for a switch's base port 0, which has none.
	High *Arbiter
	// Error says why some entries are missing.
	Error error `json:",omitempty"`

	address string
}

// Arbiter is the table of one priority.
type Arbiter struct {
	// Capacity is how many entries the table can hold.
	Capacity uint8
	// Entries lists the entries that were read.
	Entries []mad.VLWeight
}

// The first of each priority's two blocks.
const (
	lowBlock  = 1
	highBlock = 3
)

const weightsPerBlock = len(mad.VLArbitrationTable{}.Entries)

// WriteText prints lanes over their weights, a block at a time.
func (t VLArbitration) WriteText(w io.Writer, _ format.Classic) {
	if t.Low == nil {
		fmt.Fprintf(w, "# No VLArbitration tables (BSP0): %s\n", t.address)
		return
	}
	fmt.Fprintf(w, "# VLArbitration tables: %s LowCap %d HighCap %d\n", t.address, t.Low.Capacity, t.High.Capacity)
	t.Low.writeText(w, "Low")
	t.High.writeText(w, "High")
}

func (a Arbiter) writeText(w io.Writer, priority string) {
	if len(a.Entries) > 0 {
		fmt.Fprintf(w, "# %s priority VL Arbitration Table:", priority)
	}
	for block := range slices.Chunk(a.Entries, weightsPerBlock) {
		var lanes, weights []byte
		for _, entry := range block {
			lanes, weights = fmt.Appendf(lanes, "0x%-2X|", entry.VL), fmt.Appendf(weights, "0x%-2X|", entry.Weight)
		}
		fmt.Fprintf(w, "\nVL    : |%s\nWEIGHT: |%s\n", lanes, weights)
	}
}

func (q Query) vlArbitration(ctx context.Context) (Result, error) {
	t := VLArbitration{address: q.portAddress()}
	switch base, err := q.isBasePort0(ctx); {
	case err != nil:
		return nil, err
	case base:
		return t, nil
	}
	info, err := get[mad.PortInfo](ctx, q, uint32(q.Port))
	if err != nil {
		return nil, ifRefused(err, noSuchPort)
	}
	t.Low, t.High = &Arbiter{Capacity: info.VLArbitrationLowCap}, &Arbiter{Capacity: info.VLArbitrationHighCap}
	t.Error = q.readArbiter(ctx, t.Low, lowBlock)
	if t.Error == nil {
		t.Error = q.readArbiter(ctx, t.High, highBlock)
	}
	return t, t.Error
}

func (q Query) readArbiter(ctx context.Context, a *Arbiter, first uint32) (err error) {
	a.Entries, err = readBlocks(ctx, q, min(int(a.Capacity), 2*weightsPerBlock),
		func(block uint32) uint32 { return (first+block)<<16 | uint32(q.Port) },
		func(b *mad.VLArbitrationTable) []mad.VLWeight { return b.Entries[:] })
	return err
}

// isBasePort0 reports whether the port is the management port of a switch that carries no data on it.
func (q Query) isBasePort0(ctx context.Context) (bool, error) {
	if q.Port != 0 {
		return false, nil
	}
	node, err := get[mad.NodeInfo](ctx, q, 0)
	if err != nil || node.NodeType != mad.NodeSwitch {
		return false, err
	}
	info, err := get[mad.SwitchInfo](ctx, q, 0)
	return !info.EnhancedPort0, err
}
