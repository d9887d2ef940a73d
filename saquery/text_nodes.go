package saquery

import (
	"fmt"

	"ibkit/format"
	"ibkit/umad/mad"
)

// The classic text of the records that describe nodes, ports and the SA itself.

func (d *dump) classPortInfo(r *mad.ClassPortInfo) {
	word := func(last string) string { return paddedHex(d.packed(r, 4, last), 8) }
	d.title("SA ClassPortInfo:", 25)
	d.line("Base version", r.BaseVersion)
	d.line("Class version", r.ClassVersion)
	d.line("Capability mask", paddedHex(r.CapabilityMask, 4))
	d.line("Capability mask 2", paddedHex(r.CapabilityMask2, 8))
	d.line("Response time value", paddedHex(r.RespTimeValue, 2))
	d.line("Redirect GID", r.RedirectGID)
	d.line("Redirect TC/SL/FL", word("RedirectFL"))
	d.line("Redirect LID", r.RedirectLID)
	d.line("Redirect PKey", paddedHex(r.RedirectPKey, 4))
	d.line("Redirect QP", word("RedirectQP"))
	d.line("Redirect QKey", paddedHex(r.RedirectQKey, 8))
	d.line("Trap GID", r.TrapGID)
	d.line("Trap TC/SL/FL", word("TrapFL"))
	d.line("Trap LID", r.TrapLID)
	d.line("Trap PKey", paddedHex(r.TrapPKey, 4))
	d.line("Trap HL/QP", word("TrapQP"))
	d.line("Trap QKey", paddedHex(r.TrapQKey, 8))
}

func (d *dump) node(r *mad.NodeRecord, name string) {
	info := &r.NodeInfo
	nodeType := "UNKNOWN"
	if info.NodeType.InfiniBand() {
		nodeType = format.Spell(info.NodeType)
	}
	d.title("NodeRecord dump:", 24)
	d.line("lid", r.LID)
	d.line("reserved", upperHex(r.Reserved))
	d.line("base_version", upperHex(info.BaseVersion))
	d.line("class_version", upperHex(info.ClassVersion))
	d.line("node_type", nodeType)
	d.line("num_ports", info.NumPorts)
	d.line("sys_guid", info.SystemImageGUID)
	d.line("node_guid", info.NodeGUID)
	d.line("port_guid", info.PortGUID)
	d.line("partition_cap", upperHex(info.PartitionCap))
	d.line("device_id", upperHex(info.DeviceID))
	d.line("revision", upperHex(info.Revision))
	d.line("port_num", info.LocalPortNum)
	d.line("vendor_id", upperHex(info.VendorID))
	d.line("NodeDescription", format.Printable(name))
}

func (d *dump) portInfo(r *mad.PortInfoRecord) {
	d.title("PortInfoRecord dump:\n\tRID", 24)
	d.line("EndPortLid", r.LID)
	d.line("PortNum", r.Port)
	d.line("Options", lowerHex(r.Options))
	fmt.Fprintln(d.w, "\tPortInfo dump:")
	format.Classic{Indent: "\t\t", ShowKeys: d.ShowKeys}.Fields(d.w, &r.PortInfo)
}

func (d *dump) managers(all []Manager) {
	list := func(heading string, disabled bool) {
		fmt.Fprintln(d.w, heading)
		for _, m := range all {
			if m.Disabled != disabled {
				continue
			}
			d.title("PortInfoRecord dump:", 24)
			d.line("EndPortLid", m.LID)
			d.line("PortNum", m.Port)
			d.line("base_lid", m.PortInfo.LID)
			d.line("master_sm_base_lid", m.PortInfo.MasterSMLID)
			d.line("capability_mask", upperHex(m.PortInfo.CapabilityMask))
		}
	}
	list("IsSM ports", false)
	list("\nIsSMdisabled ports", true)
}

func (d *dump) switchInfo(r *mad.SwitchInfoRecord) {
	info := &r.SwitchInfo
	d.title("SwitchInfoRecord dump:\n\t\tRID", 40)
	d.line("LID", r.LID)
	d.printf("SwitchInfo dump:")
	d.line("LinearFDBCap", upperHex(info.LinearFDBCap))
	d.line("RandomFDBCap", upperHex(info.RandomFDBCap))
	d.line("MulticastFDBCap", upperHex(info.MulticastFDBCap))
	d.line("LinearFDBTop", upperHex(info.LinearFDBTop))
	d.line("DefaultPort", info.DefaultPort)
	d.line("DefaultMulticastPrimaryPort", info.DefaultMulticastPrimaryPort)
	d.line("DefaultMulticastNotPrimaryPort", info.DefaultMulticastNotPrimaryPort)
	d.line("LifeTimeValue/PortStateChange/OpSL2VL", upperHex(d.packed(r, 1, "SwitchInfo.OptimizedSLToVLMapping")))
	d.line("LIDsPerPort", upperHex(info.LIDsPerPort))
	d.line("PartitionEnforcementCap", upperHex(info.PartitionEnforcementCap))
	d.line("flags", upperHex(d.packed(r, 1, "SwitchInfo.EnhancedPort0")))
	if d.multicastTop {
		d.line("MulticastFDBTop", upperHex(info.MulticastFDBTop))
	}
}

func (d *dump) smInfo(r *mad.SMInfoRecord) {
	key := hex64(r.SMInfo.SMKey)
	if r.SMInfo.SMKey != 0 { // zero is what the SA gives in place of the key
		key = d.secret(key)
	}
	d.title("SMInfoRecord dump:\n\t\tRID", 22)
	d.line("LID", r.LID)
	d.printf("SMInfo dump:")
	d.line("GUID", r.SMInfo.GUID)
	d.line("SM_Key", key)
	d.line("ActCount", r.SMInfo.ActivityCount)
	d.line("Priority", r.SMInfo.Priority)
	d.line("SMState", uint8(r.SMInfo.State))
}

func (d *dump) link(r *mad.LinkRecord) {
	d.title("LinkRecord dump:", 27)
	d.line("FromLID", r.FromLID)
	d.line("FromPort", r.FromPort)
	d.line("ToPort", r.ToPort)
	d.line("ToLID", r.ToLID)
}
