// Package ledger records which cables were taken out of service and brought back: by whom, when and why.
package ledger

import (
	"slices"
	"strconv"
	"time"

	"ibkit/fabric"
	"ibkit/internal/lists"
	"ibkit/umad/mad"
)

// Ledger is the entries of one file, the oldest first. A nil ledger is empty.
type Ledger struct {
	Version int      `json:"version"`
	Entries []*Entry `json:"entries"`
}

// Entry is one time that a cable was out of service.
type Entry struct {
	// Port is the end of the cable that was disabled.
	Port End `json:"port"`
	// Peer is the other end, or nil if the link was already down.
	Peer *End `json:"peer"`
	// Isolated is the record of the isolation, or nil if isolate did not disable the port.
	Isolated *Act `json:"isolated"`
	// Restored is the record of the repair, or nil while the cable is isolated.
	Restored *Act `json:"restored"`
	// Earlier lists the earlier isolations that did not last, for example because the switch restarted. The oldest is first.
	Earlier []Act `json:"earlier,omitempty"`
}

// End is a port, as it was named at the time.
type End struct {
	// Name is the name that the node had at the time.
	Name string `json:"name"`
	// NodeGUID is the GUID of the node.
	NodeGUID GUID `json:"node_guid"`
	// Port is the number of the port.
	Port mad.PortNum `json:"port"`
	// PortGUID is the GUID of the port.
	PortGUID GUID `json:"port_guid"`
	// Switch is true if the node is a switch.
	Switch bool `json:"switch"`
}

// Act is the disabling or the enabling of a port. It is recorded before the Set is sent.
type Act struct {
	// Time is when the change was recorded, just before the Set was sent.
	Time time.Time `json:"time"`
	// Who is the user who made the change.
	Who string `json:"who"`
	// Reason is the text of --reason.
	Reason string `json:"reason"`
	// Confirmed is true if the port has answered the Set.
	Confirmed bool `json:"confirmed"`
	// Serial is the serial number of the cable or module, or nil if it could not be read.
	Serial *string `json:"serial"`
	// Counters has the error counters and the received packets of the port. It is empty if they were not read.
	Counters []Count `json:"counters"`
	// PeerCounters has the same counters for the other end. It is empty if they were not read.
	PeerCounters []Count `json:"peer_counters"`
}

// Count is the value of a counter.
type Count struct {
	// Name is the name of the counter as perfquery prints it, such as "SymbolErrorCounter".
	Name string `json:"name"`
	// Value is the count.
	Value uint64 `json:"value"`
}

// GUID is stored in hex.
type GUID mad.GUID

// MarshalText implements encoding.TextMarshaler.
func (g GUID) MarshalText() ([]byte, error) { return []byte(mad.GUID(g).String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (g *GUID) UnmarshalText(text []byte) error {
	guid, err := strconv.ParseUint(string(text), 0, 64) // a sick port may have told 0
	*g = GUID(guid)
	return err
}

// JSONView gives the GUID the form that it has in all results.
func (g GUID) JSONView() any { return mad.GUID(g) }

// EndOf describes a port under a name.
func EndOf(p *fabric.Port, name string) End {
	return End{Name: name, NodeGUID: GUID(p.Node.GUID()), Port: p.Number, PortGUID: GUID(p.GUID), Switch: p.Node.IsSwitch()}
}

// In returns the port in a fabric, or nil. e may be nil.
func (e *End) In(f *fabric.Fabric) *fabric.Port {
	if e == nil {
		return nil
	}
	return f.Port(mad.GUID(e.NodeGUID), e.Port)
}

// Is reports whether e is that port. e may be nil.
func (e *End) Is(p *fabric.Port) bool {
	return e != nil && mad.GUID(e.NodeGUID) == p.Node.GUID() && e.Port == p.Number
}

// Has reports whether p is an end of the entry's cable.
func (e *Entry) Has(p *fabric.Port) bool { return e.Port.Is(p) || e.Peer.Is(p) }

// IsOut reports whether the cable was isolated, and is not known to have been restored.
func (e *Entry) IsOut() bool { return e.Isolated != nil && !e.isRestored() }

func (e *Entry) isRestored() bool { return e.Restored != nil && e.Restored.Confirmed }

// Out returns the entries of the cables that are out.
func (l *Ledger) Out() []*Entry {
	if l == nil {
		return nil
	}
	return lists.Filter(l.Entries, (*Entry).IsOut)
}

// AsOf returns the ledger as it was at a time.
func (l *Ledger) AsOf(at time.Time) *Ledger {
	if l == nil {
		return nil
	}
	past := &Ledger{Version: l.Version}
	for _, e := range l.Entries {
		then := *e
		if e.Restored != nil && e.Restored.Time.After(at) {
			then.Restored = nil
		}
		if e.Isolated == nil || !e.Isolated.Time.After(at) {
			past.Entries = append(past.Entries, &then)
		}
	}
	return past
}

// Repair is what a port's counters held when its cable came back.
type Repair struct {
	Time   time.Time
	Counts []Count
}

// Repairs returns the last repair of each port of f whose counters were recorded.
func (l *Ledger) Repairs(f *fabric.Fabric) map[*fabric.Port]Repair {
	if l == nil {
		return nil
	}
	repairs := map[*fabric.Port]Repair{}
	for _, e := range lists.Filter(l.Entries, (*Entry).isRestored) {
		if p := e.Port.In(f); p != nil && len(e.Restored.Counters) > 0 {
			repairs[p] = Repair{e.Restored.Time, e.Restored.Counters}
		}
		if p, counts := e.Peer.In(f), e.peerCounts(); p != nil && len(counts) > 0 {
			repairs[p] = Repair{e.Restored.Time, counts}
		}
	}
	return repairs
}

// peerCounts falls back on the counts from before the isolation, since a host that is cut off cannot be read. Its
// port has only lost its link once more since.
func (e *Entry) peerCounts() []Count {
	if len(e.Restored.PeerCounters) > 0 || e.Isolated == nil {
		return e.Restored.PeerCounters
	}
	counts := slices.Clone(e.Isolated.PeerCounters)
	for i := range counts {
		if counts[i].Name == LinkDowned {
			counts[i].Value++
		}
	}
	return counts
}

// The counters that are recorded even if they are 0. The packets show whether the others were cleared later.
const (
	LinkDowned = "LinkDownedCounter"
	PacketsIn  = "PortRcvPkts"
)

// CountsOf picks what is recorded of a port's counters.
func CountsOf(counters mad.Counters) (counts []Count) {
	for _, c := range counters {
		always := c.Name == LinkDowned || c.Name == PacketsIn
		if !c.Unsupported && (always || c.Errors && c.Value > 0) {
			counts = append(counts, Count{c.Name, c.Value})
		}
	}
	return counts
}
