// Package ibidsverify finds LIDs and GUIDs that are missing or used twice.
package ibidsverify

import (
	"fmt"
	"io"
	"strings"

	"ibkit/fabric"
	"ibkit/umad/mad"
)

// Result is the missing and duplicate identifiers of a fabric.
type Result struct {
	// Faults lists the faults, in order of node GUID.
	Faults []Fault
	// Gaps lists the parts of the fabric that could not be read.
	Gaps []fabric.Gap
}

// Kind is what is wrong with an identifier.
type Kind string

// The kinds.
const (
	NoLID              Kind = "no_lid"
	NoGUID             Kind = "no_guid"
	DuplicateLID       Kind = "duplicate_lid"
	DuplicateNodeGUID  Kind = "duplicate_node_guid"
	DuplicatePortGUID  Kind = "duplicate_port_guid"
	PortGUIDIsNodeGUID Kind = "port_guid_is_node_guid"
)

// Fault is a port with a bad identifier, and the port that had it first.
type Fault struct {
	// Kind is one of "no_lid", "no_guid", "duplicate_lid", "duplicate_node_guid", "duplicate_port_guid" and "port_guid_is_node_guid".
	Kind Kind
	// Port is the port with the bad identifier.
	Port Port
	// Other is the other port that has the same identifier, or nil if there is none.
	Other *Port
}

// Port is the identifiers of a port.
type Port struct {
	// NodeType is the type of the node: "CA" (an adapter), "Switch" or "Router".
	NodeType mad.NodeType
	// NodeGUID is the GUID of the node.
	NodeGUID mad.GUID
	// PortGUID is the GUID of the port.
	PortGUID mad.GUID
	// Number is the number of the port.
	Number mad.PortNum `json:"port"`
	// LID is the base LID of the port, or nil if it is not known.
	LID *mad.LID
	// Name is the node's name from the node name map, or else its description.
	Name string
}

func describe(p *fabric.Port) *Port {
	if p == nil {
		return nil
	}
	port := &Port{NodeType: p.Node.Type(), NodeGUID: p.Node.GUID(), PortGUID: p.GUID, Number: p.Number, Name: p.Node.Name()}
	if p.Info != nil {
		port.LID = &p.Info.LID
	}
	return port
}

// Verify checks every port that has addresses of its own. The planes of an adapter are one port.
func Verify(f *fabric.Fabric) Result {
	r := Result{Gaps: f.Gaps}
	var previous *fabric.Node
	for p := range f.EndPorts() {
		add := func(kind Kind, other *fabric.Port) {
			r.Faults = append(r.Faults, Fault{kind, *describe(p), describe(other)})
		}
		if other := sharingLIDs(f, p); other != nil {
			add(DuplicateLID, other)
		} else if p.Info != nil && !p.LID().Unicast() {
			add(NoLID, nil)
		}
		if first := f.Node(p.Node.GUID()); first != p.Node && p.Node != previous {
			add(DuplicateNodeGUID, firstPort(first))
		}
		switch owner := f.Node(p.GUID); {
		case p.GUID == 0 || p.Node.GUID() == 0:
			add(NoGUID, nil)
		case !p.SharesAddress(f.PortByGUID(p.GUID)):
			add(DuplicatePortGUID, f.PortByGUID(p.GUID))
		case owner != nil && p.GUID != p.Node.GUID():
			add(PortGUIDIsNodeGUID, firstPort(owner))
		}
		previous = p.Node
	}
	return r
}

func sharingLIDs(f *fabric.Fabric, p *fabric.Port) *fabric.Port {
	for i := range p.LMC().Count() {
		if other := f.PortByLID(p.LID() + mad.LID(i)); p.LID().Unicast() && other != nil && !p.SharesAddress(other) {
			return other
		}
	}
	return nil
}

func firstPort(n *fabric.Node) *fabric.Port {
	for p := range n.Ports() {
		return p
	}
	return nil
}

// WriteText prints a line for each fault, as ibidsverify does.
func (r Result) WriteText(w io.Writer) {
	lid := func(p *Port) string {
		if p == nil || p.LID == nil {
			return "unknown"
		}
		return fmt.Sprint(*p.LID)
	}
	for _, f := range r.Faults {
		p, kind := &f.Port, strings.ToLower(f.Port.NodeType.String())
		switch f.Kind {
		case NoLID:
			fmt.Fprintf(w, "LID %s found for %s NodeGUID %#x\n", lid(p), kind, uint64(p.NodeGUID))
		case NoGUID:
			fmt.Fprintf(w, "%s GUID 0x0 found with LID %s\n", kind, lid(p))
		case DuplicateLID:
			fmt.Fprintf(w, "LID %s already defined for NodeGUID %#x\n", lid(p), uint64(f.Other.NodeGUID))
		case DuplicateNodeGUID:
			fmt.Fprintf(w, "NodeGUID %#x already defined for LID %s\n", uint64(p.NodeGUID), lid(f.Other))
		case DuplicatePortGUID:
			fmt.Fprintf(w, "PortGUID %#x already defined for LID %s\n", uint64(p.PortGUID), lid(f.Other))
		case PortGUIDIsNodeGUID:
			fmt.Fprintf(w, "PortGUID %#x is an invalid duplicate of a NodeGUID\n", uint64(p.PortGUID))
		}
	}
}
