package commands

import (
	"context"
	"io"
	"strings"
	"time"

	"ibkit/cmd/internal/app"
	"ibkit/fabric"
	"ibkit/internal/classic/ibportstate"
	"ibkit/internal/fault"
	"ibkit/internal/names/place"
	"ibkit/internal/offline/ledger"
	"ibkit/internal/tool/isolate"
)

func init() {
	register(isolateCommand)
	register(restoreCommand)
}

const maxReason = 1000

type isolateRun struct {
	ledger  ledgerFile
	reason  string
	all     bool
	enables bool
}

func isolateCommand() *app.Command {
	var r isolateRun
	return &app.Command{
		Name:     "isolate",
		Group:    app.GroupChange,
		Summary:  "take a cable out of service and record why, or list the isolated cables",
		Synopsis: []string{"PLACE --reason TEXT", "[--all]"},
		Description: `Takes a cable out of service by disabling one of its ends, with a single Set. You can name either end;
isolate disables the end that can be enabled again from this host. It shows which hosts are cut off, how many uplinks
remain, and which twin port shares the module. Try it with --dry-run first.

Before it sends the Set, isolate writes a record to a file called the ledger. The record says who isolated the cable, when
and why, and has the cable's serial number and counters. check then reports the port as a note with that reason. Without a
PLACE, isolate lists the isolated cables in the ledger, and sends nothing.

Without --force, it refuses to leave a switch with less than half of its uplinks, to cut off the only subnet manager, or
to disable a port that could not be reached again. If the ports of this host are on different subnets, you must give -C.

A switch may enable its ports again when it restarts. check warns if this happens to an isolated port.`,
		Sections: []app.Section{placeSection()},
		Examples: []app.Example{
			{Args: "leaf02 34 --reason 'symbol errors, ticket 4711' --dry-run", Text: "Show what would happen if that cable were isolated."},
			{Args: "gpu017 mlx5_3 --reason flapping", Text: "Disable the switch's end of that adapter's cable."},
			{Args: "--all", Text: "List the cables that are isolated now, and those that were isolated before."},
		},
		Exits:   []app.Exit{{Status: 1, Text: "Failure, or the change was refused. After a timeout the change may still have been made."}},
		SeeAlso: []string{"restore", "blame", "check", "ibportstate"},
		Common:  "zCPtyvd",
		Traits:  app.Reads | app.Writes | app.Sweeps | app.Names,
		Options: append(r.options("why the cable is isolated"),
			app.Option{Name: "all", Set: app.Flag(&r.all), Help: "also list the cables that have been restored"}),
		Results: []any{isolate.Change{}, isolate.List{}},
		Run:     r.run,
	}
}

func restoreCommand() *app.Command {
	r := isolateRun{enables: true}
	return &app.Command{
		Name:     "restore",
		Group:    app.GroupChange,
		Summary:  "put an isolated cable back in service, and record the repair",
		Synopsis: []string{"PLACE"},
		Description: `Enables the port that isolate disabled, with a single Set. PLACE can be either end of the cable, even a
host that is cut off. restore records the repair in the ledger, with the cable's serial number and counters. After that,
check ignores the errors from before the repair. No counter is cleared.

It can also enable a port that was disabled in another way. With --reason, it can record the repair of a cable that was
never disabled; it then sends no Set.`,
		Sections: []app.Section{placeSection()},
		Examples: []app.Example{{Args: "leaf02 34 --reason 'new cable'", Text: "Put that link back in service."}},
		Exits:    []app.Exit{{Status: 1, Text: "Failure. After a timeout the change may still have been made."}},
		SeeAlso:  []string{"isolate", "check", "ibportstate"},
		Common:   "zCPtyvd",
		Traits:   app.Reads | app.Writes | app.Sweeps | app.Names,
		Options:  r.options("what was done"),
		Results:  []any{isolate.Change{}},
		Run:      r.run,
	}
}

func (r *isolateRun) options(reason string) []app.Option {
	return []app.Option{
		{Name: "reason", Arg: "TEXT", Set: app.Text(&r.reason), Help: "record " + reason},
		r.ledger.option("keep the ledger in FILE"),
	}
}

