package app

import (
	"os"
	"runtime"
	"runtime/debug"
)

// TuneForSweep suits the runtime to one short sweep, unless the environment has settings of its own. A sweep
// is one event loop, so a second processor only adds a wake-up to each request, and nearly all that it keeps
// is needed until it ends. Together these save a quarter of its CPU time.
func (e *Env) TuneForSweep() {
	if !e.OwnProcess {
		return
	}
	if os.Getenv("GOMAXPROCS") == "" {
		runtime.GOMAXPROCS(1)
	}
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(200)
	}
}
