package umad

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"testing/fstest"

	"ibkit/umad/internal/ibsim"
	"ibkit/umad/mad"
	"ibkit/umad/sysfs"
)

// Simulator is a node of a fabric simulated by ibsim. It has one adapter, ibsim0.
type Simulator struct {
	Socket     string // the name of ibsim's local sockets; "" means "sim"
	Server     string // if set, the machine where ibsim listens on UDP
	ServerPort string // "" means 7070
	Node       string // the node's id or description; "" means the fabric's first
}

func (s Simulator) attach() (*ibsim.Conn, error) { return ibsim.Attach(ibsim.Address(s)) }

// Connect implements Host.
func (s Simulator) Connect(LocalPort) (Transport, error) {
	conn, err := s.attach()
	if err != nil {
		return nil, err
	}
	return simTransport{conn}, nil
}

type simTransport struct{ *ibsim.Conn }

func (t simTransport) Send(p Packet) error {
	return t.Conn.Send(ibsim.Datagram{LID: p.LID, QP: p.QP, MAD: p.MAD})
}

func (t simTransport) Receive() (Packet, error) {
	d, err := t.Conn.Receive()
	p := Packet{MAD: d.MAD, LID: d.LID, QP: d.QP}
	if d.Dropped {
		p.Err = ErrTimeout
	}
	p.Cut = len(d.MAD) == mad.PacketSize && mad.Method(d.MAD[3]) == mad.MethodGetTableResponse
	return p, err
}

// Sysfs implements Host. The tree is the one that libumad2sim shows rdma-core's tools.
func (s Simulator) Sysfs() (sysfs.Tree, error) {
	conn, err := s.attach()
	if err != nil {
		return sysfs.Tree{}, err
	}
	a, err := conn.Adapter()
	if err = errors.Join(err, conn.Close()); err != nil {
		return sysfs.Tree{}, err
	}
	files := fstest.MapFS{}
	dir := "class/infiniband/ibsim0/"
	put := func(name, format string, args ...any) {
		files[dir+name] = &fstest.MapFile{Data: fmt.Appendf(nil, format+"\n", args...)}
	}
	node, port := a.Node, a.Port
	put("node_type", "%d: %s", node.NodeType, strings.ToUpper(node.NodeType.String()))
	put("fw_ver", "%x", a.Firmware)
	put("hw_rev", "%x", a.Hardware)
	put("hca_type", "simulator")
	put("node_guid", "%s", node.NodeGUID.Colons())
	put("sys_image_guid", "%s", node.SystemImageGUID.Colons())

	dir += fmt.Sprintf("ports/%d/", port.LocalPortNum)
	put("lid", "%#x", port.LID)
	put("lid_mask_count", "%d", port.LMC)
	put("sm_lid", "%#x", port.MasterSMLID)
	put("sm_sl", "%d", port.MasterSMSL)
	put("state", "%d: %s", port.PortState, strings.ToUpper(port.PortState.String()))
	put("phys_state", "%d: %s", port.PhysState, port.PhysState)
	put("cap_mask", "0x%08x", uint32(port.CapabilityMask))
	put("rate", "%s", simRate(port))
	// ibsim numbers a node's ports on from its GUID, and leaves PortGUID out of this NodeInfo.
	put("gids/0", "%s", mad.MakeGID(port.GIDPrefix, node.NodeGUID+mad.GUID(port.LocalPortNum)).Expanded())
	for i, key := range a.PKeys.PKeys {
		put("pkeys/"+strconv.Itoa(i), "%s", key)
	}
	return sysfs.Tree{FS: files}, nil
}

// simRate follows libumad2sim in counting 26 Gb/s a lane for everything above FDR.
func simRate(port mad.PortInfo) string {
	port.PortState = mad.PortActive // sysfs shows a rate even while the port is down
	link := mad.LinkOf(&port, &port, nil)
	lane := link.Speed.NominalGbps()
	if link.Speed > mad.FDR {
		lane = 26
	}
	return fmt.Sprintf("%g Gb/sec (%dX %s)", lane*float64(link.Width.Lanes()), link.Width.Lanes(), link.Speed)
}
