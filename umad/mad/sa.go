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
	ServiceID              uint64   `mad:"0,64,hex"` // takes up mask bits 0 and 1; see PathServiceID
	DGID                   GID      `mad:"64,128,comp=2"`
	SGID                   GID      `mad:"192,128"`
	DLID                   LID      `mad:"320,16"`
	SLID                   LID      `mad:"336,16"`
	RawTraffic             bool     `mad:"352,1"`
	FlowLabel              uint32   `mad:"356,20,hex,comp=8"`
	HopLimit               uint8    `mad:"376,8"`
	TrafficClass           uint8    `mad:"384,8"`
	Reversible             bool     `mad:"392,1"`
	NumPaths               uint8    `mad:"393,7"`
	PKey                   PKey     `mad:"400,16,hex"`
	QoSClass               uint16   `mad:"416,12" json:"qos_class"`
	SL                     SL       `mad:"428,4"`
	MTUSelector            Selector `mad:"432,2"`
	MTU                    MTU      `mad:"434,6"`
	RateSelector           Selector `mad:"440,2"`
	Rate                   Rate     `mad:"442,6"`
	PacketLifetimeSelector Selector `mad:"448,2"`
	PacketLifetime         uint8    `mad:"450,6"`
	Preference             uint8    `mad:"456,8"`
	_                      uint64   `mad:"464,48"`
}

// PathServiceID selects both halves of a PathRecord's ServiceID.
const PathServiceID ComponentMask = 3

// Kind implements Attribute.
func (PathRecord) Kind() Kind { return Kind{ClassSA, 0x35} }
