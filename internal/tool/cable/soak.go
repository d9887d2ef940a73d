package cable

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"time"

	"ibkit/fabric"
	"ibkit/internal/attr/register"
	"ibkit/internal/check"
	"ibkit/internal/check/counts"
	"ibkit/internal/check/report"
	"ibkit/internal/check/site"
	"ibkit/internal/fault"
	"ibkit/internal/lists"
	"ibkit/internal/survey/physical"
	"ibkit/internal/text/words"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// A soak reads the counters each step. The registers cost more, so it reads them every few steps and at the end.
const (
	soakStep         = time.Second
	stepsToRegisters = 10
	// longBurst is more errors than a sound link takes at once. Fewer are judged only at the end, over the whole time.
	longBurst = 100
)

// Outcome is how a soak ended.
type Outcome string

// The outcomes.
const (
	Passed Outcome = "passed"
	Failed Outcome = "failed"
	Unsure Outcome = "unsure"
)

// Soak is the result of --soak.
type Soak struct {
	// Verdict is one of "passed", "failed" and "unsure".
	Verdict Outcome
	// Reason says why the link did not pass, and is nil if it passed.
	Reason *string
	// Ports has the ends of the link.
	Ports []report.Port
	// Rate is the width and speed of the link, such as "4x NDR".
	Rate string
	// Asked is how long the link was to be watched, in seconds.
	Asked time.Duration
	// Watched is how long the link was watched, in seconds.
	Watched time.Duration
	// SymbolErrors is the number of new symbol errors in the worse direction. It is nil unless both ends counted for the whole time.
	SymbolErrors *uint64
	// EffectiveErrors is the number of new errors that error correction could not repair, in the worse direction. It is nil unless
	// both ends counted for the whole time.
	EffectiveErrors *uint64
	// BERBound is the symbol bit error ratio that the link is below in each direction, at 95% confidence, or nil if it is not known.
	BERBound *float64 `json:"ber_bound"`
	// Findings lists the findings of check for the link.
	Findings []*report.Finding

	name string
}

// soaker is a soak under way.
type soaker struct {
	*Reader
	Soak
	ends     []*fabric.Port
	counters fabric.CounterReader
	// seen has the first and the latest sample, and signals that cover only the time since the first.
	seen     check.Observations
	baseline *physical.Reading
	current  bool // the last step has read both ends
	// signalLost means that an end told its signal at the start, and has since cleared it or stopped telling it.
	signalLost bool
}

// Soak watches the link of p, and tells progress after each step. It ends early once the link has failed or nothing
// can be proved. If ctx ends, it returns what it has seen so far along with the error.
func (r *Reader) Soak(ctx context.Context, p *fabric.Port, duration time.Duration, progress func(*Soak)) (*Soak, error) {
	if r.Fabric.Unknown != 0 {
		return nil, fault.New(fault.NotCaptured, "this file holds no counters").Advise("soak the link on the fabric itself")
	}
	place := site.New(r.Fabric, nil, r.Check.Names)
	s := &soaker{Reader: r, ends: site.Ends(p), counters: fabric.CounterReader{Options: r.Sweep}}
	s.Soak = Soak{Ports: place.Ports(s.ends...), Asked: duration, name: place.CableLabel(p)}
	if p.Peer == nil {
		if p.Info != nil && !p.Up() {
			s.end(Failed, "the port has no link")
		}
		s.end(Unsure, "the other end does not answer; check whether it has hung, or needs an M_Key")
		return &s.Soak, nil
	}
	s.Rate = site.RateOf(p).String()
	if err := s.begin(ctx); err != nil {
		return nil, err
	}
	place.Physical = s.baseline
	s.Ports = place.Ports(s.ends...) // now with their serial numbers
	err := s.watch(ctx, progress)
	switch {
	case errors.Is(err, umad.ErrNotCaptured):
		s.end(Unsure, "the file has no later sample of the counters")
		err = nil
	case ctx.Err() != nil:
		s.end(Unsure, "it was interrupted")
	case err != nil:
		s.end(Unsure, err.Error())
	}
	s.conclude()
	return &s.Soak, err
}

// end gives the verdict, unless there is one already.
func (s *soaker) end(verdict Outcome, reason string) {
	if s.Verdict == "" {
		s.Verdict, s.Reason = verdict, &reason
	}
}

func (s *soaker) begin(ctx context.Context) (err error) {
	s.baseline, err = s.readPhysical(ctx, physical.Options{Ports: s.ends})
	if err != nil {
		return err
	}
	first, err := s.counters.Read(ctx, s.Client, s.ends)
	if err != nil {
		return err
	}
	s.seen = check.Observations{Fabric: s.Fabric, Earlier: first, Counters: first, Physical: signalsSince(s.baseline, s.baseline)}
	if err := s.judgeNow(ctx); err != nil {
		return err
	}
	if len(first.Samples) < len(s.ends) {
		s.end(Unsure, "an end does not report its counters")
	}
	for _, sample := range first.Samples {
		for _, c := range sample.Counters() {
			if counts.ShowsDamage(c.Name) && !c.Unsupported && c.Saturated() {
				s.end(Unsure, c.Name+" is saturated; clear it with 'perfquery -R "+site.Operands(sample.Port)+"'")
			}
		}
	}
	return nil
}

