// Package hostaddr reads the addresses of sockets without package net, which would link the C library
// into a plain "go build" and slow the start of every command.
package hostaddr

import (
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"ibkit/internal/fault"
	"ibkit/internal/text/textfile"
)

const maxHostsSize = 64 << 20

// Parse reads HOST:PORT. HOST is an IP address, in brackets for IPv6, or a name in /etc/hosts. Without it
// the result has the unspecified IPv6 address, which stands for all.
func Parse(text string) (netip.AddrPort, error) {
	colon := strings.LastIndexByte(text, ':')
	port, err := strconv.ParseUint(text[colon+1:], 10, 16)
	if colon < 0 || err != nil {
		return netip.AddrPort{}, fault.New(fault.BadInput, "%q does not end in a colon and a port from 0 to 65535", text).
			Advise("write it as 127.0.0.1:9315, [::1]:9315 or :9315")
	}
	host := text[:colon]
	if strings.HasPrefix(host, "[") && strings.HasSuffix(host, "]") {
		host = host[1 : len(host)-1]
	}
	address, err := lookup(host)
	return netip.AddrPortFrom(address, uint16(port)), err
}

func lookup(host string) (netip.Addr, error) {
	switch address, err := netip.ParseAddr(host); {
	case host == "":
		return netip.IPv6Unspecified(), nil
	case host == "localhost":
		return netip.AddrFrom4([4]byte{127, 0, 0, 1}), nil
	case err == nil && address.Zone() != "":
		return netip.Addr{}, fault.New(fault.BadInput, "%q has a zone", host).Advise("use an address that is not link-local")
	case err == nil:
		return address.Unmap(), nil
	}
	hosts, _ := textfile.Read("/etc/hosts", maxHostsSize) // without it, no name is known
	if address := find(hosts, host); address.IsValid() {
		return address, nil
	}
	return netip.Addr{}, fault.New(fault.BadInput, "%q is neither an IP address nor a name in /etc/hosts", host).Advise("give its IP address")
}

// find returns the first IPv4 address of name in a hosts file, or else its first IPv6 address.
func find(hosts, name string) (found netip.Addr) {
	for _, line := range textfile.Lines(hosts) {
		line, _, _ = strings.Cut(line, "#")
		words := strings.Fields(line)
		if len(words) < 2 || !slices.ContainsFunc(words[1:], func(word string) bool { return strings.EqualFold(word, name) }) {
			continue
		}
		switch address, err := netip.ParseAddr(words[0]); {
		case err != nil || address.Zone() != "":
		case address.Is4():
			return address
		case !found.IsValid():
			found = address
		}
	}
	return found
}
