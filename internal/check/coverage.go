package check

import (
	"slices"
)

func (j *judge) cover() {
	c := &j.report.Coverage
	c.Gaps = slices.Concat(j.Fabric.Gaps, j.Gaps)
	c.Switches = len(j.Fabric.Switches())
	for _, p := range j.Fabric.CabledPorts() {
		c.PortsKnown++
		if p.Info != nil {
			c.PortsRead++
		}
		if p.Peer == nil {
			c.PortsKnown++
		}
	}
	c.Complete = c.PortsRead == c.PortsKnown && len(c.Gaps) == 0 && !slices.ContainsFunc(c.Skipped, func(s Skip) bool { return !s.Optional })
}
