package commands

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"ibkit/cmd/internal/app"
	"ibkit/format"
	"ibkit/internal/fault"
	"ibkit/internal/names/resolve"
	"ibkit/internal/text/cnum"
	"ibkit/perfquery"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// perfqueryShortestInterval keeps a slip such as 1ms from taking up an agent that others need too.
const perfqueryShortestInterval = 10 * time.Millisecond

// perfqueryRun is one command line of perfquery.
type perfqueryRun struct {
	query                   perfquery.Query
	reset                   perfquery.Reset
	all, each               bool
	readAndClear, onlyClear bool
	gid                     *mad.GID
	interval                time.Duration
	count                   uint
}

// choose ranks attributes as rdma-core does: in the order declared, but Extended after all the others.
func (p *perfqueryRun) choose(a perfquery.Attribute) {
	if chosen := p.query.Attribute; chosen <= perfquery.Extended || a != perfquery.Extended && a < chosen {
		p.query.Attribute = a
	}
}

func (p *perfqueryRun) clears() bool { return p.readAndClear || p.onlyClear }

func (p *perfqueryRun) run(ctx context.Context, env *app.Env, operands []string) error {
	operands, err := classicPlace(ctx, env, operands, 0)
	if err != nil {
		return err
	}
	if err := cmp.Or(app.Operands(operands, 0, 3), p.checkOptions(), p.parse(env, operands)); err != nil {
		return err
	}
	if p.clears() {
		if err := env.AllowWrites(ctx); err != nil {
			return err
		}
	}
	client, err := p.address(ctx, env, operands)
	if err != nil {
		return err
	}
	var result perfquery.Result
	switch {
	case p.interval > 0:
		return p.watch(ctx, env, client)
	case p.clears():
		result, err = perfquery.Clear(ctx, client, p.query, p.reset)
	default:
		result, err = perfquery.Read(ctx, client, p.query)
	}
	if len(result.Ports) == 0 {
		return err
	}
	if err := perfqueryPrint(env, result); err != nil {
		return err
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	return err
}

func (p *perfqueryRun) checkOptions() error {
	switch {
	case p.interval == 0 && p.count > 0:
		return app.Usagef("--count needs --interval")
	case p.interval > 0 && p.clears():
		return app.Usagef("--interval clears nothing, so it cannot be used with -r or -R")
	case p.interval > 0 && p.interval < perfqueryShortestInterval:
		return app.Usagef("--interval must be at least %s", perfqueryShortestInterval)
	}
	return nil
}

// parse checks all the operands, and takes in the ports and the mask.
func (p *perfqueryRun) parse(env *app.Env, operands []string) (err error) {
	p.reset = perfquery.Reset{Mask: perfquery.AllCounters, ReadFirst: !p.onlyClear, DryRun: env.DryRun}
	if len(operands) > 0 {
		if _, err := resolve.Parse(operands[0], env.Addressing); err != nil {
			return err
		}
	}
	if len(operands) > 1 {
		p.query.Ports, err = perfquery.ParsePorts(operands[1])
		if err != nil {
			return err
		}
	}
	if len(operands) > 2 {
		p.reset.Mask, err = cnum.Parse[perfquery.Mask]("mask", operands[2])
		if err != nil {
			return err
		}
	}
	if p.clears() {
		if err := p.reset.Check(p.query.Attribute); err != nil {
			return err
		}
	}
	withPort255 := (p.all || p.each) && slices.Contains(p.query.Ports, mad.AllPorts)
	if p.all && p.each || withPort255 {
		p.query.Ports, p.all = nil, true
	}
	p.query.Sum = p.all && !p.each && len(p.query.Ports) != 1
	return nil
}

// address opens the client, and completes the query with the node and the port that were left out.
func (p *perfqueryRun) address(ctx context.Context, env *app.Env, operands []string) (client *umad.Client, err error) {
	if client, err = env.Client(); err != nil {
		return nil, err
	}
	var port mad.PortNum
	switch {
	case len(operands) > 0:
		_, p.query.To, err = env.Resolve(ctx, operands[0])
	case p.gid != nil:
		p.query.To, err = umad.Locate(ctx, client, *p.gid)
	default:
		p.query.To, port = umad.ByLID(client.Port().LID), client.Port().Number
	}
	if p.gid != nil {
		p.query.To.GID = *p.gid
	}
	if len(p.query.Ports) == 0 && !p.all {
		p.query.Ports = []mad.PortNum{port}
	}
	return client, err
}

func perfqueryPrint(env *app.Env, result perfquery.Result) error {
	if result.Attribute == perfquery.Extended && !result.Caps().Any(mad.PerfExtended|mad.PerfExtendedNoCasts) {
		env.Warn(errors.New("the port does not report that it has 64-bit counters, so its answer may be wrong"))
	}
	err := env.Print(result, app.View{Text: result.WriteText, Table: func() format.Table { return result.Table(env.Verbose > 0) }})
	for _, port := range result.Ports {
		if port.Err != nil {
			env.Warn(port.Err)
		}
	}
	env.WarnAll(result.Warnings)
	return err
}

func (p *perfqueryRun) watch(ctx context.Context, env *app.Env, client *umad.Client) error {
	var shown uint
	var verdict error
	for interval, err := range perfquery.Watch(ctx, client, p.query, p.interval) {
		switch {
		case err == nil:
		case p.count == 0 && (ctx.Err() != nil || shown > 0 && errors.Is(err, umad.ErrNotCaptured)):
			return verdict // an interruption, or the end of a recording, is how an open watch ends
		default:
			return err
		}
		view := app.View{Text: interval.WriteText, Table: func() format.Table { return interval.Table(env.Verbose > 0) }}
		if err := env.Stream(interval, view); err != nil {
			return err
		}
		for _, port := range interval.Ports {
			if port.Err != nil {
				env.Warn(port.Err)
				verdict = fault.New(fault.Incomplete, "some readings failed")
			}
		}
		shown++
		if shown == p.count {
			break
		}
	}
	return verdict
}
