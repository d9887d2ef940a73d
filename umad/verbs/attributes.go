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
	// CapFlags is the capabilities of the device.
	CapFlags DeviceFlags
	// CompletionVectors is the number of completion vectors.
	CompletionVectors uint32
	// ODP is the support for on-demand paging.
	ODP ODPCaps
	// TimestampMask is the valid bits of a completion's time stamp, or zero if there are no time stamps.
	TimestampMask uint64 `json:"timestamp_mask,hex"`
	// CoreClockKHz is the rate of the device's clock, in kHz, or zero if it is not reported.
	CoreClockKHz uint64 `json:"core_clock_khz"`
	// RawPacket is the capabilities of raw packet queue pairs.
	RawPacket RawPacketFlags
	// TSO is the support for TCP segmentation offload.
	TSO TSOCaps
	// RSS is the support for receive-side scaling.
	RSS RSSCaps
	// MaxReceiveWQs is the largest number of receive work queues.
	MaxReceiveWQs uint32 `json:"max_receive_wqs"`
	// PacketPacing is the support for limiting the rate of a queue pair.
	PacketPacing PacingCaps
	// TagMatching is the support for tag matching.
	TagMatching TagCaps
	// CQModeration is the limits on delaying completion events.
	CQModeration ModerationCaps
	// DeviceMemoryBytes is the size of the memory on the device, in bytes.
	DeviceMemoryBytes uint64
	// CompletionCounter is the support for completion counters, or nil if the kernel or driver does not report it.
	CompletionCounter *CounterCaps
}

// Limits is the body of struct ib_uverbs_query_device_resp, in its order.
type Limits struct {
	// MaxMRSize is the size of the largest memory region, in bytes.
	MaxMRSize uint64 `json:"max_mr_size,hex"`
	// PageSizeCap is a mask of the supported page sizes.
	PageSizeCap uint64 `json:"page_size_cap,hex"`
	// VendorID is the ID of the vendor. It is often an IEEE OUI, and not the PCI vendor ID.
	VendorID uint32
	// VendorPartID is the vendor's ID for the model.
	VendorPartID uint32
	// HardwareVersion is the version of the hardware.
	HardwareVersion uint32
	// MaxQP is the largest number of queue pairs.
	MaxQP int32
	// MaxQPWR is the largest number of work requests in one queue.
	MaxQPWR int32 `json:"max_qp_wr"`
	_       uint32
	// MaxSGE is the largest number of scatter/gather entries in a work request.
	MaxSGE int32
	// MaxSGERd is the largest number of scatter/gather entries in an RDMA read.
	MaxSGERd int32
	// MaxCQ is the largest number of completion queues.
	MaxCQ int32
	// MaxCQE is the largest number of entries in a completion queue.
	MaxCQE int32
	// MaxMR is the largest number of memory regions.
	MaxMR int32
	// MaxPD is the largest number of protection domains.
	MaxPD int32
	// MaxQPRdAtom is how many RDMA reads and atomic operations a queue pair can serve at the same time.
	MaxQPRdAtom int32
	// MaxEERdAtom is how many RDMA reads and atomic operations an end-to-end context can serve at the same time.
	MaxEERdAtom int32
	// MaxResRdAtom is how many RDMA reads and atomic operations the device can serve at the same time.
	MaxResRdAtom int32
	// MaxQPInitRdAtom is how many RDMA reads and atomic operations a queue pair can start at the same time.
	MaxQPInitRdAtom int32
	// MaxEEInitRdAtom is how many RDMA reads and atomic operations an end-to-end context can start at the same time.
	MaxEEInitRdAtom int32
	// AtomicCap is the support for atomic operations: "NONE", "HCA" (atomic within this device) or "GLOB" (atomic in the whole
	// system).
	AtomicCap Atomicity
	// MaxEE is the largest number of end-to-end contexts.
	MaxEE int32
	// MaxRDD is the largest number of reliable datagram domains.
	MaxRDD int32
	// MaxMW is the largest number of memory windows.
	MaxMW int32
	// MaxRawIPv6QP is the largest number of raw IPv6 queue pairs.
	MaxRawIPv6QP int32 `json:"max_raw_ipv6_qp"`
	// MaxRawEthyQP is the largest number of raw Ethertype queue pairs.
	MaxRawEthyQP int32
	// MaxMcastGrp is the largest number of multicast groups.
	MaxMcastGrp int32
	// MaxMcastQPAttach is the largest number of queue pairs in one multicast group.
	MaxMcastQPAttach int32
	// MaxTotalMcastQPAttach is the largest number of queue pairs in all multicast groups together.
	MaxTotalMcastQPAttach int32
	// MaxAH is the largest number of address handles.
	MaxAH int32
	// MaxFMR is the largest number of fast memory regions.
	MaxFMR int32
	// MaxMapPerFMR is how often a fast memory region can be mapped before it must be unmapped.
	MaxMapPerFMR int32
	// MaxSRQ is the largest number of shared receive queues.
	MaxSRQ int32
	// MaxSRQWR is the largest number of work requests in a shared receive queue.
	MaxSRQWR int32 `json:"max_srq_wr"`
	// MaxSRQSGE is the largest number of scatter/gather entries in a work request of a shared receive queue.
	MaxSRQSGE int32 `json:"max_srq_sge"`
	// MaxPKeys is the largest number of partitions.
	MaxPKeys uint16 `json:"max_pkeys"`
	// LocalCAAckDelay is the longest delay of an acknowledgement: 4.096 microseconds times 2 to the power of this number.
	LocalCAAckDelay uint8
}

