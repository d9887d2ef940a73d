package commands

import (
	"context"
	"errors"
	"slices"
	"time"

	"ibkit/cmd/internal/app"
	"ibkit/fabric"
	"ibkit/internal/check"
	"ibkit/internal/fault"
	"ibkit/internal/names/place"
	"ibkit/internal/offline/ledger"
	"ibkit/internal/tool/reach"
)

func init() { register(reachCommand) }

func reachCommand() *app.Command {
	interval := checkInterval
	var file ledgerFile
	return &app.Command{
		Name:     "reach",
		Group:    app.GroupDiagnose,
		Summary:  "tell whether two hosts can talk, and if not, why",
		Synopsis: []string{"PLACE PLACE"},
		Description: `Checks, step by step, what two ports need in order to talk, and stops at the first thing that is missing.
The steps are: active ports, LIDs, a shared partition, a path from the subnet administrator (SA), routes in both
directions, and a virtual lane for their service level at each hop. It also shows the lowest rate and MTU on the path, and
the findings of check on the path. It sends only queries, and can run on any host of the fabric.

Each PLACE is one operand, so put quotes around a name that has a space. If two hosts have several adapters, reach tests
each pair of adapters that have the same name. The hosts can talk only if all of those pairs can, and neither host
seems to lack an adapter.`,
		Sections: []app.Section{placeSection()},
		Examples: []app.Example{
			{Args: "gpu001 gpu033", Text: "Can these two hosts talk?"},
			{Args: "'gpu001 mlx5_3' 206", Text: "Can that adapter talk to LID 206?"},
		},
		Statuses: &app.Statuses{Help: 0, Usage: checkUsage, Failure: checkIncomplete},
		Exits: []app.Exit{
			{Status: 0, Text: "They can talk."},
			{Status: checkFaulty, Text: "They cannot talk."},
			{Status: checkUsage, Text: "The command line is wrong, or a file that it names cannot be read."},
			{Status: checkIncomplete, Text: "The answer is not known: something could not be read, or a place is not in the fabric."},
		},
		SeeAlso: []string{"partitions", "blame", "check", "ibtracert"},
		Common:  "zCPtyvd",
		Traits:  app.Reads | app.Sweeps | app.Names,
		Options: []app.Option{
			intervalOption(&interval),
			file.option("read the ledger of isolated ports and repairs from FILE"),
		},
		Results: []any{reach.Result{}},
		Run: func(ctx context.Context, env *app.Env, operands []string) error {
			records, err := file.load(env)
			if err != nil {
				return app.ExitWith(checkUsage, err)
			}
			err = runReach(ctx, env, operands, interval, records)
			if errors.Is(err, fault.BadInput) || errors.Is(err, fault.Ambiguous) {
				return app.ExitWith(checkUsage, err)
			}
			return err
		},
	}
}

func runReach(ctx context.Context, env *app.Env, operands []string, interval time.Duration, records *ledger.Ledger) error {
	places, err := twoPlaces(operands)
	if err != nil {
		return err
	}
	f, ends, err := reachEnds(ctx, env, places, records)
	if err != nil {
		return err
	}
	asker := reach.Asker{Options: env.SweepOptions(), Names: env.Names(), Places: places}
	scope := check.Scope{Options: asker.Options, Interval: interval}.Among(slices.Concat(ends[:]...))
	asker.Seen, asker.Findings, err = findingsOf(ctx, env, f, scope, records)
	if err != nil {
		return err
	}
	asker.Client, err = env.Client()
	if err != nil {
		return err
	}
	result, err := asker.Ask(ctx, ends[0], ends[1])
	if err != nil {
		return err
	}
	if err := env.Print(result, styled(env, result.WriteText)); err != nil {
		return err
	}
	switch result.Verdict {
	case reach.No:
		return app.ExitWith(checkFaulty, nil)
	case reach.Unknown:
		return app.ExitWith(checkIncomplete, nil)
	default:
		return nil
	}
}

func twoPlaces(operands []string) (places [2]place.Place, err error) {
	err = app.Operands(operands, len(places), len(places))
	for i := 0; i < len(places) && err == nil; i++ {
		places[i], err = place.Parse(operands[i])
	}
	return places, err
}

// reachEnds discovers the fabric, and finds the ports of both places in it.
func reachEnds(
	ctx context.Context, env *app.Env, places [2]place.Place, records *ledger.Ledger,
) (f *fabric.Fabric, ends [2][]*fabric.Port, err error) {
	if _, err := env.Capture(); err != nil {
		return nil, ends, app.ExitWith(checkUsage, err)
	}
	f, err = env.DiscoverAll(ctx)
	for i := 0; i < len(places) && err == nil; i++ {
		ends[i], err = adaptersAt(placesIn(ctx, env, f), places[i], records)
	}
	return f, ends, err
}

// adaptersAt lets the switches' ports stand for a host that isolate has cut off.
func adaptersAt(finder place.Finder, where place.Place, records *ledger.Ledger) ([]*fabric.Port, error) {
	ports, err := finder.Ports(where)
	if err == nil {
		return reach.Adapters(ports)
	}
	if facing := records.PortsFacing(finder, where); errors.Is(err, fault.NotFound) && len(facing) > 0 {
		return facing, nil
	}
	return nil, err
}
