package commands

import (
	"context"
	"io"
	"slices"

	"ibkit/cmd/internal/app"
	"ibkit/fabric"
	"ibkit/internal/fault"
	"ibkit/internal/paths/partition"
	"ibkit/internal/tool/partitions"
)

func init() { register(partitionsCommand) }

func partitionsCommand() *app.Command {
	return &app.Command{
		Name:    "partitions",
		Group:   app.GroupFabric,
		Summary: "list the full and limited members of each partition",
		Description: `Reads the P_Key table of every port that has a LID. It therefore shows what the subnet manager has really
set, and does not need the SM_Key. Two ports can talk if they share a partition in which at least one of them is a full
member.

If all ports of a host have the same membership, the host is shown in a host list. Other ports are named one by one; give
-v to see all of them. The last lines name the ports that are not in any partition, and the ports whose tables could not
be read.`,
		Examples: []app.Example{{Args: "--demo", Text: "Try it on a simulated cluster."}},
		SeeAlso:  []string{"reach", "check", "smpquery"},
		Common:   "zCPtyvd",
		Traits:   app.Reads | app.Sweeps | app.Names,
		Results:  []any{partitions.Result{}},
		Run:      listPartitions,
	}
}

func listPartitions(ctx context.Context, env *app.Env, operands []string) error {
	if err := app.Operands(operands, 0, 0); err != nil {
		return err
	}
	f, err := env.DiscoverAll(ctx)
	if err != nil {
		return err
	}
	client, err := env.Client()
	if err != nil {
		return err
	}
	tables, gaps, err := partition.Read(ctx, client, partitions.Ports(f), env.SweepOptions())
	if err != nil {
		return err
	}
	if len(tables) == 0 && (f.Unknown != 0 || slices.ContainsFunc(gaps, fabric.Gap.NotCaptured)) {
		return fault.New(fault.NotCaptured, "the partitions were not captured in this file").Advise("'ibkit snapshot' keeps them")
	}
	env.ReportGaps(gaps)
	result := partitions.List(f, tables, env.Names())
	return env.Print(result, app.View{Text: func(w io.Writer) { result.WriteText(w, env.Verbose > 0) }})
}
