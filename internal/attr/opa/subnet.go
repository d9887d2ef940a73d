package opa

import "ibkit/umad/mad"

// LID is an Omni-Path port's address, which is wider than InfiniBand's.
type LID uint32

// NodeInfo identifies a node, and the port by which the request entered it.
type NodeInfo struct {
	BaseVersion     uint8        `mad:"0,8" label:"BaseVers"`
	ClassVersion    uint8        `mad:"8,8" label:"ClassVers"`
	NodeType        mad.NodeType `mad:"16,8"`
	NumPorts        mad.PortNum  `mad:"24,8"`
	SystemImageGUID mad.GUID     `mad:"64,64,hex" label:"SystemGuid"`
	NodeGUID        mad.GUID     `mad:"128,64,hex" label:"Guid"`
	PortGUID        mad.GUID     `mad:"192,64,hex" label:"PortGuid"`
	PartitionCap    uint16       `mad:"256,16" label:"PartCap"`
	DeviceID        uint16       `mad:"272,16,hex" label:"DevId"`
	Revision        uint32       `mad:"288,32,hex"`
	LocalPortNum    mad.PortNum  `mad:"320,8" label:"LocalPort"`
	VendorID        uint32       `mad:"328,24,hex" label:"VendorId"`
}

// Kind implements mad.Attribute.
func (NodeInfo) Kind() mad.Kind { return mad.NodeInfo{}.Kind() }

// PortInfo is the part of a port's state and configuration that helps to find faults. A link that
// loses lanes stays up, and shows it only in the two downgraded widths.
type PortInfo struct {
	MKey                        mad.Key        `mad:"896,64" label:"Mkey"`
	GIDPrefix                   mad.Prefix     `mad:"960,64,hex" label:"GidPrefix"`
	LID                         LID            `mad:"0,32" label:"Lid"`
	MasterSMLID                 LID            `mad:"864,32" label:"SMLid" json:"master_sm_lid"`
	MasterSMSL                  mad.SL         `mad:"187,5" label:"SMSL" json:"master_sm_sl"`
	LMC                         uint8          `mad:"180,4"`
	CapabilityMask              mad.CapMask    `mad:"1728,32,hex" label:"CapMask"`
	OPACapabilityMask           CapMask        `mad:"1776,16,hex" label:"OPACapMask"`
	LocalPortNum                mad.PortNum    `mad:"1912,8" label:"LocalPort"`
	PortType                    PortType       `mad:"164,4,named"`
	PortState                   mad.PortState  `mad:"156,4" label:"LinkState"`
	PhysState                   PhysState      `mad:"152,4,named" label:"PhysLinkState"`
	OfflineReason               uint8          `mad:"140,4"`
	LinkDownReason              LinkDownReason `mad:"360,8,named"`
	LEDEnabled                  bool           `mad:"137,1"`
	SMConfigurationStarted      bool           `mad:"138,1"`
	LinkWidthSupported          Widths         `mad:"432,16,named"`
	LinkWidthEnabled            Widths         `mad:"448,16,named"`
	LinkWidthActive             Width          `mad:"464,16,named"`
	LinkWidthDowngradeSupported Widths         `mad:"480,16,named"`
	LinkWidthDowngradeEnabled   Widths         `mad:"496,16,named"`
	LinkWidthDowngradeTxActive  Width          `mad:"512,16,named"`
	LinkWidthDowngradeRxActive  Width          `mad:"528,16,named"`
	LinkSpeedSupported          Speeds         `mad:"384,16,named"`
	LinkSpeedEnabled            Speeds         `mad:"400,16,named"`
	LinkSpeedActive             Speed          `mad:"416,16,named"`
	VLCap                       uint8          `mad:"75,5"`
	OperationalVLs              uint8          `mad:"203,5" label:"OperVLs"`
	MTUCap                      MTU            `mad:"1900,4,named" label:"MtuCap"`
	NeighborMTUs                MTUs           `mad:"1024,128" label:"NeighborMTU"`
	NeighborNodeGUID            mad.GUID       `mad:"1664,64,hex" label:"NeighborGuid"`
	NeighborPortNum             mad.PortNum    `mad:"352,8" label:"NeighborPort"`
	NeighborNodeType            NeighborType   `mad:"1894,2,named"`
	NeighborLinkDownReason      LinkDownReason `mad:"368,8,named"`
	NeighborNormal              bool           `mad:"139,1"`
	NeighborAuthBypassed        bool           `mad:"1893,1"`
	ManagementAllowed           bool           `mad:"1892,1"`
	MKeyLeasePeriod             uint16         `mad:"784,16" label:"MkeyLeasePeriod"`
	MKeyProtectBits             uint8          `mad:"176,2" label:"ProtectBits"`
	MKeyViolations              uint16         `mad:"240,16" label:"MkeyViolations"`
	PKeyViolations              uint16         `mad:"256,16" label:"PkeyViolations"`
	QKeyViolations              uint16         `mad:"272,16" label:"QkeyViolations"`
	ClientReregister            bool           `mad:"376,1"`
	SubnetTimeout               uint8          `mad:"379,5"`
	RespTimeValue               uint8          `mad:"1907,5" label:"RespTimeVal"`
	DiagCode                    uint16         `mad:"1856,16,hex"`
}

// Kind implements mad.Attribute.
func (PortInfo) Kind() mad.Kind { return mad.PortInfo{}.Kind() }
