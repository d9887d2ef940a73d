package listing

import (
	"ibkit/fabric"
	"ibkit/umad/mad"
)

// spelling is what a type of node is called in each place.
type spelling struct {
	heading string // starts the line of a node
	id      string // comes before its GUID, as in "S-0002c90300000010"
	guidKey string
	report  string // in a --ports report
	list    string // in a --list
}

var spellings = [...]spelling{
	mad.NodeCA:     {"Ca", `"H-`, "caguid=", "CA", "Ca"},
	mad.NodeSwitch: {"Switch", `"S-`, "switchguid=", "SW", "Switch"},
	mad.NodeRouter: {"Rt", `"R-`, "rtguid=", "RT", "Router"},
}

func asHeading(s spelling) string { return s.heading }
func asID(s spelling) string      { return s.id }
func asGUIDKey(s spelling) string { return s.guidKey }
func asReport(s spelling) string  { return s.report }

const (
	unknownWidth = "??"
	unknownSpeed = "???"
)

// rateOf spells the width and speed that a port reports. One that is down reports fillers, which are shown.
func rateOf(p *fabric.Port) (width, speed string) {
	link := p.Link()
	if p.Info != nil && p.Info.PortState == mad.PortDown {
		port, info := *p, *p.Info
		port.Info, info.PortState = &info, 0
		link = port.Link()
	}
	width, speed = unknownWidth, unknownSpeed
	if link.Width.Lanes() != 0 {
		width = link.Width.String()
	}
	if link.Speed.Known() {
		speed = link.Speed.String()
	}
	return width, speed
}
