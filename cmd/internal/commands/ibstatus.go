package commands

import (
	"context"
	"strings"

	"ibkit/cmd/internal/app"
	"ibkit/ibstat"
)

func init() { register(ibstatusCommand) }

func ibstatusCommand() *app.Command {
	return &app.Command{
		Name:     "ibstatus",
		Group:    app.GroupHost,
		Summary:  "show each local port's GID, LID, state and rate",
		Synopsis: []string{"[DEVICE[:PORT]...]"},
		Description: `Shows the ports of every RDMA device, or those that are named, with the values as sysfs gives them. It
sends nothing to the fabric and does not need root. A value that cannot be read is shown as "unknown", with a warning.

			` + sysfsPathHelp,
		Examples: []app.Example{
			{Args: "", Text: "Every port."},
			{Args: "mlx5_0 mlx4_0:2", Text: "All ports of mlx5_0, then port 2 of mlx4_0."},
		},
		Exits: []app.Exit{
			{Status: 0, Text: "Success, whatever the state of the ports; also if a device has no such port."},
			{Status: 255, Text: "The device does not exist, the host has no devices, the command line is wrong, or --help was given."},
		},
		SeeAlso:  []string{"ibstat", "devinfo", "gids"},
		Traits:   app.Classic | app.Reads | app.Tabular,
		Statuses: &app.Statuses{Help: 255, Usage: 255, Failure: 255},
		Results:  []any{ibstat.Status{}},
		Run:      runIbstatus,
	}
}

func runIbstatus(ctx context.Context, env *app.Env, operands []string) (err error) {
	queries := make([]ibstat.Query, len(operands))
	for i, operand := range operands {
		device, port, hasPort := strings.Cut(operand, ":")
		queries[i].Device = device
		if hasPort && port != "+" { // + is the script's own word for all
			if queries[i].Port, err = parseLocalPort(port); err != nil {
				return err
			}
		}
		if hasPort && device == "" {
			return app.Usagef("%q names no device", operand)
		}
	}
	host, err := env.Host()
	if err != nil {
		return err
	}
	status, err := ibstat.ReadStatus(ctx, host, queries...)
	if err != nil {
		return err
	}
	defer env.WarnAll(status.Problems())
	return env.PrintPartial(status, app.View{Text: status.WriteText, Table: status.Table}, status.Err)
}
