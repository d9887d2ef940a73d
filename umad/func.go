package umad

import (
	"os"
	"slices"

	"ibkit/internal/loopback"
)

// TransportFunc returns a Transport whose far end is a function: each packet sent is passed to answer,
// and the packets that it returns are received. answer may keep or change the request's bytes. It is
// called concurrently and must not block.
func TransportFunc(answer func(request Packet) []Packet) Transport {
	return funcTransport{answer, loopback.NewQueue[Packet]()}
}

type funcTransport struct {
	answer func(Packet) []Packet
	inbox  *loopback.Queue[Packet]
}

func (t funcTransport) Send(p Packet) error {
	p.MAD = slices.Clone(p.MAD)
	for _, reply := range t.answer(p) {
		t.inbox.Put(reply)
	}
	return nil
}

func (t funcTransport) Receive() (Packet, error) { return t.inbox.Take() }

func (t funcTransport) Close() error {
	t.inbox.Close(os.ErrClosed)
	return nil
}
