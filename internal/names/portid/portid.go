// Package portid spells an address as the classic tools do in their headings.
package portid

import (
	"fmt"

	"ibkit/umad"
	"ibkit/umad/mad"
)

// Of returns "Lid 3", "DR path slid 65535; dlid 65535; 0,1", or both for a route that starts at a LID.
// own is the LID of the local port, which only that last form shows.
func Of(to umad.Address, own mad.LID) string {
	route := func(source mad.LID) string {
		return fmt.Sprintf("DR path slid %d; dlid %d; %s", source, mad.PermissiveLID, to.Path)
	}
	if to.LID == 0 {
		return route(mad.PermissiveLID)
	}
	text := fmt.Sprintf("Lid %d", to.LID)
	if to.GID != (mad.GID{}) {
		text += " Gid " + to.GID.String()
	}
	if to.Path != "" {
		text += " " + route(own)
	}
	return text
}
