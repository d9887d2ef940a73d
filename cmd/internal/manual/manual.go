// Package manual writes man pages from the declarations that --help also comes from.
package manual

import (
	"slices"
	"strconv"
	"strings"

	"ibkit/cmd/internal/app"
)

// date stands at the foot of each page. It is set by hand so that the pages can be generated again unchanged.
const date = "2026-12-25"

// Pages returns ibkit.8 and a page for each command, by file name. The commands' pages are named
// ibkit-NAME, so that they install beside those of infiniband-diags.
func Pages(program app.Program) map[string]string {
	pages := map[string]string{"ibkit.8": overview(program)}
	for _, c := range program {
		pages["ibkit-"+c.Name+".8"] = commandPage(program, c)
	}
	return pages
}

func begin(name, summary string) *page {
	p := new(page)
	p.WriteString(`.\" Generated from cmd/internal/commands by "go generate ./...". Do not edit.` + "\n")
	p.macro("TH", strings.ToUpper(name), "8", date, "ibkit", "ibkit manual")
	p.macro("SH", "NAME")
	p.line(literal(name) + ` \-`)
	p.text(summary)
	p.macro("SH", "SYNOPSIS")
	return p
}

func commandPage(program app.Program, c *app.Command) string {
	p := begin("ibkit-"+c.Name, c.Summary)
	p.macro("nf")
	for _, form := range c.Forms() {
		p.line(`\fBibkit ` + literal(c.Name) + `\fR ` + literal(form))
	}
	p.macro("fi")
	p.macro("SH", "DESCRIPTION")
	p.paragraphs(c.Description)
	if len(c.Aliases) > 0 {
		p.macro("PP")
		p.text("It is also named " + strings.Join(c.Aliases, " and ") + ".")
	}
	for _, section := range append(slices.Clone(c.Sections), c.OptionSection()) {
		p.section(section)
	}
	p.macro("SH", "EXIT STATUS")
	for _, exit := range c.ExitStatuses() {
		p.term(strconv.Itoa(exit.Status), exit.Text)
	}
	p.macro("SH", "EXAMPLES")
	for _, example := range c.Examples {
		p.term(strings.TrimSpace("ibkit "+c.Name+" "+example.Args), example.Text)
	}
	related := []string{"ibkit"}
	for _, name := range c.SeeAlso {
		if other := program.Find(name); other != nil {
			name = "ibkit-" + other.Name
		}
		related = append(related, name)
	}
	p.seeAlso(related)
	return p.String()
}

func (p *page) section(s app.Section) {
	p.macro("SH", escape(strings.ToUpper(s.Title)))
	for _, term := range s.Terms {
		p.term(term.Name, term.Text)
	}
}

func (p *page) seeAlso(names []string) {
	p.macro("SH", "SEE ALSO")
	for i, name := range names {
		section := "(8),"
		if i == len(names)-1 {
			section = "(8)"
		}
		p.macro("BR", literal(name), section)
	}
}
