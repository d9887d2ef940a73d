package exporter

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"ibkit/internal/check"
	"ibkit/internal/survey/watch"
)

// Fabric is one of the fabrics of a host.
type Fabric struct {
	Name   string // the value of the label "fabric"
	Source watch.Source
	Check  check.Options
}

// fleet is the state of a Daemon that has Fabrics. Each has a Daemon of its own, which makes pages and publishes none.
type fleet struct {
	*Daemon
	members []*member
	results chan memberResult
	running sync.WaitGroup
	finding watch.Failure
	shown   bool // a page of all the fabrics has been published
}

type member struct {
	Daemon
	name string
	page *Page // the latest; nil until its first sweep has ended
}

type memberResult struct {
	member *member
	Result
	err error
}

// fabricLog says which fabric a line is about.
type fabricLog struct {
	watch.Log
	name string
}

func (l fabricLog) Notef(layout string, args ...any) {
	l.Log.Notef("fabric %s: %s", l.name, fmt.Sprintf(layout, args...))
}

func (l fabricLog) Warn(err error) { l.Log.Warn(fmt.Errorf("fabric %s: %w", l.name, err)) }

func (d *Daemon) memberFor(f Fabric) (*member, error) {
	m := &member{name: f.Name, Daemon: Daemon{
		Source: f.Source, Schedule: d.Schedule, Check: f.Check, PhysicalInterval: d.PhysicalInterval, SettingsFile: d.SettingsFile,
		LedgerFile: d.LedgerFile, Log: fabricLog{d.Log, f.Name}, Verbose: d.Verbose,
	}}
	return m, m.prepare()
}

// OnceEach is Once for a Daemon with Fabrics. It returns the page of them all, and the result of each, which may be a failure.
func (d *Daemon) OnceEach(ctx context.Context) (*Page, []Result, error) {
	if err := d.prepare(); err != nil {
		return nil, nil, err
	}
	fabrics, err := d.Fabrics(ctx)
	if err != nil {
		if isFatal(err) || ctx.Err() != nil {
			return nil, nil, err
		}
		if unwritten := d.writeTextfile(d.noFabric(ctx, err).Page); unwritten != nil {
			return nil, nil, unwritten
		}
		return nil, nil, err
	}
	var members []*member
	var results []Result
	for _, f := range fabrics {
		m, err := d.memberFor(f)
		if err != nil {
			return nil, nil, err
		}
		for round := range watch.Rounds(ctx, m.Source, m.Schedule) {
			result, err := m.finishRound(ctx, round)
			if err != nil {
				return nil, nil, err
			}
			m.page, result.Sweep.Fabric = result.Page, m.name
			members, results = append(members, m), append(results, result)
			break
		}
	}
	if err := ctx.Err(); err != nil {
		return nil, nil, err
	}
	page := joinPages(members)
	return page, results, d.writeTextfile(page)
}

// noFabric makes the page of a host on which no fabric has come up.
func (d *Daemon) noFabric(ctx context.Context, why error) Result {
	round := &watch.Round{Err: why, Started: time.Now()}
	page, sweep := d.pages.Page(ctx, round)
	return Result{Round: round, Page: page, Sweep: sweep}
}

// loopAll sweeps the fabrics side by side, so that a slow one holds up no other, and looks for new ones at each interval.
func (d *Daemon) loopAll(ctx context.Context, swept func(Sweep) error) error {
	f := &fleet{Daemon: d, results: make(chan memberResult)}
	defer f.running.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	ticker := time.NewTicker(d.Schedule.Interval)
	defer ticker.Stop()
	err := f.look(ctx, swept)
	for err == nil {
		select {
		case r := <-f.results:
			err = f.take(r, swept)
		case <-ticker.C:
			err = f.look(ctx, swept)
		case <-ctx.Done():
			err = ctx.Err()
		}
	}
	return err
}

// look starts on the fabrics that have come up.
func (f *fleet) look(ctx context.Context, swept func(Sweep) error) error {
	for _, t := range f.tasks {
		t.runIfDue(ctx, &watch.Round{Started: time.Now()}, f.Log)
	}
	fabrics, err := f.Fabrics(ctx)
	neverSwept := len(f.members) == 0 && f.pages.sweeps == 0
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if neverSwept && isFatal(err) {
		return err
	}
	f.finding.Report(f.Log, err, "the fabrics of this host are found again")
	if err != nil && len(f.members) == 0 {
		result := f.noFabric(ctx, err)
		f.publish(result.Page)
		return swept(result.Sweep)
	}
	for _, found := range fabrics {
		m, err := f.memberFor(found)
		if err != nil && neverSwept {
			return err
		}
		f.members = append(f.members, m) // its first sweep tells of a settings file that has since been spoilt
		f.running.Go(func() { f.sweep(ctx, m) })
	}
	return nil
}

func (f *fleet) sweep(ctx context.Context, m *member) {
	for round := range watch.Rounds(ctx, m.Source, m.Schedule) {
		result, err := m.finishRound(ctx, round)
		if err == nil {
			m.logSweep(result)
		}
		select {
		case f.results <- memberResult{m, result, err}:
		case <-ctx.Done():
		}
	}
}

// take publishes a fabric's new page with the latest of the others. The first page waits for all, so that a restart
// does not look like the loss of a fabric.
func (f *fleet) take(r memberResult, swept func(Sweep) error) error {
	if r.err != nil {
		return r.err
	}
	r.member.page, r.Sweep.Fabric = r.Page, r.member.name
	ready := slices.DeleteFunc(slices.Clone(f.members), func(m *member) bool { return m.page == nil })
	if f.shown || len(ready) == len(f.members) {
		f.publish(joinPages(ready))
		f.shown = true
	}
	return swept(r.Sweep)
}
