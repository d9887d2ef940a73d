// Package app is what all commands share: how one is declared, how its command line is read, the
// common options, and how results and errors leave the program. It alone imports urfave/cli.
package app

import (
	"context"
	"slices"
	"strings"
)

// Command declares a command. Its help, man page, completion and JSON schema are made from this.
type Command struct {
	Name    string
	Aliases []string
	Group   Group
	Summary string // one line, in lower case, without a full stop

	Synopsis    []string // the operands of each form, such as "[ADDRESS [PORT]]"
	Keywords    []string // fixed words among the operands that no Section lists, for completion
	Description string   // paragraphs, with a blank line between them
	Sections    []Section
	Examples    []Example
	Exits       []Exit // beyond or in place of those in Statuses; see ExitStatuses
	SeeAlso     []string

	// Common holds the letters of the common options that the command takes, out of CommonLetters.
	// A letter that one of its own Options has belongs to that option.
	Common  string
	Traits  Traits
	Options []Option

	// Statuses overrides the exit statuses, which are otherwise those of infiniband-diags for a
	// Classic command, and 0, 2 and 1 for another.
	Statuses *Statuses

	// Results holds a zero value of each type that Run prints.
	Results []any
	Run     func(ctx context.Context, env *Env, operands []string) error
}

// Traits says what kind of command one is. Some bring options with them.
type Traits uint16

// The traits.
const (
	Classic  Traits = 1 << iota // it takes the command line of an rdma-core tool, and may be linked under that name
	Reads                       // it reads a host or a fabric, and so can read a file instead
	Writes                      // it can change the fabric: --dry-run and --force
	Tabular                     // --table
	Names                       // --node-name-map, which the rdma-core tool has too
	OmniPath                    // it works on an Omni-Path port
	Endless                     // it runs until it is interrupted, which is no failure
	Sweeps                      // it reads the whole fabric: --strict, and -o, which is rdma-core's if Common has an o
	Scraped                     // exporters fail on any line of its standard error that does not begin like one of rdma-core's
	Records                     // it can save the fabric in a file: --force
)

// Group is the job under which a command is listed.
type Group uint8

// The groups, in the order listed.
const (
	GroupDiagnose Group = iota
	GroupHost
	GroupFabric
	GroupQuery
	GroupRoutes
	GroupMonitor
	GroupChange
	GroupSetup
)

func (g Group) String() string {
	return [...]string{
		"Find faults", "This host", "Map the fabric", "Ask a node or the subnet manager", "Follow routes",
		"Watch and export", "Change settings", "Set up ibkit",
	}[g]
}

// Section is a titled list in the help and the man page, such as a command's operations.
type Section struct {
	Title    string
	Terms    []Term
	Keywords bool // each term's name starts with operands, as in "PortInfo, PI [PORT]"
}

// Term is one entry of a Section.
type Term struct{ Name, Text string }

// Example is a command line, without the command's name, and what it does.
type Example struct{ Args, Text string }

// Exit is an exit status and what it means.
type Exit struct {
	Status int
	Text   string
}

// Statuses are the exit statuses after --help, a usage error, and any other error.
type Statuses struct{ Help, Usage, Failure int }

// Is reports whether the command has the trait.
func (c *Command) Is(trait Traits) bool { return c.Traits&trait != 0 }

// AllKeywords returns the fixed words among the operands: Keywords, and those of the Sections.
func (c *Command) AllKeywords() []string {
	words := slices.Clone(c.Keywords)
	for _, section := range c.Sections {
		if !section.Keywords {
			continue
		}
		for _, term := range section.Terms {
			for spelling := range strings.SplitSeq(term.Name, ", ") {
				word, _, _ := strings.Cut(spelling, " ")
				words = append(words, word)
			}
		}
	}
	return words
}

func (c *Command) statuses() Statuses {
	switch {
	case c.Statuses != nil:
		return *c.Statuses
	case c.Is(Classic):
		return Statuses{Help: 2, Usage: 2, Failure: statusFatal}
	}
	return Statuses{Help: 0, Usage: 2, Failure: 1}
}
