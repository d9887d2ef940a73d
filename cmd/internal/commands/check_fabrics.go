package commands

import (
	"context"
	"fmt"

	"ibkit/cmd/internal/app"
	"ibkit/internal/check"
	"ibkit/internal/check/report"
)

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
	all := report.Fabrics{PortsDown: localPorts(down)}
	var badInput bool
	for _, s := range found {
		one := report.OneFabric{Name: s.Name, Ports: localPorts(s.Ports)}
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
	all.Verdict = all.Worst()
	warnOfSilences(env, all.UnmatchedSilences())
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
