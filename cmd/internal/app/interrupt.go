package app

import (
	"context"
	"io"
)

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
