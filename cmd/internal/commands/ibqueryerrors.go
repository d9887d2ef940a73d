package commands

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"slices"
	"strings"
	"time"

	"ibkit/cmd/internal/app"
	"ibkit/fabric"
	"ibkit/internal/classic/ibqueryerrors"
	"ibkit/internal/fault"
	"ibkit/umad"
	"ibkit/umad/mad"
)

func init() { register(ibqueryerrorsCommand) }

const thresholdsPath = "etc/infiniband-diags/error_thresholds"

// errorsRun is one run of ibqueryerrors.
type errorsRun struct {
	focus
	query    ibqueryerrors.Query
	clearing ibqueryerrors.Clearing
	types    []mad.NodeType
	suppress []string

	thresholdFile, cacheFile string
	skipSL, showLinks        bool
}

func ibqueryerrorsCommand() *app.Command {
	r := new(errorsRun)
	return &app.Command{
		Name:    "ibqueryerrors",
		Group:   app.GroupDiagnose,
		Summary: "list the ports whose error counters are above their thresholds",
		Description: `Reads the counters of every port and lists the errors that are above their thresholds, which are 0 unless
a file sets others. The counters count from the time when they were last cleared, so the errors may be old. PortXmitWait
is listed too, though it shows congestion and not damage.

			The counters are ` + strings.Join(ibqueryerrors.ErrorNames(), ", ") + `.
			A threshold file has a line such as SymbolErrorCounter=10 for each; # starts a comment.

			Ports are asked by LID, so a subnet manager must have run, but need not still be running. What does not answer
			is named on standard error, and is not counted as checked.

			Nothing is cleared without -k or -K. They clear every port that was read, even if it is not listed. This affects every other
			program that reads the counters. A counter that did not clear is named on standard error.`,
		Examples: []app.Example{
			{Args: "-r -s PortXmitWait", Text: "Errors other than congestion, with both ends of each cable."},
			{Args: "--counters -G 0x0002c903000000d0", Text: "The traffic of one switch."},
			{Args: "--switch -k --dry-run", Text: "The errors of the switches, and what clearing them would send."},
		},
		Exits: []app.Exit{
			{Status: 0, Text: "No port that was read is above a threshold."},
			{Status: 1, Text: "A port is above a threshold."},
			{Status: 255, Text: "No port could be checked, or --strict was given and some ports could not be checked, " +
				"or there was another failure."},
		},
		SeeAlso: []string{"perfquery", "iblinkinfo"},
		Common:  app.CommonBut("DLGsK") + "o",
		Traits:  app.Classic | app.Reads | app.Writes | app.Names | app.Sweeps | app.Scraped,
		Options: r.options(),
		Results: []any{ibqueryerrors.Result{}},
		Run:     r.run,
	}
}

func (r *errorsRun) options() []app.Option {
	only := func(t mad.NodeType) func(string) error {
		return func(string) error {
			r.types = append(r.types, t)
			return nil
		}
	}
	return []app.Option{
		{Name: "suppress", Short: 's', Arg: "NAME,...", Set: r.addSuppressed, Help: "leave out these counters"},
		{
			Name: "suppress-common", Short: 'c', Set: func(string) error { return r.addSuppressed("PortRcvSwitchRelayErrors") },
			Help: "leave out PortRcvSwitchRelayErrors",
		},
		{
			Name: "threshold-file", Arg: "FILE", Set: app.Text(&r.thresholdFile),
			Help: "read thresholds from FILE (default /" + thresholdsPath + ")",
		},
		{
			Name: "port-guid", Short: 'G', Arg: "GUID", Set: app.Parsed(&r.guid, mad.ParseGUID),
			Help: "check only the node that has this port",
		},
		{Short: 'S', Arg: "GUID", Set: app.Parsed(&r.guid, mad.ParseGUID), Help: "the same as -G"},
		{
			Name: "Direct", Short: 'D', Arg: "ROUTE", Set: app.Given(&r.path, mad.ParsePath),
			Help: "check only the node at this directed route, such as 0,1,13",
		},
		{Name: "switch", Set: only(mad.NodeSwitch), Help: "check switches; without this, --ca or --router, all nodes are checked"},
		{Name: "ca", Set: only(mad.NodeCA), Help: "check adapters"},
		{Name: "router", Set: only(mad.NodeRouter), Help: "check routers"},
		{Name: "report-port", Short: 'r', Set: app.Flag(&r.showLinks), Help: "show the link of each listed port"},
		{Name: "data", Set: app.Flag(&r.query.Traffic), Help: "show the traffic of each listed port"},
		{Name: "details", Set: app.Flag(&r.query.Details), Help: "show the causes of receive errors and discards; with -k, clear them too"},
		{Name: "counters", Set: app.Flag(&r.query.TrafficOnly), Help: "show the traffic of every port, and no errors"},
		{Name: "clear-errors", Short: 'k', Set: app.Flag(&r.clearing.Errors), Help: "clear the error counters after reading them"},
		{Name: "clear-counts", Short: 'K', Set: app.Flag(&r.clearing.Traffic), Help: "clear the traffic counters after reading them"},
		{Name: "skip-sl", Set: app.Flag(&r.skipSL), Help: "use service level 0, without asking the subnet manager"},
		{
			Name: "load-cache", Arg: "FILE", Set: app.Text(&r.cacheFile),
			Help: "take the nodes and LIDs from a file of ibnetdiscover --cache",
		},
		{Name: "GNDN", Short: 'R', Set: func(string) error { return nil }, Help: "does nothing; kept for old scripts"},
	}
}

