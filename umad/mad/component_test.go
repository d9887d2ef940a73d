package mad

import (
	"strings"
	"testing"
)

// The names stand in the order of the COMPMASK bits of OpenSM's iba/ib_types.h. A dash is a bit that is
// reserved, or that belongs to the field before it.
func TestComponentBits(t *testing.T) {
	within := func(prefix, names string) string {
		return strings.ReplaceAll(" "+prefix+strings.Join(strings.Fields(names), " "+prefix), prefix+"-", "-")
	}
	dashes := func(n int) string { return strings.Repeat(" -", n) }
	for record, names := range map[Attribute]string{
		NodeRecord{}: "LID Reserved" + within("NodeInfo.", `BaseVersion ClassVersion NodeType NumPorts SystemImageGUID
			NodeGUID PortGUID PartitionCap DeviceID Revision LocalPortNum VendorID`) + " Description",
		PathRecord{}: `ServiceID - DGID SGID DLID SLID RawTraffic - FlowLabel HopLimit TrafficClass Reversible NumPaths PKey
			QoSClass SL MTUSelector MTU RateSelector Rate PacketLifetimeSelector PacketLifetime`,
		MCMemberRecord{}: `MGID PortGID QKey MLID MTUSelector MTU TrafficClass PKey RateSelector Rate PacketLifetimeSelector
			PacketLifetime SL FlowLabel HopLimit Scope JoinState ProxyJoin`,
		PortInfoRecord{}: "LID Port Options" + within("PortInfo.", `MKey GIDPrefix LID MasterSMLID CapabilityMask DiagCode
			MKeyLeasePeriod LocalPortNum LinkWidthEnabled LinkWidthSupported LinkWidthActive LinkSpeedSupported PortState
			PhysState LinkDownDefaultState MKeyProtectBits - LMC LinkSpeedActive LinkSpeedEnabled NeighborMTU MasterSMSL VLCap
			InitType VLHighLimit VLArbitrationHighCap VLArbitrationLowCap InitTypeReply MTUCap VLStallCount HOQLife
			OperationalVLs PartitionEnforcementInbound PartitionEnforcementOutbound FilterRawInbound FilterRawOutbound
			MKeyViolations PKeyViolations QKeyViolations GUIDCap ClientReregister MulticastPKeyTrapSuppression SubnetTimeout -
			RespTimeValue LocalPhyErrors OverrunErrors MaxCreditHint - LinkRoundTripLatency CapabilityMask2 LinkSpeedExtActive
			LinkSpeedExtSupported - LinkSpeedExtEnabled`),
		ServiceRecord{}: "ServiceID GID PKey - Lease Key Name Data8" + dashes(15) + " Data16" + dashes(7) + " Data32 - - - Data64",
		InformInfoRecord{}: "SubscriberGID Enum -" + within("InformInfo.",
			"GID LIDRangeBegin LIDRangeEnd - IsGeneric Subscribe Type TrapNumber QPN - RespTimeValue - ProducerType"),
		SMInfoRecord{}:             "LID -" + within("SMInfo.", "GUID SMKey ActivityCount Priority State"),
		LinkRecord{}:               "FromLID FromPort ToPort ToLID",
		SLToVLTableRecord{}:        "LID InPort OutPort",
		VLArbitrationTableRecord{}: "LID Port Block",
		PKeyTableRecord{}:          "LID Block Port",
		SwitchInfoRecord{}:         "LID",
		LFTRecord{}:                "LID Block",
		MFTRecord{}:                "LID Position - Block",
		GUIDInfoRecord{}:           "LID Block - - GUIDInfo.GUIDs",
	} {
		for bit, name := range strings.Fields(names) {
			if name != "-" && FieldNamed(record, name).Component != bit {
				t.Errorf("%T.%s is bit %d, want %d", record, name, FieldNamed(record, name).Component, bit)
			}
		}
	}
}

func TestMatchesSingleElements(t *testing.T) {
	record := GUIDInfoRecord{GUIDInfo: GUIDInfo{GUIDs: [8]GUID{1, 2, 3}}}
	template := GUIDInfoRecord{GUIDInfo: GUIDInfo{GUIDs: [8]GUID{1: 2}}}
	all := Components(record, "GUIDInfo.GUIDs")
	if all != 0xff0 {
		t.Errorf("the mask of all GUIDs is %#x", all)
	}
	if !Matches(&record, &template, 1<<5) || Matches(&record, &template, 1<<6) || Matches(&record, &template, all) {
		t.Error("only GUID 1 should match")
	}
}
