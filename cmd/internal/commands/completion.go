package commands

import (
	"context"
	"io"
	"strings"

	"ibkit/cmd/internal/app"
	"ibkit/cmd/internal/completion"
)

func init() { register(completionCommand) }

// completionResult is a completion script.
type completionResult struct {
	// Shell is the shell that the script is for: "bash", "zsh" or "fish".
	Shell string
	// Script is the text of the script.
	Script string
}

func completionCommand() *app.Command {
	return &app.Command{
		Name:     "completion",
		Group:    app.GroupSetup,
		Summary:  "print a completion script for bash, zsh or fish",
		Synopsis: []string{"SHELL"},
		Keywords: []string{"bash", "zsh", "fish"},
		Description: `Prints a script that completes ibkit's commands and options in SHELL: bash, zsh or fish. The script holds
			all that it needs, so completing never runs a command. The packages install all three.`,
		Examples: []app.Example{
			{Args: "bash >~/.local/share/bash-completion/completions/ibkit", Text: "Install it for bash."},
			{Args: "fish >~/.config/fish/completions/ibkit.fish", Text: "Install it for fish."},
		},
		Results: []any{completionResult{}},
		Run: func(_ context.Context, env *app.Env, operands []string) error {
			if err := app.Operands(operands, 1, 1); err != nil {
				return err
			}
			write := completion.Writer(operands[0])
			if write == nil {
				return app.Usagef("the shell is bash, zsh or fish, not %q", operands[0])
			}
			var script strings.Builder
			write(&script, All())
			text := func(w io.Writer) { io.WriteString(w, script.String()) }
			return env.Print(completionResult{operands[0], script.String()}, app.View{Text: text})
		},
	}
}
