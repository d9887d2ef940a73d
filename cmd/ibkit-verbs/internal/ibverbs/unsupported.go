//go:build !(linux && (amd64 || arm64 || ppc64le))

package ibverbs

import (
	"ibkit/internal/classic/pingpong/engine"
	"ibkit/internal/fault"
)

// Open fails: the layouts of libibverbs were not checked for this system.
func Open(string, uint8) (engine.Device, error) {
	return nil, fault.New(fault.Unsupported, "the ping-pongs run only on Linux, on amd64, arm64 and ppc64le")
}
