package completion

import (
	"fmt"
	"io"
	"strings"

	"ibkit/cmd/internal/app"
)

func writeZsh(w io.Writer, program app.Program) {
	fmt.Fprint(w, "#compdef ibkit\n\n_ibkit() {\n\tlocal -a commands=(\n")
	for _, c := range program {
		fmt.Fprintf(w, "\t\t%s\n", quoted(c.Name+":"+c.Summary))
	}
	fmt.Fprint(w, `	)
	local -a adapters=(/sys/class/infiniband/*(N:t))
	if ((CURRENT == 2)) || [[ $words[2] == help ]]; then
		_describe command commands
		return
	fi
	shift words
	((CURRENT--))
	case $words[1] in
`)
	for _, c := range program {
		fmt.Fprintf(w, "\t%s)\n\t\t_arguments -s", strings.Join(namesOf(c), "|"))
		for _, o := range c.AllOptions() {
			for _, spelling := range spellings(o) {
				fmt.Fprintf(w, " \\\n\t\t\t%s", quoted(zshOption(spelling, o)))
			}
		}
		operands := "(" + strings.Join(c.AllKeywords(), " ") + ")"
		if takesPaths(c) {
			operands = "_files"
		}
		fmt.Fprintf(w, " \\\n\t\t\t%s\n\t\t;;\n", quoted("*:operand:"+operands))
	}
	fmt.Fprint(w, `	esac
}

if [[ $funcstack[1] == _ibkit ]]; then _ibkit "$@"; else compdef _ibkit ibkit; fi
`)
}

func zshOption(spelling string, o app.Option) string {
	escape := strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`, ":", `\:`).Replace
	help := "[" + escape(o.Help) + "]"
	if valueOf(o) == none {
		return spelling + help
	}
	joint := "+"
	if strings.HasPrefix(spelling, "--") {
		joint = "="
	}
	action := map[value]string{free: " ", file: "_files", adapter: "($adapters)"}[valueOf(o)]
	return spelling + joint + help + ":" + escape(o.Arg) + ":" + action
}
