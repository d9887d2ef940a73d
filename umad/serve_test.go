package umad

import (
	"bytes"
	"context"
	"errors"
	"testing"

	"ibkit/internal/fault"
	"ibkit/internal/loopback"
	"ibkit/umad/mad"
)

// calledTransport is a port at which Gets arrive once somebody listens.
type calledTransport struct {
	funcTransport
	requests []Packet
}

func (t calledTransport) listen(class mad.Class, _ mad.OUI) error {
	if class != mad.Class(t.requests[0].MAD[1]) {
		return errors.New("nobody calls on that class")
	}
	for _, p := range t.requests {
		t.inbox.Put(p)
	}
	return nil
}

func TestServe(t *testing.T) {
	const class, oui = mad.Class(0x33), mad.OUI(0x123456)
	lengths := []int{216, 217, 0} // the first fills a packet
	var requests []Packet
	for i := range lengths {
		h := mad.Header{BaseVersion: 1, Class: class, Method: mad.MethodGet, TransactionID: uint32(i)}
		requests = append(requests, Packet{MAD: mad.Encode(h), LID: 9, QP: 1, SL: 2, PKeyIndex: 3})
	}
	ctx, cancel := context.WithCancel(t.Context())
	var replies []Packet
	sent := func(p Packet) []Packet {
		if replies = append(replies, p); len(replies) == len(requests) {
			cancel()
		}
		return nil
	}
	c := NewClient(calledTransport{funcTransport{sent, loopback.NewQueue[Packet]()}, requests}, LocalPort{}, Config{})
	defer c.Close()
	err := c.Serve(ctx, class, oui, func(from mad.LID, h mad.Header) ([]byte, mad.Status) {
		return bytes.Repeat([]byte{byte(from)}, lengths[h.TransactionID]), 0
	})
	if !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	for i, p := range replies {
		h, _ := mad.Decode[mad.Header](p.MAD)
		vendor, _ := mad.Decode[vendorHeader](p.MAD)
		if h.Method != mad.MethodGetResponse || h.TransactionID != uint32(i) || p.LID != 9 || p.SL != 2 || p.PKeyIndex != 3 ||
			vendor.OUI != oui || vendor.RMPPActive != (i == 1) || !bytes.Equal(p.MAD[40:], bytes.Repeat([]byte{9}, lengths[i])) {
			t.Errorf("reply %d is %+v", i, p)
		}
	}
}

func TestServeNeedsTheKernel(t *testing.T) {
	c := NewClient(TransportFunc(func(Packet) []Packet { return nil }), LocalPort{}, Config{})
	defer c.Close()
	if err := c.Serve(t.Context(), 0x32, 1, nil); !errors.Is(err, fault.Unsupported) {
		t.Errorf("got %v", err)
	}
}
