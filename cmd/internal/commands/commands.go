// Package commands declares ibkit's commands, one to a file. Each turns its options into a call and
// prints the result; the work is done in the packages below.
package commands

import (
	"slices"
	"strings"

	"ibkit/cmd/internal/app"
)

var constructors []func() *app.Command

// register adds commands to the program. Each file calls it from init.
func register(commands ...func() *app.Command) { constructors = append(constructors, commands...) }

// All returns fresh commands, in order of name.
func All() app.Program {
	program := make(app.Program, len(constructors))
	for i, construct := range constructors {
		program[i] = construct()
	}
	slices.SortFunc(program, func(a, b *app.Command) int { return strings.Compare(a.Name, b.Name) })
	return program
}
