package commands

import (
	"ibkit/cmd/internal/app"
	"ibkit/internal/offline/cables"
)

// planColumnsOption goes with --plan.
func planColumnsOption(columns *cables.Columns) app.Option {
	return app.Option{
		Name: "plan-columns", Arg: "LIST", Set: app.Parsed(columns, cables.ParseColumns),
		Help: "choose the columns of the plan, by title or number, as in 'node_a=Switch,port_a=3'",
	}
}

func errColumnsWithoutPlan() error { return app.Usagef("--plan-columns needs --plan") }
