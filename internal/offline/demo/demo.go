// Package demo holds the snapshot behind --demo. lab/demo/make makes it.
package demo

import (
	_ "embed"
	"strings"

	"ibkit/internal/offline/replay"
	"ibkit/internal/offline/snapshot"
)

//go:embed demo.ibsnap
var file string

// Load returns a capture of a simulated cluster of 64 hosts with a few faults.
func Load() (*replay.Capture, error) { return snapshot.Decode(strings.NewReader(file)) }
