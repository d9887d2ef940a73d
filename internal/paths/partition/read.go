package partition

import (
	"context"
	"slices"

	"ibkit/fabric"
	"ibkit/internal/lists"
	"ibkit/umad"
	"ibkit/umad/mad"
)

const keysPerBlock = len(mad.PKeyTable{}.PKeys)

// Ports lists the ports whose tables decide who can talk: those that have addresses of their own, and the ports of
// switches that enforce partitions on the cable of an adapter or router.
func Ports(f *fabric.Fabric) []*fabric.Port {
	return lists.Filter(slices.Collect(f.Ports()), func(p *fabric.Port) bool {
		return p.Info != nil && (p.Base() == p || Enforces(p))
	})
}

// Enforces reports whether p is the port of a switch that filters the packets of an adapter or router by partition.
func Enforces(p *fabric.Port) bool {
	if p.Info == nil || p.Peer == nil {
		return false
	}
	facesAdapter := p.Node.IsSwitch() && !p.Peer.Node.IsSwitch()
	return facesAdapter && (p.Info.PartitionEnforcementInbound || p.Info.PartitionEnforcementOutbound)
}

// Capacity returns the number of entries in a port's table, or 0 if it has none.
func Capacity(p *fabric.Port) int {
	switch {
	case p.Base() == p:
		return int(p.Node.Info.PartitionCap)
	case p.Node.Switch != nil:
		return int(p.Node.Switch.PartitionEnforcementCap)
	}
	return 0
}

// Read reads the tables of ports, such as those of [Ports], by directed route. A port that has no table, or refuses
// the question, is left out without a gap. It fails only if ctx ends or the local adapter does.
func Read(ctx context.Context, client *umad.Client, ports []*fabric.Port, options fabric.Options) (Tables, []fabric.Gap, error) {
	tables := make(Tables, len(ports))
	sweep := fabric.NewSweep(client, "reading partitions", options)
	for _, p := range ports {
		tables.ask(sweep, p)
	}
	gaps, err := sweep.Run(ctx)
	return tables, gaps, err
}

// ask reads one block after the other, so that a port that fails is one gap.
func (t Tables) ask(sweep *fabric.Sweep, p *fabric.Port) {
	var from func(block int, table Table)
	from = func(block int, table Table) {
		modifier := uint32(p.Number)<<16 | uint32(block)
		q := fabric.NewQuestion(p, p.Route(), mad.PKeyTable{}, modifier, func(answer *mad.PKeyTable) {
			left := Capacity(p) - block*keysPerBlock
			table := NewTable(append(table, answer.PKeys[:min(left, keysPerBlock)]...)...)
			if left > keysPerBlock {
				from(block+1, table)
			} else {
				t[p] = table
			}
		})
		q.Refused = func() {}
		sweep.Ask(p.Node, q)
	}
	if Capacity(p) > 0 {
		from(0, nil)
	}
}
