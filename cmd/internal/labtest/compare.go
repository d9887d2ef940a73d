package labtest

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
)

// Filter rewrites the output of both tools before it is compared: to mask what changes from run to
// run, or a difference that docs/compatibility.md lists.
type Filter struct {
	Pattern     string // a regular expression; ^ and $ match at each line
	Replacement string
	Blocks      []string `json:",omitempty"` // in place of those; see Sorted
}

// Drop returns a Filter that removes the lines in which pattern matches.
func Drop(pattern string) Filter { return Filter{Pattern: `^.*(?:` + pattern + `).*\n`} }

// Filtered returns text as it is compared.
func Filtered(text string, filters []Filter) string {
	// rdma-core prints its fatal errors on standard output.
	for _, f := range append([]Filter{Drop(`: iberror: `)}, filters...) {
		if f.Blocks != nil {
			text = sortBlocks(text, f.Blocks)
			continue
		}
		text = regexp.MustCompile("(?m)"+f.Pattern).ReplaceAllString(text, f.Replacement)
	}
	return text
}

// Same checks that a command line gives the same standard output and exit status in ibkit as in
// rdma-core. With LAB_RECORD=1 it also keeps the case for [Replay], so the line must be plain words,
// quoted with ' if need be, and any file that it names must be under testdata.
func (l *Lab) Same(line string, filters ...Filter) {
	l.T.Helper()
	want := l.SameLive(line, filters...)
	if l.recording != nil {
		l.recording.add(l.T, line, filters, want)
	}
}

// SameLive is Same for a case that is not to be recorded, such as a long one. It returns rdma-core's result.
func (l *Lab) SameLive(line string, filters ...Filter) Result {
	l.T.Helper()
	want := l.Ref(line)
	if problem := differences(l.Ours(line), want, filters); problem != "" {
		l.T.Errorf("%s: %s", line, problem)
	}
	return want
}

// SameOnTape is Same for a host that exists only as a tape. The shell assignments in environment make
// rdma-core see the same host.
func (l *Lab) SameOnTape(tape *Tape, environment, line string) {
	l.T.Helper()
	want := l.Shell(environment + " " + commandTimeout + "ref " + line)
	c := Case{Line: line, Status: want.Status, Stdout: strings.Split(want.Stdout, "\n"), Tape: tape}
	c.check(l.T)
	if l.recording != nil {
		l.recording.Cases = append(l.recording.Cases, c)
	}
}

// JSON runs an ibkit command with --json, decodes its output into target, and returns the whole result.
func (l *Lab) JSON(line string, target any) Result {
	l.T.Helper()
	r := l.Ours(line + " --json")
	if err := json.Unmarshal([]byte(r.Stdout), target); err != nil {
		l.T.Fatalf("%s --json: %v\n%s%s", line, err, r.Stdout, r.Stderr)
	}
	return r
}

func differences(got, want Result, filters []Filter) string {
	problem := Diff(Filtered(got.Stdout, filters), Filtered(want.Stdout, filters))
	if got.Status != want.Status {
		problem += fmt.Sprintf("\nexit status %d, want %d", got.Status, want.Status)
	}
	if problem != "" && got.Stderr != "" {
		problem += "\nour errors: " + got.Stderr
	}
	return problem
}

// Diff shows the first few lines in which two texts differ, or returns "" if they are equal.
func Diff(got, want string) string {
	if got == want {
		return ""
	}
	const shown = 6
	g, w := strings.SplitAfter(got, "\n"), strings.SplitAfter(want, "\n")
	report, found := fmt.Sprintf("%d lines, want %d", len(g)-1, len(w)-1), 0
	for i := 0; i < max(len(g), len(w)) && found < shown; i++ {
		if a, b := lineAt(g, i), lineAt(w, i); a != b {
			report += fmt.Sprintf("\nline %d:  got %q\nline %d: want %q", i+1, a, i+1, b)
			found++
		}
	}
	return report
}

func lineAt(lines []string, i int) string {
	if i < len(lines) {
		return lines[i]
	}
	return ""
}
