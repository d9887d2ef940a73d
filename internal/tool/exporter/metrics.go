package exporter

// The metrics. A released name never changes; docs/reference/metrics.md lists them.
var (
	buildInfo = family{"exporter_build_info", "The version of ibkit."}

	sweepSuccess  = family{"sweep_success", "Whether the last sweep could use the local port. If not, no port is listed."}
	sweepError    = family{"sweep_error_info", "The kind of error with which the last sweep failed."}
	sweeps        = family{"sweeps_total", "Sweeps so far, failed ones included."}
	sweepFailures = family{"sweep_failures_total", "Sweeps that failed."}
	sweepInterval = family{"sweep_interval_seconds", "Time from the start of one sweep to that of the next, as configured."}
	sweepDuration = family{"sweep_duration_seconds", "Time that the last sweep took, without discovery."}
	sweepTime     = family{"sweep_timestamp_seconds", "When the last successful sweep ended, in Unix time."}
	sweepAge      = family{"sweep_age_seconds", "Time since the last successful sweep ended."}
	sweepPorts    = family{"sweep_ports", "Ports known to have a link, those of silent nodes included."}
	sweepRead     = family{"sweep_read_ports", "Ports whose counters the last sweep read."}
	sweepCoverage = family{"sweep_coverage_ratio", "Share of the ports with a link whose counters the last sweep read."}

	discoveries       = family{"discoveries_total", "Discoveries of the topology so far."}
	discoveryDuration = family{"discovery_duration_seconds", "Time that the last discovery took."}
	discoveryTime     = family{"discovery_timestamp_seconds", "When the topology was last discovered, in Unix time."}

	localInfo   = family{"local_port_info", "The port through which the fabric is read."}
	nodes       = family{"nodes", "Nodes that were discovered, by type."}
	managerInfo = family{"subnet_manager_info", "A subnet manager that answered, with its state."}

	findings    = family{"check_findings", "Findings of ibkit check in the last sweep, by kind and severity."}
	findingInfo = family{"check_finding_info", "Where each of the worst findings is."}

	portInfo      = family{"port_info", "A port with a link: its node, width and speed, and the other end."}
	portState     = family{"port_state", "State of the link at the last discovery: 1 Down, 2 Init, 3 Armed, 4 Active."}
	portRate      = family{"port_rate_bytes_per_second", "Data that the link can carry in each direction."}
	portTick      = family{"port_transmit_wait_tick_seconds", "Length of a tick, for a port that has waited."}
	portSaturated = family{"port_saturated_info", "A counter that has stopped at its largest value, and hides what came after."}

	physicalTime     = family{"physical_timestamp_seconds", "When the physical layer was last read, in Unix time."}
	physicalDuration = family{"physical_duration_seconds", "Time that the last reading of the physical layer took."}
	physicalRead     = family{"physical_read_ports", "Ports whose signal or module was read."}
	physicalUnread   = family{"physical_unread_ports", "Ports that should have reported their signal and module, and did not."}

	switchInfo        = family{"switch_info", "A switch that has registers: its name, PSID, firmware, part and serial number."}
	switchTemperature = family{"switch_temperature_celsius", "Temperature of the switch's chip."}

	rawBER          = family{"port_raw_bit_error_ratio", "BER before error correction, since the firmware's counters were cleared."}
	effectiveBER    = family{"port_effective_bit_error_ratio", "BER after error correction, over the same time."}
	symbolBER       = family{"port_symbol_bit_error_ratio", "BER after retransmission too, over the same time."}
	berPeriod       = family{"port_bit_error_period_seconds", "Time that the BERs cover."}
	rawErrors       = family{"port_raw_errors_total", "Errors received before error correction, on all lanes."}
	effectiveErrors = family{"port_effective_errors_total", "Errors that error correction could not repair."}

	moduleInfo             = family{"port_module_info", "The plug in the port: its cage, type, vendor, part and serial number."}
	moduleTemperature      = family{"port_module_temperature_celsius", "Temperature of the module."}
	moduleTemperatureLimit = family{"port_module_temperature_limit_celsius", "Temperature above which the module raises its alarm."}
	receivePower           = family{"port_receive_power_dbm", "Light that arrives on the dimmest lane in use."}
	receivePowerLimit      = family{"port_receive_power_limit_dbm", "Light below which the module raises its alarm."}
	transmitPower          = family{"port_transmit_power_dbm", "Light that is sent on the dimmest lane in use."}
)

