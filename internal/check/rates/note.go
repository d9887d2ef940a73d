package rates

import (
	"fmt"

	"ibkit/internal/check/report"
	"ibkit/internal/check/site"
	"ibkit/internal/lists"
	"ibkit/internal/text/words"
)

// note makes one finding of the links that are taken to be slow by design, or returns nil if there are none. It is the
// operator who knows whether they are.
func (a *analysis) note(sound []link) *report.Finding {
	bySupport := lists.Censuses[offer, site.Rate]{}
	for _, l := range a.links {
		bySupport.Add(l.supported, l.actual)
	}
	if a.Listing() {
		sound = lists.Map(sound, a.withSupportOfOthers)
	}
	slow := lists.Filter(sound, func(l link) bool {
		if l.actual.Gbps() >= l.supported.Gbps() || l.near.Internal() {
			return false
		}
		if a.Listing() {
			return a.byModels[l.models][l.actual] >= 2
		}
		guessedCard := a.mayBeHalfRateCard(l) && a.cards.boardOf(l).name == ""
		belowEnabled := l.actual.Gbps() < l.enabled.Gbps() && isMajority(a.byEnabled[l.enabled], l.actual)
		return isMajority(bySupport[l.supported], l.actual) || belowEnabled || guessedCard
	})
	if len(slow) == 0 {
		return nil
	}
	lines, linksOf := lists.GroupBy(slow, a.describe)
	f := &report.Finding{
		Kind: report.LinkDegraded, Subject: words.Count(len(slow), "link", "links"),
		Summary: "they run slower than both ends support; this seems to be the design, because many links do the same",
		Advice:  "no action is needed if this is the design; you can state the correct rate with --expect, or in a rate column of the plan",
	}
	if a.Listing() {
		f.Summary = "they run slower than other links between the same models; this seems to be the design, because many links do the same"
	}
	for _, line := range lines {
		first := linksOf[line][0]
		f.Evidence = append(f.Evidence,
			fmt.Sprintf("%s %s, such as %s", words.Thousands(len(linksOf[line])), line, a.CableLabel(first.near)))
		f.Ports = append(f.Ports, a.Cable(first.near)...)
		f.Measures = append(f.Measures, a.slowerThan(first, first.supported.Rate, "", "").Measures...)
	}
	return f
}

// withSupportOfOthers is for a listing, which does not say what ports support. The fastest links between the same models
// show it.
func (a *analysis) withSupportOfOthers(l link) link {
	for rate := range a.byModels[l.models] {
		if rate.Compare(l.supported.Rate) > 0 {
			l.supported.Rate = rate
		}
	}
	return l
}

func (a *analysis) describe(l link) string {
	switch {
	case l.models.trunk:
		return fmt.Sprintf("between switches run at %s of a possible %s", l.actual, l.supported)
	case a.mayBeHalfRateCard(l):
		return fmt.Sprintf("to adapters run at %s, as %s cards do", l.actual, cardName(l))
	}
	return fmt.Sprintf("to adapters run at %s of a possible %s", l.actual, l.supported)
}
