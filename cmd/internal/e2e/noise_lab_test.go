//go:build lab

package e2e

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"ibkit/cmd/internal/labtest"
)

// Each line runs once to show what it reads, and then on noise in each of those attributes.
func TestLabEveryCommandOnNoise(t *testing.T) {
	labtest.Run(t, labtest.Options{}, func(l *labtest.Lab) {
		leaf := firstLeaf(l)
		readers := map[string][]string{}
		for _, line := range everyLine() {
			line = filled(line, l.Dir, leaf)
			l.Trace()
			clean := l.Ours(withJSON(line))
			if holdToSchema(l.T, line, clean); strings.Contains(clean.Stdout, `"kind":"usage"`) {
				l.T.Errorf("%s: %s", line, clean.Stderr)
			}
			for _, r := range l.Trace() {
				if r.Method == "02" {
					l.T.Errorf("%s sent a Set: %+v", line, r)
				}
				if a := strings.Replace(r.Class, "81", "01", 1) + ":" + r.Attribute; !slices.Contains(readers[a], line) {
					readers[a] = append(readers[a], line)
				}
			}
		}
		if len(readers) < 50 {
			l.T.Errorf("only %d attributes were read", len(readers))
		}
		for attribute, lines := range readers {
			runOnNoise(l, attribute, lines)
		}
	})
}

// runOnNoise puts a second wire in front of the lab's, which spares a new lab for each attribute.
func runOnNoise(l *labtest.Lab, attribute string, lines []string) {
	socket := fmt.Sprintf("%s-%s", os.Getenv("IBSIM_SOCKNAME"), strings.ReplaceAll(attribute, ":", ""))
	wire := l.Command("exec labd wire -sim $IBSIM_SOCKNAME -listen " + socket + " -noise " + attribute)
	if err := wire.Start(); err != nil {
		l.T.Fatal(err)
	}
	defer func() { _, _ = wire.Process.Kill(), wire.Wait() }()
	l.Must("until grep -aq @" + socket + ":ctl@ /proc/net/unix; do sleep 0.01; done")
	for _, line := range lines {
		what := line + " on noise in " + attribute
		run := "IBSIM_SOCKNAME=" + socket + " timeout -s KILL 120 ibkit "
		text, json := l.Shell(run+line), l.Shell(run+withJSON(line))
		for _, r := range []labtest.Result{text, json} {
			if r.Status < 0 || r.Status == 137 || strings.Contains(r.Stderr, "\ngoroutine ") {
				l.T.Errorf("%s: hung or crashed\n%s", what, r.Stderr)
			}
			holdToText(l.T, what, r.Stdout+r.Stderr)
		}
		holdToSchema(l.T, what, json)
	}
}

// firstLeaf returns the GUID of the switch at LID 2.
func firstLeaf(l *labtest.Lab) string {
	return l.Must("ibkit saquery NR 2 | sed -n 's/.*node_guid\\.*//p' | tr -d '\\n'")
}
