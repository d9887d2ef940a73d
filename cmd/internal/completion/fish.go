package completion

import (
	"fmt"
	"io"
	"strings"

	"ibkit/cmd/internal/app"
)

const fishStart = `# Completion of ibkit for fish.
function __ibkit_is
	set -l words (commandline -opc)
	contains -- "$words[2]" $argv
end
function __ibkit_adapters
	for device in /sys/class/infiniband/*
		string replace -r '.*/' '' $device
	end
end
complete -c ibkit -f
`

func writeFish(w io.Writer, program app.Program) {
	fmt.Fprint(w, fishStart)
	for _, c := range program {
		fmt.Fprintf(w, "complete -c ibkit -n \"__ibkit_is '' help\" -a %s -d %s\n", c.Name, quoted(c.Summary))
		within := fmt.Sprintf("complete -c ibkit -n '__ibkit_is %s'", strings.Join(namesOf(c), " "))
		if takesPaths(c) {
			fmt.Fprintln(w, within, "-F")
		}
		if len(c.AllKeywords()) > 0 {
			fmt.Fprintln(w, within, "-a", quoted(strings.Join(c.AllKeywords(), " ")))
		}
		for _, o := range c.AllOptions() {
			fmt.Fprint(w, within)
			if o.Short != 0 {
				fmt.Fprintf(w, " -s %c", o.Short)
			}
			if o.Name != "" {
				fmt.Fprint(w, " -l ", o.Name)
			}
			takes := map[value]string{free: " -x", file: " -r -F", adapter: " -x -a '(__ibkit_adapters)'"}[valueOf(o)]
			fmt.Fprintf(w, "%s -d %s\n", takes, quoted(o.Help))
		}
	}
}
