package commands

import (
	"ibkit/cmd/internal/app"
	"ibkit/internal/survey/watch"
)

func rediscoverOption(schedule *watch.Schedule) app.Option {
	return app.Option{
		Name: "rediscover", Arg: "TIME", Set: app.Duration(&schedule.Rediscover),
		Help: "discover the topology at least every TIME, and sooner after trouble (default: 5m)",
	}
}

// allAnswer ends the trouble of a sweep. A silent port may have lost its link instead of coming back.
const allAnswer = "every port that still has a link answers"

// trouble keeps a monitor's log short: it tells when a failure starts, changes or ends.
type trouble struct{ last string }

func (t *trouble) note(env *app.Env, err error, over string) {
	switch {
	case err == nil && t.last != "":
		t.last = ""
		env.Notef("%s", over)
	case err != nil && err.Error() != t.last:
		t.last = err.Error()
		env.Warn(err)
	}
}
