package commands

import (
	"context"
	"math"
	"net"
	"os"
	"strconv"
	"time"

	"ibkit/cmd/internal/app"
	"ibkit/fabric"
	"ibkit/internal/check"
	"ibkit/internal/fault"
	"ibkit/internal/offline/ledger"
	"ibkit/internal/tool/blame"
)

func init() { register(blameCommand) }

type blameRun struct {
	since, addresses *string
	interval         time.Duration
	ledger           ledgerFile
	records          *ledger.Ledger
	scene            blame.Scene
}

func blameCommand() *app.Command {
	b := blameRun{interval: checkInterval}
	return &app.Command{
		Name:     "blame",
		Group:    app.GroupDiagnose,
		Summary:  "find the link, switch or host that made a job fail",
		Synopsis: []string{"[LOG...]"},
		Description: `Reads the NCCL and UCX errors in a job's logs, or on standard input, and finds the fewest links, switches
or hosts that explain them. It follows each route in both directions. It ignores errors that are only a result of other
errors.

A file can also be a table of results from tests between pairs of hosts. Each row has two hosts, and pass, fail or a
bandwidth. A link or switch that carried a pair which passed is not a suspect.

blame also checks the fabric. If several suspects explain the same number of failures, those with a finding come first. If
the results fit several suspects equally well, blame lists them together and suggests a pair to test next.

If every error names the same peer, and that peer's links have no fault, blame lists that host first and says that the
fabric does not seem to be the cause. If the routes in the forwarding tables leave a third of the failures without a
suspect, blame assumes adaptive routing and tries every shortest path.

NCCL names a peer by its IP address. The system's resolver, or the file of --addresses, turns that address into a host
name. The last lines of the report count the errors that could not be matched to the fabric. Long lists are shortened
unless you give -v; --json always has everything.`,
		Examples: []app.Example{
			{Args: "slurm-4711.out", Text: "Why did this job fail?"},
			{Args: "--since monday.ibsnap --addresses /etc/hosts rank*.log", Text: "The same, if a link may have gone down since."},
			{Args: "pairs.csv", Text: "Which link makes these pairs slow?"},
		},
		Statuses: &app.Statuses{Help: 0, Usage: checkUsage, Failure: checkIncomplete},
		Exits: []app.Exit{
			{Status: 0, Text: "There is a suspect, or every pair passed."},
			{Status: checkUsage, Text: "The command line is wrong, or a file that it names cannot be read."},
			{Status: checkIncomplete, Text: "The input has no known error, nothing explains it, or the fabric could not be read."},
		},
		SeeAlso: []string{"check", "reach", "isolate"},
		Common:  "zCPtyvd",
		Traits:  app.Reads | app.Sweeps | app.Names,
		Options: []app.Option{
			{
				Name: "addresses", Arg: "FILE", Set: app.Given(&b.addresses, fileName),
				Help: "look up IP addresses in FILE, which has the form of /etc/hosts, instead of asking the resolver",
			},
			{
				Name: "since", Arg: "FILE", Set: app.Given(&b.since, fileName),
				Help: "use this earlier snapshot to find the peers and links that are down now",
			},
			{Name: "adaptive", Set: app.Flag(&b.scene.Adaptive), Help: "assume adaptive routing, under which a pair can take any shortest path"},
			{
				Name: "min-bandwidth", Arg: "N", Set: app.Parsed(&b.scene.MinBandwidth, parseBandwidth),
				Help: "count a bandwidth below N as a failure; N is in the table's unit (default: 80% of the upper quartile)",
			},
			intervalOption(&b.interval),
			b.ledger.option("read the ledger of isolated ports and repairs from FILE"),
		},
		Results: []any{blame.Result{}},
		Run:     b.run,
	}
}

func parseBandwidth(text string) (float64, error) {
	value, err := strconv.ParseFloat(text, 64)
	if err != nil || !(value > 0) || math.IsInf(value, 0) {
		return 0, fault.New(fault.BadInput, "%.40q is not a number above 0", text).Advise("give it without a unit, such as 180")
	}
	return value, nil
}

func (b *blameRun) run(ctx context.Context, env *app.Env, operands []string) error {
	scope := check.Scope{Options: env.SweepOptions(), Interval: b.interval}
	input, err := b.readFiles(ctx, env, operands, &scope)
	if err != nil {
		return app.ExitWith(checkUsage, err)
	}
	result := input.WithoutFabric()
	if !input.Empty() {
		if err := b.observe(ctx, env, input, scope); err != nil {
			return err
		}
		result = blame.Explain(input, b.scene)
	}
	if err := env.Print(result, styled(env, result.WriteText)); err != nil {
		return err
	}
	if result.Verdict == blame.NoErrors || result.Verdict == blame.Unexplained {
		return app.ExitWith(checkIncomplete, nil)
	}
	return nil
}

// readFiles comes before the sweep, so that a slip in a file costs the fabric nothing.
func (b *blameRun) readFiles(ctx context.Context, env *app.Env, paths []string, scope *check.Scope) (*blame.Input, error) {
	if _, err := env.Capture(); err != nil {
		return nil, err
	}
	var err error
	b.records, err = b.ledger.load(env)
	if b.addresses != nil && err == nil {
		b.scene.Addresses, err = blame.LoadAddresses(*b.addresses)
	}
	if b.since != nil && err == nil {
		scope.Before, scope.Earlier, err = routedSnapshot(ctx, env, *b.since)
	}
	if err != nil {
		return nil, err
	}
	if len(paths) == 0 {
		if stdin, isFile := env.Stdin.(*os.File); isFile && app.IsTerminal(stdin) {
			return nil, app.Usagef("give a job's log or a table of pairs, as a file or on standard input")
		}
		paths = []string{"-"}
	}
	input := new(blame.Input)
	for _, path := range paths {
		if err := readJobFile(ctx, env, input, path); err != nil {
			return nil, err
		}
	}
	return input, nil
}

func readJobFile(ctx context.Context, env *app.Env, input *blame.Input, path string) error {
	if path == "-" {
		return input.Read(ctx, env.Stdin, "standard input")
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return input.Read(ctx, file, path)
}

func routedSnapshot(ctx context.Context, env *app.Env, path string) (*fabric.Fabric, *fabric.Reading, error) {
	file, err := env.Load(path)
	if err != nil {
		return nil, nil, err
	}
	return file.Routed(ctx, env.SkipFDR10)
}

func (b *blameRun) observe(ctx context.Context, env *app.Env, input *blame.Input, scope check.Scope) error {
	f, err := env.DiscoverAll(ctx)
	if err != nil {
		return err
	}
	seen, findings, err := findingsOf(ctx, env, f, scope, b.records)
	if err != nil {
		return err
	}
	b.scene.Fabric, b.scene.Before, b.scene.Names = f, scope.Before, env.Names()
	b.scene.Findings, b.scene.Counters = findings, seen.Counters
	if b.addresses == nil && !env.Demo() {
		b.scene.Addresses = input.Resolve(ctx, net.DefaultResolver.LookupAddr)
	}
	return ctx.Err()
}
