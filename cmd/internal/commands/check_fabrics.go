package commands

import (
	"context"
	"fmt"
	"io"
	"slices"

	"ibkit/cmd/internal/app"
	"ibkit/format"
	"ibkit/internal/check"
	"ibkit/internal/check/report"
	"ibkit/internal/lists"
	"ibkit/internal/text/words"
)

// fabricsReport is the result of check --all-fabrics.
type fabricsReport struct {
	// Verdict is the worst verdict of all fabrics: "healthy", "unsure" or "faulty". A fabric that could not be checked is "unsure".
	Verdict report.Verdict
	// Fabrics has one entry for each fabric of this host.
	Fabrics []fabricReport
	// PortsDown lists the ports of this host that are down, and so do not lead to a fabric.
	PortsDown []report.LocalPort
}

type fabricReport struct {
	// Name is the name of the fabric.
	Name string
	// Ports lists the ports of this host that lead to the fabric. The first one was used.
	Ports []report.LocalPort
	// Report is what check prints for this fabric alone, or nil if the fabric could not be checked.
	Report *report.Report
	// Error says why the fabric could not be checked, and is nil otherwise.
	Error error
}

// runAll checks each fabric of this host. One that fails does not keep the others from being checked.
func (c *checkRun) runAll(ctx context.Context, env *app.Env) error {
	if c.local.wanted {
		return app.Usagef("--local reads only this host, so it cannot be used with --all-fabrics")
	}
	if err := env.AllowAllFabrics(); err != nil {
		return app.ExitWith(checkUsage, err)
	}
	found, down, err := env.Subnets(ctx)
	if err != nil {
		return err
	}
	all := fabricsReport{PortsDown: localPorts(down)}
	var badInput bool
	for _, s := range found {
		one := fabricReport{Name: s.Name, Ports: localPorts(s.Ports)}
		env.OnSubnet(s, func() { one.Report, one.Error = c.checkFabric(ctx, env, s.Name) })
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if one.Error != nil {
			env.Warn(fmt.Errorf("fabric %s: %w", s.Name, one.Error))
			badInput = badInput || app.HasStatus(one.Error, checkUsage)
		}
		all.Fabrics = append(all.Fabrics, one)
	}
	all.Verdict = all.worst()
	warnOfSilences(env, all.unmatchedSilences())
	err = printCheck(env, all, all.Verdict)
	printed := err == nil || app.HasStatus(err, checkFaulty) || app.HasStatus(err, checkIncomplete)
	if badInput && printed {
		return app.ExitWith(checkUsage, nil)
	}
	return err
}

// checkFabric has a copy of the options, in which each file is that of one fabric.
func (c checkRun) checkFabric(ctx context.Context, env *app.Env, name string) (*report.Report, error) {
	if c.since != nil {
		c.since = new(fileOfFabric(*c.since, name))
	}
	if c.plan != nil {
		c.plan = new(fileOfFabric(*c.plan, name))
	}
	if c.views.page != "" {
		if err := c.views.setPage(fileOfFabric(c.views.page, name)); err != nil {
			return nil, app.ExitWith(checkUsage, err)
		}
	}
	options, scope, err := c.readFiles(ctx, env)
	if err != nil {
		return nil, app.ExitWith(checkUsage, err)
	}
	seen, err := c.observe(ctx, env, scope)
	if err != nil {
		return nil, err
	}
	seen.OtherSubnets = nil // they are checked too
	options = c.withViews(options)
	r := check.Judge(seen, options)
	if err := c.views.writePage(env, r, seen, options); err != nil {
		return r, app.ExitWith(checkUsage, err)
	}
	return r, nil
}

func (f fabricReport) verdict() report.Verdict {
	if f.Report == nil {
		return report.Unsure
	}
	return f.Report.Verdict
}

func (r fabricsReport) worst() report.Verdict {
	verdicts := lists.Map(r.Fabrics, fabricReport.verdict)
	for _, v := range []report.Verdict{report.Faulty, report.Unsure} {
		if slices.Contains(verdicts, v) {
			return v
		}
	}
	return report.Healthy
}

// unmatchedSilences returns those whose place is on none of the fabrics.
func (r fabricsReport) unmatchedSilences() []report.UnmatchedSilence {
	var all []report.UnmatchedSilence
	for _, f := range r.Fabrics {
		if f.Report != nil {
			all = append(all, f.Report.UnmatchedSilences...)
		}
	}
	texts, alike := lists.GroupBy(all, report.UnmatchedSilence.String)
	texts = lists.Filter(texts, func(text string) bool { return len(alike[text]) == len(r.Fabrics) })
	return lists.Map(texts, func(text string) report.UnmatchedSilence { return alike[text][0] })
}

// WriteText writes each report under the name of its fabric, and then a line for them all.
func (r fabricsReport) WriteText(w io.Writer, style report.Style) {
	ports := func(list []report.LocalPort) string { return words.Series(lists.Map(list, report.LocalPort.String)) }
	for _, f := range r.Fabrics {
		fmt.Fprintf(w, "fabric %s, on %s\n", f.Name, format.Printable(ports(f.Ports)))
		if f.Report != nil {
			f.Report.WriteText(w, style)
		} else {
			fmt.Fprintf(w, "not checked: %s\n", format.Printable(f.Error.Error()))
		}
		fmt.Fprintln(w)
	}
	verdicts, fabricsOf := lists.GroupBy(r.Fabrics, fabricReport.verdict)
	tally := lists.Map(verdicts, func(v report.Verdict) string { return fmt.Sprintf("%d %s", len(fabricsOf[v]), v) })
	fmt.Fprintf(w, "%s: %s", words.Count(len(r.Fabrics), "fabric", "fabrics"), words.Series(tally))
	if len(r.PortsDown) > 0 {
		fmt.Fprintf(w, "; not checked because the link is down: %s", format.Printable(ports(r.PortsDown)))
	}
	fmt.Fprintln(w)
}
