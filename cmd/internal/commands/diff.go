package commands

import (
	"context"
	"io"
	"slices"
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
		Description: `Compares two states of a fabric, and prints a summary and then each change: nodes added, gone, silent,
			replaced or renamed; links lost, gained, moved or slowed; cables replaced; new LIDs, subnet managers, partitions,
			firmware and routes; and error counters that rose. NEW defaults to the live fabric.

			Each may be a snapshot, an ibnetdiscover listing, a --ports report or a cache file. Only a snapshot holds routes,
			partitions, firmware, serial numbers and counters; what one side lacks is named as not compared.

			A node with a new GUID in an old node's place is a replacement. The links of a node that came or went are part of that
			one change. A node behind a live port that does not answer is silent, not gone.`,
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
		return app.Usagef("--from and --demo stand for NEW, so they do not go with it")
	}
	files := make([]*source.File, 2)
	var err error
	if files[1], err = env.Capture(); err != nil {
		return err
	}
	for i, path := range operands {
		if files[i], err = env.Load(path); err != nil {
			return err
		}
	}
	if slices.ContainsFunc(files, func(c *source.File) bool { return c != nil && c.Anonymous }) {
		env.Notef("warning: each anonymized snapshot has names and GUIDs of its own, so nodes may be matched wrongly")
	}
	old, err := diffSide(ctx, env, files[0], nil)
	if err != nil {
		return err
	}
	now, err := diffSide(ctx, env, files[1], &old)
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
