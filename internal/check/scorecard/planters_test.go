package scorecard

import (
	"slices"

	"ibkit/internal/fabrictest"
)

// planter plants one sort of fault.
type planter struct {
	name  string
	kinds string // of finding, one of which names it; which one depends on the reference
	// plant returns nil if the fabric has no place left for it.
	plant func(*trial) *fault
	// shapes and references are those with which the fault can be there and be seen. nil means all.
	shapes     []fabrictest.Shape
	references []reference
}

func (p planter) suits(shape fabrictest.Shape, ref reference) bool {
	return (p.shapes == nil || slices.Contains(p.shapes, shape)) && (p.references == nil || slices.Contains(p.references, ref))
}

var (
	onRails  = []fabrictest.Shape{fabrictest.Rails, fabrictest.RailsOfPlanes}
	onPlanes = []fabrictest.Shape{fabrictest.Planes, fabrictest.RailsOfPlanes}

	withPlan   = []reference{plan}
	withoutJob = []reference{nothing, plan, snapshot}
	// Without a reference, a host that is off is not a fault.
	withReference = []reference{plan, snapshot, job}
)

var planters = []planter{
	{name: "narrow link", kinds: "link_degraded", plant: narrowLink},
	{name: "slow link", kinds: "link_degraded", plant: slowLink},
	{name: "stuck link", kinds: "link_stuck", plant: stuckLink},
	{name: "ends that disagree", kinds: "link_mismatch", plant: mismatchedLink},
	{name: "disabled port", kinds: "port_disabled", plant: disabledPort},
	{name: "isolated port", kinds: "port_isolated", plant: isolatedPort, references: withoutJob},
	{name: "isolated port that is enabled", kinds: "isolation_lost", plant: isolationLost},
	{name: "local port down", kinds: "local_port_down", plant: localPortDown, references: withoutJob},
	{name: "lost plane", kinds: "lost_plane", plant: lostPlane, shapes: onPlanes},
	{name: "dead chip", kinds: "lost_plane", plant: deadChip, shapes: onPlanes},

	{name: "flapping link", kinds: "link_flapping", plant: flappingLink},
	{name: "link that was often down", kinds: "link_flapping", plant: oftenDown},
	{name: "link errors", kinds: "link_errors", plant: linkErrors},
	{name: "discards", kinds: "packets_dropped", plant: discards},
	{name: "full counter", kinds: "counter_saturated", plant: fullCounter},
	{name: "old errors", kinds: "old_errors", plant: oldErrors},
	{name: "slow receiver", kinds: "congestion", plant: slowReceiver},
	{name: "restart", kinds: "node_restarted", plant: restart},

	{name: "pulled trunk", kinds: "missing_uplinks missing_cable", plant: pulledTrunk},
	{name: "pulled host cable", kinds: "missing_node missing_host missing_adapter", plant: pulledHost, references: withReference},
	{name: "pulled rail", kinds: "missing_adapter", plant: pulledHost, shapes: onRails, references: []reference{nothing}},
	{name: "switch off", kinds: "missing_switch missing_node", plant: switchOff},
	{name: "sideways cable", kinds: "same_tier_link extra_cable", plant: sidewaysCable, references: withoutJob},
	{name: "uplink to the wrong switch", kinds: "uneven_uplinks cable_misplaced", plant: movedUplink},
	{name: "swapped rails", kinds: "wrong_rail cables_swapped", plant: swappedRails, shapes: onRails},
	{name: "swapped hosts", kinds: "cables_swapped", plant: swappedHosts, references: withPlan},

	{name: "silent host", kinds: "silent_node", plant: silentHost, references: withoutJob},
	{name: "silent switch", kinds: "silent_node", plant: silentSwitch},
	{name: "silent chip", kinds: "silent_node", plant: silentChip, shapes: onPlanes},
	{name: "no master", kinds: "no_master_sm", plant: noMaster},
	{name: "second master", kinds: "several_master_sms", plant: secondMaster},
	{name: "no standby", kinds: "no_standby_sm", plant: noStandby, references: withoutJob},
	{name: "cloned GUID", kinds: "duplicate_guid", plant: clonedGUID},
	{name: "LID used twice", kinds: "duplicate_lid", plant: lidUsedTwice},
	{name: "no LID", kinds: "missing_lid", plant: noLID},
	{name: "old firmware", kinds: "firmware_outlier", plant: oldFirmware},
	{name: "unnamed adapter", kinds: "unnamed_adapters", plant: unnamedAdapter, references: withoutJob},

	{name: "hole in a table", kinds: "unreachable", plant: holeInTable},
	{name: "routing loop", kinds: "routing_loop", plant: routingLoop},
	{name: "credit loop", kinds: "credit_loop", plant: creditLoop},
	{name: "crowded uplink", kinds: "unbalanced_routes", plant: crowdedUplink},
	{name: "other P_Keys at the switch", kinds: "partition_mismatch", plant: otherKeysAtSwitch},
	{name: "host in its own partition", kinds: "no_shared_partition", plant: ownPartition},
	{name: "P_Key violations", kinds: "pkey_violations", plant: keyViolations},
	{name: "dropped service level", kinds: "sl_dropped", plant: droppedLevel},
	{name: "host off the multicast tree", kinds: "multicast_unreachable", plant: hostOffTheTree},
	{name: "multicast loop", kinds: "multicast_loop", plant: multicastLoop},
	{name: "small MTU", kinds: "broadcast_refused", plant: smallMTU},

	{name: "weak signal", kinds: "weak_signal", plant: weakSignal},
	{name: "dim light", kinds: "light_out_of_range", plant: dimLight},
	{name: "hot module", kinds: "module_temperature", plant: hotModule},
	{name: "failed fan", kinds: "fan_failed", plant: failedFan},
	{name: "hot switch", kinds: "switch_hot", plant: hotSwitch},
	{name: "failed supply", kinds: "supply_fault", plant: failedSupply},
}

// notOnFabrics is the kinds that only the check of a host reports.
var notOnFabrics = []string{"pcie_degraded", "no_verbs_device", "no_usable_gid", "roce_small_mtu", "roce_retransmits"}

// undecidable lists the faults that are not planted together, because what is seen would fit one of them alone.
// docs/dev/scorecard.md has the same list.
var undecidable = []struct{ one, others []string }{
	// Nothing else can be seen.
	{one: []string{"local port down"}},
	// The subnet managers are in one state.
	{[]string{"no master", "second master", "no standby"}, []string{"no master", "second master", "no standby"}},
	// Without a master, links stay stuck and ports get no LID. Two masters give out the same LIDs.
	{[]string{"no master"}, []string{"stuck link", "no LID"}},
	{[]string{"second master"}, []string{"LID used twice"}},
	// Only the SA of a master knows the service levels of paths, and the multicast groups.
	{[]string{"no master"}, []string{"credit loop", "host off the multicast tree", "multicast loop", "small MTU"}},
	// The standby may be behind what is silent.
	{[]string{"no standby"}, []string{"silent host", "silent switch", "silent chip"}},
	// Two loops that share links are also one longer loop.
	{[]string{"credit loop"}, []string{"credit loop"}},
	{[]string{"multicast loop"}, []string{"multicast loop"}},
}

// canTell reports whether a fault can be told from those that are planted already.
func (t *trial) canTell(next planter) bool {
	for _, f := range t.faults {
		for _, u := range undecidable {
			clash := func(a, b string) bool {
				return slices.Contains(u.one, a) && (u.others == nil || slices.Contains(u.others, b))
			}
			if clash(f.what, next.name) || clash(next.name, f.what) {
				return false
			}
		}
	}
	return true
}
