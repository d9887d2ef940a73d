package catalog

import (
	"cmp"

	"ibkit/fabric"
	"ibkit/umad/mad"
)

// portSelect is where every performance attribute has its PortSelect.
var portSelect = []Span{{1, 2}}

func onePerNode(*fabric.Port, uint32) (mad.PortNum, uint32) { return 0, 0 }

func onePerPort(entry *fabric.Port, _ uint32) (mad.PortNum, uint32) { return entry.Base().Number, 0 }

// portInModifier is for an attribute whose modifier is a port. On an adapter, 0 means the port of entry.
func portInModifier(entry *fabric.Port, modifier uint32) (mad.PortNum, uint32) {
	return 0, cmp.Or(modifier&^mad.ModifierExtendedSpeeds, uint32(entry.Base().Number))
}

// adapterUses is for a modifier that names ports of a switch. An adapter ignores all but these bits of it.
func adapterUses(bits uint32) Address {
	return func(entry *fabric.Port, modifier uint32) (mad.PortNum, uint32) {
		if !entry.Node.IsSwitch() {
			modifier &= bits
		}
		return entry.Base().Number, modifier
	}
}
