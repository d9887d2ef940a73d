// Package subnets tells which of a host's ports lead to the same fabric, and gives each fabric a lasting name.
package subnets

import (
	"context"
	"slices"

	"ibkit/fabric"
	"ibkit/internal/lists"
	"ibkit/internal/text/words"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// Subnet is one fabric of a host.
type Subnet struct {
	// Name is the subnet's prefix, if the site has set one that no other subnet of the host has. Otherwise it is the
	// lowest GUID of Ports. Neither depends on the adapters' names, their order, the LIDs or the subnet manager in charge.
	Name string
	// Ports lead to it, the best one first.
	Ports []umad.LocalPort
}

// String names the subnet and its ports.
func (s Subnet) String() string { return s.Name + " (" + Names(s.Ports) + ")" }

// Names lists ports in words.
func Names(ports []umad.LocalPort) string {
	return words.Series(lists.Map(ports, umad.LocalPort.String))
}

// Ports returns the InfiniBand ports of a host that have a link, and those that have none. Each list has the best first.
func Ports(host umad.Host) (linked, down []umad.LocalPort, err error) {
	ports, err := umad.Ports(host)
	ports = lists.Filter(ports, func(p umad.LocalPort) bool { return !p.OmniPath })
	linked, down = lists.Split(ports, func(p umad.LocalPort) bool { return p.State > mad.PortDown })
	return linked, down, err
}

// Discover returns the graph that is seen through a port.
type Discover func(context.Context, umad.LocalPort) (*fabric.Fabric, error)

// Group sorts linked ports into subnets, in the order of their first ports. Most subnets keep the default prefix and many
// have their manager at LID 1, so where those agree, it looks for the other ports in the graph of the first. That needs
// no subnet manager. A port through which nothing can be discovered is a subnet of its own.
func Group(ctx context.Context, ports []umad.LocalPort, discover Discover) ([]Subnet, error) {
	var found []Subnet
	for len(ports) > 0 {
		first, rest := ports[0], ports[1:]
		var same []umad.LocalPort
		if slices.ContainsFunc(rest, func(p umad.LocalPort) bool { return mayShare(first, p) }) {
			f, err := discover(ctx, first)
			if ctx.Err() != nil {
				return nil, ctx.Err()
			}
			if err == nil { // otherwise the sweep of this subnet says why
				same, rest = lists.Split(rest, func(p umad.LocalPort) bool { return f.PortByGUID(p.GID.GUID()) != nil })
			}
		}
		found = append(found, Subnet{Ports: append([]umad.LocalPort{first}, same...)})
		ports = rest
	}
	for i := range found {
		found[i].Name = nameAmong(found[i], found)
	}
	return found, nil
}

// mayShare is false for two ports that subnet managers have set up differently, which must be on different subnets.
func mayShare(a, b umad.LocalPort) bool {
	if a.State < mad.PortActive || b.State < mad.PortActive {
		return true
	}
	return a.GID.Prefix() == b.GID.Prefix() && a.SMLID == b.SMLID
}

func nameAmong(s Subnet, all []Subnet) string {
	prefix := s.Ports[0].GID.Prefix()
	alike := lists.Count(all, func(other Subnet) bool { return other.Ports[0].GID.Prefix() == prefix })
	if prefix != mad.DefaultPrefix && prefix != 0 && alike == 1 {
		return prefix.String()
	}
	return s.lowestGUID().String()
}

func (s Subnet) lowestGUID() mad.GUID {
	return slices.Min(lists.Map(s.Ports, func(p umad.LocalPort) mad.GUID { return p.GID.GUID() }))
}
