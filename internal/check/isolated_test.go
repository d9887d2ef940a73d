package check

import (
	"fmt"
	"testing"
	"time"

	"ibkit/fabric"
	"ibkit/internal/check/report"
	"ibkit/internal/offline/cables"
	"ibkit/internal/offline/ledger"
)

func (r *rig) record(p *fabric.Port) *ledger.Entry {
	e := &ledger.Entry{
		Port: ledger.EndOf(p, p.Node.Name()), Peer: new(ledger.EndOf(p.Peer, p.Peer.Node.Name())),
		Isolated: &ledger.Act{Time: r.Time.Add(-5 * time.Hour), Who: "root@sm01", Reason: "symbol errors", Confirmed: true},
	}
	r.options.Ledger = &ledger.Ledger{Entries: []*ledger.Entry{e}}
	r.amend = func(o *Observations) { o.Time = r.Time }
	return e
}

func TestAnIsolatedPortIsOnlyANote(t *testing.T) {
	for name, port := range map[string]func(*rig) *fabric.Port{
		"uplink":   func(r *rig) *fabric.Port { return r.Leaves[2].Port(6) },
		"downlink": func(r *rig) *fabric.Port { return r.Spines[1].Port(3) },
		"host":     func(r *rig) *fabric.Port { return r.Leaves[2].Port(2) },
	} {
		for _, with := range []string{"tiers", "rails", "since", "plan"} {
			t.Run(name+" "+with, func(t *testing.T) {
				r := newRig(32)
				for i := 0; with == "rails" && i < len(r.Hosts); i++ {
					rename(r.Hosts[i], fmt.Sprintf("gpu%02d mlx5_%d", i%16, i/16))
				}
				if with == "since" {
					_, r.scope.Before = r.discover(t)
				}
				for a, b := range r.Fabric.Links() {
					if with == "plan" {
						ends := [2]cables.End{{Name: a.Node.Name(), Port: a.Number}, {Name: b.Node.Name(), Port: b.Number}}
						r.options.Plan = append(r.options.Plan, cables.Cable{A: ends[0], B: ends[1]})
					}
				}
				r.record(port(r))
				r.disable(port(r))
				wantOnly(t, r.check(t), report.Info, "port_isolated", "isolated 5 h ago by root@sm01: symbol errors")
			})
		}
	}
}

func TestTheLedgerHidesNoHarm(t *testing.T) {
	r := newRig(32)
	r.record(r.Leaves[2].Port(6))
	wantOnly(t, r.check(t), report.Warning, "isolation_lost", "the port is enabled")

	r.disable(r.Leaves[2].Port(6))
	r.staleRoutes = true
	if found := r.check(t).Findings; found[0].Severity != report.Error {
		t.Errorf("routes lead into the port, but: %+v", found[0])
	}
}

func TestErrorsFromBeforeARepair(t *testing.T) {
	repaired := func(ago time.Duration, symbolErrors uint64) *rig {
		r := newRig(32)
		p := r.Leaves[2].Port(6)
		r.always(func(c *counters) { c.SymbolErrorCounter, c.LinkDownedCounter = 900, 24 }, p)
		counts := []ledger.Count{{Name: "SymbolErrorCounter", Value: symbolErrors}, {Name: ledger.LinkDowned, Value: 24}}
		r.record(p).Restored = &ledger.Act{Time: r.Time.Add(-ago), Confirmed: true, Counters: counts}
		r.amend = nil
		return r
	}
	wantNothing(t, repaired(time.Hour, 900).check(t))
	wantOnly(t, repaired(time.Hour, 890).check(t), report.Info, "old_errors", "10 symbol errors")
	wantOnly(t, repaired(time.Hour, 5000).check(t), report.Warning, "link_flapping") // cleared since, so all are new

	r := repaired(-time.Second, 900) // between the two samples, as with --since
	r.Count(r.Leaves[2].Port(6), 0, func(c *counters) { c.SymbolErrorCounter, c.LinkDownedCounter = 0, 0 })
	wantNothing(t, r.check(t))

	r = repaired(time.Hour, 900)
	r.raise(func(c *counters) { c.SymbolErrorCounter, c.LinkDownedCounter = 1400, 24 }, r.Leaves[2].Port(6))
	wantOnly(t, r.check(t), report.Error, "link_errors", "500 symbol errors")
}
