package local

import (
	"testing"

	"ibkit/internal/hosttest"
)

func TestThePCIePathIsJudgedToTheRoot(t *testing.T) {
	const (
		root       = "0000:00:01.0"
		upstream   = root + "/0000:01:00.0"
		slot       = upstream + "/0000:02:00.0"
		card       = slot + "/0000:03:00.0"
		secondPort = slot + "/0000:03:00.1"
		nextSlot   = upstream + "/0000:02:01.0"
		otherRoot  = "0000:80:01.0"
		otherCard  = otherRoot + "/0000:81:00.0"
	)
	plug := func(name string, number int, at string) func(*hosttest.Host) {
		return func(h *hosttest.Host) { addAdapter(h, name, number).Plug(name, at) }
	}
	set := func(file string, places ...string) func(*hosttest.Host) {
		return func(h *hosttest.Host) {
			for _, at := range places {
				h.SetPCI(at, file)
			}
		}
	}
	const gen4, gen4Max, x8, x8Max = "current_link_speed=16.0 GT/s PCIe", "max_link_speed=16.0 GT/s PCIe", "current_link_width=8", "max_link_width=8"
	one, hdr := all(empty, plug("a", 0, card)), setOn("a", "ports/1/rate=200 Gb/sec (4X HDR)")
	sameCard := setOn("b", "sys_image_guid=0000:0000:0000:0100")
	dualPort := all(one, plug("b", 1, secondPort), sameCard, hdr, setOn("b", "ports/1/rate=200 Gb/sec (4X HDR)"))
	socketDirect := all(one, plug("b", 1, otherCard), sameCard, set(gen4, slot, card, otherRoot, otherCard), set(gen4Max, slot, otherRoot))
	const fault, note = "warning pcie_degraded a; 0/1", "info pcie_degraded a; 1/1"
	play(t, map[string]scene{
		"sound":                          {before: one, want: "1/1"},
		"a slow link above":              {before: all(one, set(gen4, root, upstream)), want: fault},
		"a narrow link above":            {before: all(one, set(x8, root, upstream)), want: fault},
		"that still carries the port":    {before: all(one, hdr, set(gen4, root, upstream)), want: note},
		"an older root":                  {before: all(one, set(gen4, root, upstream), set(gen4Max, root)), want: note},
		"bridges that could do more":     {before: all(one, set("max_link_speed=64.0 GT/s PCIe", root, slot), set("max_link_width=32", root)), want: "1/1"},
		"an older adapter":               {before: all(one, hdr, set(gen4, slot, card), set(gen4Max, card)), want: "1/1"},
		"an idle GPU beside it":          {before: all(one, set("current_link_speed=2.5 GT/s PCIe", nextSlot)), want: "1/1"},
		"an older slot":                  {before: all(one, set(gen4, slot, card), set(gen4Max, slot)), want: fault},
		"a narrow slot that is enough":   {before: all(one, hdr, set(x8, slot, card), set(x8Max, slot)), want: note},
		"lost lanes":                     {before: all(one, hdr, set(x8, slot, card)), want: "warning pcie_degraded a; 0/1"},
		"one cause for two adapters":     {before: all(one, plug("b", 1, nextSlot+"/0000:04:00.0"), set(gen4, root, upstream)), want: "warning pcie_degraded a and b; 0/2"},
		"two ports on a slow link":       {before: all(dualPort, set(gen4, slot, card, secondPort)), want: "warning pcie_degraded a and b; 0/2"},
		"two ports in an older slot":     {before: all(dualPort, set(gen4, slot, card, secondPort), set(gen4Max, slot)), want: "info pcie_degraded a and b; 2/2"},
		"Socket Direct":                  {before: socketDirect, want: "info pcie_degraded a; info pcie_degraded b; 1/1"},
		"one half by name":               {scope: Scope{Device: "b"}, before: socketDirect, want: "info pcie_degraded a; info pcie_degraded b; 1/1"},
		"its second link lost lanes":     {before: all(socketDirect, set(x8, otherRoot, otherCard)), want: "warning pcie_degraded b; info pcie_degraded a; 0/1"},
		"a hypervisor's bridges":         {before: all(one, set("vendor=0x1b36", root), set(gen4, root, upstream)), want: "1/1"},
		"of an unknown make":             {before: all(one, set(gen4, root, upstream, slot), set(gen4Max, slot)), want: "1/1"},
		"two ports given to a guest":     {expect: "2", before: all(one, plug("b", 1, otherCard), sameCard, set("vendor=0x1b36", root, otherRoot)), want: "2/2"},
		"a speed that the kernel misses": {before: all(one, set("current_link_speed=Unknown", upstream)), want: "1/1"},
	})
}
