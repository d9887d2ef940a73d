package sysfs_test

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"strings"
	"syscall"
	"testing"
	"testing/fstest"

	"ibkit/internal/fault"
	"ibkit/internal/hosttest"
	"ibkit/umad/mad"
	"ibkit/umad/sysfs"
)

func portOf(t *testing.T, fsys fs.FS) sysfs.Port {
	t.Helper()
	port, err := sysfs.Tree{FS: fsys}.Device("d").Port(1)
	if err != nil {
		t.Fatal(err)
	}
	return port
}

func portWith(t *testing.T, files ...string) sysfs.Port {
	t.Helper()
	return portOf(t, hosttest.New().Adapter("d", 0x10, 1).Set("d/ports/1", files...).Files)
}

func TestRate(t *testing.T) {
	for text, want := range map[string]sysfs.Rate{
		"800 Gb/sec (4X XDR)":    {Gbps: 800, Width: mad.Width4x, Speed: mad.XDR},
		"200 Gb/sec (2X NDR)\r":  {Gbps: 200, Width: mad.Width2x, Speed: mad.NDR},
		"40 Gb/sec (4X FDR10)":   {Gbps: 40, Width: mad.Width4x, Speed: mad.FDR10},
		"2.5 Gb/sec (1X)":        {Gbps: 2.5, Width: mad.Width1x, Speed: mad.SDR},
		"1600 Gb/sec (4X LATER)": {Gbps: 1600, Width: mad.Width4x},
		"0 GB/sec":               {},
	} {
		if got, err := portWith(t, "rate="+text).Rate(); err != nil || got != want {
			t.Errorf("%q: got %+v, %v; want %+v", text, got, err, want)
		}
	}
	for _, text := range []string{"", "NaN Gb/sec", "-1 Gb/sec", "1.2.3 Gb/sec"} {
		if got, err := portWith(t, "rate="+text).Rate(); err == nil {
			t.Errorf("%q: got %+v", text, got)
		}
	}
}

func TestCounters(t *testing.T) {
	narrow := []string{"counters/symbol_error=65535", "counters/link_downed=300", "counters/port_xmit_data=4294967295", "counters/VL15_dropped=N/A (no PMA)"}
	for _, c := range []struct {
		port sysfs.Port
		want mad.Counter
	}{
		{portWith(t, narrow...), mad.Counter{Name: "SymbolErrorCounter", Value: 65535, Bits: 16, Errors: true}},
		{portWith(t, narrow...), mad.Counter{Name: "LinkDownedCounter", Value: 300, Bits: 64, Errors: true}},
		{portWith(t, narrow...), mad.Counter{Name: "VL15Dropped", Bits: 16, Errors: true, Unsupported: true}},
		{portWith(t, narrow...), mad.Counter{Name: "PortXmitWait", Bits: 32, Unsupported: true}},
		{portWith(t, narrow...), mad.Counter{Name: "PortXmitData", Value: math.MaxUint32, Bits: 32, Words: true}},
		{portWith(t, append(narrow, "counters/unicast_xmit_packets=1")...), mad.Counter{Name: "PortXmitData", Value: math.MaxUint32, Bits: 64, Words: true}},
		{portOf(t, hosttest.New().Set("d", "device/uevent=DRIVER=hfi1", "ports/1/counters/port_rcv_data=5000000000").Files),
			mad.Counter{Name: "PortRcvData", Value: 10000000000, Bits: 64, Words: true}},
	} {
		if list, err := c.port.Counters(); err != nil || *list.Named(c.want.Name) != c.want {
			t.Errorf("got %+v, %v; want %+v", list.Named(c.want.Name), err, c.want)
		}
	}
	if list, err := portWith(t).Counters(); err == nil {
		t.Errorf("a port without counters has %v", list)
	}
	list, err := portWith(t, "hw_counters/lifespan=12", "hw_counters/out_of_buffer=3").DriverCounters()
	if err != nil || len(list) != 1 || list[0].Value != 3 {
		t.Errorf("driver counters: got %+v, %v", list, err)
	}
}

