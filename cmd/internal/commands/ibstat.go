package commands

import (
	"context"
	"errors"
	"math"

	"ibkit/cmd/internal/app"
	"ibkit/ibstat"
	"ibkit/internal/text/cnum"
	"ibkit/umad"
)

func init() { register(ibstatCommand) }

func ibstatCommand() *app.Command {
	var query ibstat.Query
	var names, guids bool
	return &app.Command{
		Name:     "ibstat",
		Group:    app.GroupHost,
		Summary:  "show the local adapters and the state of their ports",
		Synopsis: []string{"[DEVICE [PORT]]"},
		Description: `Shows each InfiniBand, RoCE and Omni-Path adapter of this host, or only DEVICE, or only one PORT of it. It
reads sysfs, sends nothing to the fabric and does not need root. A value that cannot be read is shown as "unknown", with a
warning. devinfo also lists iWARP and EFA devices.

A healthy InfiniBand port is Active and LinkUp. Initializing means that the link is up and no subnet manager has
configured it. Polling means that the port receives no signal from the other end. The rate of a port that is Down means
nothing.

			` + sysfsPathHelp,
		Examples: []app.Example{
			{Args: "", Text: "Every adapter and port."},
			{Args: "mlx5_0 1", Text: "Port 1 of mlx5_0."},
			{Args: "--table", Text: "A line for each port, with its width and speed."},
			{Args: "-p mlx5_0", Text: "The GUIDs of the ports of mlx5_0."},
		},
		Exits:   []app.Exit{{Status: 0, Text: "Success, whatever the state of the ports; also if there is no adapter or no such port."}},
		SeeAlso: []string{"ibstatus", "devinfo", "gids", "check"},
		Common:  "zYvd",
		Traits:  app.Classic | app.Reads | app.Tabular,
		Options: []app.Option{
			{Name: "list_of_cas", Short: 'l', Set: app.Flag(&names), Help: "print only the adapters' names"},
			{Name: "short", Short: 's', Set: app.Flag(&query.NoPorts), Help: "leave out the ports"},
			{Name: "port_list", Short: 'p', Set: app.Flag(&guids), Help: "print only the ports' GUIDs"},
		},
		Results: []any{ibstat.Result{}, ibstat.Names{}, ibstat.GUIDs{}},
		Run: func(ctx context.Context, env *app.Env, operands []string) (err error) {
			if query.Device, query.Port, err = deviceAndPort(operands); err != nil {
				return err
			}
			host, err := env.Host()
			switch {
			case err != nil:
				return err
			case guids:
				return printPortGUIDs(env, host, query.Device)
			case names:
				return printAdapterNames(env, host, query.Device)
			}
			return printAdapters(ctx, env, host, query)
		},
	}
}

const sysfsPathHelp = "If SYSFS_PATH is set, that directory is read in place of /sys."

// deviceAndPort reads the operands [DEVICE [PORT]].
func deviceAndPort(operands []string) (device string, port *int, err error) {
	if err = app.Operands(operands, 0, 2); err != nil || len(operands) == 0 {
		return "", nil, err
	}
	if len(operands) == 2 {
		port, err = parseLocalPort(operands[1])
	}
	return operands[0], port, err
}

func parseLocalPort(text string) (*int, error) {
	number, err := cnum.Between[uint32]("port", text, 0, math.MaxInt32)
	return new(int(number)), err
}

func printAdapters(ctx context.Context, env *app.Env, host umad.Host, query ibstat.Query) error {
	result, err := ibstat.Read(ctx, host, query)
	if err != nil {
		return err
	}
	if len(result.Devices) == 0 {
		env.Warn(errors.New("this machine has no InfiniBand or RoCE adapter"))
	}
	defer env.WarnAll(result.Problems())
	return env.Print(result, app.View{Text: result.WriteText, Table: result.Table})
}

func printAdapterNames(env *app.Env, host umad.Host, device string) error {
	names, err := ibstat.List(host, device)
	if err != nil {
		return err
	}
	return env.Print(names, app.View{Text: names.WriteText, Table: names.Table})
}

func printPortGUIDs(env *app.Env, host umad.Host, device string) error {
	guids, err := ibstat.ListGUIDs(host, device)
	if err != nil {
		return err
	}
	defer env.WarnAll(guids.Problems())
	return env.Print(guids, app.View{Text: guids.WriteText, Table: guids.Table})
}
