package commands

import (
	"context"
	"time"

	"ibkit/cmd/internal/app"
	"ibkit/internal/check/local"
	"ibkit/internal/check/settings"
	"ibkit/internal/fault"
	"ibkit/internal/survey/watch"
)

// checkLocal is check --local.
type checkLocal struct {
	wanted   bool
	expected *local.Expectation
}

func (l *checkLocal) options() []app.Option {
	return []app.Option{
		{Name: "local", Set: app.Flag(&l.wanted), Help: "check only this host's adapters, from sysfs and without root"},
	}
}

func (l *checkLocal) run(ctx context.Context, env *app.Env, interval time.Duration, s settings.Settings) error {
	if capture, _ := env.Capture(); capture != nil && capture.Machine == nil { // Host repeats any error
		return fault.New(fault.NotCaptured, "the local adapters were not captured in this file").Advise("'ibkit snapshot' keeps them")
	}
	host, err := env.Host()
	if err != nil {
		return err
	}
	scope := local.Scope{Device: env.Config.Device}
	if env.Config.Port != 0 {
		scope.Port = new(int(env.Config.Port))
	}
	if !env.Offline() {
		scope.Wait = func(ctx context.Context) error {
			watch.Pause(ctx, time.Now(), interval)
			return ctx.Err()
		}
	}
	seen, err := local.Read(ctx, host, scope)
	if err != nil {
		return err
	}
	r := local.Judge(seen, l.expected, s)
	warnOfSilences(env, r.UnmatchedSilences)
	return printCheck(env, r, r.Verdict)
}