func TestPCIeLink(t *testing.T) {
	for want, files := range map[string][2]string{
		"32 GT/s x16, 504":   {"32.0 GT/s PCIe", "16"},
		"5 GT/s x8, 32":      {"5 GT/s", "8"},
		"current_link_speed": {"Unknown", "16"},
		"current_link_width": {"8.0 GT/s PCIe", "255"},
	} {
		files := hosttest.New().Set("d/device", "current_link_speed="+files[0], "current_link_width="+files[1]).Files
		link, err := sysfs.Tree{FS: files}.Device("d").PCIeLink()
		if got := fmt.Sprintf("%s, %.0f %v", link, link.Gbps(), err); !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

// failing is a tree in which some files fail, as the kernel's do.
type failing struct {
	fs.FS
	errs map[string]error
}

func (f failing) Open(name string) (fs.File, error) {
	if err := f.errs[strings.TrimPrefix(name, "class/infiniband/d/ports/1/")]; err != nil {
		return nil, &fs.PathError{Op: "read", Path: name, Err: err}
	}
	return f.FS.Open(name)
}

func TestGIDsSkipEmptySlotsAndSurviveABadOne(t *testing.T) {
	files := hosttest.New().Adapter("d", 0x10, 1).Set("d/ports/1", "link_layer=Ethernet", "gid_attrs/types/0=IB/RoCE v1", "gid_attrs/ndevs/0=eth0",
		"gids/1=::", "gids/2=fe80::", "gids/3=", "gids/4=", "gids/10=::ffff:10.0.0.1", "gid_attrs/types/10=RoCE v2").Files
	got, err := portOf(t, failing{files, map[string]error{"gids/3": syscall.EINVAL, "gids/4": syscall.EIO}}).GIDs()
	if !errors.Is(err, syscall.EIO) || len(got) != 2 {
		t.Fatalf("got %+v, %v", got, err)
	}
	if got[0].Type != sysfs.GIDRoCEv1 || *got[0].Netdev != "eth0" || got[1].Index != 10 || got[1].Type != sysfs.GIDRoCEv2 || got[1].Netdev != nil {
		t.Errorf("got %+v", got)
	}
}

func TestABadFileCostsOneValue(t *testing.T) {
	files := hosttest.New().Adapter("d", 0x10, 1).Set("d/ports/1", "lid", "sm_sl=\x1b[2J").Files
	var gaps sysfs.Gaps
	s := portOf(t, failing{files, map[string]error{"rate": syscall.EINVAL}}).Status(&gaps)
	if s.LID != nil || s.SMSL != nil || s.Rate != nil || *s.State != mad.PortActive || *s.SMLID != 1 {
		t.Errorf("got %+v", s)
	}
	for _, want := range []string{"d port 1: ", "rate: invalid argument", `sm_sl holds "\x1b[2J"`, "sysfs has no lid"} {
		if got := gaps.Err("d port 1").Error(); !strings.Contains(got, want) {
			t.Errorf("no %q in %q", want, got)
		}
	}
}

func TestDeviceNodes(t *testing.T) {
	files := fstest.MapFS{}
	tree := sysfs.Tree{FS: files}
	if _, err := tree.MADDevice("d", 2); !errors.Is(err, fault.NoModule) || !strings.Contains(err.Error(), "ib_umad") {
		t.Errorf("without the module: %v", err)
	}
	for name, text := range map[string]string{
		"mad/issm7/ibdev": "d", "mad/issm7/port": "2", "mad/umad0/ibdev": "d", "mad/umad0/port": "1", "mad/umad7/ibdev": "d", "mad/umad7/port": "2",
		"verbs/uverbs0/ibdev": "e", "verbs/uverbs12/ibdev": "d",
	} {
		files["class/infiniband_"+name] = &fstest.MapFile{Data: []byte(text)}
	}
	if node, err := tree.MADDevice("d", 2); node != "umad7" {
		t.Errorf("got %q, %v", node, err)
	}
	if node, err := tree.VerbsDevice("d"); node != "uverbs12" {
		t.Errorf("got %q, %v", node, err)
	}
	if _, err := tree.MADDevice("e", 1); !errors.Is(err, fault.Unsupported) {
		t.Errorf("without a node: %v", err)
	}
}

func FuzzFiles(f *testing.F) {
	for _, seed := range []string{"400 Gb/sec (4X NDR)", "16.0 GT/s PCIe", "4: ACTIVE", "fe80::1", "N/A (no PMA)", "DRIVER=hfi1"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		host := hosttest.New().Adapter("d", 0x10, 1).Set("d", "device/current_link_speed=", "device/current_link_width=", "device/uevent=", "ports/1/counters/symbol_error=")
		for _, file := range host.Files {
			file.Data = []byte(text)
		}
		port := portOf(t, host.Files)
		if rate := port.Status(new(sysfs.Gaps)).Rate; rate != nil && !(rate.Gbps >= 0 && rate.Gbps <= math.MaxFloat64) {
			t.Errorf("rate %+v", rate)
		}
		if list, _ := port.Counters(); list[0].Value > list[0].Max() {
			t.Errorf("counter %+v", list[0])
		}
		_, _ = port.GIDs()
		_, _ = port.Device.PCIeLink()
	})
}

func Example() {
	tree := sysfs.Tree{FS: hosttest.New().Adapter("mlx5_0", 0x10, 1).Files} // on a real host, sysfs.System()
	devices, _ := tree.Devices()
	for _, device := range devices {
		ports, _ := device.Ports()
		for _, port := range ports {
			if rate, err := port.Rate(); err == nil {
				fmt.Println(port, rate.Link())
			}
		}
	}
	// Output: mlx5_0 port 1 4x NDR
}
