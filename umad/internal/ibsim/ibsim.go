// Package ibsim speaks the socket protocol of ibsim, the fabric simulator.
package ibsim

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"ibkit/internal/fault"
	"ibkit/umad/mad"
)

// Address names a simulator and the node to stand in for. Empty fields take ibsim's defaults.
type Address struct {
	Socket, Server, ServerPort, Node string
}

func (a Address) String() string {
	if a.Server != "" {
		return a.Server + ":" + cmp.Or(a.ServerPort, defaultPort)
	}
	return fmt.Sprintf("socket %q", cmp.Or(a.Socket, defaultSocket))
}

// The control messages.
const (
	ctlError      = 0
	ctlConnect    = 1
	ctlDisconnect = 2
	ctlVendor     = 4
	ctlNodeInfo   = 7
	ctlPortInfo   = 8
	ctlPKeys      = 10
)

const (
	defaultSocket = "sim"
	defaultPort   = "7070"
	magic         = 0xdeadbeef
	maxNodeName   = 31
	patience      = 10 * time.Second // with a simulator that is busy routing a large fabric
)

// control is a datagram of the control socket, in the byte order of the machine.
type control struct {
	Magic, Client, Kind, Length uint32
	Data                        [64]byte
}

// Conn is an attachment to one node. ibsim has ten slots and frees one only on Close.
type Conn struct {
	address   Address
	id        uint32
	ctl, data *os.File

	mu      sync.Mutex
	backlog [][]byte // datagrams that the data socket had no room for
}

// Attach connects to the simulator.
func Attach(a Address) (*Conn, error) {
	if len(a.Node) > maxNodeName {
		return nil, fault.New(fault.BadInput, "SIM_HOST is longer than ibsim's %d characters", maxNodeName).Advise("use the node's id")
	}
	c := &Conn{address: a}
	if err := c.attach(); err != nil {
		c.closeFiles()
		return nil, fault.New(fault.NoAdapter, "cannot attach to ibsim at %s: %w", a, err).
			Advise("check that ibsim runs, has a free slot and knows SIM_HOST; " +
				"to use real adapters, unset IBSIM_SOCKNAME, IBSIM_SERVER_NAME and LD_PRELOAD")
	}
	return c, nil
}

func (c *Conn) attach() error {
	sockets, err := newSockets(c.address)
	if err != nil {
		return err
	}
	c.ctl, c.data = sockets.ctl, sockets.data
	hello := binary.NativeEndian.AppendUint32(nil, sockets.tag)
	hello = append(append(hello, make([]byte, 8)...), c.address.Node...)
	reply, err := c.ask(ctlConnect, hello, patience)
	if err != nil {
		return err
	}
	c.id = binary.NativeEndian.Uint32(reply)
	return sockets.connectData(c.id)
}

func (c *Conn) ask(kind uint32, data []byte, wait time.Duration) ([]byte, error) {
	m := control{Magic: magic, Client: c.id, Kind: kind}
	m.Length = uint32(len(m.Data))
	copy(m.Data[:], data)
	if err := c.ctl.SetDeadline(time.Now().Add(wait)); err != nil {
		return nil, err
	}
	if err := binary.Write(c.ctl, binary.NativeEndian, &m); err != nil {
		return nil, err
	}
	if err := binary.Read(c.ctl, binary.NativeEndian, &m); err != nil {
		return nil, err
	}
	if m.Kind == ctlError {
		return nil, errors.New("ibsim refused")
	}
	return m.Data[:], nil
}

// Adapter is what the simulator tells of the node that a Conn stands in for.
type Adapter struct {
	Node     mad.NodeInfo
	Port     mad.PortInfo
	PKeys    mad.PKeyTable
	Hardware uint32
	Firmware uint64
}

// Adapter reads the state of the attached node.
func (c *Conn) Adapter() (Adapter, error) {
	var a Adapter
	read := func(kind uint32, attribute mad.Attribute) error {
		data, err := c.ask(kind, nil, patience)
		if err != nil {
			return err
		}
		return mad.Unmarshal(data, attribute)
	}
	vendor, err := c.ask(ctlVendor, nil, patience)
	if err == nil {
		a.Hardware, a.Firmware = binary.NativeEndian.Uint32(vendor[8:]), binary.NativeEndian.Uint64(vendor[16:])
		err = errors.Join(read(ctlNodeInfo, &a.Node), read(ctlPortInfo, &a.Port), read(ctlPKeys, &a.PKeys))
	}
	return a, err
}

// Close frees the slot and ends a waiting Receive.
func (c *Conn) Close() error {
	_, _ = c.ask(ctlDisconnect, nil, time.Second) // the simulator may have gone first
	c.closeFiles()
	return nil
}

func (c *Conn) closeFiles() {
	_, _ = c.ctl.Close(), c.data.Close() // either may be nil
}
