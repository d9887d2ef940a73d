package completion

import (
	"fmt"
	"io"
	"strings"

	"ibkit/cmd/internal/app"
)

const bashStart = `# Completion of ibkit for bash.
_ibkit() {
	local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}
	local options='' free='' files='' adapters='' operands='' paths='' words=''
	[[ $word != = ]] || word=''
	[[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}
	COMPREPLY=()
	((COMP_CWORD > 1)) && local command=${COMP_WORDS[1]} || local command=help
	case $command in
`

const bashEnd = `	esac
	if [[ " $files " == *" $previous "* ]]; then
		paths=yes
	elif [[ " $adapters " == *" $previous "* ]]; then
		local device
		for device in /sys/class/infiniband/*; do [[ ! -e $device ]] || words+=" ${device##*/}"; done
		paths=''
	elif [[ " $free " == *" $previous "* ]]; then
		return 0
	elif [[ $word == -* ]]; then
		words=$options paths=''
	else
		words=$operands
	fi
	if [[ -n $paths ]]; then
		compopt -o filenames 2>/dev/null
		mapfile -t COMPREPLY < <(compgen -f -- "$word")
	else
		mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
	fi
}
complete -F _ibkit ibkit
`

func writeBash(w io.Writer, program app.Program) {
	fmt.Fprint(w, bashStart)
	var commands []string
	for _, c := range program {
		commands = append(commands, c.Name)
		var all []string
		byValue := map[value][]string{}
		for _, o := range c.AllOptions() {
			all = append(all, spellings(o)...)
			byValue[valueOf(o)] = append(byValue[valueOf(o)], spellings(o)...)
		}
		list := func(words []string) string { return quoted(strings.Join(words, " ")) }
		fmt.Fprintf(w, "\t%s)\n\t\toptions=%s\n\t\tfree=%s files=%s adapters=%s operands=%s",
			strings.Join(namesOf(c), " | "), list(all),
			list(byValue[free]), list(byValue[file]), list(byValue[adapter]), list(c.AllKeywords()))
		if takesPaths(c) {
			fmt.Fprint(w, " paths=yes")
		}
		fmt.Fprint(w, "\n\t\t;;\n")
	}
	fmt.Fprintf(w, "\thelp) operands='help %s' ;;\n%s", strings.Join(commands, " "), bashEnd)
}
