package commands

import (
	"context"
	"io"
	"os"
	"time"

	"ibkit/cmd/internal/app"
	"ibkit/fabric"
	"ibkit/internal/check"
)

func init() { register(checkCommand) }

// The exit statuses of check.
const (
	checkFaulty     = 1
	checkUsage      = 2
	checkIncomplete = 3
)

type checkRun struct {
	interval time.Duration
	views    checkViews
}

func checkCommand() *app.Command {
	c := checkRun{interval: 2 * time.Second}
	return &app.Command{
		Name:    "check",
		Group:   app.GroupDiagnose,
		Summary: "find what is wrong with the fabric",
		Description: `Reads the whole fabric and prints one finding for each physical cause, worst first, with both ends of the cable,
			the evidence and the next step. It needs no plan, and clears no counter.`,
		Examples: []app.Example{
			{Args: "--demo", Text: "Try it on a simulated cluster."},
			{Args: "--hosts 'gpu[001-064]'", Text: "Why is the job on these hosts slow?"},
			{Args: "--html fabric.html", Text: "A page to send to whoever goes to the racks."},
		},
		Statuses: &app.Statuses{Help: 0, Usage: checkUsage, Failure: checkIncomplete},
		Exits: []app.Exit{
			{Status: 0, Text: "The fabric is healthy."},
			{Status: checkFaulty, Text: "There are findings of warning or above."},
			{Status: checkUsage, Text: "The command line is wrong, or a file that it names cannot be read."},
			{Status: checkIncomplete, Text: "Nothing was found, but not everything could be seen."},
		},
		SeeAlso: []string{"snapshot", "diff", "ibqueryerrors", "iblinkinfo"},
		Common:  "zCPtyvd",
		Traits:  app.Reads | app.Sweeps | app.Names,
		Options: append([]app.Option{
			{Name: "interval", Arg: "TIME", Set: app.Duration(&c.interval), Help: "watch the counters for TIME (default: 2s)"},
		}, c.views.options()...),
		Results: []any{check.Report{}},
		Run:     c.run,
	}
}

func (c *checkRun) run(ctx context.Context, env *app.Env, operands []string) error {
	if err := app.Operands(operands, 0, 0); err != nil {
		return err
	}
	seen, err := c.observe(ctx, env)
	if err != nil {
		return err
	}
	options := check.Options{Names: env.Names(), Job: c.views.job}
	return c.views.print(env, check.Judge(seen, options), seen, options)
}

func (c *checkRun) observe(ctx context.Context, env *app.Env) (*check.Observations, error) {
	f, err := env.DiscoverQuietly(ctx, fabric.DiscoverOptions{})
	if err != nil {
		return nil, err
	}
	if err := c.views.findJob(env, f); err != nil {
		return nil, err
	}
	client, err := env.Client()
	if err != nil {
		return nil, err
	}
	return check.Gather(ctx, client, f, check.Scope{Options: env.SweepOptions(), Interval: c.interval})
}

// printCheck prints a report, and ends the command with its status.
func printCheck(env *app.Env, report *check.Report) error {
	style := check.Style{
		Colour:  app.IsTerminal(env.Stdout) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb",
		Verbose: env.Verbose > 0,
		Width:   app.Columns(env.Stdout),
	}
	switch err := env.Print(report, app.View{Text: func(w io.Writer) { report.WriteText(w, style) }}); {
	case err != nil:
		return err
	case report.Faulty():
		return app.ExitWith(checkFaulty, nil)
	case !report.Coverage.Complete:
		return app.ExitWith(checkIncomplete, nil)
	}
	return nil
}
