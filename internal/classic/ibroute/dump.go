// Package ibroute reads forwarding tables and follows the paths that they make.
package ibroute

import (
	"cmp"
	"context"
	"iter"
	"slices"

	"ibkit/fabric"
	"ibkit/internal/fault"
	"ibkit/internal/names/namemap"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// Query says which part of the forwarding tables to dump.
type Query struct {
	Sweep       fabric.Options
	First, Last mad.LID // a Last of zero means the end of the table
	Multicast   bool
	All         bool // also the entries that lead nowhere
	NoNames     bool // leave out Destinations
	Names       namemap.Map
}

// Dump is the forwarding tables of some switches.
type Dump struct {
	// Switches has the table of each switch. An entry that was not read is left out.
	Switches []Table
	// Destinations lists the ports that have the unicast LIDs, each once, in order of LID.
	Destinations []Destination
	// Gaps lists the parts of the fabric that could not be read.
	Gaps []fabric.Gap

	query   Query
	fromAll bool // a discovery named the destinations
}

// Table is one switch's table from FirstLID to LastLID. An entry that could not be read is left out,
// and has a gap.
type Table struct {
	NodeGUID          mad.GUID
	Name              string
	NumPorts          mad.PortNum
	FirstLID, LastLID mad.LID
	Multicast         []Group

	node *fabric.Node
	all  bool // also the entries that lead nowhere
}

// Unicast yields the entries of a unicast table. They are not kept, since a full subnet has 200 million.
func (t Table) Unicast() iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		if t.node == nil || t.FirstLID >= mad.MinMulticastLID {
			return
		}
		for lid := t.FirstLID; lid <= t.LastLID; lid++ {
			if port, known := t.node.Forward(lid); known && (t.all || t.routes(port)) && !yield(Entry{lid, port}) {
				return
			}
		}
	}
}

// tableView is the form that a Table has in JSON.
type tableView struct {
	// NodeGUID is the GUID of the switch.
	NodeGUID mad.GUID
	// Name is the node's name from the node name map, or else its description.
	Name string
	// NumPorts is the number of ports of the switch.
	NumPorts mad.PortNum
	// FirstLID is the first LID of the range that is shown.
	FirstLID mad.LID
	// LastLID is the last LID of the range that is shown.
	LastLID mad.LID
	// Unicast lists the unicast routes. It is empty with -M.
	Unicast []Entry
	// Multicast lists the multicast routes. It is empty for a unicast table.
	Multicast []Group
}

// JSONView implements format.Viewer.
func (t Table) JSONView() any {
	return tableView{t.NodeGUID, t.Name, t.NumPorts, t.FirstLID, t.LastLID, slices.Collect(t.Unicast()), t.Multicast}
}

// Entry is where a switch sends the packets for a LID.
type Entry struct {
	// LID is the destination LID.
	LID mad.LID
	// Port is the port through which the packets leave. A port that the switch does not have, such as 255, means no route.
	Port mad.PortNum
}

// Group is where a switch copies the packets for a multicast LID.
type Group struct {
	// MLID is the multicast LID.
	MLID mad.LID
	// Ports lists the ports to which the switch copies the packets.
	Ports []mad.PortNum
}

// Switch dumps the table of the switch at an address. It asks each destination for its name, so it needs
// no discovery.
func Switch(ctx context.Context, client *umad.Client, at umad.Address, q Query) (*Dump, error) {
	n, err := readNode(ctx, client, at)
	if err != nil {
		return nil, err
	}
	if !n.IsSwitch() {
		return nil, fault.New(fault.BadInput, "%s is not a switch", n).Advise("'ibkit ibswitches' lists the switches")
	}
	info, err := umad.Get[mad.SwitchInfo](ctx, client, at, 0)
	if err != nil {
		return nil, err
	}
	n.Switch = &info
	d, err := read(ctx, client, []*fabric.Node{n}, q)
	if err != nil || q.NoNames {
		return d, err
	}
	if client.Port().HasPlanes() { // its LIDs need not answer
		f, err := fabric.Discover(ctx, client, fabric.DiscoverOptions{Options: q.Sweep})
		if err != nil {
			return nil, err
		}
		d.Destinations, d.Gaps = destinationsOf(f, q.Names), append(d.Gaps, f.Gaps...)
		return d, nil
	}
	var unnamed []fabric.Gap
	d.Destinations, unnamed, err = askDestinations(ctx, client, d.Switches[0], q)
	d.Gaps = append(d.Gaps, unnamed...)
	return d, err
}

