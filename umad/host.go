package umad

import (
	"os"
	"strings"

	"ibkit/internal/fault"
	"ibkit/umad/sysfs"
	"ibkit/umad/verbs"
)

// DefaultHost returns a [Simulator] if the environment asks for one as it would of rdma-core's tools
// (IBSIM_SOCKNAME, IBSIM_SERVER_NAME, or libumad2sim in LD_PRELOAD), and otherwise [Kernel].
func DefaultHost() Host {
	sim := Simulator{
		Socket: os.Getenv("IBSIM_SOCKNAME"), Server: os.Getenv("IBSIM_SERVER_NAME"),
		ServerPort: os.Getenv("IBSIM_SERVER_PORT"), Node: os.Getenv("SIM_HOST"),
	}
	if sim.Socket != "" || sim.Server != "" || strings.Contains(os.Getenv("LD_PRELOAD"), "libumad2sim") {
		return sim
	}
	return Kernel{}
}

// Kernel is this machine, reached through Linux's ib_umad.
type Kernel struct{}

// Sysfs implements Host.
func (Kernel) Sysfs() (sysfs.Tree, error) { return sysfs.System(), nil }

// Verbs implements VerbsHost.
func (Kernel) Verbs() verbs.Source { return verbs.Kernel{Sysfs: sysfs.System()} }

// VerbsHost is a Host that also has uverbs and RDMA netlink, live or recorded.
type VerbsHost interface {
	Host
	Verbs() verbs.Source
}

// Verbs returns the host's uverbs and RDMA netlink. If it has none, the source fails and says so.
func Verbs(host Host) verbs.Source {
	if h, ok := host.(VerbsHost); ok {
		return h.Verbs()
	}
	return noVerbs{fault.New(fault.Unsupported, "a simulated adapter has neither uverbs nor RDMA netlink")}
}

// noVerbs is a source that fails with err.
type noVerbs struct{ err error }

func (n noVerbs) Links() ([]verbs.Link, error)              { return nil, n.err }
func (n noVerbs) Uverbs(string) (verbs.Replies, error)      { return verbs.Replies{}, n.err }
func (n noVerbs) Resources(string) (verbs.Resources, error) { return nil, n.err }

// Devices lists the host's RDMA devices in natural order, or only the one with that name, where ""
// means all. A name that no device has is an error; a host without devices is none.
func Devices(host Host, name string) ([]sysfs.Device, error) {
	tree, err := host.Sysfs()
	if err != nil {
		return nil, err
	}
	devices, err := tree.Devices()
	if err != nil || name == "" {
		return devices, err
	}
	names := make([]string, len(devices))
	for i, device := range devices {
		if device.Name == name {
			return devices[i : i+1], nil
		}
		names[i] = device.Name
	}
	if len(names) == 0 {
		return nil, sysfs.NoDevices()
	}
	return nil, fault.New(fault.NoAdapter, "there is no adapter named %q", name).Advise("this machine has %s", strings.Join(names, ", "))
}
