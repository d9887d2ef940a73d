package commands

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/netip"
	"sync"
	"time"

	"ibkit/cmd/internal/app"
	"ibkit/internal/atomicfile"
	"ibkit/internal/check"
	"ibkit/internal/fault"
	"ibkit/internal/hostaddr"
	"ibkit/internal/httpd"
	"ibkit/internal/offline/source"
	"ibkit/internal/survey/watch"
	"ibkit/internal/tool/exporter"
)

func init() { register(exporterCommand) }

const exporterPort = 9315

type exporterRun struct {
	listen                   *netip.AddrPort
	textfile, plan, settings *string
	once                     bool
	schedule                 watch.Schedule

	site               *exporter.Site // nil unless it listens
	pages              exporter.Exporter
	sweep, file, rules trouble
}

func exporterCommand() *app.Command {
	x := exporterRun{schedule: watch.Schedule{Interval: 30 * time.Second}}
	return &app.Command{
		Name:    "exporter",
		Group:   app.GroupMonitor,
		Summary: "serve the fabric's counters and findings to Prometheus",
		Description: `Reads the counters of every cabled port on its own schedule and serves the last sweep at /metrics, so a scrape
			costs the fabric nothing. One exporter covers a subnet. It sends only queries and clears no counter; a counter that
			it could not read is absent, not zero.

			It outlives a change of subnet manager and the loss of its adapter, and discovers the topology again when links or LIDs
			change. Standard error tells when trouble starts and ends; -v adds a line for each sweep, and --json prints one.
			There is no TLS and no authentication: listen beyond loopback only on a network that you trust.`,
		Sections: []app.Section{{Title: "Metrics", Terms: []app.Term{
			{Name: "infiniband_port_*_total", Text: "The counters, by the node's guid and the port, such as infiniband_port_transmit_bytes_total."},
			{Name: "infiniband_port_info", Text: "The same labels, with the node's name, the link's width and speed, and the other end."},
			{Name: "infiniband_check_findings", Text: "What check finds without forwarding tables, by kind and severity."},
			{Name: "infiniband_sweep_*", Text: "The success, age, duration and coverage of the last sweep."},
		}}},
		Examples: []app.Example{
			{Args: "--listen :9315", Text: "Serve on every address of this host."},
			{Args: "--textfile /var/lib/prometheus/node-exporter/infiniband.prom", Text: "Let node_exporter serve the page."},
			{Args: "--demo --once", Text: "Print the page of a simulated cluster."},
		},
		Exits:   []app.Exit{{Status: 0, Text: "It was stopped by SIGTERM or SIGINT, or the sweep of --once succeeded."}},
		SeeAlso: []string{"top", "check", "perfquery"},
		Common:  "zCPtyvd",
		Traits:  app.Reads | app.Sweeps | app.Names | app.Endless,
		Options: []app.Option{
			{Name: "listen", Arg: "ADDRESS", Set: app.Given(&x.listen, hostaddr.Parse), Help: "serve on HOST:PORT (default: 127.0.0.1:9315, unless --textfile is given)"},
			{Name: "textfile", Arg: "FILE", Set: app.Given(&x.textfile, fileName), Help: "replace FILE after each sweep, for node_exporter's textfile collector"},
			{Name: "interval", Arg: "TIME", Set: app.Duration(&x.schedule.Interval), Help: "read the counters every TIME (default: 30s)"},
			rediscoverOption(&x.schedule),
			{Name: "plan", Arg: "FILE", Set: app.Given(&x.plan, fileName), Help: "compare the cabling with a plan, as check does"},
			{Name: "settings", Arg: "FILE", Set: app.Given(&x.settings, fileName), Help: "silence findings and set thresholds, as check does; read for each sweep"},
			{Name: "once", Set: app.Flag(&x.once), Help: "sweep once, print the page or write --textfile, and exit"},
		},
		Results: []any{exporter.Sweep{}},
		Run:     x.run,
	}
}

func fileName(path string) (string, error) {
	if path == "" {
		return "", errors.New("the name of the file is empty")
	}
	return path, nil
}

