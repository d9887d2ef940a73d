package commands

import (
	"context"
	"errors"
	"io"
	"strings"
	"time"

	"ibkit/cmd/internal/app"
	"ibkit/fabric"
	"ibkit/internal/check"
	"ibkit/internal/fault"
	"ibkit/internal/lists"
	"ibkit/internal/names/place"
	"ibkit/internal/survey/physical"
	"ibkit/internal/tool/cable"
)

func init() { register(cableCommand) }

type cableRun struct {
	reader           cable.Reader
	where            *place.Place
	serial, settings string
	csv, histogram   bool
	blink            *time.Duration
	soak             time.Duration
	ledger           ledgerFile
}

func cableCommand() *app.Command {
	c := cableRun{reader: cable.Reader{Interval: time.Second}}
	return &app.Command{
		Name:     "cable",
		Group:    app.GroupDiagnose,
		Summary:  "show one cable in full, or list them all, worst first",
		Synopsis: []string{"[PLACE]", "PLACE --soak TIME", "PLACE --blink TIME"},
		Description: `With a PLACE, shows both ends of that cable: the rate, the bit error ratios (BER), the modules with their
temperature and light levels, the error counters, the last time that the link went down, the twin port that shares the
module, and the findings of check. A ! marks a value outside the module's own limits, which follow in parentheses.

It also works on a port that is down. It shows less for a device that does not have NVIDIA's registers. It discovers the
topology first, and after that it asks only about this cable.

Without a PLACE, it prints a line for each cable, worst first. It does the same if the PLACE is a whole switch, or a host
with several adapters. Each value comes from the worse end of the cable. A - marks a value that was not read.

Use --soak to test a repair. It watches only that link and counts only new errors; it does not clear any counter. It stops
as soon as the link fails. If the link passes, it prints an upper limit for the link's BER.

--blink is the only option that writes to the fabric. It changes only an LED.`,
		Sections: []app.Section{placeSection()},
		Examples: []app.Example{
			{Args: "--demo 'leaf02[34]'", Text: "A cable with errors, on a simulated cluster."},
			{Args: "gpu017", Text: "The cables of a host."},
			{Args: "--serial MT2243FT01234", Text: "Where is the cable with this label?"},
			{Args: "leaf02 17/2 --blink 10m", Text: "Show a technician the port."},
			{Args: "leaf02 34 --soak 15m", Text: "Test the new cable after a repair."},
		},
		Statuses: &app.Statuses{Help: 0, Usage: checkUsage, Failure: checkIncomplete},
		Exits: []app.Exit{
			{Status: 0, Text: "The cables were shown, with or without findings; or the link passed its soak."},
			{Status: checkFaulty, Text: "The link failed its soak."},
			{Status: checkIncomplete, Text: "The soak had no clear result, or there was a failure; standard error says why."},
		},
		SeeAlso: []string{"check", "inventory", "ibportstate"},
		Common:  "zCPtyvd",
		Traits:  app.Reads | app.Sweeps | app.Names | app.Writes,
		Options: []app.Option{
			{
				Name: "serial", Arg: "TEXT", Set: app.Parsed(&c.serial, parseSerial),
				Help: "find the cable with this serial number, or a part of it",
			},
			{Name: "csv", Set: app.Flag(&c.csv), Help: "print CSV, a row for each cable"},
			{Name: "histogram", Set: app.Flag(&c.histogram), Help: "also show how many symbols error correction repairs in each codeword"},
			{Name: "flags", Set: app.Flag(&c.reader.Flags), Help: "also read the modules' latched flags; reading them clears them"},
			{Name: "interval", Arg: "TIME", Set: app.Duration(&c.reader.Interval), Help: "watch the counters for TIME (default: 1s)"},
			{
				Name: "settings", Arg: "FILE", Set: app.Parsed(&c.settings, fileName),
				Help: "silence findings and set thresholds, as check does",
			},
			c.ledger.option("read the ledger of isolated ports and repairs from FILE"),
			{Name: "soak", Arg: "TIME", Set: app.Duration(&c.soak), Help: "watch the link for TIME, and say whether it passed or failed"},
			{Name: "blink", Arg: "TIME", Set: app.Given(&c.blink, parseBlink), Help: "make the port's LED blink for TIME; 0 stops it"},
		},
		Results: []any{cable.Result{}, cable.Soak{}, cable.Blink{}},
		Run:     c.run,
	}
}

func parseSerial(text string) (string, error) {
	if strings.TrimSpace(text) == "" {
		return "", fault.New(fault.BadInput, "the serial number is empty")
	}
	return strings.TrimSpace(text), nil
}

func parseBlink(text string) (d time.Duration, err error) {
	if text == "0" || text == "0s" {
		return 0, nil
	}
	if err := app.Duration(&d)(text); err != nil {
		return 0, err
	}
	if d > physical.LongestBlink {
		return 0, fault.New(fault.BadInput, "an LED can blink for at most %s", physical.LongestBlink)
	}
	return d, nil
}

