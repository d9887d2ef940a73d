package check

import (
	"slices"
	"strings"
	"testing"

	"ibkit/fabric"
	"ibkit/internal/check/report"
	"ibkit/internal/check/site"
	"ibkit/internal/fabrictest"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// rig is a tree to plant faults in. With 32 hosts it has eight leaves, with hosts on ports 1 to 4 and a spine on
// each of 5 to 8; with more, it has pods of four leaves.
type rig struct {
	*fabrictest.Tree
	options Options
	// amend changes what was gathered, for what a recording cannot hold.
	amend func(*Observations)
	scope Scope
	// staleRoutes leaves the forwarding tables as they were before the faults.
	staleRoutes bool
	recabled    bool // so the old routes are wrong for more than the fault
}

func newRig(hosts int) *rig {
	return &rig{Tree: fabrictest.FatTree(fabrictest.Options{Hosts: hosts, Samples: 2})}
}

func (r *rig) discover(t *testing.T) (*umad.Client, *fabric.Fabric) {
	t.Helper()
	r.Fabric.Index()
	client := r.Client(t)
	f, err := fabric.Discover(t.Context(), client, fabric.DiscoverOptions{})
	if err != nil {
		t.Fatal(err)
	}
	return client, f
}

// check reads the tree through a client, as the command does, once a subnet manager has routed round what is missing.
func (r *rig) check(t *testing.T) *report.Report {
	t.Helper()
	if !r.staleRoutes {
		r.Fabric.Index()
		fabrictest.Route(r.Fabric)
	}
	client, f := r.discover(t)
	o, err := Gather(t.Context(), client, f, r.scope)
	if err != nil {
		t.Fatal(err)
	}
	if r.amend != nil {
		r.amend(o)
	}
	rep := withoutStandbyNote(Judge(o, r.options))
	// The test's routing does not balance a tree that lacks a part.
	rep.Findings = slices.DeleteFunc(rep.Findings, func(f *report.Finding) bool { return f.Kind == UnbalancedRoutes })
	return rep
}

// withoutStandbyNote leaves out the note that every tree has, since it has one subnet manager.
func withoutStandbyNote(r *report.Report) *report.Report {
	isNote := func(f *report.Finding) bool { return f.Kind == NoStandby }
	r.Findings, r.Silenced = slices.DeleteFunc(r.Findings, isNote), slices.DeleteFunc(r.Silenced, isNote)
	return r
}

type counters = mad.PortCountersExtended

// raise changes counters in the second sample alone, and always in both.
func (r *rig) raise(change func(*counters), ports ...*fabric.Port) {
	for _, p := range ports {
		r.Count(p, 1, change)
	}
}

func (r *rig) always(change func(*counters), ports ...*fabric.Port) {
	for _, p := range ports {
		r.Count(p, 0, change)
		r.Count(p, 1, change)
	}
}

// powerOff takes a node out with its cables.
func (r *rig) powerOff(n *fabric.Node) {
	for p := range n.Ports() {
		if p.Peer != nil {
			r.Unplug(p)
		}
	}
}

// plug joins two ports, and takes out the cables that they had.
func (r *rig) plug(a, b *fabric.Port) {
	for _, p := range []*fabric.Port{a, b} {
		if p.Peer != nil {
			r.Unplug(p)
		}
	}
	fabric.Connect(a, b)
	r.recabled = true
	for _, p := range site.Ends(a) {
		p.Info.PortState = mad.PortActive
		p.SetLink(mad.Width4x, mad.HDR)
	}
}

// exchange swaps the plugs in two ports.
func (r *rig) exchange(a, b *fabric.Port) {
	x, y := a.Peer, b.Peer
	r.plug(a, y)
	r.plug(b, x)
}

func (r *rig) disable(p *fabric.Port) {
	r.Unplug(p)
	p.Info.PhysState = mad.PhysDisabled
}

func setRate(p *fabric.Port, width mad.Width, speed mad.Speed) {
	for _, end := range site.Ends(p) {
		end.SetLink(width, speed)
	}
}

func rename(n *fabric.Node, name string) { n.Description = new(mad.MakeText(name)) }

func textOf(r *report.Report) string {
	var text strings.Builder
	r.WriteText(&text, report.Style{Verbose: true})
	return text.String()
}

// wantOnly checks that there is exactly one finding.
func wantOnly(t *testing.T, r *report.Report, severity report.Severity, kind string, texts ...string) {
	t.Helper()
	if len(r.Findings) != 1 || r.Findings[0].Kind.Name != kind || r.Findings[0].Severity != severity {
		t.Fatalf("want one %s %s:\n%s", severity, kind, textOf(r))
	}
	for _, text := range texts {
		if !strings.Contains(textOf(r), text) {
			t.Errorf("no %q in:\n%s", text, textOf(r))
		}
	}
}

func wantNothing(t *testing.T, r *report.Report) {
	t.Helper()
	if len(r.Findings) > 0 {
		t.Fatalf("want no finding:\n%s", textOf(r))
	}
}

// planted is a fault and the one finding that it gives; without a kind, it must give none.
type planted struct {
	name     string
	hosts    int // 32 if 0
	plant    func(*rig)
	severity report.Severity
	kind     string
	text     string
}

// plantEach checks each case twice: with routes that go round the fault, and with those from before it. Stale routes may
// make a fault an error, but never a second finding.
func plantEach(t *testing.T, cases []planted) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			r := newRig(max(c.hosts, 32))
			c.plant(r)
			r.staleRoutes = true
			stale := r.check(t)
			r.staleRoutes = false
			if c.kind == "" {
				wantNothing(t, r.check(t))
				return
			}
			wantOnly(t, r.check(t), c.severity, c.kind, c.text)
			if !r.recabled {
				wantOnly(t, stale, max(c.severity, report.Worst(stale.Findings)), c.kind)
			}
		})
	}
}
