// Package abi has the layouts and constants of <infiniband/verbs.h> that the ping-pongs use, for 64-bit Linux with
// the GNU C library. A test compiles each against the real header: a type's comment names its struct, and a field's
// tag its member. A uintptr is a pointer, and a type that "starts" a struct leaves out its end.
package abi

import (
	"structs"
	"unsafe"
)

type cond [6]uint64

// Device starts struct ibv_device.
type Device struct {
	_         structs.HostLayout
	_         [2]uintptr
	_         uint32
	Transport int32    `c:"transport_type"`
	Name      [64]byte `c:"name"`
}

// Context is struct ibv_context. The calls for each message are inline functions in C, which go through it.
type Context struct {
	_           structs.HostLayout
	_           [12]uintptr
	PollCQ      uintptr `c:"ops.poll_cq"`
	ReqNotifyCQ uintptr `c:"ops.req_notify_cq"`
	_           [7]uintptr
	PostSRQRecv uintptr `c:"ops.post_srq_recv"`
	_           [4]uintptr
	PostSend    uintptr `c:"ops.post_send"`
	PostRecv    uintptr `c:"ops.post_recv"`
	_           [5]uintptr
	_           [3]int32
	_           mutex
	ABICompat   uintptr `c:"abi_compat"`
}

// Extension returns an entry point, or 0 if the library or the provider lacks it.
func (c *Context) Extension(e Extension) uintptr {
	before := func(e Extension) uintptr { return *(*uintptr)(unsafe.Add(unsafe.Pointer(c), -int(e))) }
	if isExtended := c.ABICompat == ^uintptr(0); !isExtended || before(ExtendedSize) < uintptr(e)+unsafe.Sizeof(*c) {
		return 0
	}
	return before(e)
}

// DeviceAttrEx starts struct ibv_device_attr_ex.
type DeviceAttrEx struct {
	_             structs.HostLayout
	_             [30]uint64
	ODPCaps       uint64 `c:"odp_caps.general_caps"`
	RCODPCaps     uint32 `c:"odp_caps.per_transport_caps.rc_odp_caps"`
	_             [2]uint32
	TimestampMask uint64 `c:"completion_timestamp_mask"`
	_             [13]uint64
	MaxDMSize     uint64 `c:"max_dm_size"`
}

// PortAttr is struct ibv_port_attr.
type PortAttr struct {
	_          structs.HostLayout
	State      uint32 `c:"state"`
	_          uint32
	ActiveMTU  uint32 `c:"active_mtu"`
	_          [2]uint32
	MaxMessage uint32 `c:"max_msg_sz"`
	_          [5]uint16
	LID        uint16 `c:"lid"`
	_          [10]uint8
	LinkLayer  uint8 `c:"link_layer"`
	Flags      uint8 `c:"flags"`
	_          [2]uint32
}

// MR starts struct ibv_mr.
type MR struct {
	_    structs.HostLayout
	_    [4]uintptr
	_    uint32
	LKey uint32 `c:"lkey"`
}

// AllocDMAttr is struct ibv_alloc_dm_attr.
type AllocDMAttr struct {
	_      structs.HostLayout
	Length uint64 `c:"length"`
	_      [2]uint32
}

// ParentDomainAttr is struct ibv_parent_domain_init_attr.
type ParentDomainAttr struct {
	_    structs.HostLayout
	PD   uintptr `c:"pd"`
	_    uintptr
	With uint32 `c:"comp_mask"`
	_    [3]uintptr
}

// DM starts struct ibv_dm.
type DM struct {
	_        structs.HostLayout
	_        uintptr
	CopyTo   uintptr `c:"memcpy_to_dm"`
	CopyFrom uintptr `c:"memcpy_from_dm"`
}

// CQInitAttrEx is struct ibv_cq_init_attr_ex.
type CQInitAttrEx struct {
	_       structs.HostLayout
	Entries uint32 `c:"cqe"`
	_       uintptr
	Channel uintptr `c:"channel"`
	_       uint32
	WCFlags uint64 `c:"wc_flags"`
	_       [2]uint64
}

// CQEx starts struct ibv_cq_ex.
type CQEx struct {
	_             structs.HostLayout
	_             [4]uint64
	_             mutex
	_             cond
	_             [3]uint32
	Status        uint32  `c:"status"`
	ID            uint64  `c:"wr_id"`
	StartPoll     uintptr `c:"start_poll"`
	_             uintptr
	EndPoll       uintptr `c:"end_poll"`
	_             uintptr
	ReadVendorErr uintptr `c:"read_vendor_err"`
	ReadByteLen   uintptr `c:"read_byte_len"`
	_             [7]uintptr
	ReadTimestamp uintptr `c:"read_completion_ts"`
}

// PollCQAttr is struct ibv_poll_cq_attr.
type PollCQAttr struct {
	_ structs.HostLayout
	_ uint32
}

