package commands

import (
	"context"
	"io"
	"os"
	"time"

	"ibkit/cmd/internal/app"
	"ibkit/fabric"
	"ibkit/internal/check"
	"ibkit/internal/check/report"
	"ibkit/internal/offline/ledger"
)

// findingsOf checks a fabric for a command that shows only some of the findings.
func findingsOf(
	ctx context.Context, env *app.Env, f *fabric.Fabric, scope check.Scope, records *ledger.Ledger,
) (*check.Observations, []*report.Finding, error) {
	client, err := env.Client()
	if err != nil {
		return nil, nil, err
	}
	seen, err := check.Gather(ctx, client, f, scope)
	if err != nil {
		return nil, nil, err
	}
	return seen, check.Judge(seen, check.Options{Names: env.Names(), Ledger: records}).Findings, nil
}

func intervalOption(interval *time.Duration) app.Option {
	return app.Option{
		Name: "interval", Arg: "TIME", Set: app.Duration(interval),
		Help: "watch the counters for TIME (default: 2s; a snapshot uses the interval that it was taken with)",
	}
}

func checkStyle(env *app.Env) report.Style {
	return report.Style{
		Colour:  app.IsTerminal(env.Stdout) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb",
		Verbose: env.Verbose > 0,
		Width:   app.Columns(env.Stdout),
	}
}

// styled is the view of a result that shows findings.
func styled(env *app.Env, write func(io.Writer, report.Style)) app.View {
	return app.View{Text: func(w io.Writer) { write(w, checkStyle(env)) }}
}
