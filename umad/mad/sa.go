package mad

// NodeRecord is the SA's record of one addressable port and its node.
type NodeRecord struct {
	LID         LID      `mad:"0,16"`
	Reserved    uint16   `mad:"16,16,hex" json:"-"`
	NodeInfo    NodeInfo `mad:"32,320"`
	Description Text     `mad:"352,512"`
}

// Kind implements Attribute.
func (NodeRecord) Kind() Kind { return Kind{ClassSA, 0x11} }

// PathRecord is the SA's record of one way from a port to another.
type PathRecord struct {
	ServiceID              ServiceID `mad:"0,64,hex"` // takes up mask bits 0 and 1; see PathServiceID
	DGID                   GID       `mad:"64,128,comp=2"`
	SGID                   GID       `mad:"192,128"`
	DLID                   LID       `mad:"320,16"`
	SLID                   LID       `mad:"336,16"`
	RawTraffic             bool      `mad:"352,1"`
	FlowLabel              uint32    `mad:"356,20,hex,comp=8"`
	HopLimit               uint8     `mad:"376,8"`
	TrafficClass           uint8     `mad:"384,8"`
	Reversible             bool      `mad:"392,1"`
	NumPaths               uint8     `mad:"393,7"`
	PKey                   PKey      `mad:"400,16,hex"`
	QoSClass               uint16    `mad:"416,12" json:"qos_class"`
	SL                     SL        `mad:"428,4"`
	MTUSelector            Selector  `mad:"432,2"`
	MTU                    MTU       `mad:"434,6"`
	RateSelector           Selector  `mad:"440,2"`
	Rate                   Rate      `mad:"442,6"`
	PacketLifetimeSelector Selector  `mad:"448,2"`
	PacketLifetime         uint8     `mad:"450,6"`
	Preference             uint8     `mad:"456,8"`
	Reserved               uint64    `mad:"464,48,hex" json:"-"`
}

// PathServiceID selects both halves of a PathRecord's ServiceID.
const PathServiceID ComponentMask = 3

// Kind implements Attribute.
func (PathRecord) Kind() Kind { return Kind{ClassSA, 0x35} }

// MCMemberRecord is the SA's record of a multicast group and, for a trusted caller, one of its members.
type MCMemberRecord struct {
	MGID                   GID      `mad:"0,128"`
	PortGID                GID      `mad:"128,128"`
	QKey                   uint32   `mad:"256,32,hex"`
	MLID                   LID      `mad:"288,16,hex"`
	MTUSelector            Selector `mad:"304,2"`
	MTU                    MTU      `mad:"306,6"`
	TrafficClass           uint8    `mad:"312,8"`
	PKey                   PKey     `mad:"320,16,hex"`
	RateSelector           Selector `mad:"336,2"`
	Rate                   Rate     `mad:"338,6"`
	PacketLifetimeSelector Selector `mad:"344,2"`
	PacketLifetime         uint8    `mad:"346,6"`
	SL                     SL       `mad:"352,4"`
	FlowLabel              uint32   `mad:"356,20,hex"`
	HopLimit               uint8    `mad:"376,8"`
	Scope                  uint8    `mad:"384,4"`
	JoinState              uint8    `mad:"388,4,hex"`
	ProxyJoin              bool     `mad:"399,1"` // where OpenSM has it; Linux declares the same byte's top bit
	_                      uint16   `mad:"400,16"`
}

// Kind implements Attribute.
func (MCMemberRecord) Kind() Kind { return Kind{ClassSA, 0x38} }

// LinkRecord is the SA's record of one direction of a link.
type LinkRecord struct {
	FromLID  LID     `mad:"0,16"`
	FromPort PortNum `mad:"16,8"`
	ToPort   PortNum `mad:"24,8"`
	ToLID    LID     `mad:"32,16"`
}

// Kind implements Attribute.
func (LinkRecord) Kind() Kind { return Kind{ClassSA, 0x20} }

// ServiceRecord is the SA's record of a service that a port has advertised.
type ServiceRecord struct {
	ServiceID ServiceID `mad:"0,64,hex"`
	GID       GID       `mad:"64,128"`
	PKey      PKey      `mad:"192,16,hex"`
	Lease     uint32    `mad:"224,32,comp=4"` // in seconds; all ones is for ever
	Key       [16]byte  `mad:"256,128,hex,secret"`
	Name      Text      `mad:"384,512"`
	Data8     [16]uint8 `mad:"896,128,hex,each"`
	Data16    [8]uint16 `mad:"1024,128,hex,each"`
	Data32    [4]uint32 `mad:"1152,128,hex,each"`
	Data64    [2]uint64 `mad:"1280,128,hex,each"`
}

// Kind implements Attribute.
func (ServiceRecord) Kind() Kind { return Kind{ClassSA, 0x31} }

// InformInfoRecord is the SA's record of a subscription to traps.
type InformInfoRecord struct {
	SubscriberGID GID        `mad:"0,128"`
	Enum          uint16     `mad:"128,16"` // tells one subscriber's records apart
	InformInfo    InformInfo `mad:"192,288,comp=3"`
}

// Kind implements Attribute.
func (InformInfoRecord) Kind() Kind { return Kind{ClassSA, 0xf3} }

// InformInfo says which traps a subscriber wants, and where.
type InformInfo struct {
	GID           GID    `mad:"0,128"`
	LIDRangeBegin LID    `mad:"128,16"`
	LIDRangeEnd   LID    `mad:"144,16"`
	_             uint16 `mad:"160,16"`
	IsGeneric     uint8  `mad:"176,8"`
	Subscribe     uint8  `mad:"184,8"`
	Type          uint16 `mad:"192,16,hex"`
	TrapNumber    uint16 `mad:"208,16"` // a device ID unless IsGeneric
	QPN           uint32 `mad:"224,24,hex,secret"`
	_             uint8  `mad:"248,3"`
	RespTimeValue uint8  `mad:"251,5"`
	_             uint8  `mad:"256,8"`
	ProducerType  uint32 `mad:"264,24,hex"` // a vendor ID unless IsGeneric
}
