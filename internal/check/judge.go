package check

import (
	"io"
	"slices"
	"sync"

	"ibkit/fabric"
	"ibkit/internal/check/cabling"
	"ibkit/internal/check/counts"
	"ibkit/internal/check/fold"
	"ibkit/internal/check/page"
	"ibkit/internal/check/report"
	"ibkit/internal/check/settings"
	"ibkit/internal/check/site"
	"ibkit/internal/lists"
	"ibkit/internal/names/namemap"
	"ibkit/internal/offline/cables"
	"ibkit/internal/offline/ledger"
)

// Options says how to judge. The zero value is right for most fabrics.
type Options struct {
	Names    namemap.Map
	Settings settings.Settings
	// Plan, if it has cables, takes the place of what the tiers suggest for the switches that it names.
	Plan []cables.Cable
	// Job, if set, narrows the report to what its hosts meet.
	Job *Job
	// StaticRoutes says that packets keep to the forwarding tables, so that a job meets nothing on other paths.
	StaticRoutes bool
	// Expected, if set, is what every host and link should have.
	Expected *Expectation
	// Ledger, if set, says which ports are out on purpose, and which errors are from before a repair.
	Ledger *ledger.Ledger
}

// driver is one run of the rules.
type driver struct {
	*site.Site
	Seen *Observations
	Options

	histories func() map[*fabric.Port]*counts.History
	outcomes  map[*rule]func() *outcome
	cabling   *cabling.Analysis // nil if the local port is down
	report    report.Report
}

// Judge applies the rules. It changes nothing in o, and does no I/O.
func Judge(o *Observations, options Options) *report.Report { return judgeBy(rules, o, options) }

func newDriver(o *Observations, options Options) *driver {
	if !o.Time.IsZero() {
		options.Ledger = options.Ledger.AsOf(o.Time)
	}
	histories := sync.OnceValue(func() map[*fabric.Port]*counts.History {
		all := historiesOf(o)
		if options.Ledger != nil {
			forgetRepaired(all, o, options.Ledger)
		}
		return all
	})
	go histories()
	seen := o
	if options.Ledger != nil {
		seen = new(*o)
		seen.Occupants = withIsolated(o.Occupants, options.Ledger, o.Fabric)
	}
	return &driver{
		Site: site.New(o.Fabric, o.Before, options.Names), Seen: seen, Options: options,
		histories: histories, outcomes: map[*rule]func() *outcome{},
	}
}

func judgeBy(rules []*rule, o *Observations, options Options) *report.Report {
	d := newDriver(o, options)
	d.Physical = o.Physical
	applied := []*rule{localPortRule}
	if len(d.apply(localPortRule).findings) == 0 {
		applied = append(applied, rules...)
	}
	r := &d.report
	var findings []*report.Finding
	for _, wait := range lists.Map(applied, d.start) {
		outcome := wait()
		findings = append(findings, outcome.findings...)
		r.Coverage.Skipped = lists.Distinct(append(r.Coverage.Skipped, outcome.skipped...))
		r.LookedFor = lists.Distinct(append(r.LookedFor, outcome.lookedFor...))
	}
	if d.cabling != nil {
		r.UnmatchedSilences = options.Settings.Unmatched(d.knownNodes, findings)
	}
	r.Findings, r.Silenced = fold.Fabric(d.Site, fold.Replaced(findings), options.Settings.Hides, d.cabling.InUse)
	if d.cabling != nil {
		d.cabling.RepeatLabels(r.Findings)
	}
	d.narrow()
	d.cover(findings)
	r.Origin = d.origin()
	r.Verdict = report.VerdictOn(r.Findings, r.Coverage.Complete)
	return r
}

// start runs a rule once, beside the others, and returns what waits for its outcome.
func (d *driver) start(r *rule) func() *outcome {
	if d.outcomes[r] == nil {
		earlier := lists.Map(r.After, d.start)
		d.outcomes[r] = sync.OnceValue(func() *outcome { return d.run(r, earlier) })
		go d.outcomes[r]()
	}
	return d.outcomes[r]
}

func (d *driver) apply(r *rule) *outcome { return d.start(r)() }

// run first waits for the rules that r follows.
func (d *driver) run(r *rule, earlier []func() *outcome) *outcome {
	p := &pass{Site: d.Site, Seen: d.Seen, Options: d.Options, Histories: d.histories, rule: r}
	for _, wait := range earlier {
		p.Found = append(p.Found, wait().findings...)
	}
	if slices.Contains(r.After, cablingRule) {
		p.Cabling = d.cabling
	}
	for _, n := range r.Needs {
		if reason := n.Lacks(d.Seen); reason != "" {
			p.skipped = []report.Skip{n.skip(r, reason)}
			return &p.outcome
		}
	}
	p.lookedFor = r.Kinds
	r.Run(p)
	if r == cablingRule {
		d.cabling = p.Cabling
	}
	return &p.outcome
}

// knownNodes returns all that a silence may name: the nodes of the fabric, of the snapshot and of the plan.
func (d *driver) knownNodes() []report.Node {
	nodes := d.Nodes(d.Fabric.Nodes...)
	if d.Seen.Before != nil {
		nodes = append(nodes, d.Nodes(d.Seen.Before.Nodes...)...)
	}
	for _, c := range d.Plan {
		nodes = append(nodes, report.AbsentNode(c.A.Name, c.A.GUID), report.AbsentNode(c.B.Name, c.B.GUID))
	}
	return nodes
}

// origin says when and from where the fabric was seen. A listing or a cache file does not tell.
func (d *driver) origin() (o report.Origin) {
	if !d.Seen.Time.IsZero() {
		o.Time = new(d.Seen.Time)
	}
	if d.Listing() || d.Fabric.Start == nil {
		return o
	}
	o.LocalPort = &d.Ports(d.Fabric.Start)[0]
	if d.Seen.Device != "" {
		o.LocalDevice = new(d.Seen.Device)
	}
	if masters := mastersOf(d.Seen); len(masters) == 1 {
		o.MasterSM = &d.Ports(masters[0])[0]
		o.MasterLabel = d.Label(masters[0])
	}
	o.LocalLabel = d.Label(d.Fabric.Start)
	o.OtherSubnets = d.Seen.OtherSubnets
	return o
}

// WritePage prints a report as an HTML page. o and options are those that it was judged with.
func WritePage(w io.Writer, r *report.Report, o *Observations, options Options) {
	var chosen map[*fabric.Port]bool
	if options.Job != nil {
		chosen = options.Job.ports
	}
	page.Write(w, r, site.New(o.Fabric, o.Before, options.Names), chosen)
}

// JudgeLinks is [Judge] for proving a repair. It applies only the rules on how a link is now, and on what happened
// between the two samples, so what the counters held before does not count.
func JudgeLinks(o *Observations, options Options) *report.Report {
	return judgeBy([]*rule{stuckRule, rateRule, mismatchRule, risingRule, signalRule, modulesRule}, o, options)
}
