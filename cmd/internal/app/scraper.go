package app

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"ibkit/fabric"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// classicTimeout words a timeout as rdma-core does, for the monitors that search standard error for it.
func classicTimeout(g fabric.Gap) string {
	if !g.To.Directed {
		return ibwarn("mad_rpc", "_do_madrpc failed; dport (Lid %d)", g.To.LID)
	}
	return fmt.Sprintf("src/query_smp.c:186; umad (DR path slid 0; dlid %d; %s Attr %#x:%d) bad status 110; Connection timed out",
		g.To.LID, g.To.Path, uint16(g.Kind.ID), g.Modifier)
}

// scraped reports whether standard error may go to an exporter, which fails on a line that it does not know.
func (e *Env) scraped() bool { return e.command.Is(Scraped) && !IsTerminal(e.Stderr) }

// tellScraper writes the one line of rdma-core that an exporter passes over whatever follows its first words.
func (e *Env) tellScraper(firstWords, text string) {
	e.Stderrf("%s", ibwarn("_do_madrpc", "recv failed: %s; %s", firstWords, strings.ReplaceAll(text, "\n", " ")))
}

// explainToScraper says where a gap is, and adds the line from which an exporter learns whose counters are missing.
func (e *Env) explainToScraper(g fabric.Gap) {
	cause := "not read"
	if errors.Is(g.Err, umad.ErrTimeout) {
		cause = "Connection timed out"
	}
	e.tellScraper(cause, e.describeGap(g))
	if g.Kind.Class != mad.ClassPerformance || g.Node == nil {
		return
	}
	port := mad.AllPorts
	if g.Port != nil {
		port = g.Port.Number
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
	e.Stderrf("%s", ibwarn(function, "%s query failed on %s, Lid %d port %d", attribute, name, g.To.LID, port))
}

func ibwarn(function, layout string, args ...any) string {
	return fmt.Sprintf("ibwarn: [%d] %s: %s", os.Getpid(), function, fmt.Sprintf(layout, args...))
}
