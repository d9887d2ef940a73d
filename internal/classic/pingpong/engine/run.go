package engine

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net"

	"golang.org/x/sys/unix"

	"ibkit/internal/classic/pingpong"
	"ibkit/internal/fault"
	"ibkit/umad/mad"
	"ibkit/umad/sysfs"
)

// end is one end of a test.
type end struct {
	pingpong.Options
	observer pingpong.Observer
	device   Device
	port     Port
	queues   Queues
	choices  []sysfs.GIDEntry // the GIDs to choose from, if there is a choice to make
	result   pingpong.Result
}

// Run carries out a test. What it found comes back even with an error.
func Run(ctx context.Context, device Device, options pingpong.Options, observer pingpong.Observer) (pingpong.Result, error) {
	e := &end{Options: options, observer: observer, device: device, port: device.Port()}
	e.result = pingpong.Result{
		Test: e.Kind, Role: "server", Device: e.port.Device, Port: e.Port, Size: e.Size, Iterations: e.Iterations,
	}
	if e.IsClient() {
		e.result.Role = "client"
	}
	err := e.run(ctx)
	return e.result, err
}

func (e *end) run(ctx context.Context) error {
	if err := e.checkPort(); err != nil {
		return err
	}
	gid, err := e.firstGID()
	if err != nil {
		return err
	}
	var lockable unix.Rlimit
	if err := unix.Getrlimit(unix.RLIMIT_MEMLOCK, &lockable); err != nil {
		return err
	}
	layout := newLayout(e.Options, lockable.Cur)
	if e.queues, err = e.device.Create(e.Options, layout, func(err error) { e.warnf("%v", err) }); err != nil {
		return err
	}
	game, err := newRally(e.Options, e.queues, layout)
	if err != nil {
		return err
	}
	for _, number := range e.queues.Numbers() {
		e.result.Local = append(e.result.Local, pingpong.Address{LID: e.port.LID, QPN: number, PSN: rand.Uint32N(1 << 24), GID: gid})
	}
	if err := e.meet(ctx); err != nil {
		return err
	}
	err = game.play(ctx, e.pairs())
	game.report(&e.result)
	return e.explain(err)
}

func (e *end) warnf(layout string, args ...any) {
	e.observer.Note("warning: " + fmt.Sprintf(layout, args...))
}

func (e *end) portName() string { return fmt.Sprintf("port %d of %s", e.Port, e.port.Device) }

// pairs returns the number of queue pairs that both ends have.
func (e *end) pairs() int { return min(len(e.result.Local), len(e.result.Remote)) }

func (e *end) checkPort() error {
	mtu := e.port.MTU.Bytes()
	switch {
	case e.port.State == mad.PortDown:
		return fault.New(fault.PortDown, "%s is down", e.portName()).
			Advise("'ibkit ibstat' shows the ports; choose an active one with -d and -i")
	case e.port.State < mad.PortActive, e.port.LID == 0 && !e.port.NeedsGID:
		return fault.New(fault.NoSM, "no subnet manager has configured %s", e.portName()).Advise("'ibkit sminfo' looks for one")
	case e.Kind == pingpong.UD && int(e.Size) > mtu:
		return fault.New(fault.BadInput, "a datagram of %d bytes does not fit the MTU of %s", e.Size, e.portName()).
			Advise("give -s %d or less, at both ends", mtu)
	case e.Kind != pingpong.UD && e.Size > e.port.MaxMessage:
		return fault.New(fault.BadInput, "a message of %d bytes is too long for %s", e.Size, e.portName()).
			Advise("give -s %d or less, at both ends", e.port.MaxMessage)
	case e.Kind != pingpong.UD && e.MTU > e.port.MTU:
		e.warnf("-m is %d, but the MTU of %s is %d, so longer packets may be lost", e.MTU.Bytes(), e.portName(), mtu)
	}
	return nil
}

