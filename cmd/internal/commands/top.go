package commands

import (
	"context"
	"iter"
	"os"
	"sync"
	"time"

	"ibkit/cmd/internal/app"
	"ibkit/fabric"
	"ibkit/internal/check"
	"ibkit/internal/fault"
	"ibkit/internal/survey/watch"
	"ibkit/internal/text/words"
	"ibkit/internal/tool/top"
)

func init() { register(topCommand) }

type topRun struct {
	schedule     watch.Schedule
	view         top.View
	open         string
	hosts        []string
	count, limit uint32
	local, plain bool
}

func topCommand() *app.Command {
	t := topRun{schedule: watch.Schedule{Interval: 2 * time.Second}, view: top.View{Order: top.ByLoad}}
	return &app.Command{
		Name:    "top",
		Group:   app.GroupMonitor,
		Summary: "watch the traffic, stalls and errors of every link",
		Description: `Shows each link with the names of both ends. The columns are the Gb/s that the first end sends and
receives, the load of the busier direction as a share of the line rate, the share of time that the link was stalled, and
the errors since top started. A stall is marked "out" if the first end waits more, and "in" if the second end waits more.
A - marks a value that was not read, and a > means "at least". top does not clear any counter.

On a terminal, it redraws the screen. If the output is not a terminal, or with --plain, --count or --json, it prints a
table or a line of JSON for each interval. From a snapshot it shows one table, calculated from the two samples of the
counters.`,
		Sections: []app.Section{{Title: "Keys", Terms: []app.Term{
			{Name: "Up, Down, PgUp, PgDn", Text: "Select a link. The lines below the table describe its ends."},
			{Name: "Enter", Text: "Open its switch. In a switch, follow the link to the next one."},
			{Name: "Esc", Text: "Clear the filter, or go back."},
			{Name: "/", Text: "Filter, as --filter does."},
			{Name: "l, t, s, e, n", Text: "Sort by load, traffic, stall, errors or name; r reverses."},
			{Name: "Space", Text: "Pause the screen."},
			{Name: "q", Text: "Quit."},
		}}},
		Examples: []app.Example{
			{Args: "--demo", Text: "Try it on a simulated cluster."},
			{Args: "--hosts 'gpu[001-064]' --sort stall", Text: "Where does the job on these hosts wait?"},
			{Args: "--local", Text: "Watch this host's ports, RoCE included. It needs no root."},
			{Args: "--sort errors --interval 1m --limit 10 -n 1", Text: "Print the ten links that have the most errors in a minute."},
		},
		SeeAlso: []string{"exporter", "check", "perfquery"},
		Common:  "zCPtyd",
		Traits:  app.Reads | app.Sweeps | app.Names | app.Endless,
		Options: []app.Option{
			{Name: "local", Set: app.Flag(&t.local), Help: "watch this host's ports, from sysfs; -C and -P choose among them"},
			{
				Name: "interval", Short: 'i', Arg: "TIME", Set: app.Duration(&t.schedule.Interval),
				Help: "read the counters every TIME (default: 2s)",
			},
			{
				Name: "sort", Arg: "ORDER", Set: app.Parsed(&t.view.Order, top.ParseOrder),
				Help: "load (the default), traffic, stall, errors or name",
			},
			{
				Name: "filter", Arg: "WORDS", Set: app.Text(&t.view.Filter),
				Help: "show only the links that have all of these words in a name, a GUID, the rate or the note",
			},
			{Name: "switch", Arg: "NAME", Set: app.Text(&t.open), Help: "show the links of the switch with that name or GUID"},
			{
				Name: "hosts", Arg: "LIST", Set: addHosts(&t.hosts),
				Help: "watch only the links that these hosts, such as 'gpu[001-064]', may use to talk to each other",
			},
			{Name: "plain", Set: app.Flag(&t.plain), Help: "print tables, even on a terminal"},
			{
				Name: "count", Short: 'n', Arg: "N", Set: app.Parsed(&t.count, app.Between[uint32](1, 1<<32-1)),
				Help: "print N tables and exit",
			},
			{
				Name: "limit", Arg: "N", Set: app.Parsed(&t.limit, app.Between[uint32](1, 1<<31-1)),
				Help: "print only the first N links of each table",
			},
			rediscoverOption(&t.schedule),
		},
		Results: []any{top.Frame{}},
		Run:     t.run,
	}
}

