package commands

import (
	"context"
	"io"
	"os"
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
		Description: `Reads the whole fabric and prints one finding for each physical cause, worst first, with both ends of the cable,
			the evidence and the next step. It needs no plan, and clears no counter.

			It looks for links that are slow, stuck, disabled, flapping or taking errors; for silent nodes; for cabling that departs
			from the fabric's own tiers, a plan or a snapshot; for duplicate GUIDs and LIDs, subnet managers and odd firmware; and for
			broken routes, credit loops, partitions, service levels and multicast trees. Errors count only if they rise between two
			samples, by more than chance. An error loses traffic, a warning costs speed or redundancy, and info leaves the fabric healthy.

			On NVIDIA's devices it also reads the physical layer. It looks for weak signals, which error correction hides from the
			counters; for light or temperature beyond a module's limits; and for failed fans and hot switches. It judges the
			firmware's own bit error ratios, which cover the time since their last clear.

			--hosts narrows the report to the paths of a job. --local asks instead whether this host is fit for one: the state, rate,
			PCIe link and error counters of each port.

			The last lines say how much was read, and which checks could not run. A long report is cut short unless -v is given;
			--json always has all. NO_COLOR turns colour off.`,
		Sections: []app.Section{{Title: "Lines of the settings file", Terms: []app.Term{
			{
				Name: "silence KIND [PLACE] [until YYYY-MM-DD]",
				Text: "Hide findings. PLACE is a name or a GUID, with a port in brackets if need be; * stands for any kind or any text.",
			},
			{
				Name: "threshold ber_warning|ber_error RATE",
				Text: "The symbol error rates above which a link is a warning (1e-15) and an error (1e-12).",
			},
			{
				Name: "threshold effective_ber_warning|raw_ber_warning RATE",
				Text: "The error rates after (1e-12) and before (1e-4) error correction from which a signal is weak.",
			},
			{
				Name: "threshold light_margin|module_temperature_margin N",
				Text: "Warn N decibels, or N degrees, before a module's own limit (0).",
			},
			{Name: "threshold switch_temperature DEGREES", Text: "The temperature from which a switch is hot (its own limit)."},
			{Name: "threshold COUNTER N", Text: "How far an error counter, named as in perfquery, may rise in an hour."},
			{
				Name: "threshold congestion_info|congestion_warning PERCENT",
				Text: "The share of the time that a port must wait to be noted (10), and to be a warning (never).",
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
			{Args: "--html fabric.html", Text: "A page to send to whoever goes to the racks."},
			{Args: "--local --expect 8x400", Text: "Is this host fit for a job, with eight ports of 400 Gb/s?"},
		},
		Statuses: &app.Statuses{Help: 0, Usage: checkUsage, Failure: checkIncomplete},
		Exits: []app.Exit{
			{Status: 0, Text: "The fabric is healthy."},
			{Status: checkFaulty, Text: "There are findings of warning or above."},
			{Status: checkUsage, Text: "The command line is wrong, or a file that it names cannot be read."},
			{
				Status: checkIncomplete,
				Text:   "Nothing was found, but not everything could be seen. So check is always strict, and --strict changes nothing.",
			},
		},
		SeeAlso: []string{"snapshot", "diff", "ibqueryerrors", "iblinkinfo"},
		Common:  "zCPtyvd",
		Traits:  app.Reads | app.Sweeps | app.Names,
		Options: append([]app.Option{
			{
				Name: "interval", Arg: "TIME", Set: app.Duration(&c.interval),
				Help: "watch the counters for TIME (default: 2s; a snapshot has its own)",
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
				Help: "require a rate of every link, such as 400 or NDR; 8x400 also requires eight ports of each host, and 8 only that",
			},
			app.AllFabricsOption(&c.all, "check each fabric of this host; x.csv after --since, --plan or --html then means x.NAME.csv"),
			{Name: "no-physical", Set: app.Flag(&c.noPhysical), Help: "do not read signals, modules and switch hardware"},
			c.ledger.option("take isolated ports and repairs from FILE"),
			{Name: "settings", Arg: "FILE", Set: app.Given(&c.settings, fileName), Help: "silence findings and set thresholds"},
		}, append(c.views.options(), c.local.options()...)...),
		Results: []any{report.Report{}, local.Report{}, fabricsReport{}},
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
		return app.Usagef("--local reads only this host, so it does not go with --since, --plan, --hosts or --html")
	}
	if c.local.wanted && c.ledger != "" {
		return app.Usagef("--local reads only this host, so it does not go with --ledger")
	}
	if c.views.static && c.views.hosts == nil {
		return app.Usagef("--static-routes narrows the paths of --hosts, so it needs that option")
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
	if c.interval == 0 && (c.since == nil || env.Offline()) {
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

func checkStyle(env *app.Env) report.Style {
	return report.Style{
		Colour:  app.IsTerminal(env.Stdout) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb",
		Verbose: env.Verbose > 0,
		Width:   app.Columns(env.Stdout),
	}
}

// checkReport is the report on a fabric or on a host.
type checkReport interface {
	WriteText(io.Writer, report.Style)
}

// printCheck prints a report, and ends the command with the status of its verdict.
func printCheck(env *app.Env, r checkReport, verdict report.Verdict) error {
	if err := env.Print(r, app.View{Text: func(w io.Writer) { r.WriteText(w, checkStyle(env)) }}); err != nil {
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
