package abi

// The comment after each constant is its value in C, which a test holds it to.

// Transports of a device, and properties of a port.
const (
	TransportIWARP  = 1 // IBV_TRANSPORT_IWARP
	LinkEthernet    = 2 // IBV_LINK_LAYER_ETHERNET
	LinkInfiniBand  = 1 // IBV_LINK_LAYER_INFINIBAND
	PortGRHRequired = 1 // IBV_QPF_GRH_REQUIRED
)

// Access to a memory region, and paging on demand.
const (
	AccessLocalWrite = 1      // IBV_ACCESS_LOCAL_WRITE
	AccessZeroBased  = 1 << 5 // IBV_ACCESS_ZERO_BASED
	AccessOnDemand   = 1 << 6 // IBV_ACCESS_ON_DEMAND

	ODPSupport  = 1      // IBV_ODP_SUPPORT
	ODPImplicit = 1 << 1 // IBV_ODP_SUPPORT_IMPLICIT
	ODPSend     = 1      // IBV_ODP_SUPPORT_SEND
	ODPRecv     = 1 << 1 // IBV_ODP_SUPPORT_RECV
	ODPSRQRecv  = 1 << 5 // IBV_ODP_SUPPORT_SRQ_RECV

	AdvicePrefetchWrite = 1 // IBV_ADVISE_MR_ADVICE_PREFETCH_WRITE
	AdviceFlush         = 1 // IBV_ADVISE_MR_FLAG_FLUSH
)

// Types and states of a queue pair.
const (
	TypeRC = 2 // IBV_QPT_RC
	TypeUC = 3 // IBV_QPT_UC
	TypeUD = 4 // IBV_QPT_UD

	StateInit = 1 // IBV_QPS_INIT
	StateRTR  = 2 // IBV_QPS_RTR
	StateRTS  = 3 // IBV_QPS_RTS
)

// The members of a QPAttr that a change sets.
const (
	SetState           = 1       // IBV_QP_STATE
	SetAccessFlags     = 1 << 3  // IBV_QP_ACCESS_FLAGS
	SetPKeyIndex       = 1 << 4  // IBV_QP_PKEY_INDEX
	SetPort            = 1 << 5  // IBV_QP_PORT
	SetQKey            = 1 << 6  // IBV_QP_QKEY
	SetAH              = 1 << 7  // IBV_QP_AV
	SetPathMTU         = 1 << 8  // IBV_QP_PATH_MTU
	SetTimeout         = 1 << 9  // IBV_QP_TIMEOUT
	SetRetries         = 1 << 10 // IBV_QP_RETRY_CNT
	SetRNRRetries      = 1 << 11 // IBV_QP_RNR_RETRY
	SetReceivePSN      = 1 << 12 // IBV_QP_RQ_PSN
	SetMaxRdAtomic     = 1 << 13 // IBV_QP_MAX_QP_RD_ATOMIC
	SetMinRNRTimer     = 1 << 15 // IBV_QP_MIN_RNR_TIMER
	SetSendPSN         = 1 << 16 // IBV_QP_SQ_PSN
	SetMaxDestRdAtomic = 1 << 17 // IBV_QP_MAX_DEST_RD_ATOMIC
	SetDestQPN         = 1 << 20 // IBV_QP_DEST_QPN
)

// Sends, and the extended forms of queues.
const (
	OpcodeSend   = 2      // IBV_WR_SEND
	SendSignaled = 1 << 1 // IBV_SEND_SIGNALED
	SendInline   = 1 << 3 // IBV_SEND_INLINE

	InitWithPD      = 1      // IBV_QP_INIT_ATTR_PD
	InitWithSendOps = 1 << 6 // IBV_QP_INIT_ATTR_SEND_OPS_FLAGS
	SendOpsSend     = 1 << 2 // IBV_QP_EX_WITH_SEND

	WithByteLen   = 1      // IBV_WC_EX_WITH_BYTE_LEN
	WithTimestamp = 1 << 7 // IBV_WC_EX_WITH_COMPLETION_TIMESTAMP
)

// What a parent domain may do.
const (
	AllowUnprotected = 1 << 2 // IBV_PARENT_DOMAIN_INIT_ATTR_ALLOW_CC_UNPROTECTED_ALLOC
)

// Extension is an entry point that lies before a Context, by its distance in bytes.
type Extension uintptr

// The extensions. BEFORE is the distance of a member of struct verbs_context.
const (
	ExtendedSize  Extension = 8   // BEFORE(sz)
	CreateQPEx    Extension = 56  // BEFORE(create_qp_ex)
	QueryDeviceEx Extension = 104 // BEFORE(query_device_ex)
	CreateCQEx    Extension = 120 // BEFORE(create_cq_ex)
	AllocParent   Extension = 208 // BEFORE(alloc_parent_domain)
	AllocDM       Extension = 256 // BEFORE(alloc_dm)
	RegDMMR       Extension = 264 // BEFORE(reg_dm_mr)
	AdviseMR      Extension = 312 // BEFORE(advise_mr)
)
