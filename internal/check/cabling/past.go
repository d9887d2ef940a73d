package cabling

import (
	"ibkit/fabric"
	"ibkit/internal/lists"
	"ibkit/internal/match"
)

// past is an earlier state, laid over the fabric. It tells what has been lost, and leaves the faults that the
// fabric had already to the other steps.
type past struct {
	*match.Match
	// moved has the nodes that are gone, but whose names a new node has taken elsewhere.
	moved map[*fabric.Node]bool
	// ledTo has the port of the earlier state that a port of the fabric was cabled to.
	ledTo map[*fabric.Port]*fabric.Port
	// departed has the adapters that a finding says have gone.
	departed    map[adapterName]bool
	lostAdapter map[string]bool // by host
}

// adapterName is a host and its name for an adapter.
type adapterName struct{ host, adapter string }

func (a *Analysis) recall() *past {
	if a.in.Before == nil {
		return nil
	}
	s := &past{
		Match: match.Fabrics(a.in.Before, a.Fabric),
		moved: map[*fabric.Node]bool{}, ledTo: map[*fabric.Port]*fabric.Port{},
		departed: map[adapterName]bool{}, lostAdapter: map[string]bool{},
	}
	oldNames := lists.CensusOf(lists.Map(s.Old.Nodes, (*fabric.Node).Name))
	newNames := lists.Set(lists.Map(lists.Filter(s.New.Nodes, s.Added), (*fabric.Node).Name))
	for _, n := range s.Old.Nodes {
		s.moved[n] = s.Later(n) == nil && newNames[n.Name()] && oldNames[n.Name()] == 1
	}
	for old := range s.Old.Ports() {
		if p := s.LaterPort(old); p != nil && old.Peer != nil && !old.JoinsAggregationNode() {
			s.ledTo[p] = old.Peer
		}
	}
	return s
}

func (s *past) gone(n *fabric.Node) bool { return s.Fate(n) == match.Gone && !s.moved[n] }

// behind returns what was behind p, unless that has been plugged in elsewhere since.
func (s *past) behind(p *fabric.Port) (Occupant, bool) {
	far := s.ledTo[p]
	if far == nil {
		return Occupant{}, false
	}
	if q := s.LaterPort(far); q != nil && q.Peer != nil {
		return Occupant{}, false
	}
	return OccupantOf(far.Node), true
}

// departed reports whether a finding already says that a host's adapter has gone.
func (a *Analysis) departed(host, adapter string) bool {
	return a.past != nil && a.past.departed[adapterName{host, adapter}]
}
