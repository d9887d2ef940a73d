package commands

import (
	"context"

	"ibkit/cmd/internal/app"
	"ibkit/internal/classic/ibping"
)

func init() { register(ibsysstatCommand) }

func ibsysstatCommand() *app.Command {
	role := ibpingRole{oui: ibping.DefaultOUI}
	return &app.Command{
		Name:     "ibsysstat",
		Group:    app.GroupQuery,
		Summary:  "ask a host for its name or its processors, over InfiniBand",
		Synopsis: []string{"ADDRESS [OPERATION]", "-S"},
		Description: `Asks a server on another host about that host. It needs no IP addresses.

			Start the server first, with -S, on the port that is to answer; rdma-core's server and client work with these
			too. The server answers anyone who can reach the port.`,
		Sections: []app.Section{{Title: "Operations", Keywords: true, Terms: []app.Term{
			{Name: "ping", Text: "Only check that the server answers. This is the default."},
			{Name: "host", Text: "The host's name, and its NIS domain after a dot."},
			{Name: "cpu", Text: "The model and clock of each processor, as they were when the server started."},
		}}},
		Examples: []app.Example{
			{Args: "-S", Text: "Serve on the default port."},
			{Args: "12 host", Text: "The name of the host at LID 12."},
			{Args: "-G 0x0002c90300000011 cpu --json", Text: "Its processors, for a script."},
		},
		SeeAlso: []string{"ibping"},
		Common:  app.CommonBut("DKy"),
		Traits:  app.Classic,
		Options: role.options(),
		Results: []any{ibping.Status{}, ibping.Served{}},
		Run: func(ctx context.Context, env *app.Env, operands []string) error {
			if role.server {
				return role.serve(ctx, env, operands, ibping.ServeSysstat)
			}
			op, err := ibping.OpPing, app.Operands(operands, 1, 2)
			if err == nil && len(operands) == 2 {
				op, err = ibping.ParseOperation(operands[1])
			}
			if err != nil {
				return err
			}
			target, err := role.target(ctx, env, operands[0])
			if err != nil {
				return err
			}
			status, err := target.Sysstat(ctx, op)
			if err != nil {
				return err
			}
			return env.Print(status, app.View{Text: status.WriteText})
		},
	}
}
