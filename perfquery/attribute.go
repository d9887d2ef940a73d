package perfquery

import (
	"fmt"

	"ibkit/internal/attr/opa"
	"ibkit/umad/mad"
)

// Attribute chooses a set of counters. Every port has Basic; the others are optional.
type Attribute uint8

// The attributes. Each is described by the type in package mad that its String method names.
const (
	Basic Attribute = iota
	Extended
	XmitDataSL
	RcvDataSL
	XmitDiscardDetails
	RcvErrorDetails
	ExtendedSpeeds // read as [mad.PortReedSolomonCounters] from a port that uses that error correction
	OpRcv
	FlowControl
	VLOpPackets
	VLOpData
	VLXmitFlowControlErrors
	VLXmitWait
	SwitchVLCongestion
	RcvCongestion
	SLRcvFECN
	SLRcvBECN
	XmitCongestion
	VLXmitTimeCongestion
	SamplesControl // holds no counters, so it cannot be summed, cleared or watched

	// OmniPathStatus is not asked for: it takes the place of Basic and Extended on an Omni-Path port.
	OmniPathStatus
)

func (a Attribute) String() string {
	if a > OmniPathStatus {
		return fmt.Sprintf("unknown(%d)", uint8(a))
	}
	return mad.NameOf(a.blank())
}

// blank returns a pointer to an empty layout of the attribute.
func (a Attribute) blank() mad.Attribute {
	return [...]mad.Attribute{
		Basic:                   new(mad.PortCounters),
		Extended:                new(mad.PortCountersExtended),
		XmitDataSL:              new(mad.PortXmitDataSL),
		RcvDataSL:               new(mad.PortRcvDataSL),
		XmitDiscardDetails:      new(mad.PortXmitDiscardDetails),
		RcvErrorDetails:         new(mad.PortRcvErrorDetails),
		ExtendedSpeeds:          new(mad.PortExtendedSpeedsCounters),
		OpRcv:                   new(mad.PortOpRcvCounters),
		FlowControl:             new(mad.PortFlowCtlCounters),
		VLOpPackets:             new(mad.PortVLOpPackets),
		VLOpData:                new(mad.PortVLOpData),
		VLXmitFlowControlErrors: new(mad.PortVLXmitFlowCtlUpdateErrors),
		VLXmitWait:              new(mad.PortVLXmitWaitCounters),
		SwitchVLCongestion:      new(mad.SwPortVLCongestion),
		RcvCongestion:           new(mad.PortRcvConCtrl),
		SLRcvFECN:               new(mad.PortSLRcvFECN),
		SLRcvBECN:               new(mad.PortSLRcvBECN),
		XmitCongestion:          new(mad.PortXmitConCtrl),
		VLXmitTimeCongestion:    new(mad.PortVLXmitTimeCong),
		SamplesControl:          new(mad.PortSamplesControl),
		OmniPathStatus:          new(opa.PortStatus),
	}[a]
}

// selectPort sets the PortSelect field, which every performance attribute has.
func selectPort(layout mad.Attribute, port mad.PortNum) {
	mad.FieldNamed(layout, "PortSelect").Value(layout).SetUint(uint64(port))
}

// countersOf lists the counters of a layout, marking those that an agent with caps does not keep.
func countersOf(layout mad.Attribute, caps mad.PerfCaps) mad.Counters {
	if partlyOptional, ok := layout.(interface {
		Counters(mad.PerfCaps) mad.Counters
	}); ok {
		return partlyOptional.Counters(caps)
	}
	return mad.CountersOf(layout)
}
