package ibroute

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"ibkit/fabric"
	"ibkit/internal/fault"
	"ibkit/internal/names/namemap"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// Users is the adapters whose packets cross one cable, in each direction.
type Users struct {
	// Switch is the end of the cable that was asked about.
	Switch End
	// Peer is the other end of the cable.
	Peer End
	// Outbound lists the destinations that Switch routes through the cable.
	Outbound []Destination
	// Inbound lists the destinations that Peer routes through the cable, if it is a switch.
	Inbound []Destination
	// Gaps lists the parts of the fabric that could not be read.
	Gaps []fabric.Gap

	enhanced bool
}

// End is one end of a cable.
type End struct {
	// NodeGUID is the GUID of the node.
	NodeGUID mad.GUID
	// Name is the node's name from the node name map, or else its description.
	Name string
	// Port is the number of the port.
	Port mad.PortNum
}

// FindCable returns a cabled port of the switch with that name or node GUID; the GUID's 0x may be left out.
func FindCable(f *fabric.Fabric, names namemap.Map, name string, number mad.PortNum) (*fabric.Port, error) {
	guid, _ := mad.ParseGUID("0x" + strings.TrimPrefix(name, "0x")) // a name makes it 0
	found := slices.DeleteFunc(f.Switches(), func(n *fabric.Node) bool {
		return n.GUID() != guid && n.Name() != name && n.ShortName() != name && names.Of(n) != name
	})
	switch {
	case len(found) == 0:
		return nil, fault.New(fault.NotFound, "there is no switch %q", name).Advise("'ibkit ibswitches' lists them")
	case len(found) > 1:
		return nil, fault.New(fault.Ambiguous, "%q could be any of %d switches, such as %s and %s", name, len(found), found[0], found[1]).
			Advise("use the GUID")
	}
	port := found[0].Port(number)
	if port == nil || port.Peer == nil {
		return nil, fault.New(fault.NotFound, "no cable is known in port %d of %s", number, found[0]).
			Advise("'ibkit iblinkinfo -S %s' shows its ports", found[0].GUID())
	}
	return port, nil
}

// Using reads the tables at both ends of the cable in a port of a switch, and fails unless it gets them whole.
func Using(ctx context.Context, client *umad.Client, f *fabric.Fabric, port *fabric.Port, q Query) (*Users, error) {
	n := port.Node
	switches := slices.Compact([]*fabric.Node{n, port.Peer.Node})
	switches = slices.DeleteFunc(switches, func(n *fabric.Node) bool { return !n.IsSwitch() })
	gaps, err := fabric.ReadUnicast(ctx, client, switches, fabric.TableOptions{Options: q.Sweep})
	if err != nil {
		return nil, err
	}
	if len(gaps) > 0 {
		gap := gaps[0] // a short list would pass for the whole
		return nil, fault.New(fault.KindOf(gap.Err), "cannot read the forwarding table of %s: %w", gap.Node, gap.Err)
	}
	adapters := slices.DeleteFunc(destinationsOf(f, q.Names), func(d Destination) bool { return d.NodeType != mad.NodeCA })
	end := func(p *fabric.Port) End { return End{p.Node.GUID(), q.Names.Of(p.Node), p.Number} }
	return &Users{
		Switch: end(port), Peer: end(port.Peer), Outbound: through(port, adapters), Inbound: through(port.Peer, adapters),
		Gaps: f.Gaps, enhanced: n.Switch != nil && n.Switch.EnhancedPort0,
	}, nil
}

func through(p *fabric.Port, destinations []Destination) []Destination {
	return slices.DeleteFunc(slices.Clone(destinations), func(d Destination) bool {
		for i := range d.LMC.Count() {
			if out, known := p.Node.Forward(d.LID + mad.LID(i)); known && out == p.Number {
				return false
			}
		}
		return true
	})
}

// WriteText prints the two directions as ibfindnodesusing does.
func (u *Users) WriteText(w io.Writer) {
	port0 := "base"
	if u.enhanced {
		port0 = "enhanced"
	}
	direction := func(arrow string, users []Destination) {
		fmt.Fprintf(w, "%s %d (\"%s\" %s)  %s  %s %d (%s)\n",
			u.Switch.NodeGUID, u.Switch.Port, u.Switch.Name, port0, arrow, u.Peer.NodeGUID, u.Peer.Port, u.Peer.Name)
		for _, run := range runs(users) {
			fmt.Fprint(w, " ", run)
		}
		fmt.Fprintln(w)
	}
	direction("==>>", u.Outbound)
	fmt.Fprintln(w)
	direction("<<==", u.Inbound)
}

// runs sorts names, and joins those that end in consecutive numbers: n1, n2 and n3 make n1-3.
func runs(users []Destination) []string {
	type name struct {
		stem, digits string
		number       int
	}
	names := make([]name, len(users))
	for i, u := range users {
		stem := strings.TrimRight(u.Name, "0123456789")
		number, _ := strconv.Atoi(u.Name[len(stem):]) // 0 if there is none
		names[i] = name{stem, u.Name[len(stem):], number}
	}
	slices.SortStableFunc(names, func(a, b name) int { return cmp.Or(cmp.Compare(a.stem, b.stem), cmp.Compare(a.number, b.number)) })
	var texts []string
	for len(names) > 0 {
		first, n := names[0], 1
		for first.digits != "" && n < len(names) && names[n].stem == first.stem && names[n].number == first.number+n {
			n++
		}
		text := first.stem + first.digits
		if n > 1 {
			text += "-" + names[n-1].digits
		}
		texts, names = append(texts, text), names[n:]
	}
	return texts
}
