package commands

import (
	"context"
	"io"
	"time"

	"ibkit/cmd/internal/app"
	"ibkit/fabric"
	"ibkit/internal/check"
	"ibkit/internal/check/local"
	"ibkit/internal/check/report"
	"ibkit/internal/offline/cables"
	"ibkit/internal/offline/source"
	"ibkit/umad"
)

func init() { register(checkCommand) }

// The exit statuses of check.
const (
	checkFaulty     = 1
	checkUsage      = 2
	checkIncomplete = 3
)

const checkInterval = 2 * time.Second

type checkRun struct {
	interval              time.Duration // 0 if not given
	since, plan, settings *string
	planColumns           cables.Columns
	expect                *string
	ledger                ledgerFile
	noPhysical            bool
	all                   bool // --all-fabrics
	expected              *check.Expectation
	views                 checkViews
	local                 checkLocal
}

func checkCommand() *app.Command {
	var c checkRun
	return &app.Command{
		Name:    "check",
		Group:   app.GroupDiagnose,
		Summary: "find what is wrong with the fabric",
		Description: `Reads the whole fabric and prints one finding for each physical cause, worst first. A finding names both
ends of the cable, the evidence and the next step. check does not need a cabling plan, and does not clear any counter.

It looks for links that are slow, stuck, disabled or flapping, or that have errors, and for nodes that do not answer. It
compares the cabling with the rest of the fabric, or with a plan or a snapshot. It looks for duplicate GUIDs and LIDs,
problems with subnet managers, and firmware that differs from the rest. It also checks routes, credit loops, partitions,
service levels and multicast trees. An error counter is a fault only if it rises between two samples, and by too much to
be chance.

Each finding has a severity. An error means that traffic is lost. A warning means that speed or redundancy is lost. Info
is only a note, and the fabric is still healthy.

On NVIDIA's devices, check also reads the physical layer. It looks for weak signals, which the counters do not show
because error correction repairs the errors. It also looks for light levels and temperatures outside a module's limits,
failed fans and hot switches. It uses the bit error ratios (BER) that the firmware reports, which cover the time since
they were last cleared.

--hosts limits the report to the paths between the hosts of a job. --local checks only whether this host is ready for a
job: it reads the state, rate, verbs device, PCIe path and error counters of each physical port, and on RoCE also its GID
and MTU. With --local, --expect can list groups of ports, such as 8x400,2x200, and a group may end in :ib or :roce. With
--state, a link that went down three times in twelve hours makes the host unfit. A lost or damaged state file does not.

The last lines say how much of the fabric was read, and which checks could not run. A long report is shortened unless you
give -v; --json always has everything. Set NO_COLOR to turn colour off.`,
		Sections: []app.Section{{Title: "Lines of the settings file", Terms: []app.Term{
			{
				Name: "silence KIND [PLACE] [until YYYY-MM-DD]",
				Text: "Hide findings. PLACE is a name or a GUID, optionally with a port number in brackets; * matches any kind or any text.",
			},
			{
				Name: "threshold ber_warning|ber_error RATE",
				Text: "A link with a symbol BER above RATE gets a warning (default: 1e-15) or an error (default: 1e-12).",
			},
			{
				Name: "threshold effective_ber_warning|raw_ber_warning RATE",
				Text: "A signal is weak if its BER reaches RATE after error correction (default: 1e-12) or before it (default: 1e-4).",
			},
			{
				Name: "threshold light_margin|module_temperature_margin N",
				Text: "Warn N decibels, or N degrees, before a module reaches its own limit (default: 0).",
			},
			{Name: "threshold switch_temperature DEGREES", Text: "A switch is too hot at this temperature (default: the switch's own limit)."},
			{Name: "threshold COUNTER N", Text: "How much an error counter may rise in an hour. COUNTER is its name in perfquery."},
			{
				Name: "threshold congestion_info|congestion_warning PERCENT",
				Text: "A port that waits for this share of the time gets a note (default: 10) or a warning (default: never).",
			},
			{
				Name: "threshold link_losses|link_loss_hours N",
				Text: "With --state, a host is unfit if a link goes down this often (default: 3) in this many hours (default: 12).",
			},
			{Name: "threshold roce_mtu BYTES", Text: "With --local, the smallest MTU that a RoCE port may have (default: any)."},
			{
				Name: "threshold roce_timeouts|roce_sequence_errors N",
				Text: "With --local, how many of these a RoCE port may count in an hour (default: any number).",
			},
		}}},
		Examples: []app.Example{
			{Args: "--demo", Text: "Try it on a simulated cluster."},
			{Args: "--interval 12m", Text: "Watch long enough to see a BER of 1e-14 on a 400 Gb/s link."},
			{
				Args: "--since monday.ibsnap --plan cables.csv",
				Text: "Errors and lost links since Monday, and cables that are not where they belong.",
			},
			{Args: "--hosts 'gpu[001-064]'", Text: "Why is the job on these hosts slow?"},
			{Args: "--html fabric.html", Text: "Write a page for the person who will do the repairs."},
			{Args: "--local --expect 8x400", Text: "Is this host ready for a job, with eight ports of 400 Gb/s?"},
			{
				Args: "--local --expect 8x400,2x200 --state /var/lib/ibkit/host.json",
				Text: "In a job's prolog, check the compute and storage ports, and what has happened since earlier jobs.",
			},
		},
		Statuses: &app.Statuses{Help: 0, Usage: checkUsage, Failure: checkIncomplete},
		Exits: []app.Exit{
			{Status: 0, Text: "The fabric is healthy. With --local, the host is fit."},
			{Status: checkFaulty, Text: "There is at least one warning or error."},
			{Status: checkUsage, Text: "The command line is wrong, or a file that it names cannot be read."},
			{
				Status: checkIncomplete,
				Text:   "No fault was found, but not everything could be read. check always reports this, so --strict has no effect.",
			},
		},
		SeeAlso: []string{"snapshot", "diff", "ibqueryerrors", "iblinkinfo"},
		Common:  "zCPtyvd",
		Traits:  app.Reads | app.Sweeps | app.Names,
		Options: append([]app.Option{
			{
				Name: "interval", Arg: "TIME", Set: app.Duration(&c.interval),
				Help: "watch the counters for TIME (default: 2s, or none with --state; a snapshot uses the interval that it was taken with)",
			},
			{
				Name: "since", Arg: "FILE", Set: app.Given(&c.since, fileName),
				Help: "report the errors counted and the links lost since this snapshot",
			},
			{
				Name: "plan", Arg: "FILE", Set: app.Given(&c.plan, fileName),
				Help: "compare the cabling with a table of cables, or any file that --from reads",
			},
			planColumnsOption(&c.planColumns),
			{
				Name: "expect", Arg: "RATE", Set: app.Given(&c.expect, func(text string) (string, error) { return text, nil }),
				Help: "require this rate on every link, such as 400 or NDR; " +
					"8x400 also requires eight ports on each host, and 8 requires only the ports",
			},
			app.AllFabricsOption(&c.all, "check each fabric of this host; "+
				"with --since, --plan or --html, a file name such as x.csv then means x.NAME.csv for each fabric"),
			{Name: "no-physical", Set: app.Flag(&c.noPhysical), Help: "do not read signals, modules and switch hardware"},
			c.ledger.option("read the ledger of isolated ports and repairs from FILE"),
			{Name: "settings", Arg: "FILE", Set: app.Given(&c.settings, fileName), Help: "silence findings and set thresholds"},
		}, append(c.views.options(), c.local.options()...)...),
		Results: []any{report.Report{}, local.Report{}, report.Fabrics{}},
		Run:     c.run,
	}
}

