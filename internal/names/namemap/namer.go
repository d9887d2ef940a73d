package namemap

import (
	"ibkit/fabric"
	"ibkit/umad/mad"
)

// Namer gives each node a name by which a person can tell it from all others. Unmanaged switches keep the name
// of their model, so a name that several nodes of a fabric share is followed by the node's GUID:
// "Quantum Mellanox Technologies 0x0002c90300100010". It is safe for concurrent use.
type Namer struct {
	names   Map
	bearers map[string]bearer
}

// bearer says who has a name.
type bearer struct {
	guid   mad.GUID // of the last node that has it
	shared bool
}

// Namer returns the namer for the nodes of some graphs, such as two states of one fabric. A name is shared if two
// nodes of one graph have it, so hardware that was replaced under its name needs no GUID. A graph may be nil.
func (m Map) Namer(graphs ...*fabric.Fabric) *Namer {
	namer := &Namer{names: m, bearers: map[string]bearer{}}
	for _, f := range graphs {
		if f == nil {
			continue
		}
		seen := make(map[string]bool, len(f.Nodes))
		for _, n := range f.Nodes {
			name := m.Short(n)
			namer.bearers[name] = bearer{n.GUID(), seen[name] || namer.bearers[name].shared}
			seen[name] = true
		}
	}
	return namer
}

// Name returns [Map.Short], with the GUID if that name is shared. It is for text that people read. A field of
// JSON or a label that stands beside the GUID keeps the plain name.
func (r *Namer) Name(n *fabric.Node) string {
	name := r.names.Short(n)
	if r.bearers[name].shared {
		return withGUID(name, n.GUID())
	}
	return name
}

// Shared reports whether Name adds the GUID for n.
func (r *Namer) Shared(n *fabric.Node) bool { return r.bearers[r.names.Short(n)].shared }

// Absent is Name for a node that the graphs may lack, such as one that a plan or the subnet manager knows of. It adds
// the GUID if any other node has the name. A guid of 0 means that it is not known.
func (r *Namer) Absent(name string, guid mad.GUID) string {
	b, taken := r.bearers[name]
	if guid != 0 && taken && (b.shared || b.guid != guid) {
		return withGUID(name, guid)
	}
	return name
}

func withGUID(name string, guid mad.GUID) string {
	if name == guid.String() {
		return name
	}
	return name + " " + guid.String()
}
