package commands

import (
	"context"
	"math"

	"ibkit/cmd/internal/app"
	"ibkit/internal/tool/resources"
)

func init() { register(resourcesCommand) }

func resourcesCommand() *app.Command {
	var query resources.Query
	var summary bool
	return &app.Command{
		Name:     "resources",
		Group:    app.GroupHost,
		Summary:  "show who is using RDMA on this host",
		Synopsis: []string{"[KIND...]"},
		Description: `Lists the RDMA resources of each process, and then those of the kernel's modules, whose names are in
brackets. It reads them through RDMA netlink, and does not need root. It never shows memory keys.

MPI and NCCL make their connections without the connection manager. Such a connection has a queue pair but no cm_id, and
the kernel does not report the address of its peer. The resources of a thread are listed under its process. "(unknown
process)" lists the resources for which the kernel reports no owner: those of processes outside this container, or of
threads that have ended. Resources can be created and destroyed while the list is being read.`,
		Sections: []app.Section{{Title: "Kinds", Keywords: true, Terms: []app.Term{
			{Name: "qp", Text: "queue pairs, with type and state"},
			{Name: "cm_id", Text: "connection-manager ids, with port space, state and addresses"},
			{Name: "cq", Text: "completion queues"},
			{Name: "mr", Text: "memory regions"},
			{Name: "pd", Text: "protection domains"},
		}}},
		Examples: []app.Example{
			{Args: "--summary", Text: "Which processes use RDMA, and how much."},
			{Args: "cm_id", Text: "Who listens on which port, and who is connected to whom."},
			{Args: "-C mlx5_0 --pid 4711 qp", Text: "The queue pairs of one process on one device."},
		},
		Exits:   []app.Exit{{Status: 1, Text: "There is no such device, or not everything could be listed."}},
		SeeAlso: []string{"devinfo", "gids"},
		Traits:  app.Reads | app.Tabular,
		Options: []app.Option{
			{Name: "Ca", Short: 'C', Arg: "NAME", Set: app.Text(&query.Device), Help: "list only what is on this device"},
			{
				Name: "pid", Short: 'p', Arg: "PID", Set: app.Parsed(&query.PID, app.Between[uint32](1, math.MaxInt32)),
				Help: "list only what this process has",
			},
			{Name: "summary", Short: 's', Set: app.Flag(&summary), Help: "print counts, a row for each owner and device"},
		},
		Results: []any{resources.Result{}, resources.Summary{}},
		Run: func(ctx context.Context, env *app.Env, operands []string) error {
			for _, operand := range operands {
				kind, err := resources.ParseKind(operand)
				if err != nil {
					return err
				}
				query.Kinds = append(query.Kinds, kind)
			}
			if summary && len(operands) > 0 {
				return app.Usagef("--summary counts every kind, so it takes no KIND")
			}
			return printResources(ctx, env, query, summary)
		},
	}
}

func printResources(ctx context.Context, env *app.Env, query resources.Query, summary bool) error {
	host, err := env.Host()
	if err != nil {
		return err
	}
	result, err := resources.Read(ctx, host, query)
	if err != nil {
		return err
	}
	if len(result.Owners) == 0 && result.Err == nil {
		env.Notef("no such resource is in use")
	}
	if summary {
		counts := result.Summarize()
		return env.PrintPartial(counts, app.View{Table: counts.Table}, result.Err)
	}
	return env.PrintPartial(result, app.View{Text: result.WriteText, Table: result.Table}, result.Err)
}
