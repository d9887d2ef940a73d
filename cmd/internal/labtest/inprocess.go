package labtest

import (
	"context"
	"strings"

	"ibkit/cmd/internal/app"
	"ibkit/cmd/internal/commands"
	"ibkit/umad"
)

// InProcess runs an ibkit command line on host, without the machine's own configuration files.
func InProcess(host umad.Host, line string) Result {
	var stdout, stderr strings.Builder
	system := app.System{Stdin: strings.NewReader(""), Stdout: &stdout, Stderr: &stderr, Root: "testdata/root", LiveHost: host}
	argv := append([]string{"ibkit"}, Words(line)...)
	status := commands.For(argv).Main(context.Background(), system, argv)
	return Result{stdout.String(), stderr.String(), status}
}

// Words splits a line at spaces that are outside single quotes.
func Words(line string) []string {
	var words []string
	for i, part := range strings.Split(line, "'") {
		if i%2 == 1 {
			words = append(words, part)
		} else {
			words = append(words, strings.Fields(part)...)
		}
	}
	return words
}
