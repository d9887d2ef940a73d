package check

import "ibkit/internal/check/report"

// JudgeLinks is [Judge] for proving a repair. It applies only the rules on how a link is now, and on what happened
// between the two samples, so what the counters held before does not count.
func JudgeLinks(o *Observations, options Options) *report.Report {
	return judgeBy([]*rule{stuckRule, rateRule, mismatchRule, risingRule, signalRule, modulesRule}, o, options)
}
