package app

import (
	"os"
	"runtime"
)

// TuneForSweep runs one short sweep on one processor, unless the environment says otherwise. A sweep is one event
// loop, so a second processor only adds a wake-up to each request. A file answers without any wake-up.
func (e *Env) TuneForSweep() {
	if e.OwnProcess && !e.Offline() && os.Getenv("GOMAXPROCS") == "" {
		runtime.GOMAXPROCS(1)
	}
}
