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

// The names in hw_counters/ that mean a lost, damaged or repeated packet. Each line is for one driver: mlx5, bnxt_re, rxe, efa.
var (
	// DriverTimeouts count packets that were not acknowledged in time.
	DriverTimeouts = []string{
		"local_ack_timeout_err", "req_transport_retries_exceeded",
		"to_retransmits", "max_retry_exceeded",
		"completer_retry_err", "retry_exceeded_err",
	}
	// DriverSequenceErrors count packets that came out of order.
	DriverSequenceErrors = []string{
		"packet_seq_err", "implied_nak_seq_err", "out_of_sequence",
		"seq_err_naks_rcvd", "oos_drop_count",
		"rcvd_seq_err", "out_of_seq_request",
	}
	otherDriverErrors = []string{
		"duplicate_request", "out_of_buffer", "rnr_nak_retry_err", "roce_adp_retrans", "rx_icrc_encapsulated",
		"rx_roce_errors", "rx_roce_discards", "tx_roce_errors", "tx_roce_discards",
		"retry_rnr_exceeded_err", "send_err", "link_downed",
		"rx_drops",
	}
)

// IsDriverError reports whether a name in hw_counters/ counts errors.
func IsDriverError(name string) bool {
	return slices.Contains(DriverTimeouts, name) || slices.Contains(DriverSequenceErrors, name) || slices.Contains(otherDriverErrors, name)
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
