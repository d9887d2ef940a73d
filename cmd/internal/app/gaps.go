package app

import (
	"errors"
	"fmt"
	"strings"

	"ibkit/fabric"
	"ibkit/internal/fault"
	"ibkit/internal/lists"
	"ibkit/internal/survey/keys"
	"ibkit/umad"
)

// maxAlike is how many gaps of one kind are warned of, unless they are silent nodes. A fabric without
// LIDs has a gap for every node. Of what a file does not hold, one is enough.
const maxAlike = 20

// ReportGaps warns of what a sweep could not read. Under --strict, the command then fails once it has run.
func (e *Env) ReportGaps(gaps []fabric.Gap) {
	e.gaps += len(gaps)
	alike, advised, unlisted := map[fault.Kind]int{}, map[string]bool{}, 0
	for _, g := range e.reportLocked(gaps) {
		kind, silent := fault.KindOf(g.Err), errors.Is(g.Err, umad.ErrTimeout)
		alike[kind]++
		tooMany := alike[kind] > maxAlike && !silent && !e.scraped()
		alreadySaid := alike[kind] > 1 && kind == fault.NotCaptured
		if tooMany || alreadySaid {
			unlisted++
			continue
		}
		if silent && e.command.Is(Classic) {
			e.Stderrf("%s", classicTimeout(g))
		}
		if e.scraped() {
			e.explainToScraper(g)
			continue
		}
		e.Notef("warning: %s", e.describeGap(g))
		if advice := fault.AdviceOf(g.Err); advice != "" && !advised[advice] {
			advised[advice] = true
			e.Stderrf("  hint: %s", advice)
		}
	}
	if unlisted > 0 {
		e.WarnOfFabric(fmt.Errorf("and %d more like these", unlisted))
	}
}

// fewLocked is how many silent ports of a secured fabric are still warned of one by one.
const fewLocked = 3

// reportLocked gives one warning for all the gaps that may be due to keys, if they are many, and returns the others.
// An exporter needs a line for each.
func (e *Env) reportLocked(gaps []fabric.Gap) []fabric.Gap {
	locked, others := lists.Split(gaps, func(g fabric.Gap) bool { return keys.MayBeLocked(g.Err) })
	if len(locked) <= fewLocked || e.scraped() {
		return gaps
	}
	first := locked[0]
	if e.command.Is(Classic) {
		e.Stderrf("%s", classicTimeout(first))
	}
	e.Warn(fault.New(fault.Timeout, "%d parts of the fabric do not answer, and are no longer asked; the first is %s",
		len(locked), e.describeGap(first)).Advise("%s", fault.AdviceOf(first.Err)))
	return others
}

// describeGap calls nodes by their mapped names, since unmanaged switches all have one description.
func (e *Env) describeGap(g fabric.Gap) string {
	text, nodes := g.String(), []*fabric.Node{g.Node, nil}
	if g.Via != nil {
		nodes[1] = g.Via.Node
	}
	for _, n := range nodes {
		if n != nil && e.Names()[n.GUID()] != "" {
			text = strings.Replace(text, n.String(), fmt.Sprintf("%q (%s)", e.Names()[n.GUID()], n.GUID()), 1)
		}
	}
	return text
}

// WarnOfFabric is Warn for trouble in the fabric, which must not cost an exporter its scrape. A mistake in the
// exporter's own files or options should, and so goes to Warn.
func (e *Env) WarnOfFabric(err error) {
	if e.scraped() {
		e.tellScraper("warning", err.Error())
		return
	}
	e.Warn(err)
}

// ReportMissing is ReportGaps for something that was asked for and not found.
func (e *Env) ReportMissing(err error) {
	e.gaps++
	e.Warn(err)
}

// Strict reports whether --strict was given.
func (e *Env) Strict() bool { return e.strict }

// judgeGaps applies --strict to a command that has ended with err. A failure with a message stands.
func (e *Env) judgeGaps(err error) error {
	exit, explicit := errors.AsType[exitError](err)
	hasMessage := err != nil && (!explicit || exit.err != nil)
	if !e.strict || e.gaps == 0 || hasMessage {
		return err
	}
	return fault.New(fault.Incomplete, "part of the fabric could not be read, and --strict was given (gaps: %d)", e.gaps)
}
