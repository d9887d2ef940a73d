package report

import (
	"time"

	"ibkit/umad/mad"
)

// Place is the node or port at which a figure was taken.
type Place struct {
	// Name is the name of the node or host.
	Name string
	// NodeGUID is the GUID of the node, or nil if it is not known.
	NodeGUID *mad.GUID
	// Port is the number of the port, or nil for a whole node or host.
	Port *mad.PortNum
}

// Count is an error counter that a finding rests on.
type Count struct {
	// At is the port at which the counter was read.
	At Place
	// Counter is the name of the counter as perfquery prints it, such as "SymbolErrorCounter".
	Counter string
	// Value is the count in the later sample.
	Value uint64
	// Saturated is true if the counter has stopped at its largest value.
	Saturated bool
	// Delta is how much the counter rose in Elapsed, or nil without two samples.
	Delta *uint64
	// Reset is true if the counter was cleared between the samples. With this or Saturated, Delta and BER are lower bounds.
	Reset bool
	// Elapsed is the time between the two samples, in seconds, or nil without two samples.
	Elapsed *time.Duration
	// BER is the symbol bit error ratio. It is nil unless this is the counter of symbol errors, it rose, and the link's rate is known.
	BER *float64 `json:"ber"`
}

// Measure is a figure that a finding rests on, beside what was expected. What does not apply is nil.
type Measure struct {
	// At is where the figure was taken. It is nil for the whole fabric, and for the whole host under --local.
	At       *Place
	Quantity Quantity
	// Actual is the value that was found, or nil if the quantity has only a text.
	Actual *float64
	// Expected is the correct value or the limit, or nil if there is none.
	Expected *float64
	// ActualText is the name of the value that was found, such as "1x HDR", or nil if it has none.
	ActualText *string
	// ExpectedText is the name of the correct value, or nil if it has none.
	ExpectedText *string
}

// Quantity is what was measured. Each line gives the kinds of finding that have it, the actual value, and the expected value.
//   - "rate" (link_degraded): the nominal Gb/s, such as 56 for 4x FDR, with a text such as "1x HDR"; the correct rate.
//   - "state" (link_stuck, and local_port_down under --local): only a text, such as "Init"; "Active".
//   - "mtu", "vls" (link_mismatch, for each end): the MTU in bytes, and the number of virtual lanes.
//   - "firmware" (firmware_outlier, for each node): only a text, the version; the version of most boards of that type.
//   - "uplinks" (missing_uplinks, and any finding that costs a switch an uplink): the uplinks that it has; those that it should have.
//   - "cables" (uneven_uplinks, for each upper switch with too many or too few): the cables to it; those that other switches have.
//   - "rail" (wrong_rail, for each leaf port): only a text, the adapter on it, such as "mlx5_1"; the adapter that other hosts have there.
//   - "ports" (missing_adapter, and missing_switch on a rail): the ports of a host; those of other hosts, or of --expect.
//   - "transmit_gbps" (congestion): the Gb/s that the bottleneck sends; the Gb/s that it can carry.
//   - "stalled" (congestion, for each port that waits): the share of the time, from 0 to 1.
//   - "cut_pairs" (unreachable, routing_loop, and a port that routes lead into): the number of pairs without a path.
//   - "virtual_lane" (sl_dropped, for each port): the lane to which the port maps the service level.
//   - "partitions" (partition_mismatch, no_shared_partition, for each adapter port): only a text, such as
//     "0x0001 (full), 0x7fff (limited)"; for a mismatch, the partitions of the switch port.
//   - "pkey_violations", "new_pkey_violations" (pkey_violations, for each port): its count, and how much that rose, if it did.
//   - "cut_members" (multicast_unreachable): the number of ports that are cut off.
//   - "group_rate", "group_mtu" (broadcast_refused, for each port): the port's Gb/s, and its MTU in bytes; those of the group.
//   - "destinations" (unbalanced_routes, for the worst uplink of each switch): the LIDs routed over it; an even share.
//   - "raw_ber", "effective_ber", "symbol_ber" (weak_signal, for each that is too high): the firmware's bit error ratio; the threshold.
//   - "receive_power", "transmit_power" (light_out_of_range, for each lane outside a limit): dBm; the module's limit.
//   - "temperature" (module_temperature, switch_hot): degrees Celsius; the limit.
//   - "fans" (fan_failed): the fans that work; all fans.
//   - "isolated_seconds" (port_isolated, isolation_lost): the time since the port was isolated, in seconds.
//   - "pcie_lanes", "pcie_gtps" (pcie_degraded): the lanes, and the GT/s; the values that the PCIe link should have.
//   - "link_losses" (a link that went down, under --state): how often it went down; the threshold.
//   - "planes", "bond_members" (under --local): the planes of a port, or members of a bond, that have a link; all of them.
//   - "mtu" (a RoCE port, under --local): its MTU in bytes; the MTU that it should have.
//
// A released value never changes.
type Quantity string

// The quantities that several rules give. The others are declared beside their rules.
const (
	QuantityRate  Quantity = "rate"
	QuantityPorts Quantity = "ports"
)

// Figure is a measure that is compared with nothing.
func Figure[T int | float64](at *Place, q Quantity, actual T) Measure {
	return Measure{At: at, Quantity: q, Actual: new(float64(actual))}
}

// Compared is a measure of a number.
func Compared[T int | float64](at *Place, q Quantity, actual, expected T) Measure {
	return Measure{At: at, Quantity: q, Actual: new(float64(actual)), Expected: new(float64(expected))}
}

// ComparedText is a measure of something that has a name and no number.
func ComparedText(at *Place, q Quantity, actual, expected string) Measure {
	return Measure{At: at, Quantity: q, ActualText: &actual, ExpectedText: &expected}
}

// NotActive is the measure of a port that should be Active.
func NotActive(at *Place, state mad.PortState) Measure {
	return ComparedText(at, "state", state.String(), mad.PortActive.String())
}
