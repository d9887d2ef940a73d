package commands

import (
	"context"

	"ibkit/cmd/internal/app"
	"ibkit/fabric"
	"ibkit/internal/classic/ibroute"
	"ibkit/internal/text/cnum"
	"ibkit/umad/mad"
)

func init() { register(ibfindnodesusingCommand) }

func ibfindnodesusingCommand() *app.Command {
	return &app.Command{
		Name:     "ibfindnodesusing",
		Aliases:  []string{"ibfindnodesusing.pl"},
		Group:    app.GroupRoutes,
		Summary:  "list the adapters that are routed through a cable",
		Synopsis: []string{"SWITCH PORT"},
		Description: `Lists the adapters that SWITCH, given by GUID or by name, reaches through PORT, and then those that the
			switch at the other end reaches through the same cable. These are the hosts that a bad cable there affects.`,
		Examples: []app.Example{{Args: "leaf14 17", Text: "Who uses the cable in port 17 of leaf14."}},
		Exits:    []app.Exit{{Status: 1, Text: "There is no such switch or cable."}},
		SeeAlso:  []string{"ibroute", "ibtracert"},
		Common:   "zCPty",
		Traits:   app.Classic | app.Reads | app.Sweeps | app.Names,
		Options:  []app.Option{rediscover},
		Results:  []any{ibroute.Users{}},
		Run:      ibfindnodesusing,
	}
}

func ibfindnodesusing(ctx context.Context, env *app.Env, operands []string) error {
	if err := app.Operands(operands, 2, 2); err != nil {
		return err
	}
	number, err := cnum.Parse[mad.PortNum]("port", operands[1])
	if err != nil {
		return err
	}
	f, err := env.Discover(ctx, fabric.DiscoverOptions{})
	if err != nil {
		return err
	}
	port, err := ibroute.FindCable(f, env.Names(), operands[0], number)
	if err != nil {
		return app.ExitWith(1, err)
	}
	client, err := env.Client()
	if err != nil {
		return err
	}
	users, err := ibroute.Using(ctx, client, f, port, ibroute.Query{Sweep: env.SweepOptions(), Names: env.Names()})
	if err != nil {
		return err
	}
	return env.Print(users, app.View{Text: users.WriteText})
}
