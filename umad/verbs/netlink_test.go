package verbs

import (
	"errors"
	"slices"
	"syscall"
	"testing"
	"testing/fstest"

	"ibkit/internal/fault"
	"ibkit/umad/mad"
)

func message(kind uint16, body []byte) []byte {
	return append(pack(messageHeader{Length: uint32(messageHeaderSize + len(body)), Type: kind}), body...)
}

func sockaddr(family uint16, rest ...byte) []byte {
	return slices.Concat(pack(family), rest, make([]byte, 126-len(rest)))
}

// listener is a table with one id of a thread, on a GID, and one of a module, on IPv6.
func listener() attributes {
	const nested = 1 << 15
	onGID := attributes{}.with(0, nil).with(attrPID, pack(uint32(42))).with(attrState, []byte{8}).with(attrPortSpace, pack(uint32(0x13f))).
		with(attrSource, sockaddr(27, []byte{6: 0xfe, 0x80, 21: 1, 28: 0x1d, 0x2f}...))
	onIP := attributes{}.with(attrModule, []byte("nvme_rdma\x00")).with(attrDestination, sockaddr(10, []byte{0x11, 0x44, 21: 1}...))
	return attributes{}.with(30|nested, attributes{}.with(31|nested, onGID).with(31, onIP))
}

func TestResourcesByOwner(t *testing.T) {
	l := newLedger(fstest.MapFS{"42/status": {Data: []byte("Name:\tworker\nTgid:\t40\n")}, "40/comm": {Data: []byte("job\n")}})
	l.add(resourceKinds[1], listener())
	l.add(resourceKinds[1], listener())
	if len(l.holdings) != 2 || l.holdings[0].Owner != (Owner{PID: 40, Name: "job"}) || l.holdings[1].Owner != (Owner{Name: "nvme_rdma", Kernel: true}) {
		t.Fatalf("got %+v", l.holdings)
	}
	id := l.holdings[0].CMIDs[1]
	if id.State.String() != "LISTEN" || id.PortSpace != mad.PortSpaceIB || id.Source.String() != "[fe80::1]:7471" || id.Destination != nil || id.QP != nil {
		t.Errorf("got %+v", id)
	}
	if got := l.holdings[1].CMIDs[0].Destination.String(); got != "[::1]:4420" {
		t.Errorf("got %s", got)
	}
}

func TestOnlyAnSMIDeviceHasAParent(t *testing.T) {
	device := attributes{}.with(attrDeviceName, []byte("smi0\x00")).with(attrParentName, []byte("mlx5_0\x00"))
	if got := parseLink(device.with(attrDeviceType, []byte{deviceTypeSMI})); got != (Link{Name: "smi0", SMIParent: "mlx5_0"}) {
		t.Errorf("got %+v", got)
	}
	if got := parseLink(device); got.SMIParent != "" {
		t.Errorf("got %+v", got)
	}
}

func TestDeliver(t *testing.T) {
	answer := message(deviceClient, listener())
	for name, c := range map[string]struct {
		datagram   []byte
		dump, done bool
		messages   int
		err        error
	}{
		"one answer":    {answer, false, true, 1, nil},
		"more to come":  {slices.Concat(answer, answer), true, false, 2, nil},
		"end of a dump": {slices.Concat(answer, message(typeDone, pack(int32(0)))), true, true, 1, nil},
		"failed dump":   {message(typeDone, pack(-int32(syscall.EINVAL))), true, true, 0, syscall.EINVAL},
		"refusal":       {message(typeError, pack(-int32(syscall.EPERM))), false, true, 0, syscall.EPERM},
		"cut short":     {answer[:40], true, true, 0, fault.BadReply},
	} {
		messages := 0
		done, err := request{dump: c.dump}.deliver(c.datagram, func(attributes) { messages++ })
		if done != c.done || messages != c.messages || !errors.Is(err, c.err) {
			t.Errorf("%s: done %t after %d messages, %v", name, done, messages, err)
		}
	}
}

func FuzzNetlink(f *testing.F) {
	f.Add(message(deviceClient, listener()))
	f.Add(message(typeError, nil))
	f.Fuzz(func(t *testing.T, datagram []byte) {
		l := newLedger(fstest.MapFS{})
		_, _ = request{dump: true}.deliver(datagram, func(a attributes) {
			parseLink(a)
			for _, kind := range resourceKinds {
				l.add(kind, a)
			}
		})
		if len(l.holdings) > len(datagram) {
			t.Errorf("%d owners in %d bytes", len(l.holdings), len(datagram))
		}
	})
}
