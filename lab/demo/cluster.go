package main

import (
	"fmt"
	"io"
	"slices"
	"strings"
)

// The cluster has 64 hosts on four leaves, each with four cables to each of four spines.
const (
	leaves, spines  = 4, 4
	hostsPerLeaf    = 16
	cablesPerSpine  = 4
	firstUplink     = 25
	portsPerSwitch  = 40
	fullRate        = "4xHDR"
	switchNameShape = "MF0;%s:MQM8700/U1"
)

// The faults in the cabling. Those in the counters are in load.go.
const (
	narrowHost = "gpu023"
	slowHost   = "oss03"
	silentHost = "gpu041"

	unpluggedLeaf, unpluggedPort = "leaf03", 31
)

type node struct {
	name  string
	guid  uint64
	links []link // by port, from 1
}

type link struct {
	peer *node
	port int
	rate string
}

func (n *node) isSwitch() bool { return len(n.links) > 2 }

func (n *node) id() string {
	if n.isSwitch() {
		return fmt.Sprintf("S-%016x", n.guid)
	}
	return fmt.Sprintf("H-%016x", n.guid)
}

func (n *node) description() string {
	if n.isSwitch() {
		return fmt.Sprintf(switchNameShape, n.name)
	}
	return n.name + " mlx5_0"
}

type cluster []*node

// newCluster puts sm01 first and login01 second, where the lab runs OpenSM and the command.
func newCluster() (c cluster) {
	add := func(shape string, count, ports int, firstGUID uint64) []*node {
		for i := range count {
			c = append(c, &node{fmt.Sprintf(shape, i+1), firstGUID + uint64(len(c))*0x1a8, make([]link, ports+1)})
		}
		return c[len(c)-count:]
	}
	const adapterGUID, switchGUID = 0x0c42a10300d41000, 0x1c34da0300e70000
	services := slices.Concat(add("sm%02d", 1, 1, adapterGUID), add("login%02d", 3, 1, adapterGUID),
		add("mds%02d", 2, 1, adapterGUID), add("oss%02d", 10, 1, adapterGUID))
	hosts := slices.Concat(add("gpu%03d", 48, 1, adapterGUID), services)
	leaf, spine := add("leaf%02d", leaves, portsPerSwitch, switchGUID), add("spine%02d", spines, portsPerSwitch, switchGUID)
	for i, host := range hosts {
		rate := fullRate
		switch host.name {
		case narrowHost:
			rate = "1xHDR"
		case slowHost:
			rate = "4xEDR"
		}
		cable(host, 1, leaf[i/hostsPerLeaf], i%hostsPerLeaf+1, rate)
	}
	for i := range leaves * spines * cablesPerSpine {
		l, up := i/(spines*cablesPerSpine), i%(spines*cablesPerSpine)
		if leaf[l].name != unpluggedLeaf || firstUplink+up != unpluggedPort {
			cable(leaf[l], firstUplink+up, spine[up/cablesPerSpine], l*cablesPerSpine+up%cablesPerSpine+1, fullRate)
		}
	}
	return c
}

func cable(a *node, i int, b *node, j int, rate string) {
	a.links[i], b.links[j] = link{b, j, rate}, link{a, i, rate}
}

func (c cluster) named(name string) *node {
	return c[slices.IndexFunc(c, func(n *node) bool { return n.name == name })]
}

// write prints what ibsim reads: a listing of ibnetdiscover in which no port has a LID yet.
func (c cluster) write(w io.Writer) {
	for _, n := range c {
		kind, device, own := "Ca", 0x101b, "lid 0 lmc 0 "
		if n.isSwitch() {
			kind, device, own = "Switch", 0xd2f0, ""
		}
		fmt.Fprintf(w, "vendid=0x2c9\ndevid=%#x\nsysimgguid=%#x\n%sguid=%#x\n", device, n.guid, strings.ToLower(kind), n.guid)
		fmt.Fprintf(w, "%s\t%d %q\t\t# %q\n", kind, len(n.links)-1, n.id(), n.description())
		for port, l := range n.links {
			if l.peer != nil {
				fmt.Fprintf(w, "[%d]\t%q[%d]\t\t# %s%q lid 0 %s\n", port, l.peer.id(), l.port, own, l.peer.description(), l.rate)
			}
		}
		fmt.Fprintln(w)
	}
}
