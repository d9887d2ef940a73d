package cabling

import (
	"fmt"

	"ibkit/internal/check/report"
	"ibkit/internal/lists"
	"ibkit/internal/text/words"
)

// addPlanned reports a finding about cables of the plan, with their labels.
func (a *Analysis) addPlanned(f report.Finding, list ...plannedCable) *report.Finding {
	f.Evidence = append(f.Evidence, labelLine(lists.Map(list, func(c plannedCable) string { return c[0].label }))...)
	added := a.add(f)
	a.plan.labelled[added] = true
	return added
}

func labelLine(labels []string) []string {
	labels = lists.Distinct(lists.Filter(labels, func(label string) bool { return label != "" }))
	quoted := lists.Map(labels, func(label string) string { return fmt.Sprintf("%.64q", label) })
	switch len(labels) {
	case 0:
		return nil
	case 1:
		return []string{"the plan labels the cable " + quoted[0]}
	}
	return []string{"the plan labels the cables " + words.Series(quoted)}
}

// RepeatLabels adds the plan's labels to the findings about cables that are where the plan has them, or that
// should be in a disabled or silent port.
func (a *Analysis) RepeatLabels(findings []*report.Finding) {
	if a.plan == nil {
		return
	}
	for _, f := range findings {
		if a.plan.labelled[f] {
			continue
		}
		labels := lists.Map(f.Ports, func(p report.Port) string { return a.plan.labels[p.At] })
		f.Evidence = append(f.Evidence, labelLine(labels)...)
	}
}
