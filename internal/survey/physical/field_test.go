package physical_test

import (
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"ibkit/fabric"
	"ibkit/internal/attr/register"
	"ibkit/internal/fabrictest"
	"ibkit/internal/survey/physical"
	"ibkit/umad/mad"
)

// TestRealSwitches needs a folder, named by LAB_REGISTERS, in which each NAME.txt is what mlxreg printed of a switch's
// chassis, and NAME.regs is the same for the lab's wire.
func TestRealSwitches(t *testing.T) {
	folder := os.Getenv("LAB_REGISTERS")
	if folder == "" {
		t.Skip("LAB_REGISTERS is not set")
	}
	files, _ := filepath.Glob(filepath.Join(folder, "*.regs"))
	if len(files) == 0 {
		t.Fatalf("%s has no .regs file", folder)
	}
	for _, file := range files {
		regs, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		printed, err := os.ReadFile(strings.TrimSuffix(file, "regs") + "txt")
		if err != nil {
			t.Fatal(err)
		}
		t.Run(filepath.Base(file), func(t *testing.T) { sameAsPrinted(t, readDump(t, string(regs)), string(printed)) })
	}
}

func readDump(t *testing.T, regs string) *physical.Node {
	client := answering(t, func(id register.ID, data []byte) (mad.Status, int) {
		match := regexp.MustCompile(fmt.Sprintf(`switch %04x = 0:(\w+)`, uint16(id))).FindStringSubmatch(regs)
		if match == nil {
			return register.StatusUnknownRegister, mad.PacketSize
		}
		_, _ = hex.Decode(data, []byte(match[1]))
		return 0, mad.PacketSize
	})
	tree := fabrictest.FatTree(fabrictest.Options{Unrouted: true})
	r, err := physical.Read(t.Context(), client, tree.Fabric, physical.Routine(tree.Fabric, fabric.Options{}))
	if err != nil || len(r.Gaps)+len(r.Unread) > 0 {
		t.Fatalf("%v: %+v", err, r)
	}
	return r.Node(tree.Leaves[0])
}

func sameAsPrinted(t *testing.T, n *physical.Node, printed string) {
	field := func(name string) uint64 {
		match := regexp.MustCompile(`(?m)^` + name + ` +\| 0x(\w+)`).FindStringSubmatch(printed)
		if match == nil {
			t.Fatalf("mlxreg printed no %s", name)
		}
		value, _ := strconv.ParseUint(match[1], 16, 64)
		return value
	}
	fans := uint64(0)
	for _, fan := range *n.Fans {
		fans |= 1 << fan.Number
		if fan.Failed() {
			t.Errorf("fan %d has failed", fan.Number)
		}
	}
	for _, supply := range *n.Supplies {
		if supply.Fault() != "" || supply.Watts == 0 || supply.Watts > 1000 {
			t.Errorf("%+v", supply)
		}
	}
	got := fmt.Sprint(n.Firmware, n.Uptime, float64(n.Temperature.Now), float64(*n.Temperature.Limit), fans)
	want := fmt.Sprint(
		fmt.Sprintf("%d.%d.%04d", field("extended_major"), field("extended_minor"), field("extended_sub_minor")),
		time.Duration(field("uptime"))*time.Second, float64(field("temperature"))/8, float64(field("temperature_threshold_hi"))/8,
		field("tacho_active")|field("tacho_active_msb")<<10,
	)
	if got != want || !strings.Contains(printed, "EXPECTED_PN="+n.Product.Part+"\n") {
		t.Errorf("got %s and %+v, want %s", got, n.Product, want)
	}
	t.Logf("%s %+v %+v", n.PSID, n.Product, n.Supplies)
}
