package commands

import (
	"context"
	"io"
	"slices"

	"ibkit/cmd/internal/app"
	"ibkit/fabric"
	"ibkit/internal/classic/ibroute"
	"ibkit/internal/fault"
)

func init() { register(lftBalanceCommand) }

type lftBalance struct {
	tables, topology string
	lenient, all     bool
}

func lftBalanceCommand() *app.Command {
	var c lftBalance
	return &app.Command{
		Name:    "check_lft_balance",
		Aliases: []string{"check_lft_balance.pl"},
		Group:   app.GroupRoutes,
		Summary: "find switches that spread their routes unevenly",
		Description: `Prints the switches that spread their routes unevenly. For each port that leads to another switch, it
counts the LIDs of adapters and routers that are routed through that port. A switch is unbalanced if these counts differ
by more than one. It reads the tables and the cabling from the fabric, unless -l and -i give them as files.

It compares all ports of a switch with each other. In a fabric with more than two tiers, it therefore also reports
switches that are correct. 'ibkit check' compares only the uplinks.`,
		Examples: []app.Example{
			{Args: "-e", Text: "The unbalanced switches of the live fabric."},
			{Args: "-v -l tables.txt -i fabric.cache", Text: "Every switch, from the output of dump_fts and a cache file."},
		},
		SeeAlso: []string{"dump_fts", "check"},
		Common:  "zCPty",
		Traits:  app.Classic | app.Reads | app.Sweeps | app.Names,
		Options: []app.Option{
			{Short: 'l', Arg: "FILE", Set: app.Text(&c.tables), Help: "take the tables from FILE, which dump_fts printed"},
			{
				Short: 'i', Arg: "FILE", Set: app.Text(&c.topology),
				Help: "take the cabling from FILE: a cache file, a listing or a snapshot",
			},
			{Short: 'e', Set: app.Flag(&c.lenient), Help: "accept the usual uneven patterns of line boards and of half-filled switches"},
			{Short: 'v', Set: app.Flag(&c.all), Help: "show balanced switches too"},
		},
		Results: []any{ibroute.Balance{}},
		Run:     c.run,
	}
}

func (c *lftBalance) run(ctx context.Context, env *app.Env, operands []string) (err error) {
	if err := app.Operands(operands, 0, 0); err != nil {
		return err
	}
	var loads []ibroute.Load
	if c.tables != "" {
		if loads, err = ibroute.ReadLoads(c.tables); err != nil {
			return err
		}
	}
	f, err := c.cabling(ctx, env)
	if err != nil {
		return err
	}
	gaps := f.Gaps
	if c.tables == "" {
		dump, err := dumpFabric(ctx, env, f, ibroute.Query{})
		if err != nil {
			return err
		}
		env.ReportGaps(dump.Gaps)
		loads, gaps = dump.Loads(), slices.Concat(gaps, dump.Gaps)
		if len(loads) == 0 && len(gaps) > 0 {
			return fault.New(fault.Incomplete, "no forwarding table could be read")
		}
	}
	balance, err := ibroute.Weigh(f, loads, c.lenient)
	if err != nil {
		return err
	}
	balance.Gaps = gaps
	return env.Print(balance, app.View{Text: func(w io.Writer) { balance.WriteText(w, c.all) }})
}

func (c *lftBalance) cabling(ctx context.Context, env *app.Env) (*fabric.Fabric, error) {
	if c.topology == "" {
		return env.Discover(ctx, fabric.DiscoverOptions{})
	}
	file, err := env.Load(c.topology)
	if err != nil {
		return nil, err
	}
	return file.Graph(ctx, env.SkipFDR10)
}
