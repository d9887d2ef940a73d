package connect

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"syscall"
	"time"

	"ibkit/format"
	"ibkit/internal/fault"
	"ibkit/umad/rdmacm"
)

// Request is a request that reached the listener.
type Request struct {
	// Time is when it came.
	Time time.Time
	// From is the peer's IP address.
	From string
	// Local is this host's end.
	Local *Local
	// Path is the way back to the peer. It is nil on iWARP.
	Path *Path
}

// WriteText prints one line.
func (r Request) WriteText(w io.Writer) {
	line := fmt.Sprintf("request from %s to %s on %s", r.From, r.Local.Address, r.Local.port())
	if r.Path != nil {
		line += "; path back " + r.Path.text()
	}
	fmt.Fprintln(w, format.Printable(line))
}

// Listener answers requests until its host's channel is closed.
type Listener struct {
	host  Host
	Where string // for people
}

// Listen takes a port on the first address of the target, or on all addresses if it names no host.
func (h Host) Listen(ctx context.Context, target Target) (*Listener, error) {
	address, where := netip.IPv6Unspecified(), fmt.Sprintf("port %d", target.Port)
	if target.Host != "" {
		addresses, err := h.addresses(ctx, target.Host, netip.Addr{})
		if err != nil {
			return nil, err
		}
		address = addresses[0]
		where = fmt.Sprintf("%s port %d", format.Printable(address.String()), target.Port)
	}
	if err := needsZone(address); err != nil {
		return nil, err
	}
	if address.IsLoopback() { // the kernel would listen on every address instead
		return nil, cannotListen(where, syscall.ENODEV)
	}
	id, err := h.Channel.NewID()
	if err == nil {
		err = id.Listen(netip.AddrPortFrom(address, target.Port))
	}
	if errors.Is(err, syscall.EADDRNOTAVAIL) && h.hasAddress(address) {
		err = syscall.EADDRINUSE // the kernel blames the address if either listener wants the port on all of them
	}
	if err != nil {
		return nil, cannotListen(where, err)
	}
	return &Listener{h, where}, nil
}

// hasAddress reports whether the kernel gives a port of its own choice on the address.
func (h Host) hasAddress(address netip.Addr) bool {
	id, err := h.Channel.NewID()
	if err != nil {
		return false
	}
	defer id.Destroy()
	return id.Listen(netip.AddrPortFrom(address, 0)) == nil
}

func cannotListen(where string, err error) error {
	switch {
	case errors.Is(err, syscall.EADDRINUSE):
		return fault.New(fault.Failed, "%s is in use", where).Advise("'ibkit resources cm_id' shows by whom; choose another port")
	case errors.Is(err, syscall.EACCES):
		return fault.New(fault.Permission, "cannot listen on %s: %w", where, err).Advise("a port below 1024 needs root")
	case isAny(err, syscall.EADDRNOTAVAIL, syscall.ENODEV):
		return fault.New(fault.NoAdapter, "cannot listen on %s: no RDMA device of this host has that address", where).
			Advise("give only the port, to listen on every device")
	default:
		return fmt.Errorf("cannot listen on %s: %w", where, err)
	}
}

// Answer waits for a request, and refuses it with a mark that Probe knows. To accept would promise a real client
// a queue pair that does not exist.
func (l *Listener) Answer(ctx context.Context) (Request, error) {
	for {
		event, err := l.host.Channel.Next(ctx)
		if err != nil {
			return Request{}, err
		}
		if event.Kind == rdmacm.DeviceRemoval {
			return Request{}, fault.New(fault.DeviceRemoved, "%w", errRemoved)
		}
		if event.Kind != rdmacm.ConnectRequest {
			continue
		}
		route, err := event.ID.Route()
		_ = event.ID.Reject([]byte(ownRefusal)) // it fails if the peer has given up, and the request came all the same
		event.ID.Destroy()
		if err != nil {
			return Request{}, fmt.Errorf("cannot read who sent a request: %w", err)
		}
		request := Request{Time: time.Now(), From: route.Remote.Addr().String()}
		request.Local, request.Path = l.host.describe(route)
		return request, nil
	}
}
