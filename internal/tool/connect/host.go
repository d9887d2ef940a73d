// Package connect tests whether an RDMA service can be reached, through the kernel's connection manager, and is
// the other end of such a test.
package connect

import (
	"context"
	"net"
	"net/netip"
	"slices"

	"ibkit/internal/fault"
	"ibkit/umad"
	"ibkit/umad/rdmacm"
	"ibkit/umad/sysfs"
	"ibkit/umad/verbs"
)

// Host is the machine on which the command runs. Tests supply their own.
type Host struct {
	Channel *rdmacm.Channel
	Sysfs   sysfs.Tree
	Links   func() ([]verbs.Link, error)
	Lookup  func(ctx context.Context, name string) ([]net.IPAddr, error)
	// Interface names the network interface by which the IP routes reach an address, or returns "".
	Interface func(netip.AddrPort) string
}

// Open returns this machine. The caller closes its Channel.
func Open(host umad.Host) (Host, error) {
	if _, live := host.(umad.Kernel); !live {
		return Host{}, fault.New(fault.Unsupported, "a simulated adapter has no connection manager")
	}
	tree, err := host.Sysfs()
	if err != nil {
		return Host{}, err
	}
	channel, err := rdmacm.Open(tree)
	return Host{channel, tree, umad.Verbs(host).Links, net.DefaultResolver.LookupIPAddr, outgoingInterface}, err
}

// outgoingInterface sends nothing: connecting a UDP socket only chooses its source address.
func outgoingInterface(to netip.AddrPort) string {
	socket, err := net.DialUDP("udp", nil, net.UDPAddrFromAddrPort(to))
	if err != nil {
		return ""
	}
	defer socket.Close()
	source := socket.LocalAddr().(*net.UDPAddr).IP
	links, _ := net.Interfaces()
	for _, link := range links {
		addresses, _ := link.Addrs()
		for _, address := range addresses {
			if network, ok := address.(*net.IPNet); ok && network.IP.Equal(source) {
				return link.Name
			}
		}
	}
	return ""
}

// describe puts names to what the kernel chose. What sysfs does not tell stays nil.
func (h Host) describe(route rdmacm.Route) (*Local, *Path) {
	local := &Local{Address: route.Local.Addr().String(), NodeGUID: route.NodeGUID, Port: route.Port, GID: route.Path.SGID}
	if device, found := h.device(route); found {
		local.Device = &device.Name
		if port, err := device.Port(route.Port); err == nil {
			local.GIDEntries = port.FindGID(local.GID)
		}
	}
	if !route.HasPath {
		return local, nil
	}
	p := route.Path
	path := &Path{RemoteGID: p.DGID, MTU: p.MTU, PKey: p.PKey, SL: p.SL, TrafficClass: p.TrafficClass, HopLimit: p.HopLimit}
	if p.DLID != 0 {
		path.LID, path.RemoteLID, path.Rate = &p.SLID, &p.DLID, &p.Rate
	}
	return local, path
}

// device goes by the index if it can, since virtual functions may share a GUID.
func (h Host) device(route rdmacm.Route) (sysfs.Device, bool) {
	if route.DeviceIndex != nil {
		links, _ := h.Links()
		for _, link := range links {
			if link.Index == *route.DeviceIndex {
				return h.Sysfs.Device(link.Name), true
			}
		}
	}
	devices, _ := h.Sysfs.Devices()
	devices = slices.DeleteFunc(devices, func(d sysfs.Device) bool {
		guid, err := d.NodeGUID()
		return err != nil || guid != route.NodeGUID
	})
	if len(devices) != 1 {
		return sysfs.Device{}, false
	}
	return devices[0], true
}
