package commands

import (
	"context"

	"ibkit/cmd/internal/app"
	"ibkit/fabric"
	"ibkit/internal/tool/inventory"
)

func init() { register(inventoryCommand) }

type inventoryRun struct{ csv, summary bool }

func inventoryCommand() *app.Command {
	var c inventoryRun
	return &app.Command{
		Name:    "inventory",
		Group:   app.GroupFabric,
		Summary: "list the model, firmware and hardware of every node",
		Description: `Lists each switch and adapter with its model, PSID, firmware, serial number, uptime, chip temperature,
fans and power supplies. It then counts the nodes by model and firmware. A - is a value that was not read.

Most of this comes from the registers of NVIDIA's devices. Any other node is listed by its vendor and device IDs. NVIDIA
does not document the states of a power supply, so look at the supply before you replace it.`,
		Examples: []app.Example{
			{Args: "--demo", Text: "Try it on a simulated cluster."},
			{Args: "--summary", Text: "Which versions of firmware are in use."},
			{Args: "--csv", Text: "A row for each node, for a spreadsheet."},
		},
		SeeAlso: []string{"cable", "check", "ibnodes"},
		Common:  "zCPtyd",
		Traits:  app.Reads | app.Sweeps | app.Names,
		Options: []app.Option{
			{Name: "summary", Set: app.Flag(&c.summary), Help: "print only the counts by model and firmware; JSON always has everything"},
			{Name: "csv", Set: app.Flag(&c.csv), Help: "print CSV"},
		},
		Results: []any{inventory.Result{}},
		Run:     c.run,
	}
}

func (c *inventoryRun) run(ctx context.Context, env *app.Env, operands []string) error {
	if err := app.Operands(operands, 0, 0); err != nil {
		return err
	}
	if c.csv && env.JSON {
		return app.Usagef("--csv and --json cannot be used together")
	}
	env.TuneForSweep()
	f, err := env.DiscoverQuietly(ctx, fabric.DiscoverOptions{})
	if err != nil {
		return err
	}
	if err := env.LocalPortDown(f); err != nil {
		return err
	}
	client, err := env.Client()
	if err != nil {
		return err
	}
	result, err := inventory.Read(ctx, client, f, env.Names(), env.SweepOptions())
	if err != nil {
		return err
	}
	env.ReportGaps(result.Gaps)
	view := app.View{Text: result.WriteText}
	switch {
	case c.csv && c.summary:
		view.Text = result.WriteSumsCSV
	case c.csv:
		view.Text = result.WriteCSV
	case c.summary:
		view.Text = result.WriteSums
	}
	return env.Print(result, view)
}
