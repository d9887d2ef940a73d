// Package verbs asks Linux about the local RDMA devices through the two interfaces that know more
// than sysfs: uverbs, for a device's limits and its ports' attributes, and RDMA netlink, for how
// devices relate and who is using them. It needs neither libibverbs nor a provider library.
//
// Everything goes through a [Source], whose answers are plain data that can be stored and replayed.
package verbs

import (
	"ibkit/umad/sysfs"
)

// Source answers for one machine. Its answers survive a round trip through encoding/json.
type Source interface {
	// Links lists the devices in the order of their registration. It needs no privilege.
	Links() ([]Link, error)
	// Uverbs opens a device, asks about it and all of its ports, and closes it.
	Uverbs(device string) (Replies, error)
	// Resources lists what is allocated on a device. It needs no privilege. If some kinds cannot be
	// listed, the others come with the error.
	Resources(device string) (Resources, error)
}

// Kernel is the Source of this machine.
type Kernel struct {
	Sysfs sysfs.Tree // leads from a device's name to its node in /dev/infiniband
}
