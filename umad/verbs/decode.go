package verbs

import (
	"encoding/binary"
	"errors"
	"fmt"

	"ibkit/internal/fault"
	"ibkit/umad/mad"
	"ibkit/umad/sysfs"
)

// Replies holds the kernel's replies about one device, byte for byte.
type Replies struct {
	BigEndian  bool          `json:"big_endian,omitempty"` // the byte order of the machine that gave them
	Driver     uint32        `json:"driver"`               // enum rdma_driver_id
	Context    []byte        `json:"context"`              // to GET_CONTEXT
	Device     []byte        `json:"device"`               // to QUERY_DEVICE, plain or extended
	DriverData []byte        `json:"driver_data,omitempty"`
	Counters   []byte        `json:"counters,omitempty"` // to QUERY_COMP_CNTR_CAPS
	Ports      []PortReplies `json:"ports"`
}

// PortReplies holds the kernel's replies about one port.
type PortReplies struct {
	Number  int    `json:"number"`
	Port    []byte `json:"port,omitempty"`  // to QUERY_PORT, by write or by ioctl
	Speed   []byte `json:"speed,omitempty"` // to QUERY_PORT_SPEED
	Failure string `json:"failure,omitempty"`
}

// The sizes of the replies.
const (
	contextSize        = 8
	deviceSize         = 176
	extendedDeviceSize = 304
	portSize           = 40
	extendedPortSize   = 48
)

// contextReply is struct ib_uverbs_get_context_resp.
type contextReply struct{ AsyncFD, CompletionVectors uint32 }

// deviceReply is struct ib_uverbs_ex_query_device_resp, which starts with the plain reply.
type deviceReply struct {
	Firmware                  uint64
	NodeGUID, SystemImageGUID [8]byte // big-endian
	Limits                    Limits
	_                         [9]byte
	Length                    uint32
	ODP                       ODPFlags
	RC, UC, UD                ODPOps
	_                         uint32
	TimestampMask, ClockKHz   uint64
	Flags                     DeviceFlags
	RSSQPTypes                QPTypeSet
	RSSTables, RSSTableSize   uint32
	_                         uint32
	MaxReceiveWQs             uint32
	RawPacket                 RawPacketFlags
	Tags                      TagCaps
	_                         uint32
	Moderation                ModerationCaps
	_                         uint32
	DeviceMemory              uint64
	XRC                       ODPOps
}

// plainFlagsOffset is where the low half of the capability flags lies, in a gap of Limits.
const plainFlagsOffset = 60

// mlx5Reply is the start of struct mlx5_ib_query_device_resp.
type mlx5Reply struct {
	_             [8]byte
	TSO           TSOCaps
	HashFields    uint64
	HashFunctions uint8
	_             [15]byte
	Pacing        PacingCaps
}

// portReply is struct ib_uverbs_query_port_resp_ex, which starts with the plain reply.
type portReply struct {
	Flags                          mad.CapMask
	MaxMessage                     uint32
	PKeyViolations, QKeyViolations uint32
	GIDs                           uint32
	PKeys                          uint16
	LID, SMLID                     mad.LID
	State                          mad.PortState
	MaxMTU, ActiveMTU              mad.MTU
	LMC                            mad.LMC
	MaxVLs                         mad.VLs
	SMSL                           mad.SL
	SubnetTimeout, InitTypeReply   uint8
	Width                          mad.Width
	Speed                          uint8 // stops at NDR
	PhysState                      mad.PhysState
	LinkLayer                      uint8
	_                              [2]byte
	Flags2                         mad.CapMask2
	_                              [2]byte
	ExtendedSpeed                  uint32
}

// IPBasedGIDsFlag is the bit of a port's CapabilityMask that uverbs puts to a use of its own.
const IPBasedGIDsFlag mad.CapMask = 1 << 26

// unpack reads a reply as a T. Fields past the end of an older kernel's reply are zero.
func unpack[T any](order binary.ByteOrder, reply []byte) T {
	var value T
	padded := make([]byte, binary.Size(value))
	copy(padded, reply)
	_, _ = binary.Decode(padded, order, &value) // cannot fail: the buffer has the size of T
	return value
}

func (r Replies) order() binary.ByteOrder {
	if r.BigEndian {
		return binary.BigEndian
	}
	return binary.LittleEndian
}

