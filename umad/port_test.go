package umad_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"ibkit/internal/hosttest"
	"ibkit/umad"
	"ibkit/umad/mad"
	"ibkit/umad/verbs"
)

const (
	portDown   = "state=1: DOWN"
	portInit   = "state=2: INIT"
	ethernet   = "link_layer=Ethernet"
	withoutQP0 = "cap_mask=0xa751ec48"
)

func twoAdapters(first ...string) *hosttest.Host {
	return hosttest.New().Adapter("a", 0x10, 1).Adapter("b", 0x20, 1).Set("a/ports/1", first...)
}

// multiPlane has an aggregated port on mlx5_0, and two planes on a device that sorts before it.
func multiPlane() *hosttest.Host {
	h := hosttest.New().Adapter("mlx5_0", 0x10, 1).Adapter("a_smi", 0x70, 2)
	h.Recording.LinkList = []verbs.Link{{Name: "mlx5_0", Protocol: "ib"}, {Name: "a_smi", Protocol: "ib", SMIParent: "mlx5_0"}}
	return h
}

func withProtocol(h *hosttest.Host, device, protocol string) *hosttest.Host {
	h.Recording.LinkList = []verbs.Link{{Name: device, Protocol: protocol}}
	return h
}

func TestChoosePort(t *testing.T) {
	long := strings.Repeat("n", 63)
	for name, c := range map[string]struct {
		host   *hosttest.Host
		device string
		number mad.PortNum
		want   string // the port, then the one that carries subnet management
	}{
		"natural order":           {host: hosttest.New().Adapter("mlx5_10", 0x10, 1).Adapter("mlx5_2", 0x20, 1), want: "mlx5_2/1 mlx5_2/1"},
		"never RoCE":              {host: twoAdapters(ethernet).Set("b/ports/1", portDown), want: "b/1 b/1"},
		"never iWARP":             {host: twoAdapters().Set("a", "node_type=4: RNIC"), want: "b/1 b/1"},
		"Active before Init":      {host: twoAdapters(portInit), want: "b/1 b/1"},
		"Init before Down":        {host: twoAdapters(portDown).Set("b/ports/1", portInit), want: "b/1 b/1"},
		"LinkUp before Polling":   {host: twoAdapters(portDown, "phys_state=2: Polling").Set("b/ports/1", portDown), want: "b/1 b/1"},
		"Polling before Disabled": {host: twoAdapters(portDown, "phys_state=3: Disabled").Set("b/ports/1", portDown, "phys_state=2: Polling"), want: "b/1 b/1"},
		"unreadable state":        {host: twoAdapters("state=?"), want: "b/1 b/1"},
		"with QP0 first":          {host: twoAdapters(withoutQP0), want: "b/1 b/1"},
		"named though down":       {host: twoAdapters(portDown), device: "a", want: "a/1 a/1"},
		"by number alone":         {host: twoAdapters().Adapter("c", 0x30, 12), number: 12, want: "c/12 c/12"},
		"long name":               {host: hosttest.New().Adapter(long, 0x10, 1), want: long + "/1 " + long + "/1"},
		"Omni-Path by driver":     {host: twoAdapters().Set("a", "device/uevent=DRIVER=hfi1"), want: "b/1 b/1"},
		"Omni-Path by netlink":    {host: withProtocol(twoAdapters(), "a", "opa"), want: "b/1 b/1"},
		"netlink over the name":   {host: withProtocol(hosttest.New().Adapter("hfi1_0", 0x10, 1).Adapter("z", 0x20, 1), "hfi1_0", "ib"), want: "hfi1_0/1 hfi1_0/1"},
		"paired by GUID":          {host: twoAdapters(withoutQP0).Adapter("smi0", 0x10, 1), want: "a/1 smi0/1"},
		"named by its other half": {host: twoAdapters(withoutQP0).Adapter("smi0", 0x10, 1), device: "smi0", want: "a/1 smi0/1"},
		"paired by parent":        {host: multiPlane(), want: "mlx5_0/1 a_smi/1"},
		"a chosen plane":          {host: multiPlane(), device: "a_smi", number: 2, want: "mlx5_0/1 a_smi/2"},
		"the plane that is up":    {host: multiPlane().Set("a_smi/ports/1", portDown), device: "mlx5_0", want: "mlx5_0/1 a_smi/2"},
	} {
		p, err := umad.ChoosePort(c.host, c.device, c.number)
		if got := fmt.Sprintf("%s/%d %s/%d", p.Device, p.Number, p.SMIDevice, p.SMINumber); err != nil || got != c.want {
			t.Errorf("%s: got %s, %v; want %s", name, got, err, c.want)
		}
	}
}

func TestPortsCountsAMultiPlaneAdapterOnce(t *testing.T) {
	if ports, err := umad.Ports(multiPlane()); err != nil || len(ports) != 1 || ports[0].LID != 11 {
		t.Errorf("got %+v, %v", ports, err)
	}
}

func TestChoosePortFindsTheDefaultPartition(t *testing.T) {
	for want, table := range map[uint16][]string{
		0:  {"pkeys/0=0x8001", "pkeys/1=0x0000"},
		2:  {"pkeys/0=0x8001", "pkeys/1=bad", "pkeys/2=0x7fff", "pkeys/10=0x7fff"},
		10: {"pkeys/0=0x7fff", "pkeys/10=0xffff"},
	} {
		if p, err := umad.ChoosePort(twoAdapters(table...), "a", 0); err != nil || p.PKeyIndex != want {
			t.Errorf("%v: got slot %d, %v; want %d", table, p.PKeyIndex, err, want)
		}
	}
}

func TestChoosePortSaysWhyThereIsNone(t *testing.T) {
	for want, c := range map[string]struct {
		host   *hosttest.Host
		device string
		number mad.PortNum
		kind   error
	}{
		"no RDMA adapter":                            {hosttest.New(), "", 0, umad.ErrNoAdapter},
		`no adapter named "c"`:                       {twoAdapters(), "c", 0, umad.ErrNoAdapter},
		"a has no port 2":                            {twoAdapters(), "a", 2, umad.ErrNoAdapter},
		"a has no ports":                             {hosttest.New().Adapter("a", 0x10, 0), "", 0, umad.ErrNoAdapter},
		"a port 1 is Ethernet, b port 1 is Ethernet": {twoAdapters(ethernet).Set("b/ports/1", ethernet), "", 0, umad.ErrNotInfiniBand},
		"irdma0 port 1 is iWARP":                     {hosttest.Mixed(), "irdma0", 0, umad.ErrNotInfiniBand},
	} {
		_, err := umad.ChoosePort(c.host, c.device, c.number)
		if !errors.Is(err, c.kind) || !strings.Contains(err.Error(), want) || umad.Advice(err) == "" {
			t.Errorf("got %v, advice %q; want %q", err, umad.Advice(err), want)
		}
	}
}
