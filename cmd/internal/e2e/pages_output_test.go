package e2e

import (
	"os"
	"strings"
	"testing"

	"ibkit/cmd/internal/labtest"
)

// A page's commands on the demonstration print the lines that it shows, in that order.
func TestPagesShowWhatTheDemoPrints(t *testing.T) {
	commands := 0
	for _, page := range markdownPages(t) {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		for _, block := range strings.Split(string(text), "```console\n$ ibkit ")[1:] {
			block, _, _ = strings.Cut(block, "```")
			line, shown, _ := strings.Cut(block, "\n")
			if strings.Contains(line, "--demo") {
				commands++
				wantShownLines(t, page, line, shown)
			}
		}
	}
	if commands == 0 {
		t.Fatal("no page has a command with its output")
	}
}

// wantShownLines runs a command line. In shown, "..." stands for lines that the page leaves out.
func wantShownLines(t *testing.T, page, line, shown string) {
	t.Helper()
	r := labtest.InProcess(nil, strings.ReplaceAll(line, " docs/", " "+pagesRoot+"/docs/"))
	rest := r.Stdout
	for want := range strings.Lines(strings.ReplaceAll(shown, "...\n", "")) {
		var found bool
		_, rest, found = strings.Cut(rest, want)
		if !found {
			t.Errorf("%s: %s: no %q in:\n%s%s", page, line, want, r.Stdout, r.Stderr)
			return
		}
	}
}
