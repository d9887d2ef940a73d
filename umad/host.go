package umad

import (
	"os"
	"strings"

	"ibkit/umad/sysfs"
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
