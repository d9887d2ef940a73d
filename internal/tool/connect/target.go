package connect

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"ibkit/internal/fault"
)

// Service is a port that is known by name.
type Service struct {
	Names []string // the usual one first
	Title string
	Port  uint16
	start string // how to make it listen
}

const iserPort = 3260

// Services returns the ports that are known by name.
func Services() []Service {
	return []Service{
		{[]string{"nvme", "nvmeof", "nvme-of"}, "NVMe-oF", 4420, "check that the target has a port of type rdma with this address, and a subsystem on it"},
		{[]string{"nfs", "nfsrdma"}, "NFS", 20049, "check that /proc/fs/nfsd/portlist on the server has 'rdma 20049'"},
		{[]string{"lustre", "o2ib"}, "Lustre", 987, "check that 'lnetctl net show' on the server has an o2ib network with this address"},
		{[]string{"iser"}, "iSER", iserPort, "check that iSER is enabled on the target's portal"},
		{[]string{"rping"}, "rping", 7174, "start 'rping -s' there"},
	}
}

func serviceAt(port uint16) (Service, bool) {
	for _, s := range Services() {
		if s.Port == port {
			return s, true
		}
	}
	return Service{}, false
}

// Target is a host and a port, as the operator gave them.
type Target struct {
	Host string // a name or an IP address; "" for a listener on every address
	Port uint16
}

// ParseTarget reads one operand, HOST:PORT or PORT, or the two operands HOST and PORT.
func ParseTarget(operands []string) (Target, error) {
	host, port := "", operands[0]
	if len(operands) > 1 {
		host, port = strings.TrimSuffix(strings.TrimPrefix(operands[0], "["), "]"), operands[1]
	} else if strings.Contains(port, ":") {
		var err error
		if host, port, err = net.SplitHostPort(operands[0]); err != nil {
			return Target{}, fault.New(fault.Usage, "%q is not HOST:PORT", operands[0]).Advise("write an IPv6 address like [2001:db8::7]:4420")
		}
	}
	var names []string
	for _, s := range Services() {
		if slices.Contains(s.Names, strings.ToLower(port)) {
			return Target{host, s.Port}, nil
		}
		names = append(names, s.Names[0])
	}
	number, err := strconv.ParseUint(port, 10, 16)
	if err == nil && number != 0 {
		return Target{host, uint16(number)}, nil
	}
	failure := fault.New(fault.Usage, "%q is not a port", port)
	if port == "" || port == operands[0] && errors.Is(err, strconv.ErrSyntax) {
		failure = fault.New(fault.Usage, "%q names no port", operands[0])
	}
	return Target{}, failure.Advise("write HOST:PORT, where PORT is from 1 to 65535, or one of %s", strings.Join(names, ", "))
}

// ParseSource reads a local address.
func ParseSource(text string) (netip.Addr, error) {
	address, err := netip.ParseAddr(text)
	if err != nil {
		return address, fault.New(fault.BadInput, "%q is not an IP address", text).Advise("give the address of a RoCE or IPoIB interface of this host")
	}
	return address.Unmap(), needsZone(address.Unmap())
}

func needsZone(address netip.Addr) error {
	if address.Is6() && address.IsLinkLocalUnicast() && address.Zone() == "" {
		return fault.New(fault.BadInput, "%s is a link-local address, and names no interface", address).
			Advise("write it like %s%%ib0; an InfiniBand GID is not an IP address, and will not do", address)
	}
	return nil
}

// addresses returns those of a host, each once. With a source, it returns only those of that family.
func (h Host) addresses(ctx context.Context, name string, source netip.Addr) ([]netip.Addr, error) {
	found, err := h.Lookup(ctx, name)
	if err != nil {
		return nil, fault.New(fault.NotFound, "cannot find the address of %q: %w", name, err).
			Advise("names come from /etc/hosts and DNS; give the address of the host's RoCE or IPoIB interface")
	}
	var addresses []netip.Addr
	for _, ip := range found {
		address, _ := netip.AddrFromSlice(ip.IP)
		address = address.Unmap().WithZone(ip.Zone)
		if !slices.Contains(addresses, address) && (!source.IsValid() || source.Is4() == address.Is4()) {
			addresses = append(addresses, address)
		}
	}
	if len(addresses) == 0 {
		return nil, fault.New(fault.BadInput, "%q has no address of the same IP version as the source %s", name, source).
			Advise("choose another source, or leave it out")
	}
	return addresses, nil
}
