package ibcache

import (
	"encoding/binary"
	"fmt"
	"io"
	"math"

	"ibkit/fabric"
	"ibkit/internal/atomicfile"
	"ibkit/internal/fault"
	"ibkit/umad/mad"
)

// Save replaces a file with the cache of f, whole or not at all.
func Save(path string, f *fabric.Fabric) error {
	return atomicfile.Write(path, func(w io.Writer) error { return Write(w, f) })
}

// Write writes the cache of an indexed graph that has a Start. It makes many small writes.
func Write(w io.Writer, f *fabric.Fabric) error {
	if err := storable(f); err != nil {
		return err
	}
	var err error
	put := func(record any) {
		if err == nil {
			err = binary.Write(w, binary.LittleEndian, record)
		}
	}
	var ports []*fabric.Port
	for _, n := range f.Nodes {
		ports = append(ports, storedPorts(n)...)
	}
	put(header{magic, version, uint32(len(f.Nodes)), uint32(len(ports)), f.Start.Node.GUID(), uint32(LongestProbe(f))})
	for _, n := range f.Nodes {
		stored := storedPorts(n)
		put(recordOfNode(n, len(stored)))
		for _, p := range stored {
			put(keyOf(p))
		}
	}
	for _, p := range ports {
		put(recordOfPort(p))
	}
	return err
}

// storable refuses a graph that no reader could load again, or that it would take for more than it is.
func storable(f *fabric.Fabric) error {
	refuse := func(reason string) error {
		return fault.New(fault.Unsupported, "a cache file cannot hold this fabric: %s", reason).Advise("keep it with 'ibkit snapshot FILE'")
	}
	if f.Unknown.Has(fabric.UnknownSettings) {
		return fault.New(fault.NotCaptured, "a cache file holds whole attributes, which a listing lacks").
			Advise("make it on the fabric itself")
	}
	if duplicates := f.Duplicates(); len(duplicates) > 0 {
		return refuse(duplicates[0].String())
	}
	for _, n := range f.Nodes {
		if count := len(storedPorts(n)); count > math.MaxUint8 {
			return refuse(fmt.Sprintf("%s has %d ports", n, count))
		}
	}
	return nil
}

// storedPorts leaves out the ports of a switch about which nothing is known.
func storedPorts(n *fabric.Node) (ports []*fabric.Port) {
	for p := range n.Ports() {
		if p.Info != nil || p.Peer != nil || p.Base() == p {
			ports = append(ports, p)
		}
	}
	return ports
}

func encode[T any](value *T) (stored attribute) {
	if value != nil {
		mad.Patch(stored[:], value)
		mad.Redact(stored[:], *value)
	}
	return stored
}

func recordOfNode(n *fabric.Node, storedPorts int) *nodeRecord {
	record := &nodeRecord{
		SwitchInfo: encode(n.Switch), GUID: n.GUID(), Type: n.Type(), NumPorts: n.Info.NumPorts, NodeInfo: encode(&n.Info),
		EnhancedPort0: n.Switch != nil && n.Switch.EnhancedPort0, StoredPorts: uint8(storedPorts),
	}
	if n.Description != nil {
		record.Description = *n.Description
	}
	if base := n.Port(0); base != nil {
		record.LID, record.LMC = base.LID(), base.LMC()
	}
	return record
}

func keyOf(p *fabric.Port) portKey { return portKey{p.GUID, p.Number} }

func recordOfPort(p *fabric.Port) *portRecord {
	record := &portRecord{Key: keyOf(p), LID: p.LID(), LMC: p.LMC(), PortInfo: encode(p.Info), Node: p.Node.GUID()}
	if p.Peer != nil {
		record.Cabled, record.Peer = true, keyOf(p.Peer)
	}
	return record
}

// LongestProbe returns the hops of the longest route that a walk takes when it looks through every live
// port but the one by which it entered a switch. It is what rdma-core reports as the most hops discovered.
func LongestProbe(f *fabric.Fabric) (hops int) {
	for p := range f.Ports() {
		n := p.Node
		onward := n.IsSwitch() && p.Number != 0 && (n.Hops == 0 || p.Number != n.Info.LocalPortNum)
		leavesLocalAdapter := p == f.Start && !n.IsSwitch()
		if p.Up() && (onward || leavesLocalAdapter) {
			hops = max(hops, n.Hops+1)
		}
	}
	return hops
}