func (c *checkRun) run(ctx context.Context, env *app.Env, operands []string) error {
	if err := app.Operands(operands, 0, 0); err != nil {
		return err
	}
	if c.planColumns != nil && c.plan == nil {
		return errColumnsWithoutPlan()
	}
	wantsFabric := c.since != nil || c.plan != nil || c.views.hosts != nil || c.views.page != ""
	if c.local.wanted && wantsFabric {
		return app.Usagef("--local reads only this host, so it cannot be used with --since, --plan, --hosts or --html")
	}
	if c.local.wanted && c.ledger != "" {
		return app.Usagef("--local reads only this host, so it cannot be used with --ledger")
	}
	if c.local.state != nil && !c.local.wanted {
		return app.Usagef("--state keeps the counters of this host, so it needs --local; for a fabric, use --since")
	}
	if c.views.static && c.views.hosts == nil {
		return app.Usagef("--static-routes needs --hosts")
	}
	if err := c.parseExpectation(); err != nil {
		return app.ExitWith(checkUsage, err)
	}
	env.TuneForSweep()
	if c.all {
		return c.runAll(ctx, env)
	}
	options, scope, err := c.readFiles(ctx, env)
	if err != nil {
		return app.ExitWith(checkUsage, err)
	}
	if c.local.wanted {
		return c.local.run(ctx, env, scope.Interval, options.Settings)
	}
	seen, err := c.observe(ctx, env, scope)
	if err != nil {
		return err
	}
	options = c.withViews(options)
	return c.views.print(env, check.Judge(seen, options), seen, options)
}