func (x *exporterRun) run(ctx context.Context, env *app.Env, operands []string) error {
	if err := app.Operands(operands, 0, 0); err != nil {
		return err
	}
	switch {
	case x.once && x.listen != nil:
		return app.Usagef("--once and --listen do not go together")
	case x.textfile != nil:
		if err := atomicfile.Check(*x.textfile); err != nil {
			return err
		}
	case !x.once && x.listen == nil:
		x.listen = new(netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 0, 0, 1}), exporterPort))
	}
	watched, err := x.prepare(env)
	if err != nil {
		return err
	}
	if x.listen == nil {
		return x.export(ctx, env, watched)
	}

	listener, err := httpd.Listen(*x.listen)
	if err != nil {
		return err
	}
	env.Notef("serving http://%s/metrics", listener.Address)
	x.site = exporter.NewSite()
	var serving sync.WaitGroup
	defer serving.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	serving.Go(func() { httpd.Server{Handle: x.site.Handle}.Serve(ctx, listener) })
	if err := x.export(ctx, env, watched); err != nil {
		return err
	}
	<-ctx.Done() // a recording has ended, and its last page stays
	return nil
}

// prepare reads the files that the options name.
func (x *exporterRun) prepare(env *app.Env) (watched watch.Source, err error) {
	if watched, err = env.WatchSource(); err != nil {
		return watched, err
	}
	x.pages.Check.Names, x.pages.Interval, x.pages.Options = env.Names(), x.schedule.Interval, watched.Options
	if x.plan != nil {
		x.pages.Check.Plan, err = source.Cables(*x.plan)
	}
	return watched, cmp.Or(err, x.loadSettings())
}

// loadSettings is called for each sweep, since silences expire. A file with a slip leaves the settings as they were.
func (x *exporterRun) loadSettings() error {
	if x.settings == nil {
		return nil
	}
	settings, err := check.LoadSettings(*x.settings, time.Now())
	if err == nil {
		x.pages.Check.Settings = settings
	}
	return err
}

func (x *exporterRun) export(ctx context.Context, env *app.Env, watched watch.Source) error {
	var page *exporter.Page
	var sweep exporter.Sweep
	var last *watch.Round
	for round := range watch.Rounds(ctx, watched, x.schedule) {
		if last == nil && hopeless(round.Err) || watched.Recorded && round.Err != nil {
			return round.Err
		}
		x.rules.note(env, x.loadSettings(), "the settings are read again")
		page, sweep = x.pages.Page(ctx, round)
		if last = round; ctx.Err() != nil || x.once && !watched.Recorded {
			break
		}
		if !x.once {
			if err := x.publish(env, round, page, sweep); err != nil {
				return err
			}
		}
	}
	if !x.once || ctx.Err() != nil {
		return ctx.Err()
	}
	return x.finish(env, last, page, sweep)
}

// hopeless reports whether waiting cannot mend err, as it can a driver that has not loaded or a port that is down.
func hopeless(err error) bool {
	return errors.Is(err, fault.Permission) || errors.Is(err, fault.NotInfiniBand) || errors.Is(err, fault.BadInput) || errors.Is(err, fault.Usage)
}

func (x *exporterRun) publish(env *app.Env, round *watch.Round, page *exporter.Page, sweep exporter.Sweep) error {
	if x.site != nil {
		x.site.Publish(page)
	}
	if x.textfile != nil {
		x.file.note(env, writePage(*x.textfile, page), *x.textfile+" is written again")
	}
	x.sweep.note(env, round.Trouble(), allAnswer)
	if env.Verbose > 0 && sweep.Error == nil {
		env.Notef("read %d of %d ports in %v", *sweep.PortsRead, *sweep.PortsKnown, sweep.Duration.Round(time.Millisecond))
	}
	return env.Stream(sweep, app.View{})
}

// finish ends --once. Even a failed sweep replaces the file, lest old counters pass for new ones.
func (x *exporterRun) finish(env *app.Env, round *watch.Round, page *exporter.Page, sweep exporter.Sweep) error {
	view := app.View{Text: func(w io.Writer) { page.WriteText(w) }}
	if x.textfile != nil {
		if err := writePage(*x.textfile, page); err != nil {
			return err
		}
		view = app.View{}
	}
	if round.Err != nil {
		return round.Err
	}
	env.ReportGaps(round.Gaps())
	return env.Stream(sweep, view)
}

func writePage(path string, page *exporter.Page) error {
	return atomicfile.Write(path, func(w io.Writer) error {
		page.WriteText(w)
		return nil
	})
}
