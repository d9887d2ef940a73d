package opa

import (
	"encoding/json"
	"fmt"
	"io"
	"math/big"

	"ibkit/format"
	"ibkit/umad/mad"
)

// FlitBytes is the size of the unit in which Omni-Path counts data.
const FlitBytes = 8

// PortStatus is a port's counters, summed over its virtual lanes. The two data counters count flits.
type PortStatus struct {
	PortSelect                  mad.PortNum `mad:"0,8"`
	PortXmitData                uint64      `mad:"64,64,counter"`
	PortRcvData                 uint64      `mad:"128,64,counter"`
	PortXmitPkts                uint64      `mad:"192,64,counter"`
	PortRcvPkts                 uint64      `mad:"256,64,counter"`
	PortMulticastXmitPkts       uint64      `mad:"320,64,counter"`
	PortMulticastRcvPkts        uint64      `mad:"384,64,counter"`
	PortXmitWait                uint64      `mad:"448,64,counter"`
	SwPortCongestion            uint64      `mad:"512,64,counter"`
	PortRcvFECN                 uint64      `mad:"576,64,counter"`
	PortRcvBECN                 uint64      `mad:"640,64,counter"`
	PortXmitTimeCong            uint64      `mad:"704,64,counter"`
	PortXmitWastedBW            uint64      `mad:"768,64,counter"`
	PortXmitWaitData            uint64      `mad:"832,64,counter"`
	PortRcvBubble               uint64      `mad:"896,64,counter"`
	PortMarkFECN                uint64      `mad:"960,64,counter"`
	PortRcvConstraintErrors     uint64      `mad:"1024,64,counter"`
	PortRcvSwitchRelayErrors    uint64      `mad:"1088,64,counter"`
	PortXmitDiscards            uint64      `mad:"1152,64,counter"`
	PortXmitConstraintErrors    uint64      `mad:"1216,64,counter"`
	PortRcvRemotePhysicalErrors uint64      `mad:"1280,64,counter"`
	LocalLinkIntegrityErrors    uint64      `mad:"1344,64,counter"`
	PortRcvErrors               uint64      `mad:"1408,64,counter"`
	ExcessiveBufferOverruns     uint64      `mad:"1472,64,counter"`
	FMConfigErrors              uint64      `mad:"1536,64,counter"`
	LinkErrorRecovery           uint32      `mad:"1600,32,counter"`
	LinkDowned                  uint32      `mad:"1632,32,counter"`
	UncorrectableErrors         uint8       `mad:"1664,8,counter"`
	LinkQualityIndicator        uint8       `mad:"1677,3"` // from 5, the best, down to 0
}

// Kind implements mad.Attribute.
func (PortStatus) Kind() mad.Kind { return mad.Kind{Class: mad.ClassPerformance, ID: 0x40} }

// Counters is a PortStatus as it is shown, with its data in bytes as well.
type Counters struct {
	LID mad.LID
	PortStatus
	PortXmitBytes, PortRcvBytes json.Number // can exceed 64 bits
}

// CountersOf prepares the status of a port at lid for showing.
func CountersOf(lid mad.LID, status PortStatus) Counters {
	bytes := func(flits uint64) json.Number {
		return json.Number(new(big.Int).Mul(new(big.Int).SetUint64(flits), big.NewInt(FlitBytes)).String())
	}
	return Counters{lid, status, bytes(status.PortXmitData), bytes(status.PortRcvData)}
}

// WriteText prints dotted lines under a heading that gives the unit.
func (c Counters) WriteText(w io.Writer) {
	fmt.Fprintf(w, "# Omni-Path port status: Lid %d port %d (data in flits of %d bytes)\n", c.LID, c.PortSelect, FlitBytes)
	format.Classic{}.Fields(w, c.PortStatus)
}
