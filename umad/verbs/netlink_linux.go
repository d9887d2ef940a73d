package verbs

import (
	"errors"
	"fmt"

	"golang.org/x/sys/unix"

	"ibkit/internal/fault"
)

// maxDatagram is twice the most that the kernel puts in one datagram of a dump.
const maxDatagram = 64 << 10

// exchange sends a request and passes on each message of the answer, whose bytes each must not keep.
func exchange(r request, each func(attributes)) error {
	socket, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_RAW|unix.SOCK_CLOEXEC, unix.NETLINK_RDMA)
	if err != nil {
		return fault.New(fault.Unsupported, "RDMA netlink is not available: %w", err).
			Advise("it needs Linux 4.14 or later with ib_core loaded, and a container that allows netlink sockets")
	}
	defer unix.Close(socket)
	if err := unix.Sendto(socket, r.bytes(), 0, &unix.SockaddrNetlink{Family: unix.AF_NETLINK}); err != nil {
		return fmt.Errorf("RDMA netlink: %w", err)
	}
	buffer := make([]byte, maxDatagram)
	for {
		// The kernel answers within the sender's own calls, so there is never anything to wait for.
		n, from, err := unix.Recvfrom(socket, buffer, unix.MSG_DONTWAIT)
		if errors.Is(err, unix.EINTR) {
			continue
		}
		if err != nil {
			return fmt.Errorf("RDMA netlink: %w", err)
		}
		if sender, ok := from.(*unix.SockaddrNetlink); !ok || sender.Pid != 0 {
			continue
		}
		if done, err := r.deliver(buffer[:n], each); done {
			return err
		}
	}
}
