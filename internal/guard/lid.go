package guard

import (
	"ibkit/fabric"
	"ibkit/internal/fault"
	"ibkit/umad/mad"
)

// lidRange holds the LIDs at which a port answers.
type lidRange struct{ first, last int }

// rangeOf starts below a LID that is not aligned, since a port ignores the bits that its LMC covers.
func rangeOf(lid mad.LID, lmc mad.LMC) lidRange {
	first := int(lid) &^ (lmc.Count() - 1)
	return lidRange{first, first + lmc.Count() - 1}
}

// ClaimsLIDs reports whether a port would answer at LIDs that it does not have now.
func ClaimsLIDs(now, next mad.PortInfo) bool {
	has, wants := rangeOf(now.LID, now.LMC), rangeOf(next.LID, next.LMC)
	return next.LID.Unicast() && (wants.first < has.first || wants.last > has.last)
}

// FreeLIDs refuses to give p a LID and an LMC that cover a LID of another port. A node that could not be read may
// have any LID.
func FreeLIDs(f *fabric.Fabric, p *fabric.Port, lid mad.LID, lmc mad.LMC) error {
	wants := rangeOf(lid, lmc)
	for other := range f.EndPorts() {
		has := rangeOf(other.LID(), other.LMC())
		overlaps := has.first <= wants.last && wants.first <= has.last
		if overlaps && !p.SharesAddress(other) && other.LID().Unicast() {
			return fault.New(fault.Refused, "LID %d is in use by %s", max(has.first, wants.first), other).
				Advise("choose LIDs that 'ibkit ibnetdiscover --ports' does not list, or use --force")
		}
	}
	for _, gap := range f.Gaps {
		if gap.Node == nil || gap.Kind == (mad.PortInfo{}).Kind() {
			return fault.New(fault.Refused, "LID %d may be in use, since part of the fabric could not be read", lid).
				Advise("look it up with 'ibkit saquery NodeRecord %d', and use --force if it is free", lid)
		}
	}
	return nil
}