func (r *errorsRun) addSuppressed(list string) error {
	r.suppress = append(r.suppress, list)
	return nil
}

func (r *errorsRun) run(ctx context.Context, env *app.Env, operands []string) error {
	clears := r.clearing.Errors || r.clearing.Traffic
	if err := r.prepare(ctx, env, operands, clears); err != nil {
		return err
	}
	client, err := env.Client()
	if err != nil {
		return err
	}
	f, chosen, err := r.scan(ctx, env)
	if err != nil {
		return err
	}
	r.findServiceLevels(ctx, env, client, chosen)
	result, err := ibqueryerrors.Run(ctx, client, f, func(n *fabric.Node) bool {
		return (chosen == nil || n == chosen.Node) && (r.types == nil || slices.Contains(r.types, n.Type()))
	}, r.query)
	if result == nil {
		return err
	}
	r.clearing.DryRun = env.DryRun
	if clears && err == nil {
		err = r.clear(ctx, env, client, result)
	}
	env.ReportGaps(result.Gaps[len(f.Gaps):])
	// The result is printed even after a failure: the counts that were cleared now exist nowhere else.
	if err := env.PrintPartial(result, app.View{Text: func(w io.Writer) { result.WriteText(w, r.showLinks) }}, err); err != nil {
		return err
	}
	if result.Summary.BadPorts > 0 {
		return app.ExitWith(1, nil)
	}
	return nil
}

func (r *errorsRun) clear(ctx context.Context, env *app.Env, client *umad.Client, result *ibqueryerrors.Result) error {
	start := time.Now()
	if err := result.Clear(ctx, client, r.clearing); err != nil || env.DryRun {
		return err
	}
	warnings, err := result.ReadBack(ctx, client, r.clearing, start)
	for _, warning := range warnings {
		env.WarnOfFabric(warning)
	}
	return err
}

// prepare checks the command line and reads the files, before anything is sent.
func (r *errorsRun) prepare(ctx context.Context, env *app.Env, operands []string, clears bool) (err error) {
	if err := app.Operands(operands, 0, 0); err != nil {
		return err
	}
	if err := r.allowCache(r.cacheFile); err != nil {
		return err
	}
	if err := r.query.Suppress(strings.Join(r.suppress, ",")); err != nil {
		env.Warn(err)
	}
	r.query.Thresholds, err = ibqueryerrors.LoadThresholds(cmp.Or(r.thresholdFile, env.DefaultFile(thresholdsPath)), env.Warn)
	switch absent := errors.Is(err, fs.ErrNotExist); {
	case absent && r.thresholdFile != "":
		env.Warn(err)
	case !absent && err != nil:
		return err
	}
	r.query.Sweep, r.query.Names = env.SweepOptions(), env.Names()
	if clears {
		return env.AllowWrites(ctx)
	}
	return nil
}

// scan returns the fabric, or enough of it, and the port that -G or -D chooses.
func (r *errorsRun) scan(ctx context.Context, env *app.Env) (f *fabric.Fabric, chosen *fabric.Port, err error) {
	switch {
	case r.cacheFile != "":
		f, err = loadCache(ctx, env, r.cacheFile)
	case r.chosen():
		f, err = r.discoverAround(ctx, env, 1, false)
	default:
		f, err = env.Discover(ctx, fabric.DiscoverOptions{})
	}
	if err == nil && r.chosen() {
		chosen, err = r.port(f)
	}
	return f, chosen, err
}

// findServiceLevels falls back on level 0, which is nearly always right, so that no SA is needed.
func (r *errorsRun) findServiceLevels(ctx context.Context, env *app.Env, client *umad.Client, chosen *fabric.Port) {
	if r.skipSL {
		return
	}
	var err error
	r.query.SL, err = fabric.ServiceLevels(ctx, client, chosen)
	if err != nil && ctx.Err() == nil && !errors.Is(err, umad.ErrIncomplete) && !errors.Is(err, umad.ErrNotCaptured) {
		env.WarnOfFabric(fault.New(fault.NoSM, "using service level 0: %w", err).
			Advise("--skip-sl does that without asking the subnet manager"))
	}
}