// ODPCaps is a device's support for on-demand paging, in general and by transport.
type ODPCaps struct {
	// General is the general capabilities.
	General ODPFlags
	// RC is the operations that are supported on reliable connections.
	RC ODPOps
	// UC is the operations that are supported on unreliable connections.
	UC ODPOps
	// UD is the operations that are supported on unreliable datagrams.
	UD ODPOps
	// XRC is the operations that are supported on extended reliable connections.
	XRC ODPOps
}

// TSOCaps is a device's support for TCP segmentation offload.
type TSOCaps struct {
	// MaxBytes is the largest payload that can be segmented, in bytes.
	MaxBytes int32
	// QPTypes is the types of queue pair that support it.
	QPTypes QPTypeSet
}

// RSSCaps is a device's support for receive-side scaling.
type RSSCaps struct {
	// QPTypes is the types of queue pair that support it.
	QPTypes QPTypeSet
	// MaxTables is the largest number of indirection tables.
	MaxTables uint32
	// MaxTableSize is the size of the largest indirection table.
	MaxTableSize uint32
	// HashFunctions is a mask of the supported hash functions.
	HashFunctions uint8
	// HashFields is a mask of the packet fields that can be hashed.
	HashFields uint64 `json:"hash_fields,hex"`
}

// PacingCaps is the range of rate limits that a queue pair can be given.
type PacingCaps struct {
	// MinKbps is the lowest rate limit, in kb/s.
	MinKbps uint32
	// MaxKbps is the highest rate limit, in kb/s.
	MaxKbps uint32
	// QPTypes is the types of queue pair that support it.
	QPTypes QPTypeSet
}

// TagCaps is a device's support for tag matching: struct ib_uverbs_tm_caps.
type TagCaps struct {
	// MaxRendezvousHeader is the size of the largest rendezvous header, in bytes.
	MaxRendezvousHeader uint32
	// MaxTags is the largest number of tags in a list.
	MaxTags uint32
	// Flags is the capabilities of tag matching.
	Flags TagFlags
	// MaxOps is the largest number of list operations in progress.
	MaxOps uint32
	// MaxSGE is the largest number of scatter/gather entries in a tagged buffer.
	MaxSGE uint32
}

// ModerationCaps limits how long completion events can be held back.
type ModerationCaps struct {
	// MaxCount is the largest number of completions for one event.
	MaxCount uint16
	// MaxMicroseconds is the longest delay of an event, in microseconds.
	MaxMicroseconds uint16
}

// CounterCaps is a device's support for completion counters.
type CounterCaps struct {
	// MaxCounters is the largest number of completion counters.
	MaxCounters uint32
	// AttachOps is the operations that can be counted.
	AttachOps CounterOps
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
	// MaxMTU is the largest MTU that the port supports.
	MaxMTU mad.MTU
	// ActiveMTU is the MTU in use.
	ActiveMTU mad.MTU
	// MaxMessageBytes is the size of the largest message, in bytes.
	MaxMessageBytes uint32
	// IPBasedGIDs is true if the port's GIDs are made from IP addresses.
	IPBasedGIDs bool `json:"ip_based_gids"`
	// CapabilityMask2 is the second capability mask, or nil if the kernel is too old to report it.
	CapabilityMask2 *mad.CapMask2
	// MaxVLs is the number of virtual lanes that the port supports.
	MaxVLs mad.VLs `json:"max_vls"`
	// PKeyViolations is the number of packets that arrived with a wrong P_Key.
	PKeyViolations uint32 `json:"pkey_violations"`
	// QKeyViolations is the number of packets that arrived with a wrong Q_Key.
	QKeyViolations uint32 `json:"qkey_violations"`
	// PKeyTableLength is the size of the P_Key table.
	PKeyTableLength uint16 `json:"pkey_table_length"`
	// GIDTableLength is the size of the GID table.
	GIDTableLength uint32
	// SubnetTimeout is the longest expected delay in the subnet: 4.096 microseconds times 2 to the power of this number.
	SubnetTimeout uint8
	// InitTypeReply is the type of initialization that the subnet manager did.
	InitTypeReply uint8
	// EffectiveGbps is the real rate of a bond or a virtual function, in Gb/s, or nil if the kernel or driver does not report it.
	EffectiveGbps *float64
}
