package fabricdiff

import (
	"fmt"

	"ibkit/fabric"
	"ibkit/internal/lists"
	"ibkit/internal/survey/physical"
	"ibkit/internal/text/words"
)

// CableChange is the cable or transceiver on both sides.
type CableChange struct {
	// OldSerial is the serial number of the old cable or module.
	OldSerial string
	// NewSerial is the serial number of the new cable or module.
	NewSerial string
	// OldPart is the part number of the old cable or module.
	OldPart string
	// NewPart is the part number of the new cable or module.
	NewPart string
}

// hasSerials reports whether the serial number of any cable is known.
func (s *State) hasSerials() bool {
	for p := range s.Fabric.Ports() {
		if serialOf(s.Physical, p) != "" {
			return true
		}
	}
	return false
}

func serialOf(r *physical.Reading, p *fabric.Port) string {
	if m := r.Module(p); m != nil {
		return m.Serial
	}
	return ""
}

// cables finds the ports that have another serial number plugged in. All ports of one cable or module are one change.
func (c *comparison) cables() {
	if !c.old.hasSerials() || !c.now.hasSerials() {
		c.NotCompared = append(c.NotCompared, "the serial numbers of cables, which one side does not hold")
		return
	}
	var replaced []*fabric.Port
	untold := 0
	for old := range c.old.Fabric.Ports() { // a cable is mostly replaced because its link was down
		now := c.match.LaterPort(old)
		if now == nil || now.Peer == nil {
			continue
		}
		was, is := serialOf(c.old.Physical, old), serialOf(c.now.Physical, now)
		switch {
		case was == is, was == "" && old.Peer == nil:
		case was == "" || is == "":
			untold++
		default:
			replaced = append(replaced, old)
		}
	}
	changes, ports := lists.GroupBy(replaced, func(old *fabric.Port) CableChange {
		was, is := c.old.Physical.Module(old), c.now.Physical.Module(c.match.LaterPort(old))
		return CableChange{was.Serial, is.Serial, was.Part, is.Part}
	})
	for _, change := range changes {
		c.replacedCable(change, ports[change])
	}
	if untold > 0 {
		c.NotCompared = append(c.NotCompared, "the serial number at "+words.Count(untold, "port", "ports")+", which only one side holds")
	}
}

func (c *comparison) replacedCable(cable CableChange, old []*fabric.Port) {
	now := lists.Map(old, c.match.LaterPort)
	place := "at " + words.Series(lists.Map(now, c.label))
	if len(now) == 2 && now[0].Peer == now[1] {
		place = c.label(now[0]) + " - " + c.label(now[1])
	}
	was, is := cable.OldSerial, cable.NewSerial
	if cable.OldPart != cable.NewPart {
		was, is = fmt.Sprintf("%s (%s)", was, cable.OldPart), fmt.Sprintf("%s (%s)", is, cable.NewPart)
	}
	c.add(CableReplaced, c.ports(old...), c.ports(now...), "%s: %s -> %s", place, was, is).Cable = &cable
}
