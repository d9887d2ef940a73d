package umad

import (
	"cmp"
	"fmt"
	"time"

	"ibkit/internal/fault"
	"ibkit/umad/mad"
)

// Request is one question or order for an agent.
type Request struct {
	To       Address
	Kind     mad.Kind
	Name     string     // the attribute's name, for errors
	Method   mad.Method // zero means Get
	Modifier uint32
	Data     []byte
	Mask     mad.ComponentMask // SA only
	Keyless  bool              // SA only: leave out the client's SM_Key
	OUI      mad.OUI           // only for a class that has one
	// MAD, if set, is sent in place of a datagram built from Data, Mask and the client's keys. It is
	// for layouts that this package does not know. Its header must agree with the fields above.
	MAD []byte

	Timeout  time.Duration // for each attempt; zero means the client's
	Attempts int           // zero means the client's
}

// NewRequest returns a Get of attribute that carries its fields, such as a PortSelect.
func NewRequest(to Address, attribute mad.Attribute, modifier uint32) Request {
	return Request{To: to, Kind: attribute.Kind(), Name: mad.NameOf(attribute), Modifier: modifier, Data: mad.Encode(attribute)}
}

func (r Request) String() string { return r.summary().String() }

// summary is the part of a request that messages name.
type summary struct {
	to     Address
	name   string
	kind   mad.Kind
	method mad.Method
}

func (r *Request) summary() summary { return summary{r.To, r.Name, r.Kind, r.Method} }

func (s summary) String() string {
	name := s.name
	if name == "" {
		name = fmt.Sprintf("attribute %#x", uint16(s.kind.ID))
	}
	switch {
	case s.kind.Class == mad.ClassSA:
		return fmt.Sprintf("%s from the SA at %s", name, s.to)
	case s.method == mad.MethodSet:
		return fmt.Sprintf("setting %s at %s", name, s.to)
	}
	return fmt.Sprintf("%s from %s", name, s.to)
}

// requestError is worded only when it is shown, since a sweep expects many of its requests to fail.
type requestError struct {
	request summary
	err     error
}

func (e *requestError) Error() string { return e.request.String() + ": " + e.err.Error() }
func (e *requestError) Unwrap() error { return e.err }

// Reply is an agent's answer.
type Reply struct {
	Header mad.Header
	Data   []byte // the attribute, or the records of a table
	MAD    []byte // the whole datagram
	Cut    bool   // see Packet.Cut
	Time   time.Time
}

func (c *Client) smKeyFor(r *Request) mad.Key {
	if r.Keyless {
		return 0
	}
	return c.config.SMKey
}

// packet builds the datagram of r in blank, without a transaction ID.
func (c *Client) packet(r *Request, blank []byte) (Packet, mad.Header, error) {
	class := r.Kind.Class
	if r.To.Directed && class.SMP() {
		class = mad.ClassSubnetDirected
	}
	h := mad.Header{
		BaseVersion: 1, Class: class, ClassVersion: class.Version(), Method: cmp.Or(r.Method, mad.MethodGet),
		HopCount: uint8(len(r.To.Path)), Attribute: r.Kind.ID, Modifier: r.Modifier,
	}
	p := Packet{LID: r.To.LID}
	if r.To.Directed && r.To.LID == 0 {
		p.LID = mad.PermissiveLID
	}
	if !class.SMP() {
		p.QP, p.SL, p.GID = 1, r.To.SL, r.To.GID
	}
	if !class.SMP() || c.port.OmniPath {
		p.PKeyIndex = c.port.PKeyIndex
	}
	var err error
	if r.MAD != nil {
		p.MAD = append(blank[:0], r.MAD...)
		h, err = mad.Decode[mad.Header](p.MAD)
	} else {
		p.MAD, err = blank, c.build(blank, r, class)
	}
	if err != nil {
		return p, h, err
	}
	return p, h, c.admissible(r.To, h)
}

