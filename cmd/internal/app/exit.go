package app

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"syscall"

	"ibkit/format"
	"ibkit/internal/fault"
)

// The statuses that a shell reports for a program ended by SIGINT and by SIGPIPE.
const (
	statusInterrupted = 130
	statusClosedPipe  = 141
)

// statusFatal is that of a fatal error in infiniband-diags.
const statusFatal = 255

// Usagef returns an error in the command line's form.
func Usagef(layout string, args ...any) error { return fault.New(fault.Usage, layout, args...) }

// Operands fails unless there are from low to high operands.
func Operands(operands []string, low, high int) error {
	switch {
	case len(operands) < low:
		return Usagef("an operand is missing")
	case len(operands) > high:
		return Usagef("unexpected operand %q", operands[high])
	}
	return nil
}

type exitError struct {
	status int
	err    error
}

func (e exitError) Error() string {
	if e.err == nil {
		return strconv.Itoa(e.status)
	}
	return e.err.Error()
}

func (e exitError) Unwrap() error { return e.err }

// ExitWith ends a command with a status of its own, reporting err unless it is nil.
func ExitWith(status int, err error) error { return exitError{status, err} }

// HasStatus reports whether err comes from ExitWith, with that status.
func HasStatus(err error, status int) bool {
	exit, explicit := errors.AsType[exitError](err)
	return explicit && exit.status == status
}

// Failure is what a command prints if it has no result.
type Failure struct {
	// Error says what went wrong.
	Error failureReason
}

type failureReason struct {
	format.Problem
	// ExitStatus is the exit status of the command.
	ExitStatus int
}

// finish reports how the command ended and returns its exit status.
func (e *Env) finish(ctx context.Context, err error) int {
	statuses := e.command.statuses()
	status := statuses.Failure
	exit, explicit := errors.AsType[exitError](err)
	interrupted := ctx.Err() != nil && errors.Is(err, context.Canceled)
	switch {
	case err == nil, interrupted && e.command.Is(Endless):
		return 0
	case errors.Is(err, syscall.EPIPE):
		return statusClosedPipe
	case interrupted:
		status, err = statusInterrupted, fault.Interrupted
	case explicit && exit.err == nil:
		return exit.status
	case explicit:
		status = exit.status
	case errors.Is(err, fault.Usage):
		status = statuses.Usage
	}
	if errors.Is(err, fault.Usage) && fault.AdviceOf(err) == "" {
		err = fault.New(fault.Usage, "%w", err).Advise("'ibkit help %s' shows the usage", e.command.Name)
	}
	e.Notef("%s", withAdvice(err))
	if e.JSON && !e.printed.Load() {
		var failure Failure
		failure.Error.Problem, failure.Error.ExitStatus = format.ProblemOf(err), status
		_ = e.Stream(failure, View{}) // the failure is already on standard error
	}
	return status
}

// ExitStatuses lists the command's exit statuses in order: its own Exits, and the usual ones that
// they do not replace.
func (c *Command) ExitStatuses() []Exit {
	s := c.statuses()
	usage := "The command line is wrong."
	if s.Help == s.Usage {
		usage = "The command line is wrong, or --help was given."
	}
	exits := slices.Clone(c.Exits)
	for _, usual := range []Exit{{0, "Success."}, {s.Failure, "Failure; standard error says why."}, {s.Usage, usage}} {
		if !slices.ContainsFunc(exits, func(e Exit) bool { return e.Status == usual.Status }) {
			exits = append(exits, usual)
		}
	}
	slices.SortFunc(exits, func(a, b Exit) int { return a.Status - b.Status })
	return exits
}
