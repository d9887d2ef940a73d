package ibcache

import (
	"ibkit/fabric"
	"ibkit/internal/fault"
	"ibkit/umad/mad"
)

// Field is a kind of GUID.
type Field string

// The fields, named as the options of ibcacheedit are.
const (
	SwitchGUID Field = "switchguid"
	CAGUID     Field = "caguid"
	SystemGUID Field = "sysimgguid"
	PortGUID   Field = "portguid"
)

// Edit replaces one GUID by another.
type Edit struct {
	// Field is the kind of GUID that is replaced: "switchguid", "caguid", "sysimgguid" or "portguid".
	Field Field
	// Node is the GUID of the node whose port GUID is replaced, or nil for the other kinds.
	Node *mad.GUID
	// Before is the old GUID.
	Before mad.GUID
	// After is the new GUID.
	After mad.GUID
}

// Apply makes the edit in every node that it fits and returns how many those are. It fails if there is none,
// or if two devices would then share a GUID; f is not to be saved after that.
func (e Edit) Apply(f *fabric.Fabric) (nodes int, err error) {
	if e.Node != nil && f.Node(*e.Node) == nil {
		return 0, fault.New(fault.NotFound, "the cache has no node %s", *e.Node).Advise(listAdvice)
	}
	for _, n := range f.Nodes {
		if e.applyTo(n) {
			nodes++
		}
	}
	if nodes == 0 {
		return 0, fault.New(fault.NotFound, "the cache has no %s %s", e.Field, e.Before).Advise(listAdvice)
	}
	f.Index()
	if duplicates := f.Duplicates(); len(duplicates) > 0 {
		return 0, fault.New(fault.Ambiguous, "after that edit, %s", duplicates[0]).
			Advise("to swap two GUIDs, first give one of them a spare")
	}
	return nodes, nil
}

const listAdvice = "'ibnetdiscover --load-cache FILE' shows its GUIDs"

func (e Edit) applyTo(n *fabric.Node) (fits bool) {
	replace := func(guid *mad.GUID) {
		if *guid == e.Before {
			*guid, fits = e.After, true
		}
	}
	isNode := e.Node != nil && *e.Node == n.GUID()
	switch {
	case e.Field == SystemGUID:
		replace(&n.Info.SystemImageGUID)
	case e.Field == CAGUID && n.Type() == mad.NodeCA:
		replace(&n.Info.NodeGUID)
	case n.IsSwitch() && (e.Field == SwitchGUID || isNode):
		// A switch has one GUID for itself and all its ports.
		replace(&n.Info.NodeGUID)
		if fits {
			n.Info.PortGUID = e.After
			for p := range n.Ports() {
				p.GUID = e.After
			}
		}
	case isNode:
		replace(&n.Info.PortGUID)
		for p := range n.Ports() {
			replace(&p.GUID)
		}
	}
	return fits
}
