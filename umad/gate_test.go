package umad_test

import (
	"errors"
	"testing"

	"ibkit/internal/hosttest"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// countingGate numbers the attempts in their keys, and ends a request after its second.
type countingGate struct{ attempts mad.Key }

var errEnough = errors.New("enough")

func (g *countingGate) Admit(_ *umad.Request, datagram []byte) error {
	if g.attempts == 2 {
		return umad.ErrRefused
	}
	g.attempts++
	mad.Patch(datagram, &mad.KeyHeader{Key: g.attempts})
	return nil
}

func (g *countingGate) Ended(*umad.Request, umad.Reply, error) error {
	if g.attempts == 2 {
		return errEnough
	}
	return nil
}

func TestGate(t *testing.T) {
	keys := make(chan mad.Key, 10)
	silent := umad.TransportFunc(func(p umad.Packet) []umad.Packet {
		header, _ := mad.Decode[mad.KeyHeader](p.MAD)
		keys <- header.Key
		p.Err = umad.ErrTimeout
		return []umad.Packet{p}
	})
	client := umad.NewClient(silent, umad.LocalPort{}, umad.Config{Gate: func(umad.LocalPort) umad.Gate { return new(countingGate) }})
	defer client.Close()
	for _, want := range []error{errEnough, umad.ErrRefused} {
		if _, err := umad.Get[mad.NodeInfo](t.Context(), client, umad.ByLID(1), 0); !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
	if len(keys) != 2 || <-keys != 1 || <-keys != 2 {
		t.Error("the two attempts did not carry the gate's keys")
	}
}

func TestNVSwitchPortsComeLast(t *testing.T) {
	host := hosttest.New().Adapter("mlx5_0", 0x10, 1).Adapter("mlx5_1", 0x20, 1).Adapter("mlx5_4", 0x30, 1)
	for _, bridge := range []string{"mlx5_0", "mlx5_1"} {
		host.Set(bridge, "device/vpd=\x82\x04\x00card\x90\x20\x00VA\x1dMLX:MN=MLNX:SMDL=SW_MNG:MODL=C7\x78")
		host.Set(bridge+"/ports/1", "rate=100 Gb/sec (2X HDR)")
	}
	for _, state := range []string{"state=4: ACTIVE", portDown} {
		host.Set("mlx5_4/ports/1", state)
		if port, err := umad.ChoosePort(host, "", 0); err != nil || port.Device != "mlx5_4" {
			t.Errorf("%s: chose %v, %v", state, port, err)
		}
		if ports, _ := umad.Ports(host); len(ports) != 3 || ports[0].Device != "mlx5_4" || ports[1].Device != "mlx5_0" {
			t.Errorf("%s: listed %v", state, ports)
		}
	}
	if port, err := umad.ChoosePort(host, "mlx5_1", 0); err != nil || port.Device != "mlx5_1" {
		t.Errorf("by name: chose %v, %v", port, err)
	}
}
