package app

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/xrash/smetrics"

	"ibkit/internal/fault"
)

// Program is the set of commands in the binary.
type Program []*Command

// Find returns the command with that name or alias, or nil.
func (p Program) Find(name string) *Command {
	for _, c := range p {
		if c.Name == name || slices.Contains(c.Aliases, name) {
			return c
		}
	}
	return nil
}

// ClassicNames returns the names and aliases of the Classic commands.
func (p Program) ClassicNames() []string {
	var names []string
	for _, c := range p {
		if c.Is(Classic) {
			names = append(append(names, c.Name), c.Aliases...)
		}
	}
	return names
}

// Main runs the command that the program's own name, or else its first argument, names.
func (p Program) Main(ctx context.Context, system System, argv []string) int {
	if c := p.Find(filepath.Base(argv[0])); c != nil {
		return c.Execute(ctx, system, argv[1:])
	}
	if len(argv) > 1 {
		if c := p.Find(argv[1]); c != nil {
			return c.Execute(ctx, system, argv[2:])
		}
	}
	return p.itself(argv[1:]).Execute(ctx, system, slices.DeleteFunc(slices.Clone(argv[1:]), func(arg string) bool {
		return !slices.Contains([]string{"--json", "-V", "--version"}, arg)
	}))
}

// itself is ibkit without a command: it gives help, or says what is wrong with args.
func (p Program) itself(args []string) *Command {
	words := slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return arg == "--json" })
	helping := len(words) == 0 || slices.Contains([]string{"help", "-h", "--help"}, words[0])
	return &Command{Name: "ibkit", Run: func(_ context.Context, env *Env, _ []string) error {
		switch {
		case !helping:
			return p.unknown(words[0])
		case len(words) < 2:
			return env.Print(p.index(), View{Text: p.writeIndex})
		case p.Find(words[1]) == nil:
			return p.unknown(words[1])
		}
		c := p.Find(words[1])
		return env.Print(Program{c}.index(), View{Text: c.WriteHelp})
	}}
}

func (p Program) unknown(name string) error {
	const list = "'ibkit' alone lists the commands"
	if strings.HasPrefix(name, "-") {
		return fault.New(fault.Usage, "options such as %q come after the command", name).Advise(list)
	}
	err := fault.New(fault.Usage, "there is no command %q", name)
	nearest, least := "", len(name)/3+2
	for _, c := range p {
		for _, known := range append([]string{c.Name, strings.TrimPrefix(c.Name, "ib")}, c.Aliases...) {
			if distance := smetrics.WagnerFischer(strings.ToLower(name), known, 1, 1, 1); distance < least {
				nearest, least = c.Name, distance
			}
		}
	}
	if nearest == "" {
		return err.Advise(list)
	}
	return err.Advise("did you mean %s? %s", nearest, list)
}

// Index is the list of commands under --json.
type Index struct {
	Commands []IndexEntry
}

// IndexEntry is one command of an Index.
type IndexEntry struct {
	Name    string
	Aliases []string
	Group   Group
	Summary string
}

func (p Program) index() Index {
	var index Index
	for _, c := range p {
		index.Commands = append(index.Commands, IndexEntry{c.Name, c.Aliases, c.Group, c.Summary})
	}
	return index
}

// Groups lists the commands by job.
func (p Program) Groups() []Section {
	var groups []Section
	for group := range GroupSetup + 1 {
		section := Section{Title: group.String()}
		for _, c := range p {
			if c.Group == group {
				section.Terms = append(section.Terms, Term{c.Name, c.Summary})
			}
		}
		if len(section.Terms) > 0 {
			groups = append(groups, section)
		}
	}
	return groups
}

func (p Program) writeIndex(w io.Writer) {
	fmt.Fprint(w, "ibkit: InfiniBand diagnostics\n\nUsage: ibkit COMMAND [OPTION...] [OPERAND...]\n")
	for _, group := range p.Groups() {
		writeSection(w, group, 22)
	}
	fmt.Fprint(w, "\n'ibkit help COMMAND' shows a command's options. If you have no fabric, try 'ibkit check --demo'.\n")
}
