package commands

import (
	"context"
	"time"

	"ibkit/cmd/internal/app"
	"ibkit/internal/check"
	"ibkit/internal/fault"
	"ibkit/internal/survey/watch"
)

// checkLocal is check --local.
type checkLocal struct {
	wanted   bool
	expected *check.Expectation
}

func (l *checkLocal) options() []app.Option {
	return []app.Option{
		{Name: "local", Set: app.Flag(&l.wanted), Help: "check only this host's adapters, from sysfs and without root"},
		{Name: "expect", Arg: "NxGBPS", Set: app.Given(&l.expected, check.ParseExpectation), Help: "with --local: require N ports of that rate, such as 8x400, or of any rate, such as 8"},
	}
}

func (l *checkLocal) run(ctx context.Context, env *app.Env, interval time.Duration, settings check.Settings) error {
	if capture, _ := env.Capture(); capture != nil && capture.Machine == nil { // Host repeats any error
		return fault.New(fault.NotCaptured, "the local adapters were not captured in this file").Advise("'ibkit snapshot' keeps them")
	}
	host, err := env.Host()
	if err != nil {
		return err
	}
	scope := check.HostScope{Device: env.Config.Device}
	if env.Config.Port != 0 {
		scope.Port = new(int(env.Config.Port))
	}
	if !env.Offline() {
		scope.Wait = func(ctx context.Context) error {
			watch.Pause(ctx, time.Now(), interval)
			return ctx.Err()
		}
	}
	seen, err := check.ReadHost(ctx, host, scope)
	if err != nil {
		return err
	}
	report := check.JudgeHost(seen, l.expected, settings)
	return printCheck(env, report, report.Verdict)
}
