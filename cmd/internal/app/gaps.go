package app

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"ibkit/fabric"
	"ibkit/internal/fault"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// maxAlike is how many gaps of one kind are warned of, unless they are silent nodes. A fabric without
// LIDs has a gap for every node. Of what a file does not hold, one is enough.
const maxAlike = 20

// ReportGaps warns of what a sweep could not read. Under --strict, the command then fails once it has run.
func (e *Env) ReportGaps(gaps []fabric.Gap) {
	e.gaps += len(gaps)
	alike, advised, unlisted := map[fault.Kind]int{}, map[string]bool{}, 0
	for _, g := range gaps {
		kind, silent := fault.KindOf(g.Err), errors.Is(g.Err, umad.ErrTimeout)
		alike[kind]++
		tooMany := alike[kind] > maxAlike && !silent
		alreadySaid := alike[kind] > 1 && kind == fault.NotCaptured
		if tooMany || alreadySaid {
			unlisted++
			continue
		}
		if silent && e.command.Is(Classic) {
			e.Stderrf("%s", classicTimeout(g))
			if e.command.Is(Scraped) && !IsTerminal(e.Stderr) {
				e.explainToScraper(g)
				continue
			}
		}
		e.Notef("warning: %s", e.describeGap(g))
		if advice := fault.AdviceOf(g.Err); advice != "" && !advised[advice] {
			advised[advice] = true
			e.Stderrf("  hint: %s", advice)
		}
	}
	if unlisted > 0 {
		e.Notef("warning: and %d more like these", unlisted)
	}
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

// classicTimeout words a timeout as rdma-core does, for the monitors that search standard error for it.
func classicTimeout(g fabric.Gap) string {
	if !g.To.Directed {
		return ibwarn("mad_rpc", "_do_madrpc failed; dport (Lid %d)", g.To.LID)
	}
	return fmt.Sprintf("src/query_smp.c:186; umad (DR path slid 0; dlid %d; %s Attr %#x:%d) bad status 110; Connection timed out",
		g.To.LID, g.To.Path, uint16(g.Kind.ID), g.Modifier)
}

// explainToScraper says where a silent node is on a line that begins like one of rdma-core's, and adds the
// line from which an exporter learns whose counters are missing.
func (e *Env) explainToScraper(g fabric.Gap) {
	e.Stderrf("%s", ibwarn("_do_madrpc", "recv failed: Connection timed out; %s", e.describeGap(g)))
	if g.Kind.Class != mad.ClassPerformance || g.Port == nil {
		return
	}
	function, attribute := "query_and_dump", g.Attribute
	switch g.Kind.ID {
	case mad.ClassPortInfoID:
		function, attribute = "query_cap_mask", "classportinfo"
	case mad.PortCounters{}.Kind().ID:
		function, attribute = "print_errors", "IB_GSI_PORT_COUNTERS"
	case mad.PortCountersExtended{}.Kind().ID:
		function, attribute = "print_errors", "IB_GSI_PORT_COUNTERS_EXT"
	}
	name := cmp.Or(e.Names()[g.Node.GUID()], g.Node.Name())
	e.Stderrf("%s", ibwarn(function, "%s query failed on %s, Lid %d port %d", attribute, name, g.To.LID, g.Port.Number))
}

func ibwarn(function, layout string, args ...any) string {
	return fmt.Sprintf("ibwarn: [%d] %s: %s", os.Getpid(), function, fmt.Sprintf(layout, args...))
}

// ReportMissing is ReportGaps for something that was asked for and not found.
func (e *Env) ReportMissing(err error) {
	e.gaps++
	e.Warn(err)
}

// Strict reports whether --strict was given.
func (e *Env) Strict() bool { return e.strict }

// Strictly fails if --strict was given and gaps have been reported. A command need call it only to keep a
// partial result from replacing a file.
func (e *Env) Strictly() error { return e.judgeGaps(nil) }

// judgeGaps applies --strict to a command that has ended with err. A failure with a message stands.
func (e *Env) judgeGaps(err error) error {
	exit, explicit := errors.AsType[exitError](err)
	hasMessage := err != nil && (!explicit || exit.err != nil)
	if !e.strict || e.gaps == 0 || hasMessage {
		return err
	}
	return fault.New(fault.Incomplete, "part of the fabric could not be read, and --strict was given (gaps: %d)", e.gaps)
}
