package commands

import (
	"context"

	"ibkit/cmd/internal/app"
	"ibkit/internal/tool/gids"
)

func init() { register(gidsCommand) }

func gidsCommand() *app.Command {
	var query gids.Query
	return &app.Command{
		Name:     "gids",
		Group:    app.GroupHost,
		Summary:  "list each local port's GIDs, and the index to use",
		Synopsis: []string{"[DEVICE [PORT]]"},
		Description: `Lists the slots in use in the GID table of each port: the index, the RoCE version, and on RoCE the IP
			address and the network interface. It reads sysfs and needs no privilege.

			On each port, one entry of each interface is marked as preferred, and its index is the one to give to
			NCCL_IB_GID_INDEX, UCX_IB_GID_INDEX or perftest's -x. That is the first RoCE v2 entry with a routable IPv4
			address, else with a routable IPv6 address, else with a link-local one, else the first entry of all, as on
			InfiniBand. Both ends must use the same version and address family. Indexes differ between hosts, and can change
			when an address does.

			` + sysfsPathHelp,
		Examples: []app.Example{
			{Args: "", Text: "The tables of all ports."},
			{Args: "--preferred mlx5_0 1", Text: "The index to use on port 1 of mlx5_0."},
		},
		Exits:   []app.Exit{{Status: 1, Text: "There is no such device or port, or a table could not be read in full."}},
		SeeAlso: []string{"devinfo", "ibstat", "resources"},
		Traits:  app.Reads | app.Tabular,
		Options: []app.Option{
			{Name: "preferred", Short: 'p', Set: app.Flag(&query.PreferredOnly), Help: "list only the preferred entries"},
		},
		Results: []any{gids.Result{}},
		Run: func(ctx context.Context, env *app.Env, operands []string) (err error) {
			if query.Device, query.Port, err = deviceAndPort(operands); err != nil {
				return err
			}
			host, err := env.Host()
			if err != nil {
				return err
			}
			result, err := gids.Read(ctx, host, query)
			if err != nil {
				return err
			}
			return env.PrintPartial(result, app.View{Table: result.Table}, result.Err())
		},
	}
}
