package verbs

import (
	"ibkit/umad/mad"
	"ibkit/umad/sysfs"
)

// Device is what uverbs says about a device.
type Device struct {
	Firmware                  string // "" if the driver's numbering is unknown; sysfs then has the text
	NodeGUID, SystemImageGUID mad.GUID
	Attributes
	Ports []Port
}

// Port returns the port with that number, or nil.
func (d Device) Port(number int) *Port {
	for i := range d.Ports {
		if d.Ports[i].Number == number {
			return &d.Ports[i]
		}
	}
	return nil
}

// Attributes is the part of a Device that sysfs does not have. What a kernel or driver is too old to
// report is zero, as it is for a device that lacks the feature.
type Attributes struct {
	Limits
	CapFlags          DeviceFlags
	CompletionVectors uint32
	ODP               ODPCaps
	TimestampMask     uint64 `json:"timestamp_mask,hex"`
	CoreClockKHz      uint64 `json:"core_clock_khz"`
	RawPacket         RawPacketFlags
	TSO               TSOCaps
	RSS               RSSCaps
	MaxReceiveWQs     uint32 `json:"max_receive_wqs"`
	PacketPacing      PacingCaps
	TagMatching       TagCaps
	CQModeration      ModerationCaps
	DeviceMemoryBytes uint64
	CompletionCounter *CounterCaps // nil if the kernel or driver has no such query
}

// Limits is the body of struct ib_uverbs_query_device_resp, in its order.
type Limits struct {
	MaxMRSize             uint64 `json:"max_mr_size,hex"`
	PageSizeCap           uint64 `json:"page_size_cap,hex"`
	VendorID              uint32 // often an IEEE OUI, not the PCI vendor
	VendorPartID          uint32
	HardwareVersion       uint32
	MaxQP                 int32
	MaxQPWR               int32 `json:"max_qp_wr"`
	_                     uint32
	MaxSGE                int32
	MaxSGERd              int32
	MaxCQ                 int32
	MaxCQE                int32
	MaxMR                 int32
	MaxPD                 int32
	MaxQPRdAtom           int32
	MaxEERdAtom           int32
	MaxResRdAtom          int32
	MaxQPInitRdAtom       int32
	MaxEEInitRdAtom       int32
	AtomicCap             Atomicity
	MaxEE                 int32
	MaxRDD                int32
	MaxMW                 int32
	MaxRawIPv6QP          int32 `json:"max_raw_ipv6_qp"`
	MaxRawEthyQP          int32
	MaxMcastGrp           int32
	MaxMcastQPAttach      int32
	MaxTotalMcastQPAttach int32
	MaxAH                 int32
	MaxFMR                int32
	MaxMapPerFMR          int32
	MaxSRQ                int32
	MaxSRQWR              int32  `json:"max_srq_wr"`
	MaxSRQSGE             int32  `json:"max_srq_sge"`
	MaxPKeys              uint16 `json:"max_pkeys"`
	LocalCAAckDelay       uint8
}

// ODPCaps is a device's support for on-demand paging, in general and by transport.
type ODPCaps struct {
	General         ODPFlags
	RC, UC, UD, XRC ODPOps
}

// TSOCaps is a device's support for TCP segmentation offload.
type TSOCaps struct {
	MaxBytes int32
	QPTypes  QPTypeSet
}

// RSSCaps is a device's support for receive-side scaling.
type RSSCaps struct {
	QPTypes                 QPTypeSet
	MaxTables, MaxTableSize uint32
	HashFunctions           uint8
	HashFields              uint64 `json:"hash_fields,hex"`
}

// PacingCaps is the range of rate limits that a queue pair can be given.
type PacingCaps struct {
	MinKbps, MaxKbps uint32
	QPTypes          QPTypeSet
}

// TagCaps is a device's support for tag matching: struct ib_uverbs_tm_caps.
type TagCaps struct {
	MaxRendezvousHeader, MaxTags uint32
	Flags                        TagFlags
	MaxOps, MaxSGE               uint32
}

// ModerationCaps limits how long completion events can be held back.
type ModerationCaps struct {
	MaxCount, MaxMicroseconds uint16
}

// CounterCaps is a device's support for completion counters.
type CounterCaps struct {
	MaxCounters uint32
	AttachOps   CounterOps
}

// Port is what uverbs says about a port.
type Port struct {
	Number int
	Err    error // if set, the rest is unknown
	sysfs.Status
	PortAttributes
}

// PortAttributes is the part of a Port that sysfs does not have.
type PortAttributes struct {
	MaxMTU, ActiveMTU mad.MTU
	MaxMessageBytes   uint32
	IPBasedGIDs       bool          `json:"ip_based_gids"`
	CapabilityMask2   *mad.CapMask2 // nil on a kernel without the ioctl
	MaxVLs            mad.VLs       `json:"max_vls"`
	PKeyViolations    uint32        `json:"pkey_violations"`
	QKeyViolations    uint32        `json:"qkey_violations"`
	PKeyTableLength   uint16        `json:"pkey_table_length"`
	GIDTableLength    uint32
	SubnetTimeout     uint8
	InitTypeReply     uint8
	EffectiveGbps     *float64 // of a bond or a virtual function; nil if the kernel or driver does not say
}
