package commands

import (
	"context"
	"io"
	"slices"

	"ibkit/cmd/internal/app"
	"ibkit/fabric"
	"ibkit/internal/classic/ibroute"
	"ibkit/internal/fault"
	"ibkit/internal/text/cnum"
	"ibkit/umad/mad"
)

func init() {
	register(ibrouteCommand, dumpFTsCommand,
		func() *app.Command { return dumpFTsAs("dump_lfts", "unicast", false) },
		func() *app.Command { return dumpFTsAs("dump_mfts", "multicast", true) })
}

func ibrouteCommand() *app.Command {
	var query ibroute.Query
	return &app.Command{
		Name:     "ibroute",
		Group:    app.GroupRoutes,
		Summary:  "show one switch's forwarding table",
		Synopsis: []string{"ADDRESS [FIRST-LID [LAST-LID]]"},
		Description: `Reads the unicast or multicast forwarding table of the switch at ADDRESS, and asks each destination for
			its name. A part of the table that cannot be read is reported and left out.

			Under adaptive routing the table gives one of the ports that a packet may take.`,
		Examples: []app.Example{
			{Args: "leaf01", Text: "Every route of a switch, with the names of the destinations."},
			{Args: "-n -D 0,1 0x10 0x20", Text: "Some routes of the nearest switch, without asking the destinations."},
			{Args: "-M 4", Text: "The multicast groups that the switch at LID 4 forwards."},
		},
		SeeAlso: []string{"dump_fts", "ibtracert"},
		Common:  app.CommonBut("K"),
		Traits:  app.Classic | app.Reads | app.Names | app.Sweeps,
		Options: routeOptions(&query),
		Results: []any{ibroute.Dump{}},
		Run: func(ctx context.Context, env *app.Env, operands []string) error {
			if err := app.Operands(operands, 1, 3); err != nil {
				return err
			}
			if err := routeRange(env, &query, operands[1:]); err != nil {
				return err
			}
			client, at, err := resolveForSMPs(ctx, env, operands[0])
			if err != nil {
				return err
			}
			dump, err := ibroute.Switch(ctx, client, at, query)
			if err != nil {
				return err
			}
			return printRoutes(env, dump, nil)
		},
	}
}

func dumpFTsCommand() *app.Command { return dumpFTs(new(ibroute.Query)) }

// dumpFTsAs is dump_fts under one of its older names.
func dumpFTsAs(name, kind string, multicast bool) *app.Command {
	c := dumpFTs(&ibroute.Query{Multicast: multicast})
	c.Name, c.Aliases, c.Summary = name, []string{name + ".sh"}, "dump_fts for the "+kind+" tables"
	c.Description = "An older name for dump_fts that shows the " + kind + " forwarding table of every switch."
	c.Examples = []app.Example{{Args: "-n", Text: "Every " + kind + " table, in short form."}}
	c.SeeAlso = []string{"dump_fts"}
	return c
}

func dumpFTs(query *ibroute.Query) *app.Command {
	return &app.Command{
		Name:     "dump_fts",
		Group:    app.GroupRoutes,
		Summary:  "show every switch's forwarding table",
		Synopsis: []string{"[FIRST-LID [LAST-LID]]"},
		Description: `Discovers the fabric and reads the unicast or multicast forwarding table of each switch, in order of
			GUID. It uses directed routes, so it works while the routes themselves are broken. A part of a table that cannot
			be read is reported and left out.`,
		Examples: []app.Example{
			{Args: "", Text: "Every unicast table."},
			{Args: "-n 0x20 0x20", Text: "Where each switch sends LID 32."},
			{Args: "-M", Text: "Every multicast table."},
		},
		SeeAlso: []string{"ibroute", "check_lft_balance", "check"},
		Common:  app.CommonBut("KGDLs"),
		Traits:  app.Classic | app.Reads | app.Names | app.Sweeps,
		Options: routeOptions(query),
		Results: []any{ibroute.Dump{}},
		Run: func(ctx context.Context, env *app.Env, operands []string) error {
			if err := routeRange(env, query, operands); err != nil {
				return err
			}
			f, err := env.Discover(ctx, fabric.DiscoverOptions{})
			if err != nil {
				return err
			}
			dump, err := dumpFabric(ctx, env, f, *query)
			if err != nil {
				return err
			}
			return printRoutes(env, dump, f.Gaps)
		},
	}
}

func dumpFabric(ctx context.Context, env *app.Env, f *fabric.Fabric, query ibroute.Query) (*ibroute.Dump, error) {
	client, err := env.Client()
	if err != nil {
		return nil, err
	}
	query.Sweep, query.Names = env.SweepOptions(), env.Names()
	return ibroute.Fabric(ctx, client, f, query)
}

func routeOptions(query *ibroute.Query) []app.Option {
	return []app.Option{
		{Name: "all", Short: 'a', Set: app.Flag(&query.All), Help: "also show the LIDs that have no route"},
		{Name: "no_dests", Short: 'n', Set: app.Flag(&query.NoNames), Help: "do not name the destinations; with -M, show ports as masks"},
		{Name: "Multicast", Short: 'M', Set: app.Flag(&query.Multicast), Help: "show multicast instead of unicast routes"},
	}
}

// routeRange completes a query from the operands FIRST-LID and LAST-LID. It refuses a listing, whose tables would
// seem to be empty.
func routeRange(env *app.Env, query *ibroute.Query, operands []string) (err error) {
	query.Sweep, query.Names = env.SweepOptions(), env.Names()
	err = app.Operands(operands, 0, 2)
	for i, lid := range []*mad.LID{&query.First, &query.Last} {
		if i < len(operands) && err == nil {
			*lid, err = cnum.Parse[mad.LID]("LID", operands[i])
		}
	}
	if err != nil {
		return err
	}
	if file, _ := env.Capture(); file != nil && file.HasRoutes() && !query.Multicast {
		return nil
	}
	return env.Require(fabric.UnknownSettings, "the forwarding tables were", "'ibkit snapshot' keeps them")
}

// printRoutes prints a dump, adding the gaps that discovery has already reported.
func printRoutes(env *app.Env, dump *ibroute.Dump, reported []fabric.Gap) error {
	env.ReportGaps(dump.Gaps)
	empty := dump.Empty() || len(dump.Switches) == 0 && len(reported) > 0
	dump.Gaps = slices.Concat(reported, dump.Gaps)
	err := env.Print(dump, app.View{Text: func(w io.Writer) { dump.WriteText(w, env.Verbose > 0) }})
	if err == nil && empty {
		return fault.New(fault.Incomplete, "no forwarding table could be read")
	}
	return err
}
