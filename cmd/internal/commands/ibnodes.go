package commands

import (
	"context"

	"ibkit/cmd/internal/app"
	"ibkit/fabric"
	"ibkit/internal/classic/ibnetdiscover"
	"ibkit/internal/classic/nodeview"
	"ibkit/umad/mad"
)

func init() {
	register(
		ibnodesCommand("ibswitches", "switches", mad.NodeSwitch),
		ibnodesCommand("ibhosts", "adapters", mad.NodeCA),
		ibnodesCommand("ibrouters", "routers", mad.NodeRouter),
		ibnodesCommand("ibnodes", "adapters and switches", mad.NodeCA, mad.NodeSwitch),
	)
}

func ibnodesCommand(name, what string, types ...mad.NodeType) func() *app.Command {
	return func() *app.Command {
		return &app.Command{
			Name:     name,
			Group:    app.GroupFabric,
			Summary:  "list the " + what + " of the fabric",
			Synopsis: []string{"[TOPOLOGY-FILE]"},
			Description: "Prints a line for each of the " + what + `, in order of GUID: its GUID, number of ports and description. It sweeps
				the fabric once, or reads TOPOLOGY-FILE, which is saved output of ibnetdiscover or any other file that --from takes.

				A node that does not answer is left out, and named on standard error. In the text the node name map applies only to
				switches; the table and JSON apply it to every node.`,
			Examples: []app.Example{
				{Args: "", Text: "The " + what + " that the default port reaches."},
				{Args: "--table fabric.topo", Text: "Those in a saved listing, as a table."},
			},
			Exits:    []app.Exit{{Status: 1, Text: "TOPOLOGY-FILE cannot be read, or is damaged."}},
			SeeAlso:  []string{"ibnetdiscover", "iblinkinfo"},
			Common:   "CPty",
			Traits:   app.Classic | app.Reads | app.Sweeps | app.Names | app.Tabular,
			Statuses: &app.Statuses{Help: 255, Usage: 255, Failure: 255},
			Results:  []any{ibnetdiscover.Roster{}},
			Run: func(ctx context.Context, env *app.Env, operands []string) error {
				f, err := ibnodesFabric(ctx, env, operands)
				if err != nil {
					return err
				}
				roster := ibnetdiscover.Roster{Scene: nodeview.New(f, env.Names()), Types: types}
				return env.Print(roster, app.View{Text: roster.WriteHeadings, Table: roster.Table})
			},
		}
	}
}

func ibnodesFabric(ctx context.Context, env *app.Env, operands []string) (*fabric.Fabric, error) {
	if err := app.Operands(operands, 0, 1); err != nil {
		return nil, err
	}
	if len(operands) == 0 {
		return env.Discover(ctx, fabric.DiscoverOptions{})
	}
	file, err := env.Load(operands[0])
	if err != nil {
		return nil, app.ExitWith(1, err)
	}
	f, err := file.Graph(ctx, env.SkipFDR10)
	if err != nil {
		return nil, err
	}
	env.ReportGaps(f.Gaps)
	return f, nil
}