// firstGID returns the GID to use, as far as that can be told before the other end is known.
func (e *end) firstGID() (mad.GID, error) {
	listThem := fmt.Sprintf("'ibkit gids %s %d' lists the GIDs", e.port.Device, e.Port)
	if e.GIDIndex != nil {
		gid, err := e.device.GID(*e.GIDIndex)
		if err != nil || gid.GUID() == 0 {
			return gid, fault.New(fault.NotFound, "%s has no GID at index %d", e.portName(), *e.GIDIndex).
				Advise("leave out -g to have one chosen; %s", listThem)
		}
		e.result.GIDIndex = e.GIDIndex
		return gid, nil
	}
	if !e.port.NeedsGID {
		return mad.GID{}, nil
	}
	entries, err := e.device.GIDs()
	e.choices = addressable(entries)
	if len(e.choices) == 0 {
		if err != nil {
			return mad.GID{}, err
		}
		return mad.GID{}, fault.New(fault.NotFound, "%s has no GID", e.portName()).
			Advise("give its network interface an IP address; %s", listThem)
	}
	entry := chooseGID(e.choices, hints{})
	e.result.GIDIndex = new(uint8(entry.Index))
	return entry.GID, nil
}

// settleGID makes the final choice of a GID, if there is one to make, and only then tells of the local addresses.
func (e *end) settleGID(conn net.Conn, peer mad.GID) {
	if e.choices == nil {
		return
	}
	entry := chooseGID(e.choices, hints{conn.LocalAddr().(*net.TCPAddr).AddrPort().Addr(), peer})
	e.result.GIDIndex = new(uint8(entry.Index))
	for i := range e.result.Local {
		e.result.Local[i].GID = entry.GID
	}
	e.observer.Note(fmt.Sprintf("using GID index %d (%s); -g chooses another", entry.Index, entry.Type))
	e.observer.Addresses(e.result)
}

// meet exchanges addresses with the other end, and connects the queue pairs.
func (e *end) meet(ctx context.Context) error {
	conn, err := e.reachPeer(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	e.result.Peer = new(conn.RemoteAddr().String())
	w := wire{conn, e.Options}
	if e.IsClient() {
		return e.meetServer(w)
	}
	return e.meetClient(w)
}

func (e *end) reachPeer(ctx context.Context) (net.Conn, error) {
	if e.IsClient() {
		if e.choices == nil {
			e.observer.Addresses(e.result)
		}
		return dial(ctx, e.Options)
	}
	listener, err := listen(e.Options)
	if err != nil {
		return nil, err
	}
	if e.choices == nil { // only now, so that a script can start the client when it sees the line
		e.observer.Addresses(e.result)
	} else {
		e.observer.Note(fmt.Sprintf("waiting on TCP port %d; the GID will be chosen to suit the client", e.TCPPort))
	}
	return accept(ctx, listener, e.Options)
}

func (e *end) meetServer(w wire) error {
	e.settleGID(w, mad.GID{})
	if err := w.sendAddresses(e.result.Local); err != nil {
		return err
	}
	remote, err := w.receiveAddresses()
	if err != nil {
		return err
	}
	if err := e.connect(remote); err != nil {
		return err
	}
	return w.send([]byte(confirmation))
}

func (e *end) meetClient(w wire) error {
	remote, err := w.receiveAddresses()
	if err != nil {
		return err
	}
	e.settleGID(w, remote[0].GID)
	if err := e.connect(remote); err != nil {
		return err
	}
	if err := w.sendAddresses(e.result.Local); err != nil {
		return err
	}
	return w.awaitConfirmation()
}

func (e *end) connect(remote []pingpong.Address) error {
	e.result.Remote = remote
	e.observer.Addresses(e.result)
	if len(remote) != len(e.result.Local) {
		e.warnf("the other end has %d queue pairs and this one has %d, so %d are used", len(remote), len(e.result.Local), e.pairs())
	}
	switch peer := remote[0]; {
	case e.port.RoCE && peer.GID.GUID() == 0:
		return fault.New(fault.BadReply, "the other end sent no GID, and RoCE needs one").
			Advise("give it -g; 'ibkit gids' on that host shows the index. If it is on InfiniBand, choose another device with -d")
	case !e.port.NeedsGID && peer.LID == 0:
		return fault.New(fault.BadReply, "the other end sent no LID, and InfiniBand needs one").
			Advise("it is on RoCE, or its port is not active: choose ports of one fabric, with -d and -i at each end")
	}
	for i := range e.pairs() {
		path := Path{Local: e.result.Local[i], Remote: remote[i]}
		if e.result.GIDIndex != nil {
			path.GIDIndex = *e.result.GIDIndex
		}
		if err := e.queues.Connect(i, path); err != nil {
			return fault.New(fault.Failed, "no path from %s to %s: %w", e.portName(), e.peerName(), err).Advise("%s", e.pathAdvice())
		}
	}
	return nil
}