// portCounter exports the counter of package mad that has that label.
type portCounter struct {
	label string
	family
}

// portCounters is in the order of mad.WidestCounters.
var portCounters = [...]portCounter{
	{"PortXmitData", family{"port_transmit_bytes_total", "Bytes sent (PortXmitData, times 4)."}},
	{"PortRcvData", family{"port_receive_bytes_total", "Bytes received (PortRcvData, times 4)."}},
	{"PortXmitPkts", family{"port_transmit_packets_total", "Packets sent (PortXmitPkts)."}},
	{"PortRcvPkts", family{"port_receive_packets_total", "Packets received (PortRcvPkts)."}},
	{"PortUnicastXmitPkts", family{"port_transmit_unicast_packets_total", "Unicast packets sent (PortUnicastXmitPkts)."}},
	{"PortUnicastRcvPkts", family{"port_receive_unicast_packets_total", "Unicast packets received (PortUnicastRcvPkts)."}},
	{"PortMulticastXmitPkts", family{"port_transmit_multicast_packets_total", "Multicast packets sent (PortMulticastXmitPkts)."}},
	{"PortMulticastRcvPkts", family{"port_receive_multicast_packets_total", "Multicast packets received (PortMulticastRcvPkts)."}},
	{"SymbolErrorCounter", family{"port_symbol_errors_total", "Minor errors on the lanes (SymbolErrorCounter)."}},
	{"LinkErrorRecoveryCounter", family{"port_link_error_recoveries_total",
		"Times that the link retrained after errors (LinkErrorRecoveryCounter)."}},
	{"LinkDownedCounter", family{"port_link_downed_total", "Times that the link went down (LinkDownedCounter)."}},
	{"PortRcvErrors", family{"port_receive_errors_total", "Packets received with an error (PortRcvErrors)."}},
	{"PortRcvRemotePhysicalErrors", family{"port_receive_remote_physical_errors_total",
		"Packets received that an earlier hop had marked bad (PortRcvRemotePhysicalErrors)."}},
	{"PortRcvSwitchRelayErrors", family{"port_receive_switch_relay_errors_total",
		"Packets that the switch could not forward (PortRcvSwitchRelayErrors)."}},
	{"PortXmitDiscards", family{"port_transmit_discards_total",
		"Packets dropped because the port was down or congested (PortXmitDiscards)."}},
	{"PortXmitConstraintErrors", family{"port_transmit_constraint_errors_total",
		"Packets not sent because of a partition or another rule (PortXmitConstraintErrors)."}},
	{"PortRcvConstraintErrors", family{"port_receive_constraint_errors_total",
		"Packets refused because of a partition or another rule (PortRcvConstraintErrors)."}},
	{"LocalLinkIntegrityErrors", family{"port_local_link_integrity_errors_total",
		"Times that physical errors passed the port's threshold (LocalLinkIntegrityErrors)."}},
	{"ExcessiveBufferOverrunErrors", family{"port_excessive_buffer_overrun_errors_total",
		"Times that buffer overruns passed the port's threshold (ExcessiveBufferOverrunErrors)."}},
	{"VL15Dropped", family{"port_vl15_dropped_total", "Subnet management packets dropped (VL15Dropped)."}},
	{"PortXmitWait", family{"port_transmit_wait_ticks_total", "Ticks in which the port had data and could not send it (PortXmitWait)."}},
	{"QP1Dropped", family{"port_qp1_dropped_total", "Other management packets dropped (QP1Dropped)."}},
}
