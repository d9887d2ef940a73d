package check

import (
	"cmp"

	"ibkit/fabric"
	"ibkit/internal/check/report"
	"ibkit/internal/check/site"
)

// setupRules are those whose findings say why ports are not set up.
var setupRules = []*rule{haltingRule, duplicateGUIDsRule, managersRule, missingLIDsRule}

// setupFailures is the findings that say why no subnet manager has set some ports up.
type setupFailures struct {
	byNode                map[*fabric.Node]*report.Finding
	noMaster, manyMasters *report.Finding
}

func setupFailuresIn(findings []*report.Finding) setupFailures {
	s := setupFailures{byNode: map[*fabric.Node]*report.Finding{}}
	for _, f := range findings {
		s.add(f)
		switch f.Kind {
		case NoMaster:
			s.noMaster = f
		case ManyMasters:
			s.manyMasters = f
		}
	}
	return s
}

func (s setupFailures) add(f *report.Finding) {
	for _, n := range f.Unconfigured {
		s.byNode[n] = cmp.Or(s.byNode[n], f)
	}
}

// at returns why p's link is not set up. Its Finding is nil if that is not known.
func (s setupFailures) at(p *fabric.Port) report.Cause {
	for _, end := range site.Ends(p) {
		if f := s.byNode[end.Node]; f != nil {
			return report.Cause{Finding: f}
		}
	}
	return report.Cause{Finding: s.noMaster}
}
