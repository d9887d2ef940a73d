// Package cc holds the layouts of the congestion control class.
package cc

import (
	"encoding/hex"

	"ibkit/umad/mad"
)

// Sizes and places within the attributes.
const (
	PortsPerBlock   = 32
	EntriesPerBlock = 64
	LogOffset       = 32 // within the MAD: the log also takes up the bytes that other attributes leave reserved
)

func kind(id mad.AttributeID) mad.Kind { return mad.Kind{Class: mad.ClassCongestion, ID: id} }

// PortMask has a bit for each port of a switch. Port 0 is the lowest bit of the last byte.
type PortMask [32]byte

func (m PortMask) String() string { return hex.EncodeToString(m[:]) }

// Info says what congestion control a node has.
type Info struct {
	Capabilities    uint16 `mad:"0,16,hex" label:"CongestionInfo"`
	ControlTableCap uint8  `mad:"16,8"`
}

// Kind implements mad.Attribute.
func (Info) Kind() mad.Kind { return kind(0x11) }

// KeyInfo is the key that guards a node's settings.
type KeyInfo struct {
	Key         mad.Key `mad:"0,64" label:"CC_Key"`
	Protect     bool    `mad:"64,1" label:"CC_KeyProtectBit"`
	LeasePeriod uint16  `mad:"80,16" label:"CC_KeyLeasePeriod"`
	Violations  uint16  `mad:"96,16" label:"CC_KeyViolations"` // in a Set, 0 clears it and any other value leaves it
}

// Kind implements mad.Attribute.
func (KeyInfo) Kind() mad.Kind { return kind(0x12) }

// LogHeader starts both kinds of log.
type LogHeader struct {
	LogType         uint8 `mad:"0,8"`
	CongestionFlags uint8 `mad:"8,8,hex"`
}

// Kind implements mad.Attribute.
func (LogHeader) Kind() mad.Kind { return kind(0x13) }

// The values of LogType.
const (
	LogOfSwitch  = 1
	LogOfAdapter = 2
)

// SwitchLog is the summary in a switch's log.
type SwitchLog struct {
	LogHeader        `mad:"0,16"`
	LogEventsCounter uint16   `mad:"16,16"`
	CurrentTimeStamp uint32   `mad:"32,32"`
	PortMap          PortMask `mad:"64,256"`
}

// SwitchEvent is a packet that a switch marked.
type SwitchEvent struct {
	SLID      mad.LID `mad:"0,16"`
	DLID      mad.LID `mad:"16,16"`
	SL        mad.SL  `mad:"32,4"`
	Timestamp uint32  `mad:"64,32"`
}

// SwitchEvents is the list in a switch's log.
type SwitchEvents struct {
	Events [15]SwitchEvent `mad:"320,1440"`
}

// AdapterLog is the summary in an adapter's log.
type AdapterLog struct {
	LogHeader                   `mad:"0,16"`
	ThresholdEventCounter       uint16 `mad:"16,16"`
	ThresholdCongestionEventMap uint16 `mad:"32,16,hex"`
	CurrentTimeStamp            uint32 `mad:"64,32"`
}

// AdapterEvent is a flow that an adapter slowed past its threshold.
type AdapterEvent struct {
	LocalQP     uint32  `mad:"0,24" label:"Local_QP_CN_Entry"`
	SL          mad.SL  `mad:"24,4" label:"SL_CN_Entry"`
	ServiceType uint8   `mad:"28,4,hex" label:"Service_Type_CN_Entry"`
	RemoteQP    uint32  `mad:"32,24" label:"Remote_QP_Number_CN_Entry"`
	LocalLID    mad.LID `mad:"64,16" label:"Local_LID_CN"`
	RemoteLID   mad.LID `mad:"80,16" label:"Remote_LID_CN_Entry"`
	Timestamp   uint32  `mad:"96,32" label:"Timestamp_CN_Entry"`
}

// AdapterEvents is the list in an adapter's log.
type AdapterEvents struct {
	Events [13]AdapterEvent `mad:"96,1664"`
}

// SwitchSetting says when a switch marks packets.
type SwitchSetting struct {
	ControlMap                  uint32   `mad:"0,32,hex" label:"Control_Map"`
	VictimMask                  PortMask `mad:"32,256" label:"Victim_Mask"`
	CreditMask                  PortMask `mad:"288,256" label:"Credit_Mask"`
	Threshold                   uint8    `mad:"544,4,hex"`
	PacketSize                  uint8    `mad:"552,8" label:"Packet_Size"`
	CreditStarvationThreshold   uint8    `mad:"560,4,hex" label:"CS_Threshold"`
	CreditStarvationReturnDelay uint16   `mad:"576,16,hex" label:"CS_ReturnDelay"` // a Delay
	MarkingRate                 uint16   `mad:"592,16" label:"Marking_Rate"`
}

// Kind implements mad.Attribute.
func (SwitchSetting) Kind() mad.Kind { return kind(0x14) }

// PortSetting overrides the SwitchSetting for one port.
type PortSetting struct {
	Valid       bool   `mad:"0,1"`
	ControlType uint8  `mad:"1,1" label:"Control_Type"`
	Threshold   uint8  `mad:"4,4,hex"`
	PacketSize  uint8  `mad:"8,8" label:"Packet_Size"`
	MarkingRate uint16 `mad:"16,16" label:"Cong_Parm_Marking_Rate"`
}

// PortBlock holds the settings of 32 ports. The modifier is the block.
type PortBlock struct {
	Ports [PortsPerBlock]PortSetting `mad:"0,1024"`
}

// Kind implements mad.Attribute.
func (PortBlock) Kind() mad.Kind { return kind(0x15) }

// AdapterSetting says on which service levels an adapter reacts to marks.
type AdapterSetting struct {
	PortControl uint16 `mad:"0,16,hex" label:"Port_Control"`
	ControlMap  uint16 `mad:"16,16,hex" label:"Control_Map"`
}

// LevelSetting says how an adapter reacts on one service level.
type LevelSetting struct {
	Timer            uint16 `mad:"0,16" label:"CCTI_Timer"`
	Increase         uint8  `mad:"16,8" label:"CCTI_Increase"`
	TriggerThreshold uint8  `mad:"24,8" label:"Trigger_Threshold"`
	Min              uint8  `mad:"32,8" label:"CCTI_Min"`
}

// AdapterBlock holds an adapter's settings for all service levels.
type AdapterBlock struct {
	AdapterSetting `mad:"0,32"`
	Levels         [16]LevelSetting `mad:"32,1024"`
}

// Kind implements mad.Attribute.
func (AdapterBlock) Kind() mad.Kind { return kind(0x16) }

// TableHeader gives the size of an adapter's table of delays.
type TableHeader struct {
	Limit uint16 `mad:"0,16" label:"CCTI_Limit"` // the last index in use
}

// Delay is a pause between packets.
type Delay struct {
	Shift      uint8  `mad:"0,2" label:"CCT_Shift"`
	Multiplier uint16 `mad:"2,14" label:"CCT_Multiplier"`
}

// TableBlock holds 64 delays. The modifier is the block.
type TableBlock struct {
	TableHeader `mad:"0,16"`
	Delays      [EntriesPerBlock]Delay `mad:"32,1024"`
}

// Kind implements mad.Attribute.
func (TableBlock) Kind() mad.Kind { return kind(0x17) }

// Clock is the time that a node's log goes by.
type Clock struct {
	Timestamp uint32 `mad:"0,32"`
}

// Kind implements mad.Attribute.
func (Clock) Kind() mad.Kind { return kind(0x18) }
