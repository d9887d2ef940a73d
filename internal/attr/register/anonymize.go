package register

import "ibkit/umad/mad"

// Anonymize passes each serial number in the reply to a request to replace, and clears the bytes around them that have
// no layout here, such as a MAC address. It returns false for a register that it cannot vouch for.
func Anonymize(id ID, request Block, reply []byte, replace func(serial []byte)) bool {
	const pageBits = 0xff
	if len(reply) < registerAt+blockSize {
		return false
	}
	switch id {
	case MGIR:
		rewrite(reply, func(*General) {})
	case MSGI:
		rewrite(reply, func(p *Product) { replace(p.Serial[:]) })
	case MSPS:
		rewrite(reply, func(s *Supplies) {
			for i := range s.Slots {
				replace(s.Slots[i].Serial[:])
			}
		})
	case PDDR:
		page := request.Index & pageBits
		if page == pageModule && request.Number == 0 {
			rewrite(reply, func(m *Module) { replace(m.Serial[:]) })
			return true
		}
		return page == pageOperation || page == pageTroubleshooting || page == pageLinkDown
	case PMLP, PPCNT, PLIB, PPHCR, PLLP, MFCR, MFSM, FORE, MTMP:
	default:
		return false
	}
	return true
}

func rewrite[T any](reply []byte, change func(*T)) {
	value, _ := mad.Decode[T](reply[registerAt:]) // every layout fits in a block
	change(&value)
	clear(reply)
	mad.Patch(reply[registerAt:], &value)
}
