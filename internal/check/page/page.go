// Package page writes a report as one HTML page, with a picture of the fabric.
package page

import (
	_ "embed" // for the style
	"fmt"
	"io"
	"strings"

	"ibkit/fabric"
	"ibkit/internal/check/picture"
	"ibkit/internal/check/report"
	"ibkit/internal/check/site"
	"ibkit/internal/lists"
)

//go:embed page.css
var style string

// Policy lets the page load nothing, and run no script but [picture.Script], whose hash it holds.
const Policy = "default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-zrDEsolbWzIu8qut6UP7auQznJSAcVxXTmyAcVNTEUs='"

// Write prints a report as an HTML page that needs no other file: the findings, beside a picture of the fabric.
// chosen has the ports of a job's hosts, and may be nil.
func Write(w io.Writer, r *report.Report, s *site.Site, chosen map[*fabric.Port]bool) {
	scene := &picture.Scene{Fabric: s.Fabric, Tiers: s.Tiers, Name: s.Name, Chosen: chosen}
	for i, f := range r.Findings {
		if f.IsFault() {
			missing := f.Kind.Parts == report.ByLostUplink || f.Kind.Lost && f.Kind.Parts == report.ByCable
			scene.Marks = append(scene.Marks, picture.Mark{Number: i + 1, Class: f.Severity.String(), Ports: f.Where(), Missing: missing})
		}
	}
	drawn := picture.New(scene)

	fmt.Fprintf(w, `<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="%s">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>ibkit check: %s</title>
<style>
%s%s</style>
<main id="report">
`, Policy, report.Tally(r.Findings, r.Silenced), style, picture.Style)
	writeHeader(w, r)
	for i, f := range r.Findings {
		writeArticle(w, i+1, f, drawn)
	}
	for _, f := range r.Silenced {
		fmt.Fprintf(w, "<p class=\"aside\">Silenced: %s</p>\n", picture.Text(fmt.Sprintf("%s: %s (%s)", f.Subject, f.Summary, f.Kind)))
	}
	fmt.Fprint(w, "</main>\n<section id=\"map\">\n")
	writeKey(w, drawn)
	drawn.Write(w)
	fmt.Fprintf(w, "</section>\n<script>%s</script>\n</html>\n", picture.Script)
}

// writeHeader has the lines of the text's verdict, each of which begins with a word in the margin.
func writeHeader(w io.Writer, r *report.Report) {
	var verdict strings.Builder
	report.Printer{Writer: &verdict}.Summary(r)
	class := ""
	if r.Verdict != report.Healthy {
		class = max(report.Worst(r.Findings), report.Warning).String()
	}
	fmt.Fprint(w, "<header>\n")
	for i, line := range strings.Split(strings.TrimSpace(verdict.String()), "\n") {
		word, rest, _ := strings.Cut(picture.Text(line), " ")
		if i == 0 {
			fmt.Fprintf(w, "<h1 class=%q>ibkit check: %s</h1>\n<p>%s</p>\n", class, word, rest)
		} else {
			fmt.Fprintf(w, "<p class=\"aside\"><b>%s</b> %s</p>\n", word, rest)
		}
	}
	fmt.Fprint(w, "</header>\n")
}

func writeArticle(w io.Writer, number int, f *report.Finding, drawn *picture.Picture) {
	fmt.Fprintf(w, "<article id=\"f%d\" class=\"%s\">\n<h2><span class=\"severity\">%[1]d. %[2]s</span> %s</h2>\n<p>%s</p>\n",
		number, f.Severity, prose(f.Subject), prose(f.Summary))
	if len(f.Evidence) > 0 {
		fmt.Fprintf(w, "<ul><li>%s</ul>\n", strings.Join(lists.Map(f.Evidence, prose), "\n<li>"))
	}
	if f.Advice != "" {
		fmt.Fprintf(w, "<p><b>Next:</b> %s</p>\n", prose(f.Advice))
	}
	fmt.Fprintf(w, "<p class=\"aside\">%s", f.Kind)
	if place := f.Where(); len(place) > 0 {
		fmt.Fprintf(w, " &middot; <a href=\"#%s\">show in the picture</a>", drawn.Anchor(place[0]))
	}
	fmt.Fprint(w, "</p>\n</article>\n")
}

// prose escapes text, and keeps a name or a number from being broken at a hyphen unless it would fill the line.
func prose(text string) string {
	const longest = 30
	return strings.Join(lists.Map(strings.Split(text, " "), func(word string) string {
		if len(word) <= longest && strings.Contains(word, "-") {
			return `<span class=word>` + picture.Text(word) + `</span>`
		}
		return picture.Text(word)
	}), " ")
}

func writeKey(w io.Writer, drawn *picture.Picture) {
	key := "A box is a switch and a square an adapter; an empty shape does not answer. " +
		"Errors are red and warnings amber, with the number of the finding."
	if drawn.Chosen != nil {
		key += " The squares of the hosts in --hosts are highlighted. " +
			"Only the faults on their paths are shown, so a link without colour elsewhere may not be healthy."
	}
	if !drawn.ShowsCables() {
		key += " Cables without a fault are not drawn."
	}
	fmt.Fprintf(w, `<div id="key"><input id="find" type="search" placeholder="Find a switch or a host"
aria-label="Find a switch or a host" hidden>
<label><input id="fit" type="checkbox"> Fit to the window</label> <b id="matches"></b>
<p class="aside">%s Point at a switch, or click it, to see its neighbours.</p></div>
`, key)
}
