package local

import (
	"fmt"
	"testing"
	"testing/fstest"

	"ibkit/internal/hosttest"
	"ibkit/umad/mad"
)

func addAdapter(h *hosttest.Host, name string, number int) *hosttest.Host {
	return h.Adapter(name, mad.GUID(0x100*(number+1)), 1).CleanCounters(name + "/ports/1")
}

// withFunctions adds two virtual functions.
func withFunctions(h *hosttest.Host) {
	for i, name := range []string{"mlx5_4", "mlx5_5"} {
		addAdapter(h, name, 4+i).Set(name, "device/physfn/vendor=0x15b3")
	}
}

func TestEachPhysicalPortCountsOnce(t *testing.T) {
	down := setOn("mlx5_3/ports/1", "state=1: DOWN")
	planes := func(name string) func(*hosttest.Host) {
		return func(h *hosttest.Host) {
			h.Adapter(name, 0x100, 4)
			for port := 1; port <= 4; port++ {
				h.Set(fmt.Sprint(name, "/ports/", port), "rate=200 Gb/sec (1X XDR)")
			}
		}
	}
	bridges := func(count int, files ...string) func(*hosttest.Host) {
		return func(h *hosttest.Host) {
			for i := range count {
				name, address := fmt.Sprint("ibp9s0f", i), fmt.Sprint("0000:00:09.0/0000:09:00.", i)
				addAdapter(h, name, 10+i).Set(name, "ports/1/rate=100 Gb/sec (2X HDR)", "board_id=bridge").Plug(name, address).SetPCI(address, files...)
			}
		}
	}
	representors := func(h *hosttest.Host) {
		addRoCE(h, 0).Set("roce0", "device/uevent=DRIVER=mlx5_core")
		for port := 2; port <= 4; port++ {
			h.Set(fmt.Sprint("roce0/ports/", port), "state=1: DOWN", "link_layer=Ethernet")
		}
	}
	const missing = "error missing_adapter this host; 4/5"
	play(t, map[string]scene{
		"functions hide no dead port":   {expect: "4", before: all(withFunctions, down), want: "error local_port_down mlx5_3[1]; 3/4"},
		"nor a missing one":             {expect: "5", before: withFunctions, want: missing},
		"an idle function":              {before: all(withFunctions, setOn("mlx5_4/ports/1", "state=1: DOWN")), want: "4/4"},
		"a subfunction":                 {expect: "4", before: setOn("mlx5_3", "device/sfnum=1"), want: "error missing_adapter this host; 3/4"},
		"a guest":                       {expect: "2x400", before: all(empty, withFunctions), want: "2/2"},
		"a guest with an Ethernet card": {expect: "2x400", before: all(empty, withFunctions, func(h *hosttest.Host) { addRoCE(h, 0) }), want: "2/2"},
		"a function by name":            {scope: Scope{Device: "mlx5_4"}, before: all(withFunctions, setOn("mlx5_4", "sys_image_guid=0000:0000:0000:0100")), want: "1/1"},
		"planes":                        {before: planes("smi0"), want: "4/4"},
		"planes of any name":            {expect: "5", before: planes("planes"), want: missing},
		"planes without a parent":       {expect: "5", before: all(planes("smi0"), setOn("smi0", "node_guid")), want: missing},
		"a lost plane":                  {before: all(planes("smi0"), setOn("smi0/ports/2", "state=1: DOWN")), want: "warning link_degraded mlx5_0[1]; 3/4"},
		"NVSwitches":                    {expect: "5", before: bridges(2, "vpd=VA SMDL=SW_MNG"), want: missing},
		"NVSwitches without root":       {expect: "5", before: bridges(4), want: missing},
		"a card of 100 Gb/s":            {expect: "6", before: bridges(2, "vpd=ConnectX-7"), want: "6/6"},
		"NVSwitches on a RoCE host":     {expect: "1x400", before: all(empty, bridges(4), func(h *hosttest.Host) { addRoCE(h, 0) }), want: "1/1"},
		"representors":                  {before: all(empty, representors), want: "1/1"},
	})
}

func TestAPortNeedsItsVerbsDevice(t *testing.T) {
	devices := func(count int) func(*hosttest.Host) {
		return func(h *hosttest.Host) {
			for i := range count {
				h.Put(fmt.Sprint("class/infiniband_verbs/uverbs", i), fmt.Sprint("ibdev=mlx5_", i))
			}
		}
	}
	given := func(nodes ...string) Scope {
		dev := fstest.MapFS{}
		for _, node := range nodes {
			dev["infiniband/"+node] = &fstest.MapFile{}
		}
		return Scope{Dev: dev}
	}
	one := func(h *hosttest.Host) { addAdapter(h, "mlx5_0", 0) }
	play(t, map[string]scene{
		"all have one":           {before: devices(4), want: "4/4"},
		"one lacks it":           {before: devices(3), want: "error no_verbs_device mlx5_3[1]; 3/4"},
		"and is expected":        {expect: "4", before: devices(3), want: "error no_verbs_device mlx5_3[1]; 3/4"},
		"no module":              {before: all(empty, one, put("module/ib_core", "refcnt=1")), want: "error no_verbs_device mlx5_0[1]; 0/1"},
		"a container with two":   {scope: given("uverbs1", "uverbs2"), before: devices(4), want: "2/2"},
		"that expects two":       {expect: "2x400", scope: given("uverbs1", "uverbs2"), before: devices(4), want: "2/2"},
		"that expects one more":  {expect: "4", scope: given("uverbs0", "uverbs1", "uverbs2"), before: devices(4), want: "error no_verbs_device mlx5_3[1]; 3/4"},
		"a container with none":  {scope: given(), before: all(empty, one, devices(1)), want: "error no_verbs_device mlx5_0[1]; 0/1"},
		"with only one function": {scope: given("uverbs5"), before: all(withFunctions, devices(6)), want: "1/1"},
	})
}