// Fabric dumps the table of every switch of f, except where a gap of f says that the size of the table could
// not be read.
func Fabric(ctx context.Context, client *umad.Client, f *fabric.Fabric, q Query) (*Dump, error) {
	failed := map[*fabric.Node]bool{}
	for _, g := range f.Gaps {
		failed[g.Node] = true
	}
	switches := slices.DeleteFunc(f.Switches(), func(n *fabric.Node) bool { return n.Switch == nil && failed[n] })
	d, err := read(ctx, client, switches, q)
	if err != nil {
		return nil, err
	}
	d.fromAll = true
	if !q.NoNames && !q.Multicast {
		d.Destinations = destinationsOf(f, q.Names)
	}
	return d, nil
}

func readNode(ctx context.Context, client *umad.Client, at umad.Address) (*fabric.Node, error) {
	info, err := umad.Get[mad.NodeInfo](ctx, client, at, 0)
	if err != nil {
		return nil, err
	}
	description, err := umad.Get[mad.NodeDescription](ctx, client, at, 0)
	if err != nil {
		return nil, err
	}
	n := new(fabric.Fabric).Add(info)
	n.Route, n.Description = at, &description.Text
	return n, nil
}

func read(ctx context.Context, client *umad.Client, switches []*fabric.Node, q Query) (*Dump, error) {
	readTables, tableOf := fabric.ReadUnicast, unicastTable
	if q.Multicast {
		readTables, tableOf = fabric.ReadMulticast, multicastTable
	}
	// The graph of a folder of OpenSM's dumps has its unicast tables already.
	unread := slices.DeleteFunc(slices.Clone(switches), func(n *fabric.Node) bool { return n.Unicast != nil && !q.Multicast })
	gaps, err := readTables(ctx, client, unread, fabric.TableOptions{Options: q.Sweep, First: q.First, Last: q.Last, PastTop: q.All})
	if err != nil {
		return nil, err
	}
	d := &Dump{Gaps: gaps, query: q}
	for _, n := range switches {
		if n.Switch != nil {
			t := Table{NodeGUID: n.GUID(), Name: q.Names.Of(n), NumPorts: n.Info.NumPorts, node: n, all: q.All}
			tableOf(&t, q)
			d.Switches = append(d.Switches, t)
		}
	}
	return d, nil
}

func unicastTable(t *Table, q Query) {
	t.FirstLID, t.LastLID = q.First, min(cmp.Or(q.Last, mad.MaxUnicastLID), mad.MaxUnicastLID, t.node.Switch.LinearFDBTop)
}

func (t *Table) routes(port mad.PortNum) bool { return port <= t.NumPorts && port != mad.NoRoute }

func multicastTable(t *Table, q Query) {
	room, end, _ := t.node.LastMLID()
	if q.All {
		end = room
	}
	t.FirstLID, t.LastLID = max(q.First, mad.MinMulticastLID), min(cmp.Or(q.Last, end), end)
	for mlid := t.FirstLID; mlid <= t.LastLID; mlid++ {
		if ports, known := t.node.ForwardMulticast(mlid); known && (q.All || len(ports) > 0) {
			t.Multicast = append(t.Multicast, Group{mlid, ports})
		}
	}
}

// Empty reports whether something went wrong and no entry at all was read.
func (d *Dump) Empty() bool {
	for _, t := range d.Switches {
		for range t.Unicast() {
			return false
		}
		if len(t.Multicast) > 0 {
			return false
		}
	}
	return len(d.Gaps) > 0
}
