package fabrictest

import (
	"math"

	"ibkit/fabric"
	"ibkit/umad/mad"
)

// addBackground gives the counters what those of a sound fabric show after a month in service.
func (s *Site) addBackground() {
	const month = 30 * 24 * 3600 // seconds
	ports := s.Fabric.CabledPorts()
	for _, p := range ports {
		// The symbol BER of a link is from 1e-19 to 1e-15, the limit of a sound one.
		perSecond := math.Pow(10, -19+4*s.random.Float64()) * p.Link().DataGbps() * 1e9
		old := uint64(perSecond * month)
		if old > 0 {
			s.Add(p, 0, func(c *mad.PortCountersExtended) { c.SymbolErrorCounter += old })
		}
		if s.random.Float64() < perSecond*Interval.Seconds() {
			s.Add(p, 1, func(c *mad.PortCountersExtended) { c.SymbolErrorCounter++ })
		}
	}
	for _, cable := range s.HostCables {
		s.addRestarts(cable, uint64(s.between(0, 8)))
	}
	for _, cable := range s.Trunks {
		s.addRestarts(cable, uint64(s.between(0, 2)))
	}
	// Among tens of thousands of ports, some port takes an error and some port drops a packet in every interval.
	for _, stray := range []func(*mad.PortCountersExtended){
		func(c *mad.PortCountersExtended) { c.SymbolErrorCounter++ },
		func(c *mad.PortCountersExtended) { c.PortRcvErrors++ },
		func(c *mad.PortCountersExtended) { c.PortXmitDiscards++ },
	} {
		if s.chance(2) {
			s.Add(ports[s.random.IntN(len(ports))], 1, stray)
		}
	}
}

// addRestarts counts the restarts of the lower end of a cable, at its upper end. Each lost a few packets.
func (s *Site) addRestarts(cable Cable, restarts uint64) {
	for i := 0; i < len(cable) && restarts > 0; i++ {
		s.Add(cable[i].Peer, 0, func(c *mad.PortCountersExtended) {
			c.LinkDownedCounter, c.PortXmitDiscards = c.LinkDownedCounter+restarts, c.PortXmitDiscards+3*restarts
		})
	}
}

// Add is [Tree.Count] for one sample and all that follow it.
func (s *Site) Add(p *fabric.Port, sample int, change func(*mad.PortCountersExtended)) {
	for ; sample < s.Samples; sample++ {
		s.Count(p, sample, change)
	}
}
