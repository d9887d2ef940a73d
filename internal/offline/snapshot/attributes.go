package snapshot

import (
	"context"

	"ibkit/fabric"
	"ibkit/internal/offline/replay"
	"ibkit/umad/mad"
)

// attributes reads what subnet management offers besides the topology and the forwarding tables.
func (t *taker) attributes(ctx context.Context) error {
	// One sweep for each, so that a node that ignores one attribute is still asked for the others.
	plans := []plan{
		{mad.PortInfo{}, otherPorts}, {mad.SMInfo{}, ifManager}, {mad.PKeyTable{}, partitionBlocks}, {mad.GUIDInfo{}, guidBlocks},
		{mad.VLArbitrationTable{}, arbitrationBlocks}, {mad.SLToVLTable{}, t.laneTables}, {mad.PortInfoExtended{}, ifExtended},
	}
	if !t.options.SkipFDR10 {
		plans = append(plans, plan{mad.MlnxExtPortInfo{}, ifMellanox})
	}
	for _, plan := range plans {
		gaps, err := t.optionally(ctx, "reading "+mad.NameOf(plan.attribute), func(s *fabric.Sweep) {
			for p := range t.capture.Fabric.Ports() {
				if p.Info != nil && p.Base().Info != nil {
					t.askPort(s, p, plan)
				}
			}
		})
		if err != nil {
			return err
		}
		t.trouble.Gaps = append(t.trouble.Gaps, gaps...)
	}
	return nil
}

// plan says with which modifiers to ask each port for an attribute.
type plan struct {
	attribute mad.Attribute
	modifiers func(*fabric.Port) []uint32
}

func (t *taker) askPort(s *fabric.Sweep, p *fabric.Port, plan plan) {
	var wanted []uint32
	for _, modifier := range plan.modifiers(p) {
		key := replay.KeyOf(p, plan.attribute.Kind(), modifier, nil, 0)
		switch a, held := t.capture.Get(p.Node, key); {
		case held && (!a.Silent || key.Kind != mad.SMInfo{}.Kind()): // a manager that its LID did not reach is asked again
		case t.silent[p.Node]:
			t.capture.Put(p.Node, key, replay.Answer{Silent: true})
		default:
			wanted = append(wanted, modifier)
		}
	}
	s.AskEach(p.Node, mad.ClassSubnet, len(wanted), func(i int) fabric.Question { return question(p, p.Route(), plan.attribute, wanted[i]) })
}

// series returns a modifier for each block of a table with that many entries.
func series(entries, perBlock int, first, step uint32) []uint32 {
	modifiers := make([]uint32, (entries+perBlock-1)/perBlock)
	for i := range modifiers {
		modifiers[i] = first + uint32(i)*step
	}
	return modifiers
}

func when(applies bool, modifier uint32) []uint32 {
	if !applies {
		return nil
	}
	return []uint32{modifier}
}

// otherPorts covers the ports of an adapter that discovery did not enter by.
func otherPorts(p *fabric.Port) []uint32 {
	if n := p.Node; !n.IsSwitch() && p.Number == n.Info.LocalPortNum {
		return series(int(n.Info.NumPorts), 1, 1, 1)
	}
	return nil
}

func ifManager(p *fabric.Port) []uint32 {
	return when(p.Base() == p && p.RunsSM(), 0)
}

func ifExtended(p *fabric.Port) []uint32 {
	return when(p.Base().Info.Capabilities2().Has(mad.Cap2PortInfoExtended), uint32(p.Number))
}

func ifMellanox(p *fabric.Port) []uint32 {
	return when(p.Node.Info.HasMlnxExtPortInfo(), uint32(p.Number))
}

func partitionBlocks(p *fabric.Port) []uint32 {
	entries := p.Node.Info.PartitionCap
	if p.Base() != p {
		if p.Node.Switch == nil {
			return nil
		}
		entries = p.Node.Switch.PartitionEnforcementCap
	}
	return series(int(entries), len(mad.PKeyTable{}.PKeys), uint32(p.Number)<<16, 1)
}

func guidBlocks(p *fabric.Port) []uint32 {
	if p.Base() != p {
		return nil
	}
	return series(int(p.Info.GUIDCap), len(mad.GUIDInfo{}.GUIDs), 0, 1)
}

func arbitrationBlocks(p *fabric.Port) []uint32 {
	const block, low, high = 1 << 16, 1, 3
	if p.Number == 0 && (p.Node.Switch == nil || !p.Node.Switch.EnhancedPort0) {
		return nil
	}
	blocks := func(entries uint8, first uint32) []uint32 {
		size := len(mad.VLArbitrationTable{}.Entries)
		return series(min(int(entries), 2*size), size, first*block+uint32(p.Number), block)
	}
	return append(blocks(p.Info.VLArbitrationLowCap, low), blocks(p.Info.VLArbitrationHighCap, high)...)
}

// laneTables leaves out a switch's unless asked, because it has one for each pair of ports.
func (t *taker) laneTables(p *fabric.Port) []uint32 {
	if n := p.Node; n.IsSwitch() && t.options.Full {
		return series(int(n.Info.NumPorts)+1, 1, uint32(p.Number), 1<<8)
	}
	return when(!p.Node.IsSwitch(), 0)
}
