package commands

import (
	"context"

	"ibkit/cmd/internal/app"
	"ibkit/fabric"
	"ibkit/internal/classic/ibidsverify"
)

func init() { register(ibidsverifyCommand) }

// rediscover is the -R of the scripts that kept a topology from one run to the next.
var rediscover = app.Option{Short: 'R', Set: app.Flag(new(bool)), Help: "does nothing; the fabric is read every time"}

func ibidsverifyCommand() *app.Command {
	return &app.Command{
		Name:    "ibidsverify",
		Aliases: []string{"ibidsverify.pl"},
		Group:   app.GroupDiagnose,
		Summary: "find missing and duplicate LIDs and GUIDs",
		Description: `Discovers the fabric, and prints a line for each port that has no LID or GUID, or has one that another
port has too. It prints nothing if there is no fault.`,
		Examples: []app.Example{{Args: "", Text: "Check the identifiers of the default port's subnet."}},
		Exits:    []app.Exit{{Status: 0, Text: "No fault was found."}, {Status: 1, Text: "At least one fault was found."}},
		SeeAlso:  []string{"check", "ibnetdiscover"},
		Common:   "zCPty",
		Traits:   app.Classic | app.Reads | app.Sweeps,
		Options:  []app.Option{rediscover},
		Results:  []any{ibidsverify.Result{}},
		Run: func(ctx context.Context, env *app.Env, operands []string) error {
			if err := app.Operands(operands, 0, 0); err != nil {
				return err
			}
			f, err := env.Discover(ctx, fabric.DiscoverOptions{})
			if err != nil {
				return err
			}
			result := ibidsverify.Verify(f)
			if err := env.Print(result, app.View{Text: result.WriteText}); err != nil || len(result.Faults) == 0 {
				return err
			}
			return app.ExitWith(1, nil)
		},
	}
}