// Decode gives the replies their meaning.
func (r Replies) Decode() (Device, error) {
	if len(r.Context) < contextSize || len(r.Device) < deviceSize {
		return Device{}, fault.New(fault.BadReply, "the reply of uverbs is too short")
	}
	order := r.order()
	d := unpack[deviceReply](order, r.Device)
	d = unpack[deviceReply](order, r.Device[:min(uint32(len(r.Device)), max(d.Length, deviceSize))])
	var extra mlx5Reply
	if r.Driver == driverMLX5 {
		extra = unpack[mlx5Reply](order, r.DriverData)
	}
	device := Device{
		Firmware:        driverWithID(r.Driver).firmwareText(d.Firmware),
		NodeGUID:        mad.GUID(binary.BigEndian.Uint64(d.NodeGUID[:])),
		SystemImageGUID: mad.GUID(binary.BigEndian.Uint64(d.SystemImageGUID[:])),
		Attributes: Attributes{
			Limits:            d.Limits,
			CapFlags:          d.Flags | DeviceFlags(order.Uint32(r.Device[plainFlagsOffset:])),
			CompletionVectors: unpack[contextReply](order, r.Context).CompletionVectors,
			ODP:               ODPCaps{d.ODP, d.RC, d.UC, d.UD, d.XRC},
			TimestampMask:     d.TimestampMask, CoreClockKHz: d.ClockKHz, RawPacket: d.RawPacket, TSO: extra.TSO,
			RSS:           RSSCaps{d.RSSQPTypes, d.RSSTables, d.RSSTableSize, extra.HashFunctions, extra.HashFields},
			MaxReceiveWQs: d.MaxReceiveWQs, PacketPacing: extra.Pacing, TagMatching: d.Tags,
			CQModeration: d.Moderation, DeviceMemoryBytes: d.DeviceMemory,
		},
	}
	if len(r.Counters) > 0 {
		device.CompletionCounter = new(unpack[CounterCaps](order, r.Counters))
	}
	for _, port := range r.Ports {
		device.Ports = append(device.Ports, port.decode(order))
	}
	return device, nil
}

func (r PortReplies) decode(order binary.ByteOrder) Port {
	switch {
	case r.Failure != "":
		return Port{Number: r.Number, Err: errors.New(r.Failure)}
	case len(r.Port) < portSize:
		return Port{Number: r.Number, Err: fault.New(fault.BadReply, "the reply of uverbs is too short")}
	}
	p := unpack[portReply](order, r.Port)
	speed := mad.Speed(p.Speed)
	if p.ExtendedSpeed != 0 {
		speed = mad.Speed(p.ExtendedSpeed)
	}
	port := Port{
		Number: r.Number,
		Status: sysfs.Status{
			State: &p.State, PhysState: &p.PhysState, LID: &p.LID, LMC: &p.LMC, SMLID: &p.SMLID, SMSL: &p.SMSL,
			CapabilityMask: new(p.Flags &^ IPBasedGIDsFlag), LinkLayer: new(linkLayer(p.LinkLayer)),
			Rate: &sysfs.Rate{Gbps: mad.Link{Width: p.Width, Speed: speed}.NominalGbps(), Width: p.Width, Speed: speed},
		},
		PortAttributes: PortAttributes{
			MaxMTU: p.MaxMTU, ActiveMTU: p.ActiveMTU, MaxMessageBytes: p.MaxMessage, IPBasedGIDs: p.Flags.Has(IPBasedGIDsFlag),
			MaxVLs: p.MaxVLs, PKeyViolations: p.PKeyViolations, QKeyViolations: p.QKeyViolations,
			PKeyTableLength: p.PKeys, GIDTableLength: p.GIDs, SubnetTimeout: p.SubnetTimeout, InitTypeReply: p.InitTypeReply,
		},
	}
	if len(r.Port) >= extendedPortSize {
		port.CapabilityMask2 = &p.Flags2
	}
	if len(r.Speed) > 0 {
		port.EffectiveGbps = new(float64(unpack[uint64](order, r.Speed)) / 10) // in units of 100 Mb/s
	}
	return port
}

func linkLayer(code uint8) sysfs.LinkLayer {
	switch code {
	case 1:
		return sysfs.InfiniBand
	case 2:
		return sysfs.Ethernet
	}
	return sysfs.UnknownLayer
}

// Query asks source about a device and decodes the answer.
func Query(source Source, device string) (Device, error) {
	replies, err := source.Uverbs(device)
	if err != nil {
		return Device{}, err
	}
	decoded, err := replies.Decode()
	if err != nil {
		return Device{}, fmt.Errorf("%s: %w", device, err)
	}
	return decoded, nil
}
