// Package commands declares ibkit's commands, one to a file. Each turns its options into a call and
// prints the result; the work is done in the packages below.
package commands

import (
	"path/filepath"
	"slices"
	"strings"

	"ibkit/cmd/internal/app"
)

var constructors []func() *app.Command

// register adds commands to the program. Each file calls it from init.
func register(commands ...func() *app.Command) { constructors = append(constructors, commands...) }

// All returns fresh commands, in order of name.
func All() app.Program { return For([]string{"ibkit"}) }

// For returns the one command that argv runs, or else All. It stops at that command, since declaring the
// others would slow every start.
func For(argv []string) app.Program {
	name := filepath.Base(argv[0])
	if name == "ibkit" && len(argv) > 1 {
		name = argv[1]
	}
	var program app.Program
	for _, construct := range constructors {
		one := app.Program{construct()}
		if one.Find(name) != nil {
			return one
		}
		program = append(program, one...)
	}
	slices.SortFunc(program, func(a, b *app.Command) int { return strings.Compare(a.Name, b.Name) })
	return program
}
