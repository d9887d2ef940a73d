package local

import (
	"cmp"
	"fmt"

	"ibkit/internal/check/report"
	"ibkit/internal/lists"
	"ibkit/umad/mad"
)

// locate puts a finding at p.
func (p *Port) locate(f report.Finding) *report.Finding {
	f.Subject = p.label()
	if at := p.place(); at.Port != nil {
		f.Ports = []report.Port{{Name: at.Name, NodeGUID: at.NodeGUID, Port: *at.Port}}
	}
	return &f
}

func (j *judge) state(p *Port) []report.Finding {
	if p.State == nil || p.active() {
		return nil
	}
	f := report.Finding{Severity: report.Error, Measures: []report.Measure{report.NotActive(p.place(), *p.State)}}
	if *p.State == mad.PortInit || *p.State == mad.PortArmed {
		f.Kind, f.Summary = report.LinkStuck, fmt.Sprintf("the link is up but stuck in %s, so it carries no data", *p.State)
		f.Advice = "check with 'sminfo' whether a subnet manager runs, and look for this port in its log"
		return []report.Finding{f}
	}
	f.Kind, f.Summary, f.Advice = report.LocalPortDown, "the port is down", "check the cable and the switch's port"
	if p.PhysState != nil {
		f.Summary += ", in the physical state " + p.PhysState.String()
	}
	if j.Expected == nil {
		f.Advice += "; if this port is not used, give the number of used ports with --expect"
	}
	return []report.Finding{f}
}

func (j *judge) rate(p *Port) []report.Finding {
	if !p.active() || p.rate == nil {
		return nil
	}
	rates := lists.Census[float64]{}
	for _, other := range j.peers(p) {
		if other.rate != nil {
			rates[other.rate.Gbps]++
		}
	}
	f := report.Finding{
		Kind: report.LinkDegraded, Severity: report.Warning,
		Advice: "reseat the cable at both ends; if it stays slow, check the switch's port, then replace the cable",
	}
	m := report.Measure{At: p.place(), Quantity: report.QuantityRate, Actual: p.Gbps, ActualText: p.Link}
	switch usual := rates.Commonest(cmp.Compare); {
	case p.team != nil && p.team.Gbps != nil:
		if !p.team.tooSlow(p) {
			return nil
		}
		f.Summary, m.Expected = fmt.Sprintf("runs at %s, expected %g Gb/s", p.speed(), *p.team.Gbps), p.team.Gbps
	case p.rate.Gbps < usual:
		f.Summary, m.Expected = fmt.Sprintf("runs at %s, but ports of the same model run at %g Gb/s", p.speed(), usual), &usual
	case p.Link != nil && p.rate.Width == mad.Width1x && p.rate.Speed != mad.XDR:
		f.Summary = fmt.Sprintf("runs at %s, on a single lane", p.speed())
	default:
		return nil
	}
	f.Measures = []report.Measure{m}
	return []report.Finding{f}
}

// planes finds a plane without a link beside planes that have one.
func planes(p *Port) []report.Finding {
	down := lists.Filter(p.planes, func(plane *Port) bool { return plane.State != nil && *plane.State == mad.PortDown })
	if !p.active() || len(down) == 0 || len(down) == len(p.planes) {
		return nil
	}
	up := len(p.planes) - len(down)
	return []report.Finding{{
		Kind: report.LinkDegraded, Severity: report.Warning, Advice: "reseat the cable at both ends, then replace it",
		Summary:  fmt.Sprintf("it has a link in only %d of its %d planes", up, len(p.planes)),
		Evidence: []string{"down: " + labels(down)},
		Measures: []report.Measure{report.Compared(p.place(), "planes", up, len(p.planes))},
	}}
}

// peers returns the active ports that p should be like, and p itself.
func (j *judge) peers(p *Port) []*Port {
	return lists.Filter(j.chosen, func(other *Port) bool {
		return other.active() && other.adapter.model == p.adapter.model && other.team == p.team && other.infiniBand() == p.infiniBand()
	})
}
