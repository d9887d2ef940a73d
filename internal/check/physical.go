package check

import (
	"strings"

	"ibkit/fabric"
	"ibkit/internal/attr/register"
	"ibkit/internal/check/report"
	"ibkit/internal/lists"
	"ibkit/internal/survey/physical"
	"ibkit/internal/text/words"
)

var topicPhysical = report.Topic{Name: "physical", Words: "physical layer"}

// needPhysical is the access registers of NVIDIA's devices. A monitor sets them itself, on a slower schedule.
var needPhysical = &need{
	Read: func(r *reader) (err error) {
		if r.scope.NoPhysical || r.notInFile() != "" {
			return nil
		}
		options := physical.Routine(r.Fabric, r.scope.Options)
		options.Ports, options.Nodes = lists.Filter(options.Ports, r.isWatched), lists.Filter(options.Nodes, r.hasWatchedPort)
		r.Physical, err = physical.Read(r.ctx, r.client, r.Fabric, options)
		if err == nil {
			r.keep(r.Physical.Gaps)
		}
		return err
	},
	Lacks: func(o *Observations) string {
		switch {
		case o.notInFile() != "":
			return o.notInFile()
		case o.Physical == nil:
			return "it was not asked for"
		case len(o.Physical.Nodes) == 0 && len(o.Physical.Skipped) > 0:
			reasons := lists.Map(o.Physical.Skipped, func(s physical.Skip) string { return string(s.Reason) })
			return strings.Join(lists.Distinct(reasons), "; ")
		}
		return ""
	},
}

// noteSkippedNodes records the nodes whose ports have no registers.
func noteSkippedNodes(p *pass) {
	reasons, skipsOf := lists.GroupBy(p.Physical.Skipped, func(s physical.Skip) physical.Reason { return s.Reason })
	for _, reason := range reasons {
		nodes := lists.FlatMap(skipsOf[reason], func(s physical.Skip) []*fabric.Node { return s.Nodes })
		p.SkipPart(topicPhysical, "not read on "+words.Count(len(nodes), "node", "nodes")+", because "+string(reason))
	}
}

// nearEnds returns one end of each cable of which something was read.
func (p *pass) nearEnds() []*fabric.Port {
	read := lists.Filter(p.Fabric.CabledPorts(), func(port *fabric.Port) bool { return p.Physical.Port(port) != nil })
	return lists.Distinct(lists.Map(read, p.NearEnd))
}

// lanesInUse returns the light of the lanes that a port's link runs on. The module may have more.
func (p *pass) lanesInUse(port *fabric.Port) []physical.Lane {
	m := p.Physical.Module(port)
	if m == nil {
		return nil
	}
	return m.LanesOf(port.Link().Width.Lanes())
}

// direction is the light that a port receives, or the light that it sends.
type direction struct {
	verb     string
	quantity report.Quantity
	power    func(physical.Lane) *register.DBm
	limits   func(physical.Limits) *physical.Range[register.DBm]
}

var (
	received = direction{
		"receives", "receive_power",
		func(l physical.Lane) *register.DBm { return l.Receive },
		func(l physical.Limits) *physical.Range[register.DBm] { return l.Receive },
	}
	sent = direction{
		"sends", "transmit_power",
		func(l physical.Lane) *register.DBm { return l.Transmit },
		func(l physical.Limits) *physical.Range[register.DBm] { return l.Transmit },
	}
)

// litLane is a lane, from 1, and its light.
type litLane struct {
	lane  int
	power register.DBm
}

// light returns the lanes in use whose light is measured.
func (p *pass) light(port *fabric.Port, d direction) (lit []litLane) {
	for i, lane := range p.lanesInUse(port) {
		if power := d.power(lane); power != nil && *power > physical.Dark {
			lit = append(lit, litLane{i + 1, *power})
		}
	}
	return lit
}

// repair says what to do at the end of a cable that is suspected. With transmitter, its own light is known to be wrong.
func (p *pass) repair(suspect *fabric.Port, transmitter bool) string {
	m, place := p.Physical.Module(suspect), p.CageName(suspect)
	switch hasTransceiver := m != nil && m.Type == register.Transceiver; {
	case hasTransceiver && transmitter:
		return "replace the transceiver in " + place
	case hasTransceiver:
		return "clean the fibre's connectors, starting with " + place + "; if that does not help, replace that transceiver, then the fibre"
	case transmitter:
		return "replace the cable, because its plug in " + place + " is failing"
	}
	return "reseat the cable, starting with " + place + "; if that does not help, replace it"
}