func (t *topRun) run(ctx context.Context, env *app.Env, operands []string) error {
	if err := app.Operands(operands, 0, 0); err != nil {
		return err
	}
	if t.local && (env.Offline() || t.open != "" || t.hosts != nil) {
		return app.Usagef("--local watches this host, and cannot be used with --from, --demo, --switch or --hosts")
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	frames, err := t.frames(ctx, env)
	if err != nil {
		return err
	}
	next, finish := iter.Pull(frames)
	defer finish()
	first, err := t.first(ctx, env, next)
	if err != nil {
		return err
	}
	wantsText := t.plain || t.count > 0 || env.JSON
	hasScreen := app.IsTerminal(env.Stdout) && os.Getenv("TERM") != "dumb"
	if wantsText || !hasScreen {
		return t.print(ctx, env, first, next)
	}
	screen, err := top.OpenScreen(topTitle(env))
	if err != nil {
		env.Warn(fault.New(fault.Unsupported, "cannot draw on this terminal: %w", err).Advise("check TERM, or use --plain"))
		return t.print(ctx, env, first, next)
	}

	var reading sync.WaitGroup
	defer reading.Wait()
	defer screen.Close()
	defer stop()
	later := make(chan *top.Frame)
	reading.Go(func() {
		defer close(later)
		for frame, ok := next(); ok; frame, ok = next() {
			select {
			case later <- frame:
			case <-ctx.Done():
			}
		}
	})
	screen.Run(ctx, t.view, first, later)
	return nil
}

func topTitle(env *app.Env) string {
	if env.Offline() {
		return "RECORDED"
	}
	return "ibkit top"
}

// frames yields until ctx or a recording ends.
func (t *topRun) frames(ctx context.Context, env *app.Env) (iter.Seq[*top.Frame], error) {
	if t.local {
		tree, err := env.LiveHost.Sysfs()
		host := top.Local{Tree: tree, Device: env.Config.Device, Port: int(env.Config.Port)}
		return func(yield func(*top.Frame) bool) {
			for {
				if frame := host.Frame(time.Now); !yield(frame) || !watch.Pause(ctx, frame.Time, t.schedule.Interval) {
					return
				}
			}
		}, err
	}
	source, err := env.WatchSource()
	if t.hosts != nil {
		source.Choose = t.jobPorts(env)
	}
	tracker := top.Tracker{Names: env.Names(), Options: source.Options}
	return func(yield func(*top.Frame) bool) {
		for round := range watch.Rounds(ctx, source, t.schedule) {
			if !yield(tracker.Frame(ctx, round)) {
				return
			}
		}
	}, err
}

// jobPorts looks the hosts up after each discovery. Only the first one complains of those that are missing: later on,
// their links are shown as gone.
func (t *topRun) jobPorts(env *app.Env) func(*fabric.Fabric) ([]*fabric.Port, error) {
	started := false
	return func(f *fabric.Fabric) ([]*fabric.Port, error) {
		job, err := check.FindJob(f, env.Names(), t.hosts)
		if err != nil && started {
			return nil, nil
		} else if err != nil {
			return nil, err
		}
		ports := top.JobPorts(f, job.Owns)
		if missing := job.NotFound(); len(missing) > 0 && !started {
			err := fault.New(fault.NotFound, "no adapter in the fabric belongs to %s", words.Series(missing))
			if len(ports) == 0 {
				return nil, err.Advise("'ibkit check --hosts' shows whether they do not answer")
			}
			env.ReportMissing(err)
		}
		started = true
		return ports, nil
	}
}

// first returns the frame to start with, and finds the switch of --switch in it.
func (t *topRun) first(ctx context.Context, env *app.Env, next func() (*top.Frame, bool)) (*top.Frame, error) {
	frame, ok := next()
	if ok && frame.Error == nil && env.Offline() {
		frame, ok = next()
	}
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case !ok:
		return nil, fault.New(fault.NotCaptured, "rates need two samples of the counters, and this file has fewer").
			Advise("'ibkit snapshot --interval 10s' takes two")
	case frame.Error != nil || t.open == "":
		return frame, frame.Error
	}
	var err error
	t.view.Switch, err = frame.FindSwitch(t.open)
	return frame, err
}

// print leaves out a first frame, which has no rates. It fails if the last one could not be read.
func (t *topRun) print(ctx context.Context, env *app.Env, frame *top.Frame, next func() (*top.Frame, bool)) error {
	var failure watch.Failure
	var printed uint32
	for ok := true; ok; frame, ok = next() {
		if frame.Elapsed == nil && frame.Error == nil {
			continue
		}
		shown := *frame
		shown.Links = t.view.Select(frame)
		if t.limit > 0 {
			shown.Links = shown.Links[:min(len(shown.Links), int(t.limit))]
		}
		if err := env.Stream(shown, app.View{Text: shown.WriteText}); err != nil {
			return err
		}
		printed++
		if printed == t.count || env.Offline() {
			env.ReportGaps(frame.Gaps)
			return frame.Error
		}
		failure.Report(env, frame.Trouble, watch.AllAnswer)
	}
	return ctx.Err()
}
