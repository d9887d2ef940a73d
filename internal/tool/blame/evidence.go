package blame

import (
	"cmp"
	"slices"
	"strings"

	"ibkit/fabric"
	"ibkit/internal/check/report"
	"ibkit/internal/check/site"
	"ibkit/internal/lists"
)

// strength is what speaks against a part, besides the pairs.
type strength int

const (
	nothing strength = iota
	warned           // check warns of the link
	accused          // it is the peer in all the errors that it explains, and no fault of its links is known
	broken           // it loses traffic
)

// evidence is what check has found on each part, and whom the logs accuse.
type evidence struct {
	*catalog
	findings  map[part][]*report.Finding
	onCables  map[part][]*report.Finding // by the node that has the cables
	accusers  map[part]int               // by host
	lacksRail map[part]bool              // the host has no adapter like that of one of its accusers, which has more
	sampled   map[*fabric.Port]bool      // its counters were read
}

func newEvidence(c *catalog, trials []*trial) *evidence {
	e := &evidence{c, map[part][]*report.Finding{}, map[part][]*report.Finding{}, map[part]int{}, map[part]bool{}, nil}
	if c.Counters != nil {
		e.sampled = lists.Set(lists.Map(c.Counters.Samples, func(s fabric.Sample) *fabric.Port { return s.Port }))
	}
	for _, f := range lists.Filter(c.Findings, (*report.Finding).IsFault) {
		for _, p := range f.Where() {
			node := c.nodePart(p.Node)
			if p.Number == 0 {
				e.findings[node] = append(e.findings[node], f)
				continue
			}
			e.findings[endPart(p)] = append(e.findings[endPart(p)], f)
			e.onCables[node] = append(e.onCables[node], f)
		}
		for _, n := range f.Nodes {
			if name, _, _ := strings.Cut(n.Name, " "); n.At == nil {
				host := part{kind: Host, host: c.known.Key(name)}
				e.findings[host] = append(e.findings[host], f)
			}
		}
	}
	for _, t := range trials {
		if t.accusesA {
			e.accuse(t.a[0], t.b[0])
		}
		if t.accusesB {
			e.accuse(t.b[0], t.a[0])
		}
	}
	return e
}

func (e *evidence) accuse(peer, reporter *fabric.Port) {
	host := e.nodePart(peer.Node)
	e.accusers[host]++
	own, theirs := e.portsOf(host.host), e.portsOf(e.nodePart(reporter.Node).host)
	onRail := func(p *fabric.Port) bool { return e.railOf(p) == e.railOf(reporter) }
	if len(own) > 0 && len(own) < len(theirs) && !slices.ContainsFunc(own, onRail) {
		e.lacksRail[host] = true
	}
}

// findingsOn returns those on a link, or on a node and its cables.
func (e *evidence) findingsOn(id partID) []*report.Finding {
	switch p := e.parts[id]; p.kind {
	case Link:
		atEnd := func(end *fabric.Port) []*report.Finding { return e.findings[endPart(end)] }
		return lists.Distinct(lists.FlatMap(site.Ends(e.at[id]), atEnd))
	case Route:
		return e.findings[part{kind: Switch, guid: p.guid}]
	default:
		return lists.Distinct(slices.Concat(e.findings[p], e.onCables[p]))
	}
}

func losesTraffic(f *report.Finding) bool { return f.Severity == report.Error || f.Kind.Lost }

func (e *evidence) strengthOf(id partID, p *puzzle) strength {
	switch own := e.parts[id]; own.kind {
	case Route:
		return broken
	case Switch:
		if slices.ContainsFunc(e.findings[own], losesTraffic) {
			return broken
		}
	case Host:
		if e.accusers[own] >= p.explains[id] && e.seemsSound(id) {
			return accused
		}
	case Link:
		if findings := e.findingsOn(id); e.isLost(e.at[id]) || slices.ContainsFunc(findings, losesTraffic) {
			return broken
		} else if len(findings) > 0 {
			return warned
		}
	}
	return nothing
}

func (e *evidence) portsOfHost(id partID) []*fabric.Port {
	if name := e.parts[id].host; name != "" {
		return e.portsOf(name)
	}
	return site.CabledPortsOf(e.at[id].Node)
}

// seemsSound reports whether no fault is known of a host's links.
func (e *evidence) seemsSound(host partID) bool {
	return len(e.findingsOn(host)) == 0 && !slices.ContainsFunc(e.portsOfHost(host), e.isLost)
}

// isSound is seemsSound for links whose states and counters were read.
func (e *evidence) isSound(host partID) bool {
	if e.Counters == nil || e.lacksRail[e.parts[host]] || !e.seemsSound(host) {
		return false
	}
	return lists.All(e.portsOfHost(host), func(p *fabric.Port) bool {
		return site.Active(p) && (e.sampled[p] || e.sampled[p.Peer])
	})
}

// preference orders parts by what speaks against them, and then the narrower first.
func (e *evidence) preference(p *puzzle) func(a, b partID) int {
	strengths := make([]strength, len(p.explains))
	for id, count := range p.explains {
		if count > 0 {
			strengths[id] = e.strengthOf(partID(id), p)
		}
	}
	width := func(id partID) int { return slices.Index([]Kind{Route, Link, Host, Switch}, e.parts[id].kind) }
	return func(a, b partID) int {
		return cmp.Or(cmp.Compare(strengths[b], strengths[a]), cmp.Compare(p.explains[b], p.explains[a]),
			cmp.Compare(p.passed[a], p.passed[b]), cmp.Compare(width(a), width(b)), cmp.Compare(a, b))
	}
}