func (c *Client) build(datagram []byte, r *Request, class mad.Class) error {
	if copy(class.Payload(datagram), r.Data) < len(r.Data) {
		return fault.New(fault.BadInput, "%d bytes do not fit in one datagram", len(r.Data))
	}
	switch {
	case class.SMP() && c.config.MKey != 0:
		mad.Patch(datagram, &mad.KeyHeader{Key: c.config.MKey})
	case class == mad.ClassCongestion:
		mad.Patch(datagram, &mad.KeyHeader{Key: c.config.CCKey})
	case class == mad.ClassSA:
		mad.Patch(datagram, &mad.SAHeader{SMKey: c.smKeyFor(r), ComponentMask: r.Mask})
	}
	if class.HasOUI() {
		mad.Patch(datagram, &vendorHeader{OUI: r.OUI})
	}
	if class == mad.ClassSubnetDirected {
		route := mad.RouteHeader{SLID: mad.PermissiveLID, DLID: mad.PermissiveLID}
		if r.To.LID != 0 {
			route.SLID = c.port.LID
		}
		copy(route.InitialPath[1:], r.To.Path)
		mad.Patch(datagram, &route)
	}
	return nil
}

// admissible refuses what must not be sent, and what the kernel would refuse without saying why.
func (c *Client) admissible(to Address, h mad.Header) error {
	switch {
	case !h.Method.Reads() && !c.config.Writable:
		return fault.New(fault.Refused, "this client sends only queries")
	case to.Directed && !h.Class.SMP():
		return fault.New(fault.BadInput, "only subnet management follows directed routes").Advise("address the port by LID, GUID or name")
	case len(to.Path) > mad.MaxHops:
		return fault.New(fault.BadInput, "a directed route has at most %d hops", mad.MaxHops)
	case !to.Directed && !to.LID.Unicast() && !h.Class.SMP():
		return fault.New(fault.NoSM, "the port has no LID").
			Advise("check with 'ibkit ibstat' that its link is up, and that a subnet manager runs")
	case !to.Directed && !to.LID.Unicast():
		return fault.New(fault.NoSM, "the port has no LID").Advise("start a subnet manager, or use a directed route (-D)")
	case to.LID == 0 && to.Path != "" && c.port.SMINumber != 0 && to.Path[0] != byte(c.port.SMINumber):
		return fault.New(fault.BadInput, "the route leaves by port %d, but %s port %d is in use",
			to.Path[0], c.port.SMIDevice, c.port.SMINumber).
			Advise("start the route with 0,%d, or choose the port with -P", c.port.SMINumber)
	}
	return nil
}

// silence explains a request that drew no answer, from what is known of the local port.
func (c *Client) silence(r *Request, attempts int) error {
	port, local := c.port, r.To == ByPath("")
	switch {
	case local:
	case port.State == mad.PortDown:
		return fault.New(fault.PortDown, "%w: %s is down (%s)", fault.Timeout, port, port.PhysState).
			Advise("check its cable, or choose another port with -C and -P")
	case r.To.LID != 0 && (port.State == mad.PortInit || port.State == mad.PortArmed):
		return fault.New(fault.NoSM, "%w: %s is in state %s, so no subnet manager has brought it up", fault.Timeout, port, port.State).
			Advise("start a subnet manager; directed routes (-D) work without one")
	}
	err := fault.New(fault.Timeout, "no answer after %d attempts", attempts)
	if attempts == 1 {
		err = fault.New(fault.Timeout, "no answer")
	}
	switch class := r.Kind.Class; {
	case class == mad.ClassSA && c.smKeyFor(r) != 0:
		return err.Advise("the SA ignores a wrong SM_Key: check the key, and with 'sminfo' that the subnet manager runs")
	case class == mad.ClassSA:
		return err.Advise("check with 'sminfo' that the subnet manager runs; a large table may need a longer timeout (-t), " +
			"and some SAs answer only those who send their key (sa_key in ibdiag.conf)")
	case class.SMP():
		return err.Advise("check the address and the link; a port also ignores a missing or wrong M_Key (-y, --keys)")
	}
	return err.Advise("check the address, that the port is Active, and that both ends are in the default partition; " +
		"a secured fabric also needs keys (--keys)")
}
