package sysfs

import (
	"slices"

	"ibkit/umad/mad"
)

// counterFiles pairs each file in counters/ with its name in PortCounters or PortCountersExtended.
var counterFiles = [...]struct{ name, file string }{
	{"SymbolErrorCounter", "symbol_error"},
	{"LinkErrorRecoveryCounter", "link_error_recovery"},
	{"LinkDownedCounter", "link_downed"},
	{"PortRcvErrors", "port_rcv_errors"},
	{"PortRcvRemotePhysicalErrors", "port_rcv_remote_physical_errors"},
	{"PortRcvSwitchRelayErrors", "port_rcv_switch_relay_errors"},
	{"PortXmitDiscards", "port_xmit_discards"},
	{"PortXmitConstraintErrors", "port_xmit_constraint_errors"},
	{"PortRcvConstraintErrors", "port_rcv_constraint_errors"},
	{"LocalLinkIntegrityErrors", "local_link_integrity_errors"},
	{"ExcessiveBufferOverrunErrors", "excessive_buffer_overrun_errors"},
	{"VL15Dropped", "VL15_dropped"},
	{"PortXmitData", "port_xmit_data"},
	{"PortRcvData", "port_rcv_data"},
	{"PortXmitPkts", "port_xmit_packets"},
	{"PortRcvPkts", "port_rcv_packets"},
	{"PortXmitWait", "port_xmit_wait"},
	{"PortUnicastXmitPkts", "unicast_xmit_packets"},
	{"PortUnicastRcvPkts", "unicast_rcv_packets"},
	{"PortMulticastXmitPkts", "multicast_xmit_packets"},
	{"PortMulticastRcvPkts", "multicast_rcv_packets"},
}

// Counters reads counters/, under the names that the performance attributes use. A counter whose
// file is missing, unreadable or says "N/A (no PMA)" is Unsupported; the error is for a port without
// the directory. Each counter costs the driver one query.
//
// Omni-Path counts data in 8-byte flits, which are converted to 4-byte words.
func (p Port) Counters() (mad.Counters, error) {
	files, err := p.List("counters")
	if err != nil {
		return nil, err
	}
	narrow, wide := mad.CountersOf(&mad.PortCounters{}), mad.CountersOf(&mad.PortCountersExtended{})
	// The kernel offers the unicast files only if it reads traffic from the 64-bit attribute.
	wideTraffic := slices.Contains(files, "unicast_xmit_packets")
	flits := p.Device.OmniPath()
	list := make(mad.Counters, len(counterFiles))
	for i, source := range counterFiles {
		value, err := number[uint64](p.Dir, "counters/"+source.file)
		c := *wide.Named(source.name)
		if c.Words && flits {
			value *= 2
		}
		traffic := c.Words || source.name == "PortXmitPkts" || source.name == "PortRcvPkts"
		if small := narrow.Named(source.name); small != nil && value <= small.Max() && (!traffic || !wideTraffic) {
			c = *small
		}
		c.Value, c.Unsupported = value, err != nil
		list[i] = c
	}
	return list, nil
}

// DriverCounters reads hw_counters/, whose names and meanings are the driver's own. Files that cannot
// be read are left out.
func (p Port) DriverCounters() (mad.Counters, error) {
	names, err := p.List("hw_counters")
	var list mad.Counters
	for _, name := range names {
		if name == "lifespan" { // how long the kernel caches the others
			continue
		}
		if value, err := p.DriverCounter(name); err == nil {
			list = append(list, mad.Counter{Name: name, Value: value, Bits: 64})
		}
	}
	return list, err
}

// DriverCounter reads one file of hw_counters/.
func (p Port) DriverCounter(name string) (uint64, error) {
	return number[uint64](p.Dir, "hw_counters/"+name)
}
