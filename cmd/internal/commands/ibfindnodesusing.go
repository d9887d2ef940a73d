package commands

import (
	"context"
	"errors"

	"ibkit/cmd/internal/app"
	"ibkit/fabric"
	"ibkit/internal/classic/ibroute"
	"ibkit/internal/fault"
	"ibkit/internal/names/place"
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
		Description: `Lists the adapters that SWITCH, given by GUID, name or LID, reaches through PORT, and then those that the
switch at the other end reaches through the same cable. These are the hosts that a bad cable there affects.`,
		Examples: []app.Example{{Args: "leaf14 17", Text: "The hosts that use the cable in port 17 of leaf14."}},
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
	operands = splitPlace(operands, 0)
	if err := app.Operands(operands, 2, 2); err != nil {
		return err
	}
	number, err := cnum.Parse[mad.PortNum]("port", operands[1])
	if err != nil && !place.IsLabel(operands[1]) {
		return err
	}
	f, err := env.Discover(ctx, fabric.DiscoverOptions{})
	if err != nil {
		return err
	}
	port, err := ibroute.FindCable(f, env.Names(), operands[0], number)
	if errors.Is(err, fault.NotFound) {
		port, err = switchEndOf(placesIn(ctx, env, f), operands)
	}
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

// switchEndOf finds a place that rdma-core's script does not know, such as a cage label or a host's port.
func switchEndOf(finder place.Finder, operands []string) (*fabric.Port, error) {
	where, err := place.Parse(operands...)
	if err != nil {
		return nil, err
	}
	p, err := finder.Port(where)
	if err != nil {
		return nil, err
	}
	if !p.Node.IsSwitch() && p.Peer != nil {
		p = p.Peer
	}
	return ibroute.FindCable(finder.Fabric, finder.Names, p.Node.GUID().String(), p.Number)
}
