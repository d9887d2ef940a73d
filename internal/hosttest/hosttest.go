// Package hosttest makes up hosts for tests.
package hosttest

import (
	"fmt"
	"io/fs"
	"path"
	"strings"
	"testing/fstest"

	"ibkit/internal/fault"
	"ibkit/umad"
	"ibkit/umad/mad"
	"ibkit/umad/sysfs"
	"ibkit/umad/verbs"
)

// Host is a umad.VerbsHost that is cabled to nothing.
type Host struct {
	Files     fstest.MapFS
	Recording verbs.Recording
}

// New returns a host without devices.
func New() *Host { return &Host{Files: fstest.MapFS{}} }

// Sysfs implements umad.Host.
func (h *Host) Sysfs() (sysfs.Tree, error) { return sysfs.Tree{FS: h.Files}, nil }

// Verbs implements umad.VerbsHost.
func (h *Host) Verbs() verbs.Source { return h.Recording }

// Connect implements umad.Host.
func (h *Host) Connect(umad.LocalPort) (umad.Transport, error) { return nil, fault.Unsupported }

// Set writes files below class/infiniband/dir, each given as NAME=TEXT. A NAME alone removes the file.
func (h *Host) Set(dir string, files ...string) *Host {
	return h.Put("class/infiniband/"+dir, files...)
}

// Put is Set for any directory of sysfs.
func (h *Host) Put(dir string, files ...string) *Host {
	for _, file := range files {
		name, text, present := strings.Cut(file, "=")
		name = dir + "/" + name
		delete(h.Files, name)
		if present {
			h.Files[name] = &fstest.MapFile{Data: []byte(text + "\n"), Mode: 0o444}
		}
	}
	return h
}

// Adapter adds an adapter whose ports are Active 4x NDR InfiniBand and have the GUIDs that follow its own.
func (h *Host) Adapter(name string, guid mad.GUID, ports int) *Host {
	h.Set(name, "node_type=1: CA", "node_guid="+guid.Colons(), "sys_image_guid="+guid.Colons(),
		"hca_type=MT4129", "fw_ver=28.39.1002", "hw_rev=0x0", "board_id=MT_0000000838")
	for port := 1; port <= ports; port++ {
		h.Set(fmt.Sprintf("%s/ports/%d", name, port), "state=4: ACTIVE", "phys_state=5: LinkUp", "rate=400 Gb/sec (4X NDR)",
			fmt.Sprintf("lid=%#x", 10+port), "lid_mask_count=0", "sm_lid=0x1", "sm_sl=0", "cap_mask=0xa751e848", "link_layer=InfiniBand",
			"pkeys/0=0xffff", "gids/0="+mad.MakeGID(mad.DefaultPrefix, guid+mad.GUID(port)).Expanded())
	}
	return h
}

// Mixed returns a host with a device of every kind, and ports in the less common conditions.
func Mixed() *Host {
	return New().
		Adapter("mlx5_2", 0x200, 1).Set("mlx5_2/ports/1", "rate=800 Gb/sec (4X XDR)").
		Adapter("mlx5_10", 0x1000, 1).Set("mlx5_10/ports/1", "state=2: INIT", "lid=0xffff", "sm_lid=0x0", "rate=200 Gb/sec (2X NDR)").
		Adapter("mlx4_0", 0x400, 2).Set("mlx4_0/ports/1", "rate=40 Gb/sec (4X FDR10)").
		Set("mlx4_0/ports/2", "state=1: DOWN", "phys_state=2: Polling", "rate=2.5 Gb/sec (1X SDR)").
		Adapter("hfi1_0", 0x100, 1).Set("hfi1_0", "hca_type", "ports/1/phys_state=9: <unknown>", "ports/1/rate=100 Gb/sec (4X EDR)").
		Adapter("irdma0", 0x500, 1).Set("irdma0", "node_type=4: RNIC", "ports/1/link_layer=Ethernet", "ports/1/rate=10 Gb/sec (4X)").
		Adapter("efa_0", 0x600, 1).
		Set("efa_0", "node_type=7: unspecified", "board_id", "ports/1/link_layer=Unknown", "ports/1/rate=0 GB/sec").
		Adapter("bond_0", 0x700, 1).Set("bond_0/ports/1", "link_layer=Ethernet", "gids/0="+mad.GID{}.Expanded())
}

// CleanCounters gives a port, such as "mlx5_0/ports/1", the error counters that the kernel has, all at zero.
func (h *Host) CleanCounters(port string) *Host {
	return h.Set(port+"/counters", "symbol_error=0", "link_error_recovery=0", "link_downed=0", "port_rcv_errors=0",
		"port_rcv_remote_physical_errors=0", "port_rcv_switch_relay_errors=0", "port_xmit_discards=0", "port_xmit_constraint_errors=0",
		"port_rcv_constraint_errors=0", "local_link_integrity_errors=0", "excessive_buffer_overrun_errors=0", "VL15_dropped=0")
}

// Plug puts an adapter at the end of a path of PCI addresses, such as "0000:00:01.0/0000:01:00.0". Every link on
// the way runs at its best, 32 GT/s x16.
func (h *Host) Plug(name, addresses string) *Host {
	for at := addresses; at != "."; at = path.Dir(at) {
		h.SetPCI(at, "current_link_speed=32.0 GT/s PCIe", "current_link_width=16", "max_link_speed=32.0 GT/s PCIe", "max_link_width=16")
	}
	h.Files["class/infiniband/"+name+"/device"] = &fstest.MapFile{Data: []byte("../../../" + pciRoot + addresses), Mode: fs.ModeSymlink}
	return h
}

const pciRoot = "devices/pci0000:00/"

// SetPCI is Set for the PCI device at the end of a path of addresses.
func (h *Host) SetPCI(addresses string, files ...string) *Host {
	return h.Put(pciRoot+addresses, files...)
}
