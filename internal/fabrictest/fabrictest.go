// Package fabrictest builds healthy fabrics in memory, for tests and benchmarks. They are answered by
// package replay, so they say nothing about how real devices behave.
//
//	tree := fabrictest.FatTree(fabrictest.Options{Hosts: 648, Radix: 36, Samples: 2})
//	tree.Hosts[6].Port(1).Info.LinkWidthActive = mad.Width1x
//	tree.Count(tree.Leaves[0].Port(3), 1, func(c *mad.PortCountersExtended) { c.SymbolErrorCounter = 7 })
//	client := tree.Client(t) // or run a command with the tree as its host
package fabrictest

import (
	"cmp"
	"fmt"
	"slices"
	"testing"
	"time"

	"ibkit/fabric"
	"ibkit/internal/offline/replay"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// Options gives the shape of a fat tree. 44,000 hosts at radix 64 take 47,500 LIDs.
type Options struct {
	Hosts    int  // default 12
	Radix    int  // default 8; up to Radix³/4 hosts fit
	Samples  int  // readings of the counters, Interval apart; with none, counters are not captured
	Unrouted bool // leaves out the forwarding tables
}

// Tree is a fat tree of 4x HDR links, with a third level once the leaves outnumber a spine's ports. A leaf
// has its hosts on the lower half of its ports. The first host runs the subnet manager, and is the local one.
//
// It is a [umad.Host], and answers from Fabric as that is at the time, so a test plants faults by changing it.
type Tree struct {
	*replay.Capture
	// The nodes, named "node0001 HCA-1", "leaf001", "spine001" and "core001" on. GUIDs and LIDs rise in this order.
	Hosts, Leaves, Spines, Cores []*fabric.Node
}

// FatTree builds a tree. It panics if the hosts do not fit.
func FatTree(options Options) *Tree {
	hosts, radix := cmp.Or(options.Hosts, 12), cmp.Or(options.Radix, 8)
	half := radix / 2
	leaves := (hosts + half - 1) / half
	perPod := half
	if leaves <= radix {
		perPod = radix
	}
	pods := (leaves + perPod - 1) / perPod
	if pods > radix {
		panic(fmt.Sprintf("fabrictest: %d hosts do not fit at radix %d", hosts, radix))
	}
	t := &Tree{Capture: replay.New(new(fabric.Fabric))}
	t.Time = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	t.Hosts = t.add(hosts, "node%04d HCA-1", mad.NodeCA, 1)
	t.Leaves = t.add(leaves, "leaf%03d", mad.NodeSwitch, radix)
	t.Spines = t.add(pods*half, "spine%03d", mad.NodeSwitch, radix)
	for i, host := range t.Hosts {
		cable(host, 0, t.Leaves[i/half], i%half)
	}
	for i := range leaves * half {
		leaf, up := i/half, i%half
		cable(t.Leaves[leaf], half+up, t.Spines[leaf/perPod*half+up], leaf%perPod)
	}
	if pods > 1 {
		t.addCores(radix, radix/pods)
	}
	t.finish(options)
	return t
}

// addCores joins the pods, with that many cables side by side from a spine to a core.
func (t *Tree) addCores(radix, share int) {
	half := radix / 2
	perGroup := (half + share - 1) / share
	t.Cores = t.add(half*perGroup, "core%03d", mad.NodeSwitch, radix)
	for i, spine := range t.Spines {
		for up := range half {
			cable(spine, half+up, t.Cores[i%half*perGroup+up/share], i/half*share+up%share)
		}
	}
}

func (t *Tree) finish(options Options) {
	f := t.Fabric
	if len(f.Nodes) > int(mad.MaxUnicastLID) {
		panic(fmt.Sprintf("fabrictest: %d nodes are more than there are LIDs", len(f.Nodes)))
	}
	f.Start = t.Hosts[0].Port(1)
	f.Start.Node.Route = umad.ByPath("")
	f.Start.Info.CapabilityMask |= mad.CapIsSM
	t.Set(f.Start, mad.SMInfo{GUID: f.Start.GUID, ActivityCount: 1000, State: mad.SMMaster}, 0)
	for _, n := range f.Switches() {
		n.Switch = &mad.SwitchInfo{
			LinearFDBCap: uint16(mad.MinMulticastLID), LinearFDBTop: mad.LID(len(f.Nodes)),
			MulticastFDBCap: 1024, MulticastFDBTop: mad.MinMulticastLID - 1,
		}
	}
	f.Index()
	if !options.Unrouted {
		Route(f)
	}
	t.sample(options.Samples)
}

func (t *Tree) add(count int, name string, kind mad.NodeType, ports int) []*fabric.Node {
	nodes := make([]*fabric.Node, count)
	for i := range nodes {
		lid := mad.LID(len(t.Fabric.Nodes) + 1)
		guid := 0x0002c90300000000 + mad.GUID(lid)<<4
		info := mad.NodeInfo{
			BaseVersion: 1, ClassVersion: 1, NodeType: kind, NumPorts: mad.PortNum(ports),
			SystemImageGUID: guid, NodeGUID: guid, PortGUID: guid, VendorID: 0x2c9, DeviceID: 0xd2f0,
		}
		if kind == mad.NodeCA {
			info.PortGUID, info.LocalPortNum, info.DeviceID = guid+1, 1, 0x101b
		}
		n := t.Fabric.Add(info)
		n.Description = new(mad.MakeText(fmt.Sprintf(name, i+1)))
		base := n.AddPort(info.LocalPortNum)
		base.GUID = info.PortGUID
		for p := range n.Ports() {
			p.Info = idlePort()
		}
		activate(base.Info)
		base.Info.LID, base.Info.MasterSMLID, base.Info.GIDPrefix = lid, 1, mad.DefaultPrefix
		base.Info.CapabilityMask, base.Info.CapabilityMask2 = mad.CapExtendedSpeeds|mad.CapHasMask2, mad.Cap2HDR|mad.Cap2Width2x
		nodes[i] = n
	}
	return nodes
}

func idlePort() *mad.PortInfo {
	const widths, baseSpeeds, upToHDR, fourLanes = mad.WidthMask(mad.Width1x | mad.Width2x | mad.Width4x), 7, 7, 3
	return &mad.PortInfo{
		PortState: mad.PortDown, PhysState: mad.PhysPolling, LinkDownDefaultState: mad.PhysPolling,
		LinkWidthSupported: widths, LinkWidthEnabled: widths, LinkSpeedSupported: baseSpeeds, LinkSpeedEnabled: baseSpeeds,
		LinkSpeedExtSupported: upToHDR, LinkSpeedExtEnabled: upToHDR,
		MTUCap: mad.MTU4096, NeighborMTU: mad.MTU4096, VLCap: fourLanes, OperationalVLs: fourLanes,
	}
}

func activate(info *mad.PortInfo) {
	info.PortState, info.PhysState, info.LinkWidthActive = mad.PortActive, mad.PhysLinkUp, mad.Width4x
	info.LinkSpeedActive, info.LinkSpeedExtActive = mad.BaseSpeed(mad.QDR), mad.ExtSpeed(mad.HDR/mad.FDR)
}

// cable joins two ports, counted from 0.
func cable(a *fabric.Node, i int, b *fabric.Node, j int) {
	near, far := a.Port(mad.PortNum(i+1)), b.Port(mad.PortNum(j+1))
	fabric.Connect(near, far)
	activate(near.Info)
	activate(far.Info)
}

// Unplug takes out the cable of p. The forwarding tables stay as they are, until [Route].
func (t *Tree) Unplug(p *fabric.Port) {
	for _, end := range []*fabric.Port{p.Peer, p} {
		end.Peer, end.Info.PortState, end.Info.PhysState = nil, mad.PortDown, mad.PhysPolling
	}
}

// Silence makes a node answer nothing, while its links stay up.
func (t *Tree) Silence(n *fabric.Node) {
	for p := range n.Ports() {
		if p.Peer != nil {
			p.Peer.Peer, p.Peer = nil, nil
		}
	}
	t.Fabric.Nodes = slices.DeleteFunc(t.Fabric.Nodes, func(other *fabric.Node) bool { return other == n })
	t.Fabric.Index()
}

// Set gives the node of p an attribute that the graph has no place for, such as a PKeyTable or SMInfo.
func (t *Tree) Set(p *fabric.Port, attribute mad.Attribute, modifier uint32) {
	data := mad.Encode(attribute)
	t.Put(p.Node, replay.KeyOf(p, attribute.Kind(), modifier, data, 0), replay.Answer{Data: data})
}

// Client returns a client on the local port, which is closed when the test ends.
func (t *Tree) Client(tb testing.TB) *umad.Client {
	tb.Helper()
	client, err := t.Open()
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { _ = client.Close() })
	return client
}
