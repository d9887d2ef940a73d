package httpd

import (
	"cmp"
	"errors"
	"net/netip"
	"os"

	"golang.org/x/sys/unix"

	"ibkit/internal/fault"
)

// Listener is a TCP socket that takes connections.
type Listener struct {
	Address netip.AddrPort // with the port that the system chose, if 0 was asked for
	file    *os.File
}

// Listen binds to address. The unspecified IPv6 address stands for all, of both families.
func Listen(address netip.AddrPort) (*Listener, error) {
	l, err := listen(address)
	if errors.Is(err, unix.EAFNOSUPPORT) && address.Addr().IsUnspecified() {
		l, err = listen(netip.AddrPortFrom(netip.IPv4Unspecified(), address.Port()))
	}
	switch {
	case err == nil:
		return l, nil
	case errors.Is(err, unix.EACCES):
		return nil, fault.New(fault.Permission, "cannot listen on %s: %w", address, err).Advise("choose a port above 1023")
	}
	return nil, fault.New(fault.Failed, "cannot listen on %s: %w", address, err).Advise("choose a free port, on an address of this host")
}

func listen(address netip.AddrPort) (*Listener, error) {
	family, to := unix.AF_INET6, unix.Sockaddr(&unix.SockaddrInet6{Addr: address.Addr().As16(), Port: int(address.Port())})
	if address.Addr().Is4() {
		family, to = unix.AF_INET, &unix.SockaddrInet4{Addr: address.Addr().As4(), Port: int(address.Port())}
	}
	fd, err := unix.Socket(family, unix.SOCK_STREAM, 0)
	if err != nil {
		return nil, err
	}
	file, err := pollable(fd)
	if err != nil {
		return nil, err
	}
	if family == unix.AF_INET6 {
		_ = unix.SetsockoptInt(fd, unix.IPPROTO_IPV6, unix.IPV6_V6ONLY, 0) // IPv6 works without it
	}
	err = cmp.Or(unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_REUSEADDR, 1), unix.Bind(fd, to))
	if err == nil {
		err = unix.Listen(fd, unix.SOMAXCONN)
	}
	if err == nil {
		to, err = unix.Getsockname(fd)
	}
	l := &Listener{file: file}
	switch bound := to.(type) {
	case *unix.SockaddrInet4:
		l.Address = netip.AddrPortFrom(address.Addr(), uint16(bound.Port))
	case *unix.SockaddrInet6:
		l.Address = netip.AddrPortFrom(address.Addr(), uint16(bound.Port))
	}
	if err != nil {
		_ = file.Close() // nothing was sent
		return nil, err
	}
	return l, nil
}

// pollable hands a socket to the runtime, which gives it deadlines and wakes its users when it is closed.
func pollable(fd int) (*os.File, error) {
	unix.CloseOnExec(fd)
	if err := unix.SetNonblock(fd, true); err != nil {
		return nil, errors.Join(err, unix.Close(fd))
	}
	return os.NewFile(uintptr(fd), "socket"), nil
}

// Close frees the address.
func (l *Listener) Close() error { return l.file.Close() }

func (l *Listener) accept() (*os.File, error) {
	raw, err := l.file.SyscallConn()
	if err != nil {
		return nil, err
	}
	var fd int
	var acceptErr error
	err = raw.Read(func(listening uintptr) bool {
		fd, _, acceptErr = unix.Accept(int(listening))
		return !errors.Is(acceptErr, unix.EAGAIN)
	})
	if err = cmp.Or(err, acceptErr); err != nil {
		return nil, err
	}
	_ = unix.SetsockoptInt(fd, unix.IPPROTO_TCP, unix.TCP_NODELAY, 1) // it only saves time
	return pollable(fd)
}

// closeWrite tells the peer that the response is over.
func closeWrite(conn *os.File) {
	if raw, err := conn.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { _ = unix.Shutdown(int(fd), unix.SHUT_WR) }) // it is closed next
	}
}
