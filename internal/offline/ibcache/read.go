package ibcache

import (
	"encoding/binary"
	"fmt"

	"ibkit/fabric"
	"ibkit/internal/fault"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// Parse reads the contents of a cache file into an indexed graph. An error does not name the file.
func Parse(data []byte) (*fabric.Fabric, error) {
	if !Detect(data) {
		return nil, fault.New(fault.BadInput, "it is not a cache file").Advise("make one with 'ibnetdiscover --cache FILE'")
	}
	r := reader{data: data, fabric: &fabric.Fabric{Unknown: fabric.UnknownFDR10}, ports: map[portKey]*fabric.Port{}}
	var h header
	if err := r.next(&h); err != nil {
		return nil, err
	}
	if h.Version != version {
		return nil, fault.New(fault.Unsupported, "it is a cache file of version %d, and only version %d is known", h.Version, version)
	}
	for range h.Nodes {
		if err := r.readNode(); err != nil {
			return nil, err
		}
	}
	if err := r.readPorts(h.Ports); err != nil {
		return nil, err
	}
	return r.finish(h.Start)
}

type reader struct {
	data      []byte
	at, end   int // of the latest record
	fabric    *fabric.Fabric
	ports     map[portKey]*fabric.Port
	allocated int
}

func (r *reader) damaged(format string, args ...any) error {
	return fault.New(fault.BadInput, "byte %d: %s", r.at, fmt.Sprintf(format, args...)).
		Advise("the file is damaged or cut short; copy it again, or make a new one with 'ibnetdiscover --cache FILE'")
}

func (r *reader) next(record any) error {
	r.at = r.end
	size, err := binary.Decode(r.data[r.at:], binary.LittleEndian, record)
	if err != nil {
		return r.damaged("the file ends too soon")
	}
	r.end += size
	return nil
}

// decode returns nil for the zeros that stand for an attribute which was not read.
func decode[T any](stored *attribute) *T {
	value := new(T)
	if *stored == (attribute{}) || mad.Unmarshal(stored[:], value) != nil {
		return nil
	}
	return value
}

func (r *reader) readNode() error {
	var record nodeRecord
	if err := r.next(&record); err != nil {
		return err
	}
	info := decode[mad.NodeInfo](&record.NodeInfo)
	if info == nil || !record.Type.InfiniBand() || info.NodeType != record.Type || info.NumPorts != record.NumPorts {
		return r.damaged("node %s has no valid NodeInfo", record.GUID)
	}
	r.allocated += int(info.NumPorts) + 1
	if r.allocated > fabric.MaxPorts {
		return r.damaged("more ports than any subnet has")
	}
	keys := make([]portKey, record.StoredPorts)
	if err := r.next(keys); err != nil {
		return err
	}
	// rdma-core's ibcacheedit leaves the old GUIDs in NodeInfo.
	info.NodeGUID = record.GUID
	if record.Type == mad.NodeSwitch && len(keys) > 0 {
		info.PortGUID = keys[0].GUID
	}
	n := r.fabric.Add(*info)
	n.Description = new(record.Description)
	if n.IsSwitch() {
		n.Switch = decode[mad.SwitchInfo](&record.SwitchInfo)
	}
	for _, key := range keys {
		p := n.AddPort(key.Number)
		if p == nil || r.ports[key] != nil || p.GUID != 0 && p.GUID != key.GUID {
			return r.damaged("%s cannot have a port %d with the GUID %s", n, key.Number, key.GUID)
		}
		p.GUID, r.ports[key] = key.GUID, p
	}
	return nil
}

func (r *reader) readPorts(count uint32) error {
	seen := make(map[*fabric.Port]bool, len(r.ports))
	for range count {
		var record portRecord
		if err := r.next(&record); err != nil {
			return err
		}
		p := r.ports[record.Key]
		if p == nil || seen[p] || p.Node.GUID() != record.Node {
			return r.damaged("port %d of %s belongs to no node, or comes twice", record.Key.Number, record.Key.GUID)
		}
		seen[p] = true
		p.Info = decode[mad.PortInfo](&record.PortInfo)
		if p.Info != nil {
			p.Info.MKey = 0
		}
		if record.Cabled {
			p.Peer = r.ports[record.Peer]
			if p.Peer == nil || p.Peer == p || p.Number == 0 {
				return r.damaged("the cable of %s leads to no other port", p)
			}
		}
	}
	r.at = r.end
	if len(seen) != len(r.ports) || r.end != len(r.data) {
		return r.damaged("the header's %d ports are not those of the nodes, or not all that follows them", count)
	}
	return nil
}

func (r *reader) finish(start mad.GUID) (*fabric.Fabric, error) {
	f := r.fabric
	for p := range f.Ports() {
		if p.Peer != nil && p.Peer.Peer != p {
			return nil, r.damaged("the cable of %s is not stored from its other end", p)
		}
	}
	for _, n := range f.Nodes {
		if n.GUID() != start {
			continue
		}
		f.Start = n.Port(0)
		if f.Start == nil {
			f.Start = n.Port(n.Info.LocalPortNum)
		}
	}
	if f.Start == nil {
		return nil, r.damaged("the file was made on %s, but that node's port is not in it", start)
	}
	f.Start.Node.Route, f.Start.Node.Info.PortGUID = umad.ByPath(""), f.Start.GUID
	f.Index()
	f.Gaps = Gaps(f)
	return f, nil
}

// Gaps returns a gap for each live port behind which a cache file has no node. The file does not say why.
func Gaps(f *fabric.Fabric) (gaps []fabric.Gap) {
	err := fault.New(fault.NotCaptured, "the link is up, but the file has no node there; it was silent, or beyond the sweep")
	for _, p := range f.CabledPorts() {
		if p.Peer == nil {
			beyond := p.Route().Then(p.Number)
			gaps = append(gaps, fabric.Gap{Via: p, To: beyond, Attribute: "NodeInfo", Kind: mad.NodeInfo{}.Kind(), Err: err})
		}
	}
	return gaps
}
