package commands

import (
	"context"
	"errors"
	"os"

	"ibkit/cmd/internal/app"
	"ibkit/internal/tool/symlinks"
)

func init() { register(linksCommand) }

func linksCommand() *app.Command {
	var order symlinks.Order
	return &app.Command{
		Name:     "links",
		Group:    app.GroupSetup,
		Summary:  "make the classic command names, as links to ibkit",
		Synopsis: []string{"DIR"},
		Description: `Makes a symbolic link in DIR for each command of infiniband-diags, and for ibv_devinfo, ibv_devices and the four
ping-pongs, so that scripts which run those get ibkit. It creates DIR if it does not exist. It never replaces a file: a name
that is taken is reported, and the others are still made.`,
		Examples: []app.Example{
			{Args: "/usr/local/sbin", Text: "Use ibkit in place of an installed infiniband-diags."},
			{Args: "--remove /usr/local/sbin", Text: "Undo that."},
		},
		Exits: []app.Exit{{Status: 1, Text: "At least one link could not be made or removed."}},
		Options: []app.Option{
			{Name: "remove", Set: app.Flag(&order.Remove), Help: "remove the links that lead to this program"},
			{Name: "dry-run", Set: app.Flag(&order.DryRun), Help: "show what would change, and change nothing"},
		},
		Results: []any{symlinks.Result{}},
		Run: func(_ context.Context, env *app.Env, operands []string) (err error) {
			if err = app.Operands(operands, 1, 1); err != nil {
				return err
			}
			if order.Target, err = os.Executable(); err != nil {
				return err
			}
			order.Dir, order.Names = operands[0], All().ClassicNames()
			result, err := order.Apply()
			if err != nil {
				return err
			}
			var failed error
			for _, link := range result.Links {
				if link.Error != nil {
					env.Warn(link.Error)
					failed = errors.New("some names were skipped")
				}
			}
			return errors.Join(env.Print(result, app.View{Text: result.WriteText}), failed)
		},
	}
}