func (s *soaker) watch(ctx context.Context, progress func(*Soak)) error {
	began := time.Now()
	for step := 1; s.Verdict == ""; step++ {
		if err := s.Client.Wait(ctx, min(soakStep, s.Asked-s.Watched)); err != nil {
			return err
		}
		timeIsUp, watchedBefore := time.Since(began) >= s.Asked, s.Watched
		changed, err := s.readStep(ctx)
		if err != nil {
			return err
		}
		isLast := s.Watched >= s.Asked || timeIsUp && s.Watched <= watchedBefore
		if isLast || step%stepsToRegisters == 0 {
			changed, err = true, s.readSignals(ctx, isLast)
		}
		if err == nil && changed {
			err = s.judgeNow(ctx)
		}
		if err != nil || isLast {
			return err
		}
		if s.Verdict == "" {
			progress(&s.Soak)
		}
	}
	return nil
}

// readStep reads the state of the link and its counters, and reports whether any that shows faults has risen.
func (s *soaker) readStep(ctx context.Context) (rose bool, err error) {
	nearer := slices.MinFunc(s.ends, func(a, b *fabric.Port) int { return a.Node.Hops - b.Node.Hops })
	info, err := umad.Get[mad.PortInfo](ctx, s.Client, nearer.Route(), uint32(nearer.Number))
	if err == nil && info.PortState != mad.PortActive {
		s.end(Failed, "the link went down")
		s.BERBound = nil
		return false, nil
	}
	latest, err := s.counters.Read(ctx, s.Client, s.ends)
	if err != nil {
		return false, err
	}
	s.current = len(latest.Samples) == len(s.ends)
	if !s.current {
		return false, nil
	}
	for _, change := range latest.Since(s.seen.Counters) {
		for _, r := range change.Rises() {
			if r.Reset && !r.Counter.Unsupported {
				s.end(Unsure, "the counters were cleared, or the node restarted")
			}
			rose = rose || r.Value > 0 && counts.ShowsFaults(r.Counter.Name)
		}
	}
	s.seen.Counters = latest
	s.tally()
	return rose, nil
}

// tally works out what the samples prove.
func (s *soaker) tally() {
	changes := s.seen.Counters.Since(s.seen.Earlier)
	if len(changes) < len(s.ends) {
		s.end(Unsure, "the counters of its ends cannot be told apart, because they have the same GUID")
		return
	}
	s.Watched, s.SymbolErrors, s.BERBound = min(changes[0].Elapsed(), changes[1].Elapsed()), nil, nil
	var most uint64
	for _, change := range changes {
		rises := change.Rises()
		i := slices.IndexFunc(rises, func(r mad.Rise) bool { return r.Counter.Name == "SymbolErrorCounter" })
		if i < 0 || rises[i].Unknown || rises[i].LowerBound() || s.Verdict == Unsure {
			return
		}
		most = max(most, rises[i].Value)
	}
	s.SymbolErrors = &most
	if bits := site.RateOf(s.ends[0]).Gbps() * 1e9 * s.Watched.Seconds(); bits > 0 {
		s.BERBound = new(mostExpected(most) / bits)
	}
}

// mostExpected is the upper 95% bound on the mean of a Poisson count, by Wilson and Hilferty's approximation. Its z is a
// little above the normal one, so that it is never too low.
func mostExpected(count uint64) float64 {
	const z = 1.66
	n := float64(count) + 1
	return n * math.Pow(1-1/(9*n)+z/(3*math.Sqrt(n)), 3)
}

func (s *soaker) readSignals(ctx context.Context, isLast bool) error {
	told := lists.Filter(s.ends, func(p *fabric.Port) bool { return s.baseline.Port(p) != nil })
	latest, err := s.readPhysical(ctx, physical.Options{Ports: told})
	if err != nil {
		return err
	}
	s.seen.Physical, s.EffectiveErrors = signalsSince(s.baseline, latest), nil
	s.signalLost = slices.ContainsFunc(told, func(p *fabric.Port) bool {
		before, now := s.baseline.Port(p).Signal, latest.Port(p)
		return before != nil && (now == nil || now.Signal == nil || now.Signal.Period < before.Period)
	})
	var uncorrected []uint64
	for _, port := range s.seen.Physical.Ports {
		g := port.Signal
		if g == nil {
			continue
		}
		uncorrected = append(uncorrected, g.EffectiveErrors)
		if !isLast && max(g.EffectiveErrors, g.SymbolErrors) < longBurst {
			g.EffectiveBER, g.SymbolBER = nil, nil
		}
	}
	if len(uncorrected) == len(s.ends) {
		s.EffectiveErrors = new(slices.Max(uncorrected))
	}
	return nil
}

