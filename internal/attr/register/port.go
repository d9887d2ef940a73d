package register

// LocalPort is a chip's own number for a port. On a switch, [PortMapOf] gives the InfiniBand port that it serves.
type LocalPort uint8

// AdapterPort is the local port of an adapter, at whichever of its LIDs it is asked.
const AdapterPort LocalPort = 1

func (p LocalPort) index() uint64 { return uint64(p) << 48 }

// PortMap is PLIB.
type PortMap struct {
	Port uint16 `mad:"22,10"` // the InfiniBand port; 0 if there is none
}

// PortMapOf asks a switch which InfiniBand port a local port is.
func PortMapOf(p LocalPort) Query[PortMap] { return Query[PortMap]{id: PLIB, index: p.index()} }

// PanelLabel is PLLP.
type PanelLabel struct {
	Cage  uint16 `mad:"22,10"`
	Half  uint8  `mad:"52,4"` // from 1; 0 if the cage has no halves
	Split uint8  `mad:"60,4"` // from 0
	// SplitBits is the base 2 logarithm of the number of ports that the half is split into.
	SplitBits uint8 `mad:"44,4"`
}

// PanelLabelOf asks a switch where a port is on its front panel.
func PanelLabelOf(p LocalPort) Query[PanelLabel] {
	return Query[PanelLabel]{id: PLLP, index: p.index()}
}

// ModuleLanes is the most lanes that a module or a port has.
const ModuleLanes = 8

// LaneMap is PMLP.
type LaneMap struct {
	Separate bool  `mad:"0,1"` // Lanes have receive lanes of their own
	Width    uint8 `mad:"24,8"`
	// Lanes has a word for each lane of the port; see Lane.
	Lanes [ModuleLanes]uint32 `mad:"32,256"`
}

// Lane returns the lanes of the module on which a lane of the port sends and receives. All count from 0.
func (m LaneMap) Lane(i int) (transmit, receive int) {
	transmit, receive = int(m.Lanes[i]>>16&0xf), int(m.Lanes[i]>>24&0xf)
	if !m.Separate {
		receive = transmit
	}
	return transmit, receive
}

// LaneMapOf asks which lanes of its module a port uses.
func LaneMapOf(p LocalPort) Query[LaneMap] { return Query[LaneMap]{id: PMLP, index: p.index()} }

func counterGroup[T any](p LocalPort, group uint64) Query[T] {
	return Query[T]{id: PPCNT, index: p.index() | group<<32}
}

// Statistics is group 0x16 of PPCNT: what the port has received since the group was cleared.
type Statistics struct {
	Milliseconds    uint64              `mad:"64,64"`
	ReceivedBits    uint64              `mad:"128,64"`
	SymbolErrors    uint64              `mad:"192,64"` // after error correction and retransmission
	CorrectedBits   uint64              `mad:"256,64"`
	RawErrors       [ModuleLanes]uint64 `mad:"320,512"` // by lane of the port
	RawBER          BERCode             `mad:"848,16"`
	EffectiveBER    BERCode             `mad:"880,16"`
	SymbolBER       BERCode             `mad:"912,16"`
	EffectiveErrors uint64              `mad:"1056,64"` // after error correction
}

// StatisticsOf asks for a port's bit error ratios.
func StatisticsOf(p LocalPort) Query[Statistics] { return counterGroup[Statistics](p, 0x16) }

// LinkEvents is group 0x12 of PPCNT.
type LinkEvents struct {
	Downs      uint32 `mad:"1600,32"`
	Recoveries uint32 `mad:"1632,32"` // since the link came up
}

// LinkEventsOf asks how often a link was lost, by a count that clearing PortCounters leaves alone.
func LinkEventsOf(p LocalPort) Query[LinkEvents] { return counterGroup[LinkEvents](p, 0x12) }

// MostBins is how many bins a histogram can have.
const MostBins = 19

// Histogram is group 0x23 of PPCNT.
type Histogram struct {
	Codewords [MostBins]uint64 `mad:"64,1216"`
}

// HistogramOf asks how many codewords fell in each of the bins of [BinsOf].
func HistogramOf(p LocalPort) Query[Histogram] { return counterGroup[Histogram](p, 0x23) }

// Bins is PPHCR.
type Bins struct {
	Code   uint8            `mad:"0,4"` // 0 if no histogram is kept
	Count  uint8            `mad:"40,8"`
	Ranges [MostBins]uint32 `mad:"128,608"` // see Range
}

// Range returns the fewest and the most symbol errors of the codewords in a bin.
func (b Bins) Range(i int) (fewest, most int) {
	return int(b.Ranges[i] & 0x3f), int(b.Ranges[i] >> 16 & 0x3f)
}

// Corrects returns how many symbols of a codeword can be corrected, or 0 if that is not known.
func (b Bins) Corrects() int { return map[uint8]int{1: 15, 2: 7, 3: 7}[b.Code] }

// BinsOf asks for the bins of a port's histogram.
func BinsOf(p LocalPort) Query[Bins] { return Query[Bins]{id: PPHCR, index: p.index()} }

// The pages of PDDR.
const (
	pageOperation       = 0
	pageTroubleshooting = 1
	pageModule          = 3
	pageLinkDown        = 6
	pageFlags           = 9
)

func diagnosticPage[T any](p LocalPort, page uint64) Query[T] {
	return Query[T]{id: PDDR, index: p.index() | page}
}

// Operation is page 0 of PDDR.
type Operation struct {
	State PhyState `mad:"96,8"`
	FEC   FEC      `mad:"288,16"`
}

// OperationOf asks for the state of a port's physical layer.
func OperationOf(p LocalPort) Query[Operation] { return diagnosticPage[Operation](p, pageOperation) }

// Troubleshooting is page 1 of PDDR. A message that fills it goes on in [MessageEnd].
type Troubleshooting struct {
	Code    uint16    `mad:"112,16"` // 0 if all is well
	Message [200]byte `mad:"160,1600"`
}

// TroubleshootingOf asks for the firmware's own advice.
func TroubleshootingOf(p LocalPort) Query[Troubleshooting] {
	return diagnosticPage[Troubleshooting](p, pageTroubleshooting)
}

// MessageEnd is the second block of [Troubleshooting].
type MessageEnd struct {
	Message [36]byte `mad:"0,288"`
}

// MessageEndOf asks for the rest of a long message.
func MessageEndOf(p LocalPort) Query[MessageEnd] {
	q := diagnosticPage[MessageEnd](p, pageTroubleshooting)
	q.block = 1
	return q
}

// LinkDown is page 6 of PDDR.
type LinkDown struct {
	Intent       uint8      `mad:"88,4"` // 1 meant, 2 not
	Blame        Blame      `mad:"92,4"`
	LocalReason  DownReason `mad:"120,8"`
	RemoteReason DownReason `mad:"152,8"`
}

// LinkDownOf asks why a link last went down.
func LinkDownOf(p LocalPort) Query[LinkDown] { return diagnosticPage[LinkDown](p, pageLinkDown) }
