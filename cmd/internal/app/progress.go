package app

import (
	"fmt"
	"time"

	"ibkit/fabric"
)

const (
	progressDelay    = 500 * time.Millisecond // a short sweep shows none
	progressInterval = 100 * time.Millisecond
	eraseLine        = "\r\x1b[K"
)

// progressLine is the state of the line that a sweep keeps rewriting. Env.stderrMu guards it.
type progressLine struct {
	due   time.Time
	shown bool
}

func (e *Env) showProgress(p fabric.Progress) {
	e.stderrMu.Lock()
	defer e.stderrMu.Unlock()
	switch now := time.Now(); {
	case e.progress.due.IsZero():
		e.progress.due = now.Add(progressDelay)
	case now.After(e.progress.due):
		e.progress = progressLine{now.Add(progressInterval), true}
		fmt.Fprintf(e.Stderr, "%s%s: %d of %d requests", eraseLine, p.Task, p.Done, p.Known)
	}
}

// clearProgress comes before any other output, which may go to the same terminal.
func (e *Env) clearProgress() {
	e.stderrMu.Lock()
	defer e.stderrMu.Unlock()
	if e.progress.shown {
		fmt.Fprint(e.Stderr, eraseLine)
		e.progress.shown = false
	}
}
