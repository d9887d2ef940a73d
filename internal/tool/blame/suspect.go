package blame

import (
	"cmp"
	"fmt"

	"ibkit/fabric"
	"ibkit/internal/check/report"
	"ibkit/internal/check/site"
	"ibkit/internal/names/place"
	"ibkit/internal/paths"
	"ibkit/internal/text/words"
)

func (a *analysis) suspect(id partID, rank int) Suspect {
	at := a.at[id]
	s := Suspect{Rank: rank, Kind: a.parts[id].kind, Subject: a.subjectOf(id), Explains: a.puzzle.explains[id], Findings: a.findingsOn(id)}
	switch s.Kind {
	case Link:
		s.Ports = a.site.Cable(at)
		near := a.site.NearEnd(at)
		port := place.Operands(a.site.Name(near.Node), near.Node.GUID(), near.Number)
		s.Advice = fmt.Sprintf("'ibkit cable %s' shows the cable, and 'ibkit isolate %s --reason TEXT' takes it out of service", port, port)
		switch {
		case !a.isLost(at):
		case a.isStillUp(at):
			s.Evidence = []string{"both of its ends answered in the snapshot, and one does not answer now"}
			s.Advice = "check whether that node has hung"
		default:
			s.Evidence = []string{"it was up in the snapshot, and is down now"}
			s.Advice = "check whether both of its ends are running; if so, reseat or replace the cable"
		}
	case Host:
		s.Nodes = a.site.Nodes(site.NodesOf(a.portsOfHost(id))...)
		s.Evidence = a.hostEvidence(id)
		s.Advice = "look in its logs for a process that crashed, hung or ran out of memory, and run 'ibkit check --local' there"
	case Switch:
		s.Nodes = a.site.Nodes(at.Node)
		s.Advice = "read the switch's log; under adaptive routing any one of its links can be the cause, so try --adaptive too"
	case Route:
		s.Nodes = a.site.Nodes(at.Node)
		s.Evidence = []string{"its forwarding table does not take these pairs to their receivers"}
		s.Advice = paths.Reroute
	}
	if passed := a.puzzle.passed[id]; passed > 0 {
		s.Evidence = append(s.Evidence, words.Count(passed, "pair that passed", "pairs that passed")+" may have crossed it too")
	}
	return s
}

func (a *analysis) hostEvidence(id partID) []string {
	const named = "it is the peer that did not answer in all of these errors"
	switch {
	case a.strengthOf(id, a.puzzle) != accused:
		return nil
	case a.lacksRail[a.parts[id]]:
		return []string{named + "; the adapter on their rail is not in the fabric, so its link may be down"}
	case a.isSound(id):
		return []string{named + ", and its links have no fault"}
	}
	return []string{named + "; the counters of its links were not read"}
}

func (a *analysis) subjectOf(id partID) string {
	at := a.at[id]
	if a.parts[id].kind == Link {
		return a.site.CableLabel(a.site.NearEnd(at))
	}
	return cmp.Or(a.known.Name(at.Node), a.site.Name(at.Node))
}

func (a *analysis) pairOf(from, to *fabric.Port) Pair {
	return Pair{Subject: a.site.Name(from.Node) + " and " + a.site.Name(to.Node), Ports: a.site.Ports(from, to)}
}

func findingLine(f *report.Finding, subject string) string {
	if f.Subject == subject {
		return fmt.Sprintf("check: %s (%s)", f.Summary, f.Kind)
	}
	return fmt.Sprintf("check: %s: %s (%s)", f.Subject, f.Summary, f.Kind)
}
