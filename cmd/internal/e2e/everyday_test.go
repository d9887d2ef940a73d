package e2e

import (
	"os"
	"strings"
	"testing"

	"ibkit/cmd/internal/labtest"
)

// The page's commands on the demonstration print the lines that it shows, in that order.
func TestTheEverydayPage(t *testing.T) {
	page, err := os.ReadFile("../../../docs/everyday.md")
	if err != nil {
		t.Fatal(err)
	}
	blocks := strings.Split(string(page), "```console\n$ ibkit ")[1:]
	if len(blocks) == 0 {
		t.Fatal("the page has no commands with their output")
	}
	for _, block := range blocks {
		block, _, _ = strings.Cut(block, "```")
		line, shown, _ := strings.Cut(block, "\n")
		r := labtest.InProcess(nil, strings.ReplaceAll(line, " docs/", " ../../../docs/"))
		rest := r.Stdout
		for want := range strings.Lines(strings.ReplaceAll(shown, "...\n", "")) {
			var found bool
			_, rest, found = strings.Cut(rest, want)
			if !found {
				t.Fatalf("%s: no %q in:\n%s%s", line, want, r.Stdout, r.Stderr)
			}
		}
	}
}