func (c *cableRun) checkOptions(env *app.Env, hasPlace bool) error {
	acts, wantsDetail := c.blink != nil || c.soak > 0, c.histogram || c.reader.Flags
	switch {
	case c.blink != nil && c.soak > 0:
		return app.Usagef("--blink and --soak cannot be used together")
	case acts && (wantsDetail || c.csv):
		return app.Usagef("--blink and --soak cannot be used with --histogram, --flags or --csv")
	case c.csv && (env.JSON || wantsDetail):
		return app.Usagef("--csv cannot be used with --json, --histogram or --flags")
	case (acts || wantsDetail) && !hasPlace && c.serial == "":
		return app.Usagef("--blink, --soak, --histogram and --flags are for one cable, so they need a PLACE")
	case env.DryRun && c.blink == nil:
		return app.Usagef("--dry-run is for --blink; nothing else writes to the fabric")
	}
	return nil
}

// parse comes before anything is sent.
func (c *cableRun) parse(env *app.Env, operands []string) (err error) {
	if err := c.checkOptions(env, len(operands) > 0); err != nil {
		return err
	}
	if len(operands) > 0 {
		where, err := place.Parse(operands...)
		if err != nil {
			return err
		}
		c.where = &where
	}
	if c.reader.Check.Ledger, err = c.ledger.load(env); err != nil {
		return err
	}
	if c.settings != "" {
		c.reader.Check.Settings, err = check.LoadSettings(c.settings, time.Now())
	}
	return err
}

func (c *cableRun) run(ctx context.Context, env *app.Env, operands []string) error {
	if err := c.parse(env, operands); err != nil {
		return app.ExitWith(checkUsage, err)
	}
	if c.blink != nil {
		if err := env.AllowWrites(ctx); err != nil {
			return err
		}
	}
	ports, err := c.find(ctx, env)
	if err != nil {
		return err
	}
	switch {
	case c.blink != nil:
		result, err := c.reader.Blink(ctx, ports[0], *c.blink, env.DryRun)
		if err != nil {
			return err
		}
		return env.Print(result, app.View{Text: result.WriteText})
	case c.soak > 0:
		return c.runSoak(ctx, env, ports[0])
	}
	return c.show(ctx, env, ports)
}

// find discovers the fabric, and returns the ports that were asked for. It is one port if an option needs that.
func (c *cableRun) find(ctx context.Context, env *app.Env) (ports []*fabric.Port, err error) {
	env.TuneForSweep()
	r := &c.reader
	r.Fabric, err = env.DiscoverQuietly(ctx, fabric.DiscoverOptions{})
	if err != nil {
		return nil, err
	}
	r.Sweep, r.Check.Names = env.SweepOptions(), env.Names()
	r.Client, err = env.Client()
	if err != nil {
		return nil, err
	}
	needsOne := c.blink != nil || c.soak > 0 || c.histogram || r.Flags
	finder := placesIn(ctx, env, r.Fabric)
	switch {
	case c.where == nil:
		ports, err = cable.Sockets(r.Fabric), env.LocalPortDown(r.Fabric)
	case needsOne && c.serial == "":
		ports = make([]*fabric.Port, 1)
		ports[0], err = finder.Port(*c.where)
	default:
		ports, err = finder.Ports(*c.where)
	}
	if errors.Is(err, fault.NotFound) {
		if facing := r.Check.Ledger.PortsFacing(finder, *c.where); len(facing) == 1 || len(facing) > 1 && !needsOne {
			ports, err = facing, nil
		}
	}
	if err != nil || c.serial == "" {
		return ports, err
	}
	ports, err = r.WithSerial(ctx, ports, c.serial)
	if needsOne && len(ports) > 1 {
		return nil, fault.New(fault.Ambiguous, "%d links have a module with that serial number", len(ports)).
			Advise("--serial alone lists them; then name one by its PLACE")
	}
	return ports, err
}

func (c *cableRun) show(ctx context.Context, env *app.Env, ports []*fabric.Port) (err error) {
	var result *cable.Result
	var view app.View
	if isNamed := c.where != nil || c.serial != ""; isNamed && len(ports) == 1 {
		result, err = c.reader.One(ctx, ports[0])
		view.Text = func(w io.Writer) { result.WriteScreen(w, checkStyle(env), c.histogram) }
	} else {
		result, err = c.reader.List(ctx, lists.Filter(ports, physical.HasSocket))
		view.Text = func(w io.Writer) { result.WriteTable(w, checkStyle(env)) }
	}
	if err != nil {
		return err
	}
	if c.csv {
		view.Text = result.WriteCSV
	}
	env.ReportGaps(result.Gaps)
	return env.Print(result, view)
}

// runSoak tells its progress ten times, and at least once a minute.
func (c *cableRun) runSoak(ctx context.Context, env *app.Env, p *fabric.Port) error {
	var due time.Duration
	result, failure := c.reader.Soak(ctx, p, c.soak, func(s *cable.Soak) {
		if s.Watched >= due {
			env.Notef("soaking: %s", s.Progress())
			due += min(c.soak/10, time.Minute)
		}
	})
	if result == nil {
		return failure
	}
	if err := env.PrintPartial(result, styled(env, result.WriteText), failure); err != nil {
		return err
	}
	switch result.Verdict {
	case cable.Failed:
		return app.ExitWith(checkFaulty, nil)
	case cable.Unsure:
		return app.ExitWith(checkIncomplete, nil)
	}
	return nil
}
