package fabric

import (
	"context"
	"slices"
	"time"

	"ibkit/internal/fault"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// maxRounds bounds how often discovery goes back to make up for cables that fail under it and for lost requests.
const maxRounds = 4

// MaxPorts bounds what a faulty fabric or a damaged file can make a graph allocate. A subnet that uses every
// LID has a few hundred thousand.
const MaxPorts = 2_000_000

// DiscoverOptions says how much of the subnet to discover. The zero value means all of it.
type DiscoverOptions struct {
	Options
	// From is the node to start at; the zero value is the local one. Nothing lies beyond an adapter that
	// is addressed by LID alone.
	From umad.Address
	// MaxHops, if above zero, leaves out the nodes that are more than that many cables from the start.
	MaxHops int
	// SkipFDR10 leaves out Mellanox's attribute that tells FDR10 from QDR.
	SkipFDR10 bool
}

// Discover reads the nodes, ports and cables of a subnet. It needs no subnet manager. What does not answer
// is listed in the result's Gaps; it fails only if the first node does not answer, ctx ends or the local
// adapter fails.
func Discover(ctx context.Context, client *umad.Client, options DiscoverOptions) (*Fabric, error) {
	if options.From == (umad.Address{}) {
		options.From = umad.ByPath("")
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	d := &discovery{
		Sweep: NewSweep(client, "discovering", options.Options), options: options, stop: stop,
		fabric: new(Fabric), byGUID: map[mad.GUID][]*Node{}, claims: map[*Port]sighting{},
		timeout: client.Timeout(), rechecked: map[*Port]bool{},
	}
	d.engine.Idle = d.nextLevel
	if err := d.begin(ctx, client); err != nil {
		return nil, err
	}
	if err := d.walk(ctx); err != nil {
		if d.overflow != nil {
			return nil, d.overflow
		}
		return nil, err
	}
	if d.unplugged {
		d.dropCutOff()
	}
	f := d.fabric
	f.Requests = 1 + d.engine.Done() // with the one that began it
	f.Loss = d.engine.Loss()
	for _, n := range f.Nodes {
		n.loss, n.visit = f.Loss, nil
	}
	f.Index()
	// A cable that could not be crossed one way may have been crossed the other.
	f.Gaps = slices.DeleteFunc(d.gaps, func(g Gap) bool { return g.Node == nil && g.Via.Peer != nil })
	arrangeGaps(f.Gaps)
	return f, nil
}

// discovery is the state of one walk. This file reads nodes, level.go says when, frontier.go crosses cables,
// identity.go decides which node a cable leads to, detour.go goes round cables that fail meanwhile, and recheck.go
// asks again before a node is called silent.
//
// The walk goes level by level: the nodes that one level leads to are read only once all of its cables
// have been crossed. So no cable between two levels is crossed from both ends, and each node is read along
// the same route on every run. A late answer holds up no level; its node joins a later one.
// headStart reads some nodes sooner, once their routes are certain.
type discovery struct {
	*Sweep
	options  DiscoverOptions
	stop     context.CancelFunc
	overflow error // why stop was called

	fabric   *Fabric
	ports    int
	twins    int
	byGUID   map[mad.GUID][]*Node
	claims   map[*Port]sighting
	next     []*Node // the next level
	frontier frontier

	lone    *Node       // the switch of this level, if it has only one
	settled mad.PortNum // its ports up to this one are known

	timeout   time.Duration  // the client's
	rechecked map[*Port]bool // the ports in front of gaps that have been read again
	unplugged bool           // one of them had gone down
}

// visit is what discovery keeps about a node.
type visit struct {
	depth    int     // cables from the start
	crossed  portSet // ports whose cable has been, or waits to be, crossed from this side
	crossing int     // of those, the ones in flight
	early    bool    // it is being read ahead of its level
	doubted  bool    // another switch may have its GUID
}

type portSet [4]uint64

func (s *portSet) add(n mad.PortNum)      { s[n/64] |= 1 << (n % 64) }
func (s *portSet) remove(n mad.PortNum)   { s[n/64] &^= 1 << (n % 64) }
func (s *portSet) has(n mad.PortNum) bool { return s[n/64]&(1<<(n%64)) != 0 }

func (d *discovery) begin(ctx context.Context, client *umad.Client) error {
	reply, err := client.Do(ctx, nodeInfoRequest(d.options.From))
	info, err := decodeNodeInfo(reply, err)
	if err != nil {
		return err
	}
	n := d.addNode(info, d.options.From, 0)
	d.fabric.Start = n.Port(0)
	if !n.IsSwitch() {
		d.fabric.Start = d.enter(n, info, n.Route)
	}
	return nil
}

func (d *discovery) walk(ctx context.Context) error {
	for round := 0; ; round++ {
		for more := true; more; more = d.examineClaims() {
			if err := d.engine.Run(ctx); err != nil {
				return err
			}
		}
		if round == maxRounds || len(d.gaps) == 0 {
			return nil
		}
		again, err := d.detour(ctx)
		if !again && err == nil {
			again, err = d.recheck(ctx)
		}
		if !again {
			return err
		}
	}
}

func nodeInfoRequest(to umad.Address) umad.Request { return umad.NewRequest(to, mad.NodeInfo{}, 0) }

// decodeNodeInfo turns the outcome of a nodeInfoRequest into a node that the graph can hold.
func decodeNodeInfo(reply umad.Reply, err error) (mad.NodeInfo, error) {
	if err != nil {
		return mad.NodeInfo{}, err
	}
	info, err := mad.Decode[mad.NodeInfo](reply.Data)
	switch {
	case err != nil:
	case !info.NodeType.InfiniBand():
		err = fault.New(fault.BadReply, "node %s is of unknown type %d", info.NodeGUID, uint8(info.NodeType))
	case !hasPort(&info, info.LocalPortNum):
		err = fault.New(fault.BadReply, "node %s has %d ports, but answers from port %d", info.NodeGUID, info.NumPorts, info.LocalPortNum)
	}
	return info, err
}

// addNode puts a new node in the graph and in the next level.
func (d *discovery) addNode(info mad.NodeInfo, route umad.Address, depth int) *Node {
	n := d.fabric.Add(info)
	n.Route, n.Hops = route, depth
	d.next = append(d.next, n)
	n.visit = &visit{depth: depth, doubted: len(d.byGUID[n.GUID()]) > 0}
	d.byGUID[n.GUID()] = append(d.byGUID[n.GUID()], n)
	d.ports += int(info.NumPorts) + 1
	if d.ports > MaxPorts {
		d.giveUp(route, "the fabric shows more than %d ports, which no subnet has", MaxPorts)
	}
	return n
}

// giveUp ends a walk that has passed one of its limits.
func (d *discovery) giveUp(near umad.Address, layout string, limit int) {
	d.overflow = fault.New(fault.BadReply, layout, limit).Advise("look for a faulty device near %s", near)
	d.stop()
}

// readNode asks for all that does not depend on the port of entry. Switches of a level are cabled alike, so
// each starts at the port after the given one, lest they all lead to the same neighbour at once.
func (d *discovery) readNode(n *Node, after int) {
	d.describe(n)
	if !n.IsSwitch() {
		return
	}
	route := n.Route
	d.Ask(n, d.portQuestion(n.Port(0), route))
	d.AskEach(n, mad.ClassSubnet, int(n.Info.NumPorts), func(i int) Question { return d.portQuestion(portInTurn(n, after, i), route) })
}

// portInTurn returns the ith port of a switch, counting from the one after the given port and wrapping round.
func portInTurn(n *Node, after, i int) *Port {
	return n.Port(mad.PortNum((after+i)%int(n.Info.NumPorts) + 1))
}

// describe asks for those of the node's own attributes that are missing.
func (d *discovery) describe(n *Node) {
	if n.Description == nil {
		d.Ask(n, NewQuestion(nil, n.Route, mad.NodeDescription{}, 0, func(v *mad.NodeDescription) { n.Description = &v.Text }))
	}
	if n.IsSwitch() && n.Switch == nil {
		d.Ask(n, NewQuestion(nil, n.Route, mad.SwitchInfo{}, 0, func(v *mad.SwitchInfo) { n.Switch = v }))
	}
}

// enter returns the port of n that answered with info, and reads it if it is new.
func (d *discovery) enter(n *Node, info mad.NodeInfo, route umad.Address) *Port {
	p := n.Port(info.LocalPortNum)
	if p == nil {
		p = n.AddPort(info.LocalPortNum)
		p.GUID = info.PortGUID
		d.Ask(n, d.portQuestion(p, route))
	}
	return p
}

func (d *discovery) portQuestion(p *Port, route umad.Address) Question {
	return NewQuestion(p, route, mad.PortInfo{}, uint32(p.Number), func(info *mad.PortInfo) {
		info.MKey = 0
		p.Info = info
		if d.mayBeFDR10(p) {
			q := NewQuestion(p, route, mad.MlnxExtPortInfo{}, uint32(p.Number), func(v *mad.MlnxExtPortInfo) { p.Vendor = v })
			q.Refused = func() {} // then it is QDR
			d.Ask(p.Node, q)
		}
		if p.Peer != nil && !p.Up() {
			d.doubt(p.Node)
		}
		d.explore(p)
		d.headStart()
	})
}

func (d *discovery) mayBeFDR10(p *Port) bool {
	return !d.options.SkipFDR10 && p.Up() && p.Node.Info.HasMlnxExtPortInfo() && p.Link().Speed == mad.QDR
}
