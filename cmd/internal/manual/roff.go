package manual

import (
	"fmt"
	"strings"
)

// page collects the roff of one man page.
type page struct{ strings.Builder }

func (p *page) macro(name string, args ...string) {
	p.WriteString("." + name)
	for _, arg := range args {
		fmt.Fprintf(p, ` "%s"`, strings.ReplaceAll(arg, `"`, `\(dq`))
	}
	p.WriteByte('\n')
}

// line writes a line of text that is already escaped.
func (p *page) line(roff string) {
	if strings.HasPrefix(roff, ".") || strings.HasPrefix(roff, "'") {
		roff = `\&` + roff
	}
	p.WriteString(roff + "\n")
}

// text fills prose, starting each sentence on a line of its own as roff expects.
func (p *page) text(prose string) {
	const width = 76
	var line string
	for _, word := range strings.Fields(prose) {
		word = escapeWord(word)
		if line != "" && (len(line)+len(word) > width || strings.HasSuffix(line, ".")) {
			p.line(line)
			line = ""
		}
		line = strings.TrimPrefix(line+" "+word, " ")
	}
	if line != "" {
		p.line(line)
	}
}

func (p *page) paragraphs(prose string) {
	for i, paragraph := range strings.Split(strings.TrimSpace(prose), "\n\n") {
		if i > 0 {
			p.macro("PP")
		}
		p.text(paragraph)
	}
}

// term writes one entry of a list, with its name in bold.
func (p *page) term(name, text string) {
	p.macro("TP")
	p.line(`\fB` + literal(name) + `\fR`)
	p.text(text)
}

// escapeWord keeps the hyphens of an option, which a reader may copy, apart from those of prose.
func escapeWord(word string) string {
	if strings.HasPrefix(strings.TrimLeft(word, `('"`), "-") || strings.Contains(word, "/") {
		return literal(word)
	}
	return escape(word)
}

func escape(text string) string {
	var b strings.Builder
	for _, r := range text {
		switch {
		case r == '\\':
			b.WriteString(`\e`)
		case r > '~':
			fmt.Fprintf(&b, `\[u%04X]`, r)
		default:
			b.WriteRune(r)
		}
	}
	return b.String()
}

// literal escapes what is to be typed exactly.
func literal(text string) string {
	return strings.NewReplacer("-", `\-`, "'", `\(aq`, "`", `\(ga`, "~", `\(ti`, "^", `\(ha`).Replace(escape(text))
}
