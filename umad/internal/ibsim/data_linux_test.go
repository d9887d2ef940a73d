package ibsim

import (
	"errors"
	"os"
	"testing"

	"golang.org/x/sys/unix"

	"ibkit/internal/fault"
	"ibkit/umad/mad"
)

func TestSendNeitherBlocksNorReorders(t *testing.T) {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_DGRAM|unix.SOCK_NONBLOCK, 0)
	if err != nil {
		t.Fatal(err)
	}
	c, simulator := &Conn{data: os.NewFile(uintptr(pair[0]), "near")}, os.NewFile(uintptr(pair[1]), "far")
	defer c.closeFiles()

	const count = 5000 // more than a socket holds
	for i := range mad.LID(count) {
		if err := c.Send(Datagram{LID: i}); err != nil {
			t.Fatal(err)
		}
	}
	buffer := make([]byte, 512)
	for i := range mad.LID(count) {
		n, err := simulator.Read(buffer)
		if e, _ := mad.Decode[envelope](buffer[:n]); err != nil || e.DLID != i {
			t.Fatalf("datagram %d is for LID %d: %v", i, e.DLID, err)
		}
	}

	_ = simulator.Close() // the next Sends tell
	for err == nil {
		err = c.Send(Datagram{})
	}
	if !errors.Is(err, fault.DeviceRemoved) {
		t.Errorf("once the simulator has gone: %v", err)
	}
}
