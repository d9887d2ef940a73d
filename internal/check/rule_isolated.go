package check

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"ibkit/fabric"
	"ibkit/internal/check/cabling"
	"ibkit/internal/check/counts"
	"ibkit/internal/check/report"
	"ibkit/internal/check/site"
	"ibkit/internal/lists"
	"ibkit/internal/names/place"
	"ibkit/internal/offline/ledger"
	"ibkit/internal/text/words"
	"ibkit/umad/mad"
)

// The kinds of isolatedRule.
var (
	PortIsolated  = report.Kind{Name: "port_isolated", Rank: report.RankCabling + 15, Blocks: true}
	IsolationLost = report.Kind{Name: "isolation_lost", Rank: report.RankCabling + 16}
)

// isolatedRule compares the ports with the ledger. One that is out on purpose is a note in place of a fault.
var isolatedRule = &rule{
	Topic: topicLinkStates,
	Needs: []*need{needPortInfo},
	After: []*rule{cablingRule},
	Kinds: []report.Kind{PortIsolated, IsolationLost},
	Run: func(p *pass) {
		if p.Ledger == nil {
			p.NotAsked(PortIsolated, IsolationLost)
		}
		for _, e := range p.Ledger.Out() {
			if port := e.Port.In(p.Fabric); port != nil && port.Info != nil {
				reportIsolated(p, e, port)
			}
		}
	},
}

func reportIsolated(p *pass, e *ledger.Entry, port *fabric.Port) {
	age := max(cmp.Or(p.Seen.Time, time.Now()).Sub(e.Isolated.Time), 0)
	story := fmt.Sprintf("isolated %s ago by %s: %s", words.Duration(age), e.Isolated.Who, e.Isolated.Reason)
	operands := place.Operands(p.Name(port.Node), port.Node.GUID(), port.Number)
	f := p.OnCable(port, report.Finding{
		Kind: PortIsolated, Summary: story, Advice: "after the repair, 'ibkit restore " + operands + "' brings it back",
		Measures: []report.Measure{report.Figure(p.AtPort(port), "isolated_seconds", age.Seconds())},
	})
	if !site.Disabled(port) {
		f.Kind, f.Severity, f.Summary = IsolationLost, report.Warning, "the port is enabled, though it was "+story
		f.Advice = "if the cable is repaired, record that with 'ibkit restore " + operands + "'; otherwise isolate it again"
		p.Report(f)
		return
	}
	if far := e.Peer; far != nil && port.Peer == nil {
		f.Subject = fmt.Sprintf("%s - %s[%d]", p.Label(port), p.AbsentName(far.Name, mad.GUID(far.NodeGUID)), far.Port)
		f.Ports = append(f.Ports, report.Port{
			Name: far.Name, NodeGUID: new(mad.GUID(far.NodeGUID)), Port: far.Port, PortGUID: new(mad.GUID(far.PortGUID)),
			At: far.In(p.Fabric),
		})
	}
	f.Replaces = lists.Filter(p.Found, func(other *report.Finding) bool {
		return other.Kind == cabling.PortDisabled && slices.Contains(other.Where(), port)
	})
	p.Report(f)
}

// withIsolated adds what the ledger knows to be behind disabled ports, so that the cabling does not miss it again.
func withIsolated(occupants map[*fabric.Port]cabling.Occupant, l *ledger.Ledger, f *fabric.Fabric) map[*fabric.Port]cabling.Occupant {
	all := map[*fabric.Port]cabling.Occupant{}
	maps.Copy(all, occupants)
	for _, e := range l.Out() {
		if port, far := e.Port.In(f), e.Peer; port != nil && far != nil && site.Disabled(port) {
			o := cabling.Occupant{Name: far.Name, GUID: mad.GUID(far.NodeGUID), Switch: far.Switch}
			if !far.Switch {
				o.Host, _ = fabric.HostOf(far.Name)
			}
			all[port] = o
		}
	}
	return all
}

// forgetRepaired takes the errors from before a repair out of the histories.
func forgetRepaired(histories map[*fabric.Port]*counts.History, o *Observations, l *ledger.Ledger) {
	repairs := l.Repairs(o.Fabric)
	if len(repairs) == 0 || o.Counters == nil {
		return
	}
	earlier := map[*fabric.Port]counts.Sample{}
	for _, c := range o.Counters.Since(cmp.Or(o.Earlier, new(fabric.Reading))) {
		if _, repaired := repairs[c.Later.Port]; repaired && c.Elapsed() > 0 {
			earlier[c.Later.Port] = counts.Sample{Counters: c.Earlier.Counters(), Time: c.Earlier.Time}
		}
	}
	for _, s := range o.Counters.Samples {
		repair, repaired := repairs[s.Port]
		if !repaired {
			continue
		}
		if h := counts.AfterRepair(repair, earlier[s.Port], counts.Sample{Counters: s.Counters(), Time: s.Time}); h != nil {
			h.SinceRepair, histories[s.Port] = true, h
		}
	}
}
