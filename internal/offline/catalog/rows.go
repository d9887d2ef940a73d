package catalog

import (
	"ibkit/internal/attr/cc"
	"ibkit/internal/attr/mlnx"
	"ibkit/internal/attr/register"
	"ibkit/umad/mad"
)

// Rows is every attribute that a snapshot can hold. Within a class they are asked in this order.
var Rows = []Row{
	{Layout: classPortInfo{}, Anonymize: ByType},

	// Subnet management.
	{Layout: mad.NodeInfo{}, Address: onePerPort, Anonymize: ByType},
	{Layout: mad.NodeDescription{}, Address: onePerNode, Anonymize: ByType},
	{Layout: mad.SwitchInfo{}, Address: onePerNode, Anonymize: Public},
	{Layout: mad.LinearForwardingTable{}, Anonymize: Public},
	{Layout: mad.MulticastForwardingTable{}, Anonymize: Public},
	{Layout: mad.PortInfo{}, Ask: otherPorts, Again: ifViolated, Address: portInModifier, Anonymize: ByType},
	{Layout: mad.SMInfo{}, Ask: ifManager, Anonymize: ByType},
	{Layout: mad.PKeyTable{}, Ask: partitionBlocks, Address: adapterUses(0x0000ffff), Anonymize: Public},
	{Layout: mad.GUIDInfo{}, Ask: guidBlocks, Anonymize: ByType},
	{Layout: mad.VLArbitrationTable{}, Ask: arbitrationBlocks, Address: adapterUses(0xffff0000), Anonymize: Public},
	{Layout: mad.SLToVLTable{}, Ask: laneTables, Address: adapterUses(0), Anonymize: Public},
	{Layout: mad.PortInfoExtended{}, Ask: ifExtended, Address: portInModifier, Anonymize: Public},
	{Layout: mad.MlnxExtPortInfo{}, Ask: ifMellanox, Address: portInModifier, Anonymize: Public},

	// Performance.
	{Layout: mad.PortCounters{}, Counts: true, Index: portSelect, Anonymize: Public},
	{Layout: mad.PortCountersExtended{}, Counts: true, Index: portSelect, Anonymize: Public},
	{Layout: mad.PortSamplesControl{}, Ask: ifWaited, Index: portSelect, Anonymize: Public},
	{Layout: mad.PortRcvErrorDetails{}, Ask: ifDropped, Index: portSelect, Anonymize: Public},
	{Layout: mad.PortXmitDiscardDetails{}, Ask: ifDropped, Index: portSelect, Anonymize: Public},
	{Layout: mad.PortExtendedSpeedsCounters{}, Ask: ifFull, Index: portSelect, Anonymize: Public},
	{Layout: mad.PortOpRcvCounters{}, Ask: ifFull, Index: portSelect, Anonymize: Public},
	{Layout: mad.PortFlowCtlCounters{}, Ask: ifFull, Index: portSelect, Anonymize: Public},
	{Layout: mad.PortVLOpPackets{}, Ask: ifFull, Index: portSelect, Anonymize: Public},
	{Layout: mad.PortVLOpData{}, Ask: ifFull, Index: portSelect, Anonymize: Public},
	{Layout: mad.PortVLXmitFlowCtlUpdateErrors{}, Ask: ifFull, Index: portSelect, Anonymize: Public},
	{Layout: mad.PortVLXmitWaitCounters{}, Ask: ifFull, Index: portSelect, Anonymize: Public},
	{Layout: mad.SwPortVLCongestion{}, Ask: ifFull, Index: portSelect, Anonymize: Public},
	{Layout: mad.PortRcvConCtrl{}, Ask: ifFull, Index: portSelect, Anonymize: Public},
	{Layout: mad.PortSLRcvFECN{}, Ask: ifFull, Index: portSelect, Anonymize: Public},
	{Layout: mad.PortSLRcvBECN{}, Ask: ifFull, Index: portSelect, Anonymize: Public},
	{Layout: mad.PortXmitConCtrl{}, Ask: ifFull, Index: portSelect, Anonymize: Public},
	{Layout: mad.PortVLXmitTimeCong{}, Ask: ifFull, Index: portSelect, Anonymize: Public},
	{Layout: mad.PortXmitDataSL{}, Ask: ifFull, Index: portSelect, Anonymize: Public},
	{Layout: mad.PortRcvDataSL{}, Ask: ifFull, Index: portSelect, Anonymize: Public},

	// The Mellanox class.
	{Layout: mlnx.GeneralInfo{}, Anonymize: Public},
	{Layout: register.Block{}, Index: registerIndex, Anonymize: withoutSerials},

	// Congestion control, which only --full asks. The log is left out, because its counts start again when it is read.
	{Layout: cc.KeyInfo{}, Ask: always, Anonymize: ByType},
	{Layout: cc.Clock{}, Ask: always, Anonymize: Public},
	{Layout: cc.Info{}, Ask: always, Anonymize: Public},
	{Layout: cc.SwitchSetting{}, Ask: ifSwitch, Anonymize: Public},
	{Layout: cc.PortBlock{}, Ask: congestionPortBlocks, Anonymize: Public},
	{Layout: cc.AdapterBlock{}, Ask: ifAdapter, Anonymize: Public},
	{Layout: cc.TableBlock{}, Ask: congestionTableBlocks, Anonymize: Public},

	// The SA. Its copies of the nodes' own tables are large, and package replay derives the useful ones.
	{Layout: mad.PathRecord{}, Ask: always, Anonymize: ByType},
	{Layout: mad.NodeRecord{}, Ask: always, Anonymize: ByType},
	{Layout: mad.PortInfoRecord{}, Ask: always, Anonymize: ByType},
	{Layout: mad.SwitchInfoRecord{}, Ask: always, Anonymize: Public},
	{Layout: mad.LinkRecord{}, Ask: always, Anonymize: Public},
	{Layout: mad.SMInfoRecord{}, Ask: always, Anonymize: ByType},
	{Layout: mad.MCMemberRecord{}, Ask: always, Anonymize: ByType},
	{Layout: mad.ServiceRecord{}, Ask: always}, // a service may put anything in its record
	{Layout: mad.InformInfoRecord{}, Ask: always, Anonymize: ByType},
	{Layout: mad.PKeyTableRecord{}, Ask: ifTrusted, Anonymize: Public},
	{Layout: mad.GUIDInfoRecord{}, Ask: ifFull, Anonymize: ByType},
	{Layout: mad.LFTRecord{}, Ask: ifFull, Anonymize: Public},
	{Layout: mad.MFTRecord{}, Ask: ifFull, Anonymize: Public},
	{Layout: mad.VLArbitrationTableRecord{}, Ask: ifFull, Anonymize: Public},
	{Layout: mad.SLToVLTableRecord{}, Ask: ifFull, Anonymize: Public},
}
