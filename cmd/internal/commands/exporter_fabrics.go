package commands

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"ibkit/cmd/internal/app"
	"ibkit/fabric"
	"ibkit/internal/fault"
	"ibkit/internal/lists"
	"ibkit/internal/survey/subnets"
	"ibkit/internal/survey/watch"
	"ibkit/internal/text/natural"
	"ibkit/internal/tool/exporter"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// fabricSweep is the line that exporter --all-fabrics prints for each sweep.
type fabricSweep struct {
	// Fabric is the name of the fabric, or nil while no fabric has come up.
	Fabric *string
	// Sweep is what exporter prints for a sweep of one fabric.
	Sweep exporter.Sweep
}

// resultOf returns what --json prints of a sweep.
func (x *exporterRun) resultOf(sweep exporter.Sweep) any {
	switch {
	case !x.all:
		return sweep
	case sweep.Fabric == "":
		return fabricSweep{Sweep: sweep}
	}
	return fabricSweep{&sweep.Fabric, sweep}
}

// chooseFabrics gives the daemon its one fabric, or the way to find them all.
func (x *exporterRun) chooseFabrics(env *app.Env) error {
	if x.all {
		x.daemon.Fabrics = x.findFabrics(env)
		return env.AllowAllFabrics()
	}
	source, err := env.WatchSource()
	x.daemon.Source = warnOfOtherFabric(env, x.announcePort(env, source))
	return err
}

// findFabrics is for Daemon.Fabrics. A plan that cannot be read stops the exporter only at its start.
func (x *exporterRun) findFabrics(env *app.Env) func(context.Context) ([]exporter.Fabric, error) {
	newSubnets, started := env.WatchSubnets(), false
	return func(ctx context.Context) ([]exporter.Fabric, error) {
		defer func() { started = true }()
		found, err := newSubnets(ctx)
		var fabrics []exporter.Fabric
		for _, s := range found {
			if !x.once {
				env.Notef("watching fabric %s", s.Subnet)
			}
			f := exporter.Fabric{Name: s.Name, Source: warnOfOtherFabric(env, s.Source), Check: x.daemon.Check}
			if x.plan != "" {
				var unread error
				f.Check.Plan, unread = x.readPlan(fileOfFabric(x.plan, s.Name))
				if unread != nil && !started {
					return nil, fault.New(fault.BadInput, "%w", unread)
				} else if unread != nil {
					env.Warn(fmt.Errorf("fabric %s is watched without a plan: %w", s.Name, unread))
				}
			}
			fabrics = append(fabrics, f)
		}
		return fabrics, err
	}
}

func (x *exporterRun) runOnceEach(ctx context.Context, env *app.Env) error {
	page, results, err := x.daemon.OnceEach(ctx)
	if err != nil {
		return err
	}
	var failures []error
	for i, r := range results {
		env.ReportGaps(r.Round.Gaps())
		if r.Round.Err != nil {
			failures = append(failures, fmt.Errorf("fabric %s: %w", r.Sweep.Fabric, r.Round.Err))
		}
		var view app.View
		if x.daemon.Textfile == "" && i == 0 {
			view.Text = page.WriteText
		}
		if err := env.Stream(x.resultOf(r.Sweep), view); err != nil {
			return err
		}
	}
	return errors.Join(failures...)
}

// announcePort makes a source say which port it has chosen, unless the adapter was named or there is no other.
func (x *exporterRun) announcePort(env *app.Env, source watch.Source) watch.Source {
	if env.Offline() || env.Config.Device != "" {
		return source
	}
	open := source.Open
	var last *umad.LocalPort
	source.Open = func() (*umad.Client, error) {
		client, err := open()
		if err != nil {
			return nil, err
		}
		port := client.Port()
		switch {
		case last == nil:
			x.noteOtherPorts(env, port)
		case last.GID.GUID() != port.GID.GUID():
			env.Warn(fault.New(fault.Ambiguous, "now watching the fabric of %s, and no longer that of %s", port, last).Advise(choosePort))
		}
		last = &port
		return client, nil
	}
	return source
}

const choosePort = "choose a port with -C and -P, or watch every fabric with --all-fabrics"

// noteOtherPorts warns if the port was chosen only because another is not Active, so that the next start may choose otherwise.
func (x *exporterRun) noteOtherPorts(env *app.Env, chosen umad.LocalPort) {
	linked, down, _ := subnets.Ports(env.LiveHost) // one of them has just been opened
	others := lists.Filter(slices.Concat(linked, down), func(p umad.LocalPort) bool {
		wanted := env.Config.Port == 0 || p.Number == env.Config.Port
		return wanted && p.String() != chosen.String() && p.PhysState != mad.PhysDisabled
	})
	passedOver := lists.Filter(others, func(p umad.LocalPort) bool {
		return p.State < mad.PortActive && natural.Compare(p.String(), chosen.String()) < 0
	})
	switch {
	case len(passedOver) > 0:
		env.Warn(fault.New(fault.Ambiguous, "watching the fabric of %s; after a restart, the exporter may choose %s, which is not Active now",
			chosen, passedOver[0]).Advise(choosePort))
	case len(others) > 0 && !x.once:
		env.Notef("watching the fabric of %s; this host also has %s, and --all-fabrics watches each fabric", chosen, subnets.Names(others))
	}
}

// warnOfOtherFabric makes a source warn when it finds none of the switches that it found before, as after a cable was moved.
func warnOfOtherFabric(env *app.Env, source watch.Source) watch.Source {
	discover := source.Discover
	var before map[mad.GUID]bool
	source.Discover = func(ctx context.Context, client *umad.Client) (*fabric.Fabric, error) {
		f, err := discover(ctx, client)
		if err != nil || len(f.Switches()) == 0 {
			return f, err
		}
		now := lists.Map(f.Switches(), (*fabric.Node).GUID)
		if before != nil && !slices.ContainsFunc(now, func(guid mad.GUID) bool { return before[guid] }) {
			env.Warn(fault.New(fault.Ambiguous, "%s now leads to another fabric: it has none of the switches that it had", client.Port()).
				Advise("check whether the port's cable was moved; from now on, the metrics describe the new fabric"))
		}
		before = lists.Set(now)
		return f, nil
	}
	return source
}
