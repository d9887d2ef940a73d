package catalog

import (
	"ibkit/internal/attr/cc"
	"ibkit/umad/mad"
)

// when returns one request, or none.
func when(applies bool, modifier uint32) []Query {
	if !applies {
		return nil
	}
	return []Query{{Modifier: modifier}}
}

// blocks returns a request for each block of a table with that many entries.
func blocks(entries, perBlock int, first, step uint32) []Query {
	queries := make([]Query, (entries+perBlock-1)/perBlock)
	for i := range queries {
		queries[i].Modifier = first + uint32(i)*step
	}
	return queries
}

func always(Target) []Query      { return when(true, 0) }
func ifFull(t Target) []Query    { return when(t.Full, 0) }
func ifSwitch(t Target) []Query  { return when(t.Port.Node.IsSwitch(), 0) }
func ifAdapter(t Target) []Query { return when(!t.Port.Node.IsSwitch(), 0) }

// ifTrusted is for a table that the SA refuses without an SM_Key, and logs an error for.
func ifTrusted(t Target) []Query { return when(t.Trusted, 0) }

func ifManager(t Target) []Query { return when(t.Port.Base() == t.Port && t.Port.RunsSM(), 0) }

func ifExtended(t Target) []Query {
	return when(t.Port.Base().Info.Capabilities2().Has(mad.Cap2PortInfoExtended), uint32(t.Port.Number))
}

func ifMellanox(t Target) []Query {
	return when(!t.SkipFDR10 && t.Port.Node.Info.HasMlnxExtPortInfo(), uint32(t.Port.Number))
}

// ifViolated is for telling whether the P_Key violations of a port are rising.
func ifViolated(t Target) []Query { return when(t.Port.Info.PKeyViolations > 0, uint32(t.Port.Number)) }

// otherPorts covers the ports of an adapter that discovery did not enter by.
func otherPorts(t Target) []Query {
	n := t.Port.Node
	if n.IsSwitch() || t.Port.Number != n.Info.LocalPortNum {
		return nil
	}
	return blocks(int(n.Info.NumPorts), 1, 1, 1)
}

func partitionBlocks(t Target) []Query {
	p := t.Port
	entries := p.Node.Info.PartitionCap
	if p.Base() != p {
		if p.Node.Switch == nil {
			return nil
		}
		entries = p.Node.Switch.PartitionEnforcementCap
	}
	return blocks(int(entries), len(mad.PKeyTable{}.PKeys), uint32(p.Number)<<16, 1)
}

func guidBlocks(t Target) []Query {
	if t.Port.Base() != t.Port {
		return nil
	}
	return blocks(int(t.Port.Info.GUIDCap), len(mad.GUIDInfo{}.GUIDs), 0, 1)
}

func arbitrationBlocks(t Target) []Query {
	const block, low, high = 1 << 16, 1, 3
	p := t.Port
	if p.Number == 0 && (p.Node.Switch == nil || !p.Node.Switch.EnhancedPort0) {
		return nil
	}
	table := func(entries uint8, first uint32) []Query {
		size := len(mad.VLArbitrationTable{}.Entries)
		return blocks(min(int(entries), 2*size), size, first*block+uint32(p.Number), block)
	}
	return append(table(p.Info.VLArbitrationLowCap, low), table(p.Info.VLArbitrationHighCap, high)...)
}

// laneTables leaves out a switch's unless asked, because it has one for each pair of ports. Package lanes reads those
// that check needs.
func laneTables(t Target) []Query {
	n := t.Port.Node
	if n.IsSwitch() && t.Full {
		return blocks(int(n.Info.NumPorts)+1, 1, uint32(t.Port.Number), 1<<8)
	}
	return ifAdapter(t)
}

// ifWaited is for the length of the tick in which a port counts its waiting.
func ifWaited(t Target) []Query { return when(t.Full || anyCounted(t, "PortXmitWait"), 0) }

// ifDropped is for the causes of errors and discards.
func ifDropped(t Target) []Query {
	return when(t.Full || anyCounted(t, "PortRcvErrors", "PortRcvSwitchRelayErrors", "PortXmitDiscards"), 0)
}

func anyCounted(t Target, names ...string) bool {
	counters := t.Counters.Counters()
	for _, name := range names {
		if counters.Named(name).Value != 0 {
			return true
		}
	}
	return false
}

func congestionPortBlocks(t Target) []Query {
	if !t.Port.Node.IsSwitch() {
		return nil
	}
	return blocks(int(t.Port.Node.Info.NumPorts)+1, cc.PortsPerBlock, 0, 1)
}

// congestionTableBlocks covers the part of an adapter's table that is in use, as its first block tells.
func congestionTableBlocks(t Target) []Query {
	var info cc.Info
	var first cc.TableBlock
	switch {
	case t.Port.Node.IsSwitch() || !t.Held(&info):
		return nil
	case !t.Held(&first):
		return always(t)
	}
	entries := min(int(first.Limit)+1, int(info.ControlTableCap)*cc.EntriesPerBlock)
	return blocks(entries, cc.EntriesPerBlock, 0, 1)
}
