package commands

import (
	"context"
	"io"
	"time"

	"ibkit/cmd/internal/app"
	"ibkit/fabric"
	"ibkit/internal/offline/source"
	"ibkit/internal/tool/fabricdiff"
)

func init() { register(diffCommand) }

func diffCommand() *app.Command {
	return &app.Command{
		Name:     "diff",
		Group:    app.GroupDiagnose,
		Summary:  "show what has changed in the fabric",
		Synopsis: []string{"OLD [NEW]"},
		Description: `Compares two states of a fabric. It prints a summary, and then each change to the nodes, links, cables,
LIDs, subnet managers, partitions, firmware and routes, and each error counter that rose. Without NEW, it compares OLD
with the live fabric.

OLD and NEW can each be a snapshot, an ibnetdiscover listing, a --ports report or a cache file. Only a snapshot holds
routes, partitions, firmware, serial numbers and counters. If one side does not have something, the report lists it as not
compared.

A node with a new GUID in the place of an old node is reported as replaced. If a node was added or is gone, its links are
part of that one change. A node whose link is up but which does not answer is reported as silent, not as gone.`,
		Examples: []app.Example{
			{Args: "monday.ibsnap", Text: "What has changed since Monday."},
			{Args: "-v before.topo after.topo", Text: "Every difference between two listings."},
		},
		Statuses: &app.Statuses{Help: 0, Usage: 2, Failure: 2},
		Exits: []app.Exit{
			{Status: 0, Text: "They are the same."},
			{Status: 1, Text: "They differ."},
			{Status: 2, Text: "The command line is wrong, or a side could not be read."},
		},
		SeeAlso: []string{"snapshot", "check"},
		Common:  "zCPtyvd",
		Traits:  app.Reads | app.Sweeps | app.Names,
		Results: []any{fabricdiff.Result{}},
		Run:     diff,
	}
}

func diff(ctx context.Context, env *app.Env, operands []string) error {
	if err := app.Operands(operands, 1, 2); err != nil {
		return err
	}
	if len(operands) == 2 && env.Offline() {
		return app.Usagef("--from and --demo take the place of NEW, so they cannot be used with it")
	}
	newFile, err := env.Capture()
	if err != nil {
		return err
	}
	oldFile, err := env.Load(operands[0])
	if err != nil {
		return err
	}
	anonymous := oldFile.Anonymous
	old, err := diffSide(ctx, env, oldFile, nil)
	if err != nil {
		return err
	}
	if len(operands) == 2 { // only now, so that one file is in memory at a time
		if newFile, err = env.Load(operands[1]); err != nil {
			return err
		}
	}
	if anonymous || newFile != nil && newFile.Anonymous {
		env.Notef("warning: each anonymized snapshot has names and GUIDs of its own, so nodes may be matched wrongly")
	}
	now, err := diffSide(ctx, env, newFile, &old)
	if err != nil {
		return err
	}
	env.ReportGaps(now.Gaps)
	result := fabricdiff.Compare(old, now, env.Names())
	if err := env.Print(result, app.View{Text: func(w io.Writer) { result.WriteText(w, env.Verbose > 0) }}); err != nil || result.Same {
		return err
	}
	return app.ExitWith(1, nil)
}

// diffSide reads a file at its last sample, or the live fabric if file is nil.
func diffSide(ctx context.Context, env *app.Env, file *source.File, earlier *fabricdiff.State) (fabricdiff.State, error) {
	if file == nil {
		client, err := env.Client()
		if err != nil {
			return fabricdiff.State{}, err
		}
		began := time.Now()
		f, err := fabric.Discover(ctx, client, fabric.DiscoverOptions{Options: env.SweepOptions(), SkipFDR10: env.SkipFDR10})
		if err != nil {
			return fabricdiff.State{}, err
		}
		state, err := fabricdiff.Read(ctx, client, f, earlier, env.SweepOptions())
		state.Time = began
		return state, err
	}
	f, client, err := file.AtLastSample(ctx, env.SkipFDR10)
	if err != nil {
		return fabricdiff.State{}, err
	}
	defer client.Close()
	state, err := fabricdiff.Read(ctx, client, f, earlier, fabric.Options{})
	state.Time = file.Time
	return state, err
}
