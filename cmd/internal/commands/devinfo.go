package commands

import (
	"context"
	"fmt"
	"io"
	"math"

	"ibkit/cmd/internal/app"
	"ibkit/devinfo"
)

func init() { register(devinfoCommand, ibvDevicesCommand) }

func devinfoCommand() *app.Command {
	var query devinfo.Query
	var list, verbose bool
	return &app.Command{
		Name:    "devinfo",
		Aliases: []string{"ibv_devinfo"},
		Group:   app.GroupHost,
		Summary: "show the local RDMA devices' attributes and limits",
		Description: `Shows each RDMA device of this host, of any transport: InfiniBand, RoCE, Omni-Path, iWARP or EFA. It asks
the kernel through /dev/infiniband/uverbsN and needs no provider library. Where that device cannot be opened, it prints
what sysfs has, leaves out the other lines, and says on standard error what is missing and why.

			The code that opens mlx5, irdma and efa devices follows the kernel's headers. It has not been tested on that hardware.

			` + sysfsPathHelp,
		Examples: []app.Example{
			{Args: "", Text: "Every device and port, in brief."},
			{Args: "-v -d mlx5_0 -i 1", Text: "All limits of mlx5_0, and all attributes and GIDs of its port 1."},
			{Args: "--table", Text: "A line for each port, with its MTU and firmware."},
		},
		Exits: []app.Exit{
			{
				Status: 1,
				Text: "A device could not be opened, or the value of -i is not a port number. " +
					"With several devices, the statuses 1, 2 and 4 are added together.",
			},
			{Status: 2, Text: "A device did not answer a query."},
			{Status: 4, Text: "A device has no such port."},
			{Status: 255, Text: "The device does not exist, the host has no devices, the command line is wrong, or --help was given."},
		},
		SeeAlso:  []string{"ibv_devices", "ibstat", "gids", "resources"},
		Traits:   app.Classic | app.Reads | app.Tabular,
		Statuses: &app.Statuses{Help: 255, Usage: 255, Failure: 255},
		Options: []app.Option{
			{Name: "ib-dev", Short: 'd', Arg: "DEVICE", Set: app.Text(&query.Device), Help: "show only this device"},
			{Name: "ib-port", Short: 'i', Arg: "PORT", Set: app.Parsed(&query.Port, parseDevinfoPort), Help: "show only this port"},
			{Name: "list", Short: 'l', Set: app.Flag(&list), Help: "print only the names of all devices"},
			{Name: "verbose", Short: 'v', Set: app.Flag(&verbose), Help: "add limits, capabilities and GIDs, which --json always has"},
		},
		Results: []any{devinfo.Result{}, devinfo.Listing{}},
		Run: func(ctx context.Context, env *app.Env, operands []string) error {
			if len(operands) > 0 {
				env.Warn(fmt.Errorf("ignoring %q; a device is chosen with -d", operands[0]))
			}
			if list {
				return printDeviceList(env, devinfo.Listing.WriteNames)
			}
			query.NoGIDs = !verbose && !env.JSON
			return printDevices(ctx, env, query, verbose)
		},
	}
}

func parseDevinfoPort(text string) (int, error) {
	port, err := app.Between[uint32](1, math.MaxInt32)(text)
	if err != nil {
		return 0, app.ExitWith(1, err)
	}
	return int(port), nil
}

func printDevices(ctx context.Context, env *app.Env, query devinfo.Query, verbose bool) error {
	host, err := env.Host()
	if err != nil {
		return err
	}
	result, err := devinfo.Read(ctx, host, query)
	if err != nil {
		return err
	}
	defer env.WarnAll(result.Problems())
	view := app.View{Text: func(w io.Writer) { result.WriteText(w, verbose) }, Table: result.Table}
	return env.PrintPartial(result, view, app.ExitWith(result.ExitStatus(), nil))
}

func ibvDevicesCommand() *app.Command {
	return &app.Command{
		Name:    "ibv_devices",
		Group:   app.GroupHost,
		Summary: "list the local RDMA devices and their GUIDs",
		Description: `Lists the RDMA devices of this host in the order in which programs see them. It opens none of them and
does not need root.

			` + sysfsPathHelp,
		Examples: []app.Example{
			{Args: "", Text: "Names and node GUIDs."},
			{Args: "--table", Text: "The same with each device's type and protocol."},
		},
		Exits:    []app.Exit{{Status: 0, Text: "Success, even if the list is empty."}, {Status: 1, Text: "No RDMA driver is loaded."}},
		SeeAlso:  []string{"devinfo", "ibstat"},
		Traits:   app.Classic | app.Reads | app.Tabular,
		Statuses: &app.Statuses{Help: 0, Usage: 2, Failure: 1},
		Results:  []any{devinfo.Listing{}},
		Run: func(_ context.Context, env *app.Env, operands []string) error {
			if err := app.Operands(operands, 0, 0); err != nil {
				return err
			}
			return printDeviceList(env, devinfo.Listing.WriteText)
		},
	}
}

func printDeviceList(env *app.Env, write func(devinfo.Listing, io.Writer)) error {
	host, err := env.Host()
	if err != nil {
		return err
	}
	list, err := devinfo.List(host)
	if err != nil {
		return err
	}
	if list.Err != nil {
		defer env.Warn(list.Err)
	}
	return env.Print(list, app.View{Text: func(w io.Writer) { write(list, w) }, Table: list.Table})
}
