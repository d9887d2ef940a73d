// Package iblinkinfo shows the state of each port and its link, as iblinkinfo does.
package iblinkinfo

import (
	"fmt"
	"strconv"
	"strings"

	"ibkit/fabric"
	"ibkit/format"
	"ibkit/internal/classic/nodeview"
	"ibkit/umad/mad"
)

const unknown = "Unknown"

// Describe returns the state of a port, as in "( 4X        53.125 Gbps Active/  LinkUp)".
func Describe(p *fabric.Port) string {
	if p.Info == nil {
		return fmt.Sprintf("(%22s %6s/%8s)", "", unknown, unknown)
	}
	state, physical := unknown, format.Spell(p.Info.PhysState)
	if p.Info.PortState != 0 {
		state = format.Spell(p.Info.PortState)
	}
	if isDown(p) {
		return "(" + pad(state, 20) + state + "/" + pad(physical, 8) + physical + ")"
	}
	link := p.Link()
	if link.Width == 0 && link.Speed == 0 && p.Info.PortState == 0 { // a file that tells only the cabling
		return fmt.Sprintf("(%22s %6s/%8s)", "", state, physical)
	}
	width, speed := format.Spell(link.Width), format.Spell(link.Speed)
	switch link.Speed {
	case 0:
		speed = format.Spell(p.Info.LinkSpeedActive)
	case mad.FDR10:
		speed += " (FDR10)"
	}
	return "(" + pad(width, 3) + width + " " + pad(speed, 18) + speed + " " + pad(state, 6) + state + "/" + pad(physical, 8) + physical + ")"
}

// pad returns the spaces that make text that wide.
func pad(text string, width int) string { return strings.Repeat(" ", max(width-len(text), 0)) }

func isDown(p *fabric.Port) bool {
	return p != nil && p.Info != nil && p.Info.PortState == mad.PortDown
}

// Hints returns how much better a link could be, as in "(Could be 4X Could be 53.125 Gbps)", or "( )".
func Hints(p *fabric.Port) string {
	var wider, faster string
	width, speed := nodeview.Potential(p)
	if width != 0 {
		wider = "Could be " + format.Spell(width)
	}
	switch {
	case speed == mad.FDR10 && p.Link().Speed == mad.QDR:
		faster = "Could be FDR10 (Found link at QDR but expected speed is FDR10)"
	case speed == mad.FDR10:
		faster = "Could be FDR10"
	case speed != 0:
		faster = "Could be " + format.Spell(speed)
	}
	return "(" + wider + " " + faster + ")"
}

// Socket returns the number of p on the front of its chassis, or "" if it has none.
func Socket(s *nodeview.Scene, p *fabric.Port) string {
	if number := s.Layout.External(p); number != 0 {
		return strconv.Itoa(number)
	}
	return ""
}
