package app

import (
	"bufio"
	"context"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"ibkit/internal/atomicfile"
)

const (
	signalEcho   = 300 * time.Millisecond // how long after a signal another counts as the same one
	grace        = time.Second            // how long a command has to end by itself after a signal
	endlessGrace = 5 * time.Second        // for one that has a terminal to restore, or clients to answer
)

// catchSignals turns SIGINT and SIGTERM into the end of a context, so that the client is closed and temporary files
// are removed. A second signal ends the program at once, unless it comes with the first: timeout(1) sends each of
// its signals twice. Call done when the command has ended.
func (e *Env) catchSignals(parent context.Context) (ctx context.Context, done func()) {
	ctx, stop := signal.NotifyContext(parent, os.Interrupt, syscall.SIGTERM)
	signal.Ignore(syscall.SIGPIPE)
	e.interrupted = func() bool { return ctx.Err() != nil }
	wait := grace
	if e.command.Is(Endless) {
		wait = endlessGrace
	}
	forget := context.AfterFunc(ctx, func() {
		time.AfterFunc(signalEcho, stop)
		if e.OwnProcess {
			time.AfterFunc(wait, func() { e.abort(ctx) })
		}
	})
	return ctx, func() {
		forget()
		stop()
	}
}

// abort ends the process of a command that has not noticed a signal, because it is computing or waits for a pipe. A
// command that changes the fabric is left to end by itself: what it has to print exists nowhere else.
func (e *Env) abort(ctx context.Context) {
	if e.changesFabric.Load() {
		return
	}
	atomicfile.Abandon()
	time.AfterFunc(grace, func() { os.Exit(statusInterrupted) }) // the last words may meet a full pipe too
	e.clearProgress()
	last := &Env{System: e.System, command: e.command, JSON: e.JSON && !e.printed.Load(), out: bufio.NewWriter(e.Stdout)}
	os.Exit(last.finish(ctx, context.Canceled))
}

// untilInterrupted runs write, and cuts it short if a signal arrives meanwhile: the tables of a large fabric
// take minutes to print. What a command chooses to print after a signal is not cut.
func (e *Env) untilInterrupted(write func() error) (err error) {
	if e.interrupted == nil || e.interrupted() {
		return write()
	}
	e.out.Reset(tripwire{e.Stdout, e.interrupted})
	defer func() {
		e.out.Reset(e.Stdout)
		if cause := recover(); cause == (tripped{}) {
			err = context.Canceled
		} else if cause != nil {
			panic(cause)
		}
	}()
	return write()
}

// tripwire panics to end a View, since those check for no errors.
type tripwire struct {
	io.Writer
	interrupted func() bool
}

type tripped struct{}

func (t tripwire) Write(p []byte) (int, error) {
	if t.interrupted() {
		panic(tripped{})
	}
	return t.Writer.Write(p)
}
