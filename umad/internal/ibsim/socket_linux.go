package ibsim

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"
	"sync/atomic"

	"golang.org/x/sys/unix"
)

// sockets is a client's two datagram sockets: abstract local ones, or UDP.
type sockets struct {
	ctl, data *os.File
	tag       uint32 // tells the simulator where data is bound
	out       func(client uint32) unix.Sockaddr
}

var attachments atomic.Uint32

func newSockets(a Address) (*sockets, error) {
	s := new(sockets)
	family, server, ctl, in := unix.AF_UNIX, unix.Sockaddr(nil), unix.Sockaddr(nil), unix.Sockaddr(nil)
	if a.Server == "" {
		local := func(name string) unix.Sockaddr { // the closing NUL is part of the name
			return &unix.SockaddrUnix{Name: "@" + cmp.Or(a.Socket, defaultSocket) + ":" + name + "\x00"}
		}
		s.tag = attachments.Add(1)%512<<22 | uint32(os.Getpid())
		server, ctl, in = local("ctl"), local(fmt.Sprint("ctl", s.tag)), local(fmt.Sprint("in", s.tag))
		s.out = func(client uint32) unix.Sockaddr { return local(fmt.Sprint("out", client)) }
	} else {
		udp, err := net.ResolveUDPAddr("udp", net.JoinHostPort(a.Server, cmp.Or(a.ServerPort, defaultPort)))
		if err != nil {
			return nil, err
		}
		ip := udp.IP.To4()
		if ip == nil {
			return nil, errors.New("ibsim takes only IPv4")
		}
		remote := func(port int) unix.Sockaddr { return &unix.SockaddrInet4{Addr: [4]byte(ip), Port: port} }
		family, server, ctl, in = unix.AF_INET, remote(udp.Port), &unix.SockaddrInet4{}, &unix.SockaddrInet4{}
		s.out = func(client uint32) unix.Sockaddr { return remote(udp.Port + int(client) + 1) }
	}

	var err error
	if s.ctl, _, err = bound(family, ctl); err != nil {
		return nil, err
	}
	if s.data, in, err = bound(family, in); err == nil {
		err = connect(s.ctl, server)
	}
	if err != nil {
		_, _ = s.ctl.Close(), s.data.Close() // data may be nil
		return nil, err
	}
	if udp, ok := in.(*unix.SockaddrInet4); ok {
		s.tag = uint32(udp.Port)
	}
	return s, nil
}

func (s *sockets) connectData(client uint32) error { return connect(s.data, s.out(client)) }

func bound(family int, to unix.Sockaddr) (*os.File, unix.Sockaddr, error) {
	fd, err := unix.Socket(family, unix.SOCK_DGRAM|unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, nil, err
	}
	if err = unix.Bind(fd, to); err == nil {
		to, err = unix.Getsockname(fd)
	}
	if err != nil {
		return nil, nil, errors.Join(err, unix.Close(fd))
	}
	return os.NewFile(uintptr(fd), "socket"), to, nil
}

func connect(file *os.File, to unix.Sockaddr) error {
	return withFD(file, func(fd int) error { return unix.Connect(fd, to) })
}

// tryWrite fails with EAGAIN where Write would wait.
func (c *Conn) tryWrite(buffer []byte) error {
	return withFD(c.data, func(fd int) error {
		_, err := unix.Write(fd, buffer)
		return err
	})
}

func withFD(file *os.File, use func(fd int) error) error {
	raw, err := file.SyscallConn()
	if err != nil {
		return err
	}
	var useErr error
	err = raw.Control(func(fd uintptr) { useErr = use(int(fd)) })
	if err != nil {
		return err
	}
	return useErr
}
