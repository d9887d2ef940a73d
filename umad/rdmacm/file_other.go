//go:build !linux

package rdmacm

import "ibkit/internal/fault"

func openFile(string) (File, error) {
	return nil, fault.New(fault.Unsupported, "only Linux has the RDMA connection manager")
}
