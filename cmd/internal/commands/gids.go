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
		Description: `Lists the entries in the GID table of each port: the index, the RoCE version, and for RoCE the IP address
and the network interface. It reads sysfs, and does not need root.

On each port, one entry for each interface is marked as preferred. Give its index to NCCL_IB_GID_INDEX, UCX_IB_GID_INDEX
or perftest's -x. The preferred entry is the first RoCE v2 entry with a routable IPv4 address. If there is none, it is the
first with a routable IPv6 address, and then the first with a link-local address. If there is none of these, as on
InfiniBand, it is the first entry.

Both ends must use the same RoCE version and address family. Indexes differ between hosts, and can change when an address
changes.` + sysfsPathHelp,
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
