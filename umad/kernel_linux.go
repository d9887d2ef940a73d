package umad

import (
	"errors"
	"sync"

	"ibkit/internal/loopback"
	"ibkit/umad/mad"
)

// Connect implements Host.
func (Kernel) Connect(port LocalPort) (Transport, error) {
	gsi, err := openDevice(port.Device, port.Number)
	if err != nil {
		return nil, err
	}
	if port.SMIDevice == port.Device && port.SMINumber == port.Number {
		return gsi, nil
	}
	smi, err := openDevice(port.SMIDevice, port.SMINumber)
	if err != nil {
		return nil, errors.Join(err, gsi.Close())
	}
	return joinPlanes(smi, gsi), nil
}

// planes is a multi-plane adapter: subnet management goes through one device, the rest through another.
type planes struct {
	smi, gsi Transport
	inbox    *loopback.Queue[Packet]
	readers  sync.WaitGroup
}

func joinPlanes(smi, gsi Transport) *planes {
	t := &planes{smi: smi, gsi: gsi, inbox: loopback.NewQueue[Packet]()}
	for _, half := range []Transport{smi, gsi} {
		t.readers.Go(func() {
			for {
				p, err := half.Receive()
				if err != nil {
					t.inbox.Close(err)
					return
				}
				t.inbox.Put(p)
			}
		})
	}
	return t
}

func (t *planes) Send(p Packet) error {
	if mad.Class(p.MAD[1]).SMP() {
		return t.smi.Send(p)
	}
	return t.gsi.Send(p)
}

func (t *planes) listen(class mad.Class, oui mad.OUI) error { return listen(t.gsi, class, oui) }

func (t *planes) Receive() (Packet, error) { return t.inbox.Take() }

func (t *planes) Close() error {
	defer t.readers.Wait()
	return errors.Join(t.smi.Close(), t.gsi.Close())
}
