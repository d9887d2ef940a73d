// Command ibkit is the InfiniBand toolbox. Run it as "ibkit COMMAND", or through a link named COMMAND.
package main

import (
	"context"
	"os"

	"ibkit/cmd/internal/app"
	"ibkit/cmd/internal/commands"
	"ibkit/umad"
)

func main() {
	system := app.System{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Root: "/", LiveHost: umad.DefaultHost(), OwnProcess: true}
	os.Exit(commands.For(os.Args).Main(context.Background(), system, os.Args))
}
