package app

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strconv"
	"syscall"
	"time"

	"github.com/urfave/cli/v2"

	"ibkit/internal/fault"
	"ibkit/internal/version"
)

// signalEcho is how long after a signal another counts as the same one.
const signalEcho = 300 * time.Millisecond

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
	// Signals become errors, so that the client is closed and temporary files are removed. A second
	// one ends the program at once, unless it comes with the first: timeout(1) sends each of its signals twice.
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, func() { time.AfterFunc(signalEcho, stop) })
	signal.Ignore(syscall.SIGPIPE)
	e.interrupted = func() bool { return ctx.Err() != nil }

	e.HideKeys()
	err = e.judgeGaps(c.Run(ctx, e, operands))
	e.clearProgress()
	if e.client != nil {
		_ = e.client.Close() // it has nothing left to lose
	}
	return e.finish(ctx, err)
}

// parse applies the configuration file and the options, and returns the operands. urfave/cli stops at
// the first operand and knows neither joined short options nor prefixes, so it is given the command line
// as getopt has read it: each option as --INDEX=VALUE, then the operands.
func (e *Env) parse(args []string) (operands []string, err error) {
	options := e.options(e.command)
	found, rest, usageErr := getopt(options, args)
	if e.command.Common != "" {
		err = e.readDefaultConfig()
	}
	line := []string{e.command.Name}
	app := &cli.App{Name: e.command.Name, HideHelp: true, HideVersion: true, Action: func(c *cli.Context) error {
		operands = c.Args().Slice()
		return nil
	}}
	for i, g := range found {
		line = append(line, fmt.Sprintf("--%d=%s", i, g.value))
		app.Flags = append(app.Flags, &cli.GenericFlag{Name: strconv.Itoa(i), Value: setter(func(value string) {
			if setErr := g.option.Set(value); setErr != nil {
				err = cmp.Or(err, e.badValue(g.option, setErr))
			}
		})})
	}
	runErr := app.Run(slices.Concat(line, []string{"--"}, rest))
	if e.JSON && e.Table {
		err = cmp.Or(err, Usagef("--json and --table do not go together"))
	}
	return operands, cmp.Or(usageErr, err, runErr)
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
