package commands

import (
	"context"
	"os"
	"time"

	"ibkit/cmd/internal/app"
	"ibkit/internal/check/local"
	"ibkit/internal/check/local/history"
	"ibkit/internal/check/settings"
	"ibkit/internal/fault"
	"ibkit/internal/survey/watch"
	"ibkit/umad"
)

// checkLocal is check --local.
type checkLocal struct {
	wanted   bool
	state    *string
	expected *local.Expectation
}

func (l *checkLocal) options() []app.Option {
	return []app.Option{
		{Name: "local", Set: app.Flag(&l.wanted), Help: "check only this host's adapters, from sysfs and without root"},
		{
			Name: "state", Arg: "FILE", Set: app.Given(&l.state, fileName),
			Help: "with --local, keep the counters in FILE, and judge the time since earlier runs without waiting",
		},
	}
}

// run takes only one sample if interval is 0.
func (l *checkLocal) run(ctx context.Context, env *app.Env, interval time.Duration, s settings.Settings) error {
	if l.state != nil && env.Offline() {
		return app.Usagef("--state keeps the counters of this host, so it cannot be used with --from or --demo")
	}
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
	if _, live := host.(umad.Kernel); live && os.Getenv("SYSFS_PATH") == "" {
		scope.Dev = os.DirFS("/dev")
	}
	if l.state != nil {
		scope.History = history.Open(*l.state, history.Now)
	}
	if !env.Offline() && interval > 0 {
		scope.Wait = func(ctx context.Context) error {
			watch.Pause(ctx, time.Now(), interval)
			return ctx.Err()
		}
	}
	seen, err := local.Read(ctx, host, scope)
	if err != nil {
		return err
	}
	if scope.History != nil && scope.History.Problem != nil {
		env.Notef("warning: earlier runs are not judged: %s", scope.History.Problem)
	}
	r := local.Judge(seen, l.expected, s)
	warnOfSilences(env, r.UnmatchedSilences)
	return printCheck(env, r, r.Verdict)
}
