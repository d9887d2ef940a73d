package verbs

import "fmt"

// Sets of flags. BitNames gives the name of each bit by its number, and "" for one that has none.
type (
	// DeviceFlags is what a device can do.
	DeviceFlags uint64
	// ODPFlags is a device's general support for on-demand paging.
	ODPFlags uint64
	// ODPOps is the operations of a transport that work on memory paged on demand.
	ODPOps uint32
	// RawPacketFlags is the offloads of raw Ethernet queue pairs.
	RawPacketFlags uint32
	// QPTypeSet has a bit for each QPType.
	QPTypeSet uint32
	// TagFlags is the transports that can match tags.
	TagFlags uint32
	// CounterOps is the operations that a completion counter can count.
	CounterOps uint32
)

// BitNames names the flags as verbs.h does.
func (DeviceFlags) BitNames() []string {
	return []string{
		"RESIZE_MAX_WR", "BAD_PKEY_CNTR", "BAD_QKEY_CNTR", "RAW_MULTI", "AUTO_PATH_MIG", "CHANGE_PHY_PORT",
		"UD_AV_PORT_ENFORCE", "CURR_QP_STATE_MOD", "SHUTDOWN_PORT", "INIT_TYPE", "PORT_ACTIVE_EVENT", "SYS_IMAGE_GUID",
		"RC_RNR_NAK_GEN", "SRQ_RESIZE", "N_NOTIFY_CQ", 17: "MEM_WINDOW", "UD_IP_CSUM", 20: "XRC", "MEM_MGT_EXTENSIONS",
		23: "MEM_WINDOW_TYPE_2A", "MEM_WINDOW_TYPE_2B", "RC_IP_CSUM", "RAW_IP_CSUM", 29: "MANAGED_FLOW_STEERING",
		34: "RAW_SCATTER_FCS", 36: "PCI_WRITE_END_PADDING", 41: "CC_DMA_BOUNCE",
	}
}

// BitNames names the flags as verbs.h does.
func (ODPFlags) BitNames() []string { return []string{"ODP_SUPPORT", "ODP_SUPPORT_IMPLICIT"} }

// BitNames names the operations.
func (ODPOps) BitNames() []string {
	return []string{"SEND", "RECV", "WRITE", "READ", "ATOMIC", "SRQ", "FLUSH", "ATOMIC_WRITE"}
}

// BitNames names the flags as verbs.h does.
func (RawPacketFlags) BitNames() []string {
	return []string{"CVLAN_STRIPPING", "SCATTER_FCS", "IP_CSUM", "DELAY_DROP"}
}

// BitNames names the types.
func (QPTypeSet) BitNames() []string {
	return []string{"SMI", "GSI", "RC", "UC", "UD", "RAW_IPV6", "RAW_ETHERTYPE", 8: "RAW_PACKET", "XRC_INI", "XRC_TGT"}
}

// BitNames names the transports.
func (TagFlags) BitNames() []string { return []string{"RC"} }

// BitNames names the operations.
func (CounterOps) BitNames() []string {
	return []string{"SEND", "RECV", "RDMA_READ", "REMOTE_RDMA_READ", "RDMA_WRITE", "REMOTE_RDMA_WRITE"}
}

// Atomicity is how far a device's atomic operations are atomic: not at all, among its own queue
// pairs, or with other devices and the processor too.
type Atomicity uint32

func (a Atomicity) String() string { return name(a, []string{"NONE", "HCA", "GLOB"}) }

// QPType is the transport service of a queue pair.
type QPType uint8

// The types that capabilities are reported for.
const (
	QPReliable  QPType = 2
	QPDatagram  QPType = 4
	QPRawPacket QPType = 8

	qpDriver QPType = 255
)

func (t QPType) String() string {
	if t == qpDriver {
		return "DRIVER"
	}
	return name(t, QPTypeSet(0).BitNames())
}

// QPState is the state of a queue pair.
type QPState uint8

func (s QPState) String() string {
	return name(s, []string{"RESET", "INIT", "RTR", "RTS", "SQD", "SQE", "ERR"})
}

// CMState is the state of a connection-manager id.
type CMState uint8

func (s CMState) String() string {
	return name(s, []string{
		"IDLE", "ADDR_QUERY", "ADDR_RESOLVED", "ROUTE_QUERY", "ROUTE_RESOLVED", "CONNECT", "DISCONNECT",
		"ADDR_BOUND", "LISTEN", "DEVICE_REMOVAL", "DESTROYING",
	})
}

func name[T ~uint8 | ~uint32](code T, names []string) string {
	if uint64(code) < uint64(len(names)) && names[code] != "" {
		return names[code]
	}
	return fmt.Sprintf("unknown(%d)", uint32(code))
}
