package engine

import (
	"time"
	_ "unsafe" // for go:linkname
)

// yieldInterval keeps the loop from running for 10 ms without a break. Go's runtime would then take its processor away
// during a call, and wake every 20 microseconds for a while afterwards, which slows a host with few processors.
const yieldInterval = 7 * time.Millisecond

// yield is runtime.Gosched, except that it wakes no other thread, which would add to the longest round trips. The
// runtime keeps this name and form for other programs.
//
//go:linkname yield runtime.goyield
func yield()
