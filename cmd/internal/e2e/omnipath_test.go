package e2e

import (
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"ibkit/cmd/internal/app"
	"ibkit/cmd/internal/commands"
	"ibkit/cmd/internal/labtest"
	"ibkit/internal/hosttest"
	"ibkit/umad"
)

// hfi is a host with one Omni-Path port, which answers as Linux's hfi1 is written to. It places bytes by
// number, and so shares no layout with the code under test.
type hfi struct {
	*hosttest.Host
	t     *testing.T
	reads atomic.Uint64
	reply []byte // if set, what follows the common header of every reply
}

func newHFI(t *testing.T) *hfi {
	files := hosttest.New().Adapter("hfi1_0", 0x100, 1).
		Set("hfi1_0", "device/uevent=DRIVER=hfi1", "ports/1/pkeys/0=0x8001", "ports/1/pkeys/1=0x7fff")
	return &hfi{Host: files, t: t}
}

func (h *hfi) Connect(umad.LocalPort) (umad.Transport, error) {
	return umad.TransportFunc(h.answer), nil
}

func placed(size int, parts map[int]string) []byte {
	data := make([]byte, size)
	for offset, text := range parts {
		_, _ = hex.Decode(data[offset:], []byte(text)) // a slip fails the test that reads it
	}
	return data
}

func (h *hfi) answer(p umad.Packet) []umad.Packet {
	m := p.MAD
	start := map[byte]int{0x01: 32, 0x81: 176, 0x04: 24}[m[1]]
	attribute, modifier := binary.BigEndian.Uint16(m[16:]), binary.BigEndian.Uint32(m[20:])
	if m[3] != 0x01 || p.PKeyIndex != 1 || m[1] == 0x81 && hex.EncodeToString(m[32:40]) != "ffffffffffffffff" && m[0] == 0x80 {
		h.t.Errorf("under P_Key slot %d came %x", p.PKeyIndex, m)
	}
	var data []byte
	switch own := m[0] == 0x80 && m[2] == 0x80; {
	case !own && m[1] == 0x01 && attribute == 0x11:
		start, data = 64, placed(64, map[int]string{0: "80800101"})
	case !own:
		m[5] = 0x0c
	case attribute == 0x01 && modifier == 0:
		data = placed(80, map[int]string{0: "8080", 7: "12"})
	case attribute == 0x10 && modifier == 0:
		data = append([]byte("node01 hfi1_0"), make([]byte, 51)...)
	case attribute == 0x11 && modifier == 0:
		data = placed(48, map[int]string{0: "80800101", 16: "0011750101000001", 34: "24f0", 40: "01001175"})
	case attribute == 0x15 && modifier&^1 == 1<<24:
		data = placed(248, map[int]string{
			0: "00012345", 19: "54", 20: "04", 45: "29", 48: "000300020002", 54: "000f00080008", 64: "00040008",
			112: "0123456789abcdef", 128: "76", 135: "04", 208: "0011750102000007", 237: "07",
		})
	case attribute == 0x40 && modifier == 1<<24 && m[24] <= 1 && binary.BigEndian.Uint32(m[28:]) == 0:
		data = placed(216, map[int]string{0: "01", 16: "8000000000000000", 207: "03", 208: "ff", 209: "04"})
		binary.BigEndian.PutUint64(data[8:], 1000*h.reads.Add(1))
	default:
		m[5] = 0x1c
	}
	m[3] = 0x81
	if p.MAD = slices.Concat(m[:start], data); h.reply != nil {
		p.MAD = slices.Concat(m[:24], h.reply)
	}
	return []umad.Packet{p}
}

func TestOmniPathQueries(t *testing.T) {
	for line, texts := range map[string][]string{
		"smpquery -D ni 0": {"# Omni-Path node info", "Guid:0x0011750101000001", "DevId:0x24f0", "VendorId:0x001175"},
		"smpquery nd 11":   {"node01 hfi1_0"},
		"smpquery pi 11 1": {
			"Lid:74565", "LinkState:Active", "PortType:Standard", "LinkWidthActive:4x", "LinkWidthDowngradeTxActive:3x", "LinkSpeedActive:25G",
			"LinkWidthSupported:1x or 2x or 3x or 4x", "MtuCap:10240", "VL0:10240 VL1:8192 VL15:2048", "LinkDownReason:WidthPolicy", "Mkey:<not displayed>",
		},
		"smpquery -D pi 0 --json":                   {`"mtu_cap": 10240`, `"link_width_downgrade_tx_active": "3x"`, `"mkey": "hidden"`},
		"perfquery":                                 {"port status: Lid 11 port 1 (data in flits of 8 bytes)", "PortXmitData:1000\n", "LinkDowned:3", "LinkQualityIndicator:4"},
		"perfquery -x -a 11 --json":                 {`"attribute": "PortStatus"`, `"bytes": 8000`, `"bytes": 73786976294838206464`, `"link_quality": 4`, `"saturated": true`},
		"perfquery --table":                         {"LinkQuality", ">=255"},
		"perfquery --interval 10ms --count 1 11 1 ": {"PortXmitData:1000 (", "b/s)"},
	} {
		r := labtest.InProcess(newHFI(t), line)
		for _, text := range texts {
			if r.Status != 0 || r.Stderr != "" || !strings.Contains(strings.ReplaceAll(r.Stdout, ".", ""), text) {
				t.Errorf("%s: no %q in %+v", line, text, r)
			}
		}
	}
}

func TestOmniPathRefusals(t *testing.T) {
	lines := []string{
		"smpquery pkeys 11", "perfquery -R", "perfquery -r --dry-run", "perfquery -E", "perfquery 11 255",
		"ibportstate 11 1 disable", "ibccconfig CS 11 0 3 150 1 0 0", "ibccquery CI 11", "vendstat -N 11", "smpdump 11 0x11",
		"ibping 11", "ibsysstat -S", "sminfo", "ibaddr", "saquery", "ibroute 11", "ibtracert 11 12", "ibfindnodesusing 0x1234 1",
	}
	for _, c := range commands.All() {
		operands := strings.Join(c.Synopsis, "")
		if c.Is(app.Sweeps) && !c.Is(app.Endless) && c.Name != "check" && (operands == "" || operands[0] == '[') {
			input := map[string]string{"blame": " testdata/pairs.csv"}[c.Name] // without any, it does not look at the fabric
			lines = append(lines, c.Name+input)
		}
	}
	for _, line := range lines {
		if r := labtest.InProcess(newHFI(t), line); r.Status == 0 || r.Stdout != "" || !strings.Contains(r.Stderr, "hfi1_0 port 1 is Omni-Path") {
			t.Errorf("%s: %+v", line, r)
		}
	}
}

func FuzzOmniPathReplies(f *testing.F) {
	f.Add([]byte{})
	f.Add([]byte(strings.Repeat("\x1b\xff\x09", 150)))
	f.Fuzz(func(t *testing.T, reply []byte) {
		host := newHFI(t)
		host.reply = append([]byte{}, reply...)
		for _, line := range []string{"smpquery ni 11", "smpquery -D nd 0", "smpquery pi 11", "perfquery -a"} {
			if r := labtest.InProcess(host, line); strings.Contains(r.Stdout, "\x1b") || r.Status == 0 && r.Stdout == "" {
				t.Errorf("%s: %+v", line, r)
			}
			if r := labtest.InProcess(host, line+" --json"); !json.Valid([]byte(r.Stdout)) {
				t.Errorf("%s --json: %+v", line, r)
			}
		}
	})
}
