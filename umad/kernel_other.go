//go:build !linux

package umad

import "ibkit/internal/fault"

// Connect implements Host.
func (Kernel) Connect(LocalPort) (Transport, error) {
	return nil, fault.New(fault.Unsupported, "only Linux can reach a fabric").Advise("use --from FILE or --demo")
}
