package check

import (
	"slices"

	"ibkit/fabric"
	"ibkit/umad/mad"
)

// past is the graph of a snapshot, laid over the fabric. It tells what has been lost, and leaves the faults that
// the snapshot had already to the other rules.
type past struct {
	now     map[*fabric.Node]*fabric.Node // by the node of the snapshot; nil for one that is not there
	unclear map[*fabric.Node]bool         // those that may be there: silent, replaced, or sharing a GUID
	was     map[*fabric.Port]*fabric.Port // the port of the snapshot that a port of the fabric led to
}

func (s *past) gone(n *fabric.Node) bool { return s.now[n] == nil && !s.unclear[n] }

// port returns what p of the snapshot is now, or nil.
func (s *past) port(p *fabric.Port) *fabric.Port {
	if n := s.now[p.Node]; n != nil {
		return n.Port(p.Number)
	}
	return nil
}

// recall comes early, so that the snapshot can name what is behind silent and disabled ports.
func (j *judge) recall() {
	if j.Before == nil {
		return
	}
	if reason := j.incomparable(); reason != "" {
		j.skip(topicLostLinks, reason)
		return
	}
	s := &past{map[*fabric.Node]*fabric.Node{}, map[*fabric.Node]bool{}, map[*fabric.Port]*fabric.Port{}}
	j.past = s
	names, newcomers, shared := census[string]{}, map[string]bool{}, map[mad.GUID]bool{}
	for _, d := range slices.Concat(j.Before.Duplicates(), j.Fabric.Duplicates()) {
		shared[d.GUID] = true
	}
	for _, n := range j.Before.Nodes {
		names[n.Name()]++
		s.unclear[n] = shared[n.GUID()]
	}
	isNew := func(n *fabric.Node) bool { return j.Before.Node(n.GUID()) == nil || shared[n.GUID()] }
	for _, n := range filtered(j.Fabric.Nodes, isNew) {
		newcomers[n.Name()] = true
	}
	for _, n := range filtered(j.Before.Nodes, func(n *fabric.Node) bool { return !s.unclear[n] }) {
		s.now[n] = j.Fabric.Node(n.GUID())
		s.unclear[n] = s.now[n] == nil && newcomers[n.Name()] && names[n.Name()] == 1
	}
	for old := range j.Before.Ports() {
		p := s.port(old)
		if p == nil || old.Peer == nil || internal(old) {
			continue
		}
		s.was[p] = old.Peer
		if far := old.Peer.Node; s.now[far] == nil && (p.Peer == nil && p.Up() || p.Peer != nil && isNew(p.Peer.Node)) {
			s.unclear[far] = true
		}
	}
}

// incomparable says why the snapshot cannot tell what was lost, if it cannot. A file without counters has no
// time, and is taken to be the later one.
func (j *judge) incomparable() string {
	switch {
	case j.Fabric.Unknown.Has(fabric.UnknownIdentity):
		return "a --ports report has no node GUIDs to compare with the snapshot's"
	case !slices.ContainsFunc(j.Fabric.Nodes, func(n *fabric.Node) bool { return j.Before.Node(n.GUID()) != nil }):
		return "the snapshot has no node of this fabric; was it anonymized?"
	case sampled(j.Earlier) && sampled(j.Counters) && !j.Earlier.Samples[0].Time.Before(j.Counters.Samples[0].Time):
		return "the snapshot is not older than what is checked"
	}
	return ""
}

func sampled(r *fabric.Reading) bool { return r != nil && len(r.Samples) > 0 }

// recalled returns what the snapshot had behind p, unless that has been plugged in elsewhere since.
func (j *judge) recalled(p *fabric.Port) (Occupant, bool) {
	if j.past == nil || j.past.was[p] == nil {
		return Occupant{}, false
	}
	far := j.past.was[p]
	if q := j.past.port(far); q != nil && q.Peer != nil {
		return Occupant{}, false
	}
	return occupantOf(far.Node), true
}
