package commands

import (
	"context"
	"io"

	"ibkit/cmd/internal/app"
	"ibkit/internal/classic/ibaddr"
	"ibkit/internal/text/cnum"
	"ibkit/umad"
	"ibkit/umad/mad"
)

func init() { register(ibaddrCommand) }

func ibaddrCommand() *app.Command {
	var show ibaddr.Show
	return &app.Command{
		Name:     "ibaddr",
		Group:    app.GroupQuery,
		Summary:  "show a port's GID and LIDs",
		Synopsis: []string{"[ADDRESS [PORT]]"},
		Description: `Asks a port for its GID and for the range of LIDs that it answers to. Without an ADDRESS it asks the
			local port.`,
		Examples: []app.Example{
			{Args: "", Text: "The addresses of the local port."},
			{Args: "-L -G 0x0002c90300000011", Text: "The LIDs, in decimal, of the port with that GUID."},
			{Args: "-g 'node07 HCA-1'", Text: "The GID of a node, found by its description."},
		},
		SeeAlso: []string{"ibstat", "saquery"},
		Common:  app.CommonBut("KL"),
		Traits:  app.Classic | app.Reads,
		Options: []app.Option{
			{Name: "gid_show", Short: 'g', Set: app.Flag(&show.GID), Help: "show the GID"},
			{Name: "lid_show", Short: 'l', Set: app.Flag(&show.LIDs), Help: "show the LIDs, in hex"},
			{Name: "Lid_show", Short: 'L', Set: app.Flag(&show.DecimalLIDs), Help: "show the LIDs, in decimal"},
		},
		Results: []any{ibaddr.Result{}},
		Run: func(ctx context.Context, env *app.Env, operands []string) error {
			client, to, port, err := ibaddrTarget(ctx, env, operands)
			if err != nil {
				return err
			}
			result, err := ibaddr.Query(ctx, client, to, port)
			if err != nil {
				return err
			}
			return env.Print(result, app.View{Text: func(w io.Writer) { result.WriteText(w, show) }})
		},
	}
}

func ibaddrTarget(
	ctx context.Context, env *app.Env, operands []string,
) (client *umad.Client, to umad.Address, port mad.PortNum, err error) {
	if err = app.Operands(operands, 0, 2); err == nil && len(operands) == 2 {
		port, err = cnum.Parse[mad.PortNum]("port", operands[1])
	}
	switch {
	case err != nil:
	case len(operands) == 0:
		client, err = env.Client()
		to = umad.ByPath("")
	default:
		client, to, err = resolveForSMPs(ctx, env, operands[0])
	}
	return client, to, port, err
}
