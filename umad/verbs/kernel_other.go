//go:build !linux

package verbs

import "ibkit/internal/fault"

func needsLinux() error {
	return fault.New(fault.Unsupported, "only Linux has uverbs and RDMA netlink")
}

func openUverbs(string) (channel, error) { return nil, needsLinux() }

func exchange(request, func(attributes)) error { return needsLinux() }