func (r *isolateRun) run(ctx context.Context, env *app.Env, operands []string) error {
	r.reason = strings.TrimSpace(r.reason)
	switch {
	case len(operands) == 0 && !r.enables && r.reason == "":
		return r.list(env)
	case len(operands) == 0:
		return app.Usagef("name the cable by one of its ends")
	case r.all:
		return app.Usagef("--all lists the ledger, so it takes no place")
	case !r.enables && r.reason == "":
		return app.Usagef("give --reason, so that others can see why the port is disabled")
	case len(r.reason) > maxReason:
		return app.Usagef("the reason is longer than %d bytes", maxReason)
	}
	where, err := place.Parse(operands...)
	if err != nil {
		return err
	}
	if err := env.AllowWrites(ctx); err != nil {
		return err
	}
	if !env.DryRun {
		return r.change(ctx, env, where)
	}
	records, err := r.read(env)
	if err != nil {
		return err
	}
	change, err := r.plan(ctx, env, where, records)
	if err != nil {
		return err
	}
	change.DryRun = true
	return printChange(env, change)
}

// read takes a ledger that does not exist yet for an empty one.
func (r *isolateRun) read(env *app.Env) (*ledger.Ledger, error) {
	if path := r.ledger.path(env); path != "" {
		return ledger.LoadIfThere(path)
	}
	return nil, nil
}

func (r *isolateRun) list(env *app.Env) error {
	records, err := r.read(env)
	if err != nil {
		return err
	}
	if records == nil && r.ledger != "" {
		env.Notef("warning: %s does not exist", r.ledger)
	}
	list := isolate.List{Entries: records.Out()}
	if r.all && records != nil {
		list.Entries = records.Entries
	}
	return env.Print(list, app.View{Text: func(w io.Writer) { list.WriteText(w, checkStyle(env), time.Now()) }})
}

// change holds the ledger from before the sweep, so that two commands cannot each take one of the last uplinks.
func (r *isolateRun) change(ctx context.Context, env *app.Env, where place.Place) error {
	path := r.ledger.path(env)
	if path == "" {
		return app.Usagef("the default ledger is for the real fabric, so name one for the simulator with --ledger")
	}
	writer, err := ledger.Open(ctx, path, func() { env.Notef("waiting for another command that has %s open", path) })
	if err != nil {
		return err
	}
	defer writer.Close()
	change, err := r.plan(ctx, env, where, writer.Ledger)
	if err != nil {
		return err
	}
	set, err := r.prepareSet(ctx, env, change)
	if err != nil {
		return err
	}
	if err := change.Apply(writer, set); err != nil {
		return err
	}
	return printChange(env, change)
}

func printChange(env *app.Env, change *isolate.Change) error {
	return env.PrintPartial(change, styled(env, change.WriteText), change.Error)
}

func (r *isolateRun) plan(ctx context.Context, env *app.Env, where place.Place, records *ledger.Ledger) (*isolate.Change, error) {
	f, err := env.Discover(ctx, fabric.DiscoverOptions{})
	if err != nil {
		return nil, err
	}
	if env.Strict() && len(f.Gaps) > 0 {
		return nil, fault.New(fault.Incomplete, "part of the fabric could not be read, and --strict was given, so nothing was changed")
	}
	client, err := env.Client()
	if err != nil {
		return nil, err
	}
	planner := isolate.Planner{
		Client: client, Options: env.SweepOptions(), Fabric: f, Names: env.Names(), Ledger: records, Who: operator(), Reason: r.reason,
	}
	finder := placesIn(ctx, env, f)
	if r.enables {
		return planner.Restore(ctx, finder, where)
	}
	p, err := planner.Find(finder, where)
	if err != nil {
		return nil, err
	}
	change, refusal, err := planner.Isolate(ctx, p)
	if err != nil {
		return nil, err
	}
	return change, env.Refuse(refusal)
}

// prepareSet reads the port again, and returns what sends the Set of ibportstate.
func (r *isolateRun) prepareSet(ctx context.Context, env *app.Env, change *isolate.Change) (func() error, error) {
	client, err := env.Client()
	if err != nil {
		return nil, err
	}
	port, err := ibportstate.Reader{Client: client, SkipFDR10: true}.Read(ctx, change.Route, change.Port.Number)
	if err != nil {
		return nil, err
	}
	if port.NodeGUID != change.Port.Node.GUID() {
		return nil, fault.New(fault.Refused, "the fabric has changed since it was read, so nothing was sent").
			Advise("run the command again")
	}
	word := "disable"
	if r.enables {
		word = "enable"
	}
	wanted, err := ibportstate.Parse([]string{word}, nil)
	if err != nil {
		return nil, err
	}
	result, err := port.Plan(ctx, wanted)
	return func() error {
		result.Apply(ctx)
		return result.Error
	}, err
}