// withViews comes after discovery, which finds the hosts of the job.
func (c *checkRun) withViews(options check.Options) check.Options {
	options.Job, options.StaticRoutes, options.Expected = c.views.job, c.views.static, c.expected
	return options
}

// parseExpectation comes after all options, since --local decides what a bare number means.
func (c *checkRun) parseExpectation() error {
	if c.expect == nil {
		return nil
	}
	var err error
	if c.local.wanted {
		c.local.expected = new(local.Expectation)
		*c.local.expected, err = local.ParseExpectation(*c.expect)
	} else {
		c.expected = new(check.Expectation)
		*c.expected, err = check.ParseExpectation(*c.expect)
	}
	return err
}

// readFiles comes before the sweep, so that a slip in a file costs the fabric nothing.
func (c *checkRun) readFiles(ctx context.Context, env *app.Env) (options check.Options, scope check.Scope, err error) {
	options.Names, scope.Options, scope.Interval = env.Names(), env.SweepOptions(), c.interval
	scope.NoPhysical, scope.StaticRoutes = c.noPhysical, c.views.static
	if c.interval == 0 && c.local.state == nil && (c.since == nil || env.Offline()) {
		scope.Interval = checkInterval
	}
	if c.settings != nil {
		options.Settings, err = check.LoadSettings(*c.settings, time.Now())
	}
	if !c.local.wanted && err == nil {
		options.Ledger, err = c.ledger.load(env)
	}
	if c.plan != nil && err == nil {
		options.Plan, err = source.Cables(*c.plan, c.planColumns)
		scope.Plan = options.Plan
	}
	if c.since != nil && err == nil {
		scope.Before, scope.Earlier, err = lastSample(ctx, env, *c.since)
	}
	if !c.local.wanted && err == nil {
		err = env.ReadKeys()
	}
	if err == nil {
		_, err = env.Capture()
	}
	return options, scope, err
}

// lastSample returns the graph of a snapshot, and the counters with which it ends.
func lastSample(ctx context.Context, env *app.Env, path string) (*fabric.Fabric, *fabric.Reading, error) {
	file, err := env.Load(path)
	if err != nil {
		return nil, nil, err
	}
	return file.LastCounters(ctx, env.SkipFDR10)
}

func (c *checkRun) observe(ctx context.Context, env *app.Env, scope check.Scope) (*check.Observations, error) {
	client, err := env.Client()
	if err != nil {
		return nil, err
	}
	discover := func() (*fabric.Fabric, *check.Job, error) {
		f, err := env.DiscoverQuietly(ctx, fabric.DiscoverOptions{})
		if err == nil {
			err = c.views.findJob(env, f)
		}
		return f, c.views.job, err
	}
	seen, err := check.Observe(ctx, client, discover, scope)
	if err != nil {
		return nil, err
	}
	return seen, noteOrigin(env, seen, client.Port())
}

// noteOrigin tells when and from where the fabric was seen. A listing or a cache file knows neither.
func noteOrigin(env *app.Env, seen *check.Observations, used umad.LocalPort) error {
	taken := time.Now()
	if capture, _ := env.Capture(); capture != nil { // discovery would have failed on its error
		taken = capture.Time
		if capture.Machine == nil {
			seen.Time = taken
			return nil
		}
	}
	host, err := env.Host()
	if err != nil {
		return err
	}
	ports, _ := umad.Ports(host) // one of them has just been used, and the others only add a remark
	seen.SeenFrom(taken, used, ports)
	return nil
}

// warnOfSilences names the silences that hide nothing because their place is not there.
func warnOfSilences(env *app.Env, unmatched []report.UnmatchedSilence) {
	const most = 10
	for _, u := range unmatched[:min(len(unmatched), most)] {
		env.Notef("warning: settings, %s", u)
	}
	if rest := len(unmatched) - most; rest > 0 {
		env.Notef("warning: settings: %d more silences match no node; --json lists them", rest)
	}
}

// checkReport is the report on a fabric or on a host.
type checkReport interface {
	WriteText(io.Writer, report.Style)
}

// printCheck prints a report, and ends the command with the status of its verdict.
func printCheck(env *app.Env, r checkReport, verdict report.Verdict) error {
	if err := env.Print(r, styled(env, r.WriteText)); err != nil {
		return err
	}
	switch verdict {
	case report.Faulty:
		return app.ExitWith(checkFaulty, nil)
	case report.Unsure:
		return app.ExitWith(checkIncomplete, nil)
	default:
		return nil
	}
}
