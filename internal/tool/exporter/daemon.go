package exporter

import (
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"ibkit/internal/atomicfile"
	"ibkit/internal/check"
	"ibkit/internal/check/report"
	"ibkit/internal/fault"
	"ibkit/internal/lists"
	"ibkit/internal/offline/ledger"
	"ibkit/internal/survey/watch"
	"ibkit/internal/text/words"
)

// Daemon sweeps a fabric on a schedule, and publishes a page after each sweep.
type Daemon struct {
	Source   watch.Source
	Schedule watch.Schedule
	Check    check.Options // its Settings come from SettingsFile
	// PhysicalInterval is the least time between two readings of the physical layer. With 0 it is never read.
	PhysicalInterval time.Duration

	// Fabrics, if set, takes the place of Source and Check. Each call returns the fabrics that have come up since the last.
	Fabrics func(context.Context) ([]Fabric, error)

	SettingsFile string // optional
	LedgerFile   string // optional, and need not exist yet
	Textfile     string // optional; replaced after each sweep

	Log     watch.Log
	Verbose bool // log each sweep, and each connection that fails

	pages     Exporter
	tasks     []*task
	site      *Site // nil unless it serves
	sweeping  watch.Failure
	writing   watch.Failure
	unmatched string
}

// Result is a sweep and its page.
type Result struct {
	Round *watch.Round
	Page  *Page
	Sweep Sweep
}

// Once sweeps one time, or plays a recording to its end. Even a failed sweep replaces the Textfile, so that
// old counters do not pass for new ones.
func (d *Daemon) Once(ctx context.Context) (Result, error) {
	if err := d.prepare(); err != nil {
		return Result{}, err
	}
	var last Result
	for round := range watch.Rounds(ctx, d.Source, d.Schedule) {
		var err error
		last, err = d.finishRound(ctx, round)
		if err != nil {
			return Result{}, err
		}
		if !d.Source.Recorded {
			break
		}
	}
	if err := ctx.Err(); err != nil {
		return Result{}, err
	}
	if err := d.writeTextfile(last.Page); err != nil {
		return Result{}, err
	}
	return last, last.Round.Err
}

// Run sweeps until ctx or a recording ends, and calls swept after it has published each page.
func (d *Daemon) Run(ctx context.Context, swept func(Sweep) error) error {
	if err := d.prepare(); err != nil {
		return err
	}
	return d.loop(ctx, swept)
}

// Serve is Run, and serves the latest page until ctx ends. The last page of a recording stays.
func (d *Daemon) Serve(ctx context.Context, endpoint Endpoint, swept func(Sweep) error) error {
	if err := d.prepare(); err != nil {
		return err
	}
	server, err := listen(endpoint)
	if err != nil {
		return err
	}
	d.Log.Notef("serving %s/metrics", server.url())
	if server.certificates != nil {
		d.tasks = append(d.tasks, &task{
			every: time.Minute, recovered: "the TLS files are read again",
			run: func(context.Context, *watch.Round) error { return server.certificates.load() },
		})
	}
	if d.Verbose {
		server.logTo(d.Log)
	}
	d.site = NewSite()

	running, stop := context.WithCancel(ctx)
	defer stop()
	served := make(chan error, 1)
	go func() {
		served <- server.serve(running, d.site)
		stop()
	}()
	err = d.loop(running, swept)
	if err != nil {
		stop()
	}
	if serveErr := <-served; serveErr != nil {
		return serveErr
	}
	return err
}

// prepare lists the tasks. A settings file that cannot be read is fatal only here, at the start.
func (d *Daemon) prepare() error {
	d.pages = Exporter{Check: d.Check, Interval: d.Schedule.Interval, Options: d.Source.Options}
	if d.Fabrics != nil {
		return nil // each fabric has tasks of its own
	}
	if d.PhysicalInterval > 0 {
		d.tasks = append(d.tasks, &task{
			every: d.PhysicalInterval, asksFabric: true, run: d.pages.readPhysical, recovered: "the physical layer is read again",
		})
	}
	if d.LedgerFile != "" {
		d.tasks = append(d.tasks, &task{run: d.loadLedger, recovered: "the ledger is read again"})
	}
	if d.SettingsFile == "" {
		return nil
	}
	d.tasks = append(d.tasks, &task{
		recovered: "the settings are read again", // for each sweep, since silences expire
		run:       func(context.Context, *watch.Round) error { return d.loadSettings() },
	})
	return d.loadSettings()
}

// loadLedger leaves out a ledger that cannot be read, so that it hides nothing.
func (d *Daemon) loadLedger(context.Context, *watch.Round) (err error) {
	d.pages.Check.Ledger, err = ledger.LoadIfThere(d.LedgerFile)
	return err
}

// loadSettings leaves the settings as they were if the file has a mistake.
func (d *Daemon) loadSettings() error {
	settings, err := check.LoadSettings(d.SettingsFile, time.Now())
	if err != nil {
		return err
	}
	d.pages.Check.Settings = settings
	return nil
}

func (d *Daemon) loop(ctx context.Context, swept func(Sweep) error) error {
	if d.Fabrics != nil {
		return d.loopAll(ctx, swept)
	}
	for round := range watch.Rounds(ctx, d.Source, d.Schedule) {
		result, err := d.finishRound(ctx, round)
		if err != nil {
			return err
		}
		d.publish(result.Page)
		d.logSweep(result)
		if err := swept(result.Sweep); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// finishRound runs the tasks that are due and makes the round's page. It fails only if the daemon must stop.
func (d *Daemon) finishRound(ctx context.Context, round *watch.Round) (Result, error) {
	first := d.pages.sweeps == 0
	if round.Err != nil && (d.Source.Recorded || first && isFatal(round.Err)) {
		return Result{}, round.Err
	}
	for _, t := range d.tasks {
		t.runIfDue(ctx, round, d.Log)
	}
	page, sweep := d.pages.Page(ctx, round)
	d.warnOfSilences()
	return Result{Round: round, Page: page, Sweep: sweep}, ctx.Err()
}

// warnOfSilences logs the silences that match no node, when they are not the ones that it logged last.
func (d *Daemon) warnOfSilences() {
	text := words.Series(lists.Map(d.pages.unmatched, report.UnmatchedSilence.String))
	if text != "" && text != d.unmatched {
		d.Log.Notef("warning: %s: %s", d.SettingsFile, text)
	}
	d.unmatched = text
}

// isFatal reports whether waiting cannot mend err, as it can a driver that has not loaded or a port that is down.
func isFatal(err error) bool {
	fatal := []fault.Kind{fault.Permission, fault.NotInfiniBand, fault.BadInput, fault.Usage}
	return slices.ContainsFunc(fatal, func(kind fault.Kind) bool { return errors.Is(err, kind) })
}

func (d *Daemon) publish(page *Page) {
	if d.site != nil {
		d.site.Publish(page)
	}
	d.writing.Report(d.Log, d.writeTextfile(page), d.Textfile+" is written again")
}

func (d *Daemon) logSweep(r Result) {
	d.sweeping.Report(d.Log, r.Round.Trouble(), watch.AllAnswer)
	if d.Verbose && r.Sweep.Error == nil {
		d.Log.Notef("read %d of %d ports in %v", *r.Sweep.PortsRead, *r.Sweep.PortsKnown, r.Sweep.Duration.Round(time.Millisecond))
	}
}

func (d *Daemon) writeTextfile(page *Page) error {
	if d.Textfile == "" {
		return nil
	}
	return atomicfile.Write(d.Textfile, func(w io.Writer) error {
		page.WriteText(w)
		return nil
	})
}
