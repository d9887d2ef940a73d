package app

import (
	"fmt"
	"io"
	"slices"
	"strings"
)

const (
	helpWidth  = 100
	helpColumn = 30
)

// WriteHelp prints the usage, options and examples of the command.
func (c *Command) WriteHelp(w io.Writer) {
	fmt.Fprintf(w, "%s: %s\n\nUsage:\n", c.Name, c.Summary)
	for _, form := range c.Forms() {
		fmt.Fprintf(w, "  ibkit %s %s\n", c.Name, form)
	}
	first, _, _ := strings.Cut(strings.TrimSpace(c.Description), "\n\n")
	fmt.Fprintf(w, "\n%s\n", wrap(first, 0))
	for _, section := range append(slices.Clone(c.Sections), c.OptionSection()) {
		writeSection(w, section, helpColumn)
	}
	fmt.Fprintln(w, "\nExamples:")
	for _, example := range c.Examples {
		fmt.Fprintf(w, "  %s\n      %s\n", strings.TrimSpace("ibkit "+c.Name+" "+example.Args), wrap(example.Text, 6))
	}
	fmt.Fprintf(w, "\nMore: man ibkit-%s\n", c.Name)
}

// OptionSection lists the options, for help and for the man page.
func (c *Command) OptionSection() Section {
	options := Section{Title: "Options"}
	for _, o := range c.AllOptions() {
		options.Terms = append(options.Terms, Term{o.Label(), o.Help})
	}
	return options
}

// Forms returns what may follow the command's name, for each way to call it.
func (c *Command) Forms() []string {
	if len(c.Synopsis) == 0 {
		return []string{"[OPTION...]"}
	}
	forms := make([]string, len(c.Synopsis))
	for i, operands := range c.Synopsis {
		forms[i] = strings.TrimSpace("[OPTION...] " + operands)
	}
	return forms
}

func writeSection(w io.Writer, s Section, column int) {
	fmt.Fprintf(w, "\n%s:\n", s.Title)
	for _, term := range s.Terms {
		name := "  " + term.Name
		if len(name) > column-2 {
			fmt.Fprintln(w, name)
			name = ""
		}
		fmt.Fprintf(w, "%-*s%s\n", column, name, wrap(term.Text, column))
	}
}

// wrap fills text that starts at a column, and indents its further lines to that column.
func wrap(text string, column int) string {
	var b strings.Builder
	at := column
	for i, word := range strings.Fields(text) {
		switch {
		case i == 0:
		case at+1+len(word) > helpWidth:
			b.WriteString("\n" + strings.Repeat(" ", column))
			at = column
		default:
			b.WriteByte(' ')
			at++
		}
		b.WriteString(word)
		at += len(word)
	}
	return b.String()
}
