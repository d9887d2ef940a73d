// Package completion writes shell completion scripts. They hold every command and option, so completing a
// word never runs a command.
package completion

import (
	"fmt"
	"io"
	"strings"

	"ibkit/cmd/internal/app"
)

// Writer returns the writer of a shell's script, or nil if the shell is not known.
func Writer(shell string) func(io.Writer, app.Program) {
	return map[string]func(io.Writer, app.Program){"bash": writeBash, "zsh": writeZsh, "fish": writeFish}[shell]
}

func namesOf(c *app.Command) []string { return append([]string{c.Name}, c.Aliases...) }

// spellings returns -x and --long, as far as the option has them.
func spellings(o app.Option) []string {
	var list []string
	if o.Short != 0 {
		list = append(list, fmt.Sprintf("-%c", o.Short))
	}
	if o.Name != "" {
		list = append(list, "--"+o.Name)
	}
	return list
}

// value is what completes the value of an option.
type value int

const (
	none value = iota // it takes no separate value
	free
	file
	adapter
)

func valueOf(o app.Option) value {
	switch {
	case o.Arg == "" || o.Optional:
		return none
	case isPath(o.Arg):
		return file
	case o.Name == "Ca" || o.Name == "ib-dev":
		return adapter
	}
	return free
}

func isPath(placeholder string) bool {
	for _, word := range []string{"FILE", "DIR", "SNAPSHOT", "CACHE", "OLD"} {
		if strings.Contains(placeholder, word) {
			return true
		}
	}
	return false
}

func takesPaths(c *app.Command) bool { return isPath(strings.Join(c.Synopsis, " ")) }

// quoted puts text in single quotes, in a way that all three shells read.
func quoted(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
