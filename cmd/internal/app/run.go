package app

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/urfave/cli/v2"

	"ibkit/internal/fault"
	"ibkit/internal/version"
)

// Execute runs the command on args and returns its exit status. A Command holds the values of its
// options, so it runs once.
func (c *Command) Execute(ctx context.Context, system System, args []string) int {
	e := &Env{System: system, command: c, out: bufio.NewWriterSize(system.Stdout, 64<<10)}
	operands, err := e.parse(args)
	switch {
	case e.help && c.Is(Classic):
		c.WriteHelp(e.Stderr)
		return c.statuses().Help
	case e.help:
		c.WriteHelp(e.out)
		return e.finish(ctx, e.out.Flush())
	case e.version && c.Is(Classic):
		e.Stderrf("%s BUILD VERSION: ibkit %s", c.Name, version.String())
		return 0
	case e.version:
		fmt.Fprintln(e.out, "ibkit", version.String())
		return e.finish(ctx, e.out.Flush())
	case err != nil:
		return e.finish(ctx, err)
	}

	if c.Is(Classic) && c.Is(Sweeps) {
		e.TuneForSweep()
	}
	ctx, stop := e.catchSignals(ctx)
	defer stop()

	e.HideKeys()
	err = e.judgeGaps(c.Run(ctx, e, operands))
	e.clearProgress()
	if e.client != nil {
		_ = e.client.Close() // it has nothing left to lose
	}
	return e.finish(ctx, err)
}

// parse applies the configuration file and then the options, in their order, and returns the operands.
// It applies every option even after a mistake, and returns the first mistake.
func (e *Env) parse(args []string) (operands []string, firstErr error) {
	note := func(err error) {
		if firstErr == nil {
			firstErr = err
		}
	}
	options := e.options(e.command)
	line, err := getopt(options, args)
	note(err)
	if e.command.Common != "" {
		note(e.readDefaultConfig())
	}
	app := &cli.App{
		Name: e.command.Name, HideHelp: true, HideVersion: true,
		Compiled: time.Unix(0, 0), // unused; without it, each start looks up the date of the program's file
		Action: func(c *cli.Context) error {
			operands = c.Args().Slice()
			return nil
		},
	}
	for _, o := range options {
		app.Flags = append(app.Flags, &cli.GenericFlag{Name: o.flagName(), Value: setter(func(value string) {
			if err := o.Set(value); err != nil {
				note(e.badValue(&o, err))
			}
		})})
	}
	note(app.Run(append([]string{e.command.Name}, line...)))
	if e.JSON && e.Table {
		note(Usagef("--json and --table cannot be used together"))
	}
	return operands, firstErr
}

// badValue gives a bad option value the status that it has in rdma-core, and elsewhere that of usage.
func (e *Env) badValue(o *Option, err error) error {
	err = fmt.Errorf("%s: %w", o.spelled(), err)
	switch _, explicit := errors.AsType[exitError](err); {
	case !e.command.Is(Classic):
		return ExitWith(e.command.statuses().Usage, err)
	case explicit || errors.Is(err, fault.Usage):
		return err
	}
	return ExitWith(statusFatal, err)
}

// setter is a flag value that keeps its errors from urfave/cli, which would flatten them to text.
type setter func(string)

func (s setter) Set(value string) error {
	s(value)
	return nil
}

func (setter) String() string { return "" }
