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
		Description: `Counts, for each switch, the LIDs of adapters and routers that it sends through each port to another switch,
			and prints those switches whose ports differ by more than one. It reads the fabric for whichever of -l and -i is not given.

			It compares all of a switch's ports with each other, so above two tiers it also reports switches that are as they should
			be. check compares uplinks alone.`,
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
			{Short: 'e', Set: app.Flag(&c.lenient), Help: "pass the patterns of line boards and of half-filled switches"},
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
