package commands

import (
	"ibkit/cmd/internal/app"
	"ibkit/internal/survey/watch"
)

func rediscoverOption(schedule *watch.Schedule) app.Option {
	return app.Option{
		Name: "rediscover", Arg: "TIME", Set: app.Duration(&schedule.Rediscover),
		Help: "discover the topology at least every TIME, and sooner after a problem (default: 5m)",
	}
}