// WC is struct ibv_wc.
type WC struct {
	_         structs.HostLayout
	ID        uint64 `c:"wr_id"`
	Status    uint32 `c:"status"`
	_         uint32
	VendorErr uint32 `c:"vendor_err"`
	ByteLen   uint32 `c:"byte_len"`
	_         uint32
	QPN       uint32 `c:"qp_num"`
	_         [4]uint32
}

// SRQInitAttr is struct ibv_srq_init_attr.
type SRQInitAttr struct {
	_      structs.HostLayout
	_      uintptr
	MaxWR  uint32 `c:"attr.max_wr"`
	MaxSGE uint32 `c:"attr.max_sge"`
	_      uint32
}

// QPInitAttr is struct ibv_qp_init_attr_ex. The plain ibv_create_qp reads its start, up to Type.
type QPInitAttr struct {
	_          structs.HostLayout
	_          uintptr
	SendCQ     uintptr `c:"send_cq"`
	RecvCQ     uintptr `c:"recv_cq"`
	SRQ        uintptr `c:"srq"`
	MaxSendWR  uint32  `c:"cap.max_send_wr"`
	MaxRecvWR  uint32  `c:"cap.max_recv_wr"`
	MaxSendSGE uint32  `c:"cap.max_send_sge"`
	MaxRecvSGE uint32  `c:"cap.max_recv_sge"`
	MaxInline  uint32  `c:"cap.max_inline_data"`
	Type       uint32  `c:"qp_type"`
	_          uint32
	With       uint32  `c:"comp_mask"`
	PD         uintptr `c:"pd"`
	_          [7]uint64
	SendOps    uint64 `c:"send_ops_flags"`
}

// QP starts struct ibv_qp_ex. Only the Number is there unless it was made by CreateQPEx.
type QP struct {
	_        structs.HostLayout
	_        [6]uintptr
	_        uint32
	Number   uint32 `c:"qp_base.qp_num"`
	_        [2]uint32
	_        mutex
	_        cond
	_        [2]uint64
	ID       uint64 `c:"wr_id"`
	Flags    uint32 `c:"wr_flags"`
	_        [7]uintptr
	Send     uintptr `c:"wr_send"`
	_        [7]uintptr
	SetSGE   uintptr `c:"wr_set_sge"`
	_        uintptr
	Start    uintptr `c:"wr_start"`
	Complete uintptr `c:"wr_complete"`
}

// AHAttr is struct ibv_ah_attr.
type AHAttr struct {
	_        structs.HostLayout
	_        [0]uint64
	GID      [16]byte `c:"grh.dgid"`
	_        uint32
	GIDIndex uint8 `c:"grh.sgid_index"`
	HopLimit uint8 `c:"grh.hop_limit"`
	_        [2]uint8
	LID      uint16 `c:"dlid"`
	SL       uint8  `c:"sl"`
	_        [2]uint8
	IsGlobal uint8 `c:"is_global"`
	Port     uint8 `c:"port_num"`
}

// QPAttr is struct ibv_qp_attr.
type QPAttr struct {
	_               structs.HostLayout
	State           uint32 `c:"qp_state"`
	_               uint32
	PathMTU         uint32 `c:"path_mtu"`
	_               uint32
	QKey            uint32 `c:"qkey"`
	ReceivePSN      uint32 `c:"rq_psn"`
	SendPSN         uint32 `c:"sq_psn"`
	DestQPN         uint32 `c:"dest_qp_num"`
	_               [6]uint32
	AH              AHAttr `c:"ah_attr"`
	_               AHAttr
	_               [6]uint8
	MaxRdAtomic     uint8 `c:"max_rd_atomic"`
	MaxDestRdAtomic uint8 `c:"max_dest_rd_atomic"`
	MinRNRTimer     uint8 `c:"min_rnr_timer"`
	Port            uint8 `c:"port_num"`
	Timeout         uint8 `c:"timeout"`
	Retries         uint8 `c:"retry_cnt"`
	RNRRetries      uint8 `c:"rnr_retry"`
	_               [2]uint32
}

// SGE is struct ibv_sge.
type SGE struct {
	_       structs.HostLayout
	Address uintptr `c:"addr"`
	Length  uint32  `c:"length"`
	LKey    uint32  `c:"lkey"`
}

// RecvWR is struct ibv_recv_wr.
type RecvWR struct {
	_      structs.HostLayout
	ID     uint64 `c:"wr_id"`
	_      uintptr
	SGE    *SGE  `c:"sg_list"`
	NumSGE int32 `c:"num_sge"`
}

// SendWR is struct ibv_send_wr.
type SendWR struct {
	_          structs.HostLayout
	ID         uint64 `c:"wr_id"`
	_          uintptr
	SGE        *SGE   `c:"sg_list"`
	NumSGE     int32  `c:"num_sge"`
	Opcode     uint32 `c:"opcode"`
	Flags      uint32 `c:"send_flags"`
	_          uint32
	AH         uintptr `c:"wr.ud.ah"`
	RemoteQPN  uint32  `c:"wr.ud.remote_qpn"`
	RemoteQKey uint32  `c:"wr.ud.remote_qkey"`
	_          [9]uint64
}