// signalsSince returns a reading whose signals cover only the time since an earlier one. The firmware's own BERs
// still hold the errors from before a repair.
func signalsSince(earlier, later *physical.Reading) *physical.Reading {
	since := *later
	since.Ports = map[*fabric.Port]*physical.Port{}
	for p, now := range later.Ports {
		port := &physical.Port{Module: now.Module, Empty: now.Empty}
		if before := earlier.Port(p); before != nil && before.Signal != nil && now.Signal != nil {
			port.Signal = signalBetween(before.Signal, now.Signal, site.RateOf(p).Gbps())
		}
		since.Ports[p] = port
	}
	return &since
}

// signalBetween is nil if no time has passed, or if the firmware's counters were cleared.
func signalBetween(before, now *physical.Signal, gbps float64) *physical.Signal {
	wasCleared := now.EffectiveErrors < before.EffectiveErrors || now.SymbolErrors < before.SymbolErrors
	if now.Period <= before.Period || wasCleared || gbps == 0 {
		return nil
	}
	s := &physical.Signal{
		Period: now.Period - before.Period, EffectiveErrors: now.EffectiveErrors - before.EffectiveErrors,
		SymbolErrors: now.SymbolErrors - before.SymbolErrors,
	}
	var raw float64
	for lane := range min(len(before.RawErrors), len(now.RawErrors)) {
		raw += float64(now.RawErrors[lane] - min(before.RawErrors[lane], now.RawErrors[lane]))
	}
	bits := gbps * 1e9 * s.Period.Seconds()
	s.RawBER, s.EffectiveBER = new(register.BER(raw/bits)), new(register.BER(float64(s.EffectiveErrors)/bits))
	s.SymbolBER = new(register.BER(float64(s.SymbolErrors) / bits))
	return s
}

// judgeNow applies check's rules. Packets that are dropped for congestion say nothing against a cable.
func (s *soaker) judgeNow(ctx context.Context) error {
	findings, err := s.judge(ctx, check.JudgeLinks, &s.seen, s.ends)
	s.Findings = lists.Filter(findings, func(f *report.Finding) bool { return f.Kind != counts.PacketDrops || len(f.Also) > 0 })
	if report.Worst(s.Findings) > report.Info {
		s.Verdict = "" // a fault is certain, whatever else is not
		s.end(Failed, s.Findings[0].Summary)
	}
	return err
}

// conclude gives the verdict on a soak that has run its time.
func (s *soaker) conclude() {
	hadErrors := slices.ContainsFunc(s.Findings, func(f *report.Finding) bool { return f.Is(counts.LinkErrors) })
	switch {
	case !s.current:
		s.end(Unsure, "an end has stopped reporting its counters")
	case s.BERBound == nil:
		s.end(Unsure, "the symbol errors could not be counted at both ends")
	case s.signalLost:
		s.end(Unsure, "the counts of error correction were cleared, or could not be read again")
	case hadErrors && *s.BERBound > s.Check.Settings.Value(counts.BERWarning):
		s.end(Unsure, "there were errors, but too few to measure their rate; use a longer --soak")
	case s.Verdict == "":
		s.Verdict = Passed
	}
}

// Progress words how far a soak has come.
func (s *Soak) Progress() string {
	return words.Join(", ", fmt.Sprintf("%s of %s", words.Duration(s.Watched), words.Duration(s.Asked)), s.proof())
}

func (s *Soak) proof() string {
	if s.BERBound == nil {
		return ""
	}
	return fmt.Sprintf("symbol errors: %s, so the BER is below %s", words.Thousands(*s.SymbolErrors), words.Ratio(*s.BERBound))
}

// WriteText prints the findings, the verdict, and what was proved.
func (s *Soak) WriteText(w io.Writer, style report.Style) {
	p := report.Printer{Writer: w, Style: style}
	p.Findings(s.Findings)
	p.Aside(string(s.Verdict), words.Join(": ", s.name, text(s.Reason)))
	if s.Watched == 0 {
		return
	}
	p.Aside("watched", fmt.Sprintf("%s for %s of %s", s.Rate, words.Duration(s.Watched), words.Duration(s.Asked)))
	if s.EffectiveErrors != nil {
		p.Aside("FEC", "errors that it could not correct: "+words.Thousands(*s.EffectiveErrors))
	} else if s.Verdict != Failed {
		p.Aside("FEC", "its errors were not measured")
	}
	if s.BERBound != nil && s.Verdict != Failed {
		p.Aside("proved", s.proof()+" in each direction, at 95% confidence")
	}
}
