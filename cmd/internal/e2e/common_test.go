package e2e

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"ibkit/cmd/internal/app"
	"ibkit/cmd/internal/commands"
	"ibkit/cmd/internal/labtest"
	"ibkit/internal/hosttest"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// rails is a host with two adapters of two ports. Everything that it asks is answered by a lone adapter.
type rails struct {
	*hosttest.Host
	separate bool // each adapter has a subnet manager of its own

	mu   sync.Mutex
	sent []railPacket
}

type railPacket struct {
	umad.Packet
	mad.Header
	from string
}

func newRails(separate bool) *rails {
	return &rails{Host: hosttest.New().Adapter("mlx5_0", 0x100, 2).Adapter("mlx5_1", 0x200, 2), separate: separate}
}

func (r *rails) Connect(port umad.LocalPort) (umad.Transport, error) {
	return umad.TransportFunc(func(p umad.Packet) []umad.Packet {
		h, _ := mad.Decode[mad.Header](p.MAD)
		r.mu.Lock()
		r.sent = append(r.sent, railPacket{p, h, port.String()})
		r.mu.Unlock()
		p.MAD = slices.Clone(p.MAD)
		switch data := h.Class.Payload(p.MAD); {
		case !h.Class.SMP():
		case h.Attribute == mad.NodeInfo{}.Kind().ID:
			mad.Patch(data, mad.NodeInfo{NodeType: mad.NodeCA, NumPorts: 2, NodeGUID: 7, PortGUID: 8, LocalPortNum: port.Number})
		case h.Attribute == mad.PortInfo{}.Kind().ID:
			mad.Patch(data, mad.PortInfo{LID: 7, PortState: mad.PortActive, PhysState: mad.PhysLinkUp})
		case h.Attribute == mad.SMInfo{}.Kind().ID && r.separate:
			mad.Patch(data, mad.SMInfo{GUID: mad.GUID(port.Device[len("mlx5_")])})
		}
		h.Method = h.Method.Response()
		mad.Patch(p.MAD, h)
		return []umad.Packet{p}
	}), nil
}

func (r *rails) sets() (count int) {
	for _, p := range r.sent {
		if p.Method == mad.MethodSet {
			count++
		}
	}
	return count
}

func TestCommonOptionsReachEveryPacket(t *testing.T) {
	config := filepath.Join(t.TempDir(), "ibdiag.conf")
	if err := os.WriteFile(config, []byte("CA=mlx5_1\r\nPort = 2\r\ntimeout=70\r\nm_key=0x1122\r\nsa_key=0x3344\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	lines := []string{
		"smpquery pkeys 7", "smpquery ni -G 8", "smpdump 7 0x11", "sminfo", "ibaddr", "ibportstate 7 1 reset", "perfquery -a 7", "saquery -c",
		"ibccquery SP 7", "ibccconfig CS 7 0 3 150 1 0 0", "vendstat -N 7", "ibping -c1 7", "ibsysstat 7", "ibidsverify", "check_lft_balance",
		"ibnetdiscover", "iblinkinfo", "ibqueryerrors", "ibhosts", "ibswitches", "ibrouters", "ibnodes", "ibfindnodesusing 8 1",
		"blame --interval 1ms testdata/pairs.csv", "reach 7 8", "partitions", "cable", "inventory",
		"isolate --dry-run 7 --reason test", "restore --dry-run 7 --reason test",
		"ibroute 7", "dump_fts", "dump_lfts", "dump_mfts", "ibtracert 7 8",
		"check --interval 1ms", "diff " + demoFile, "snapshot " + filepath.Join(t.TempDir(), "file"), "top -i 1ms -n 1", "exporter --once", "topology",
	}
	for _, c := range commands.All() {
		if strings.Contains(c.Common, "C") && !slices.ContainsFunc(lines, func(line string) bool { return commandOf(line).Name == c.Name }) {
			t.Errorf("%s has no line here", c.Name)
		}
	}
	for _, line := range lines {
		common := commandOf(line).Common
		flags, key, slot := "-z "+config, uint64(0x1122), uint16(0)
		if !strings.Contains(common, "z") {
			flags = "-C mlx5_1 -P 2 -t 70"
		}
		if strings.Contains(common, "y") {
			flags, key = "-C mlx5_0 "+flags+" -y 0x5566", 0x5566 // the later of a file and an option wins
		}
		if strings.Contains(common, "Y") {
			flags, slot = flags+" -Y 3", 3
		}
		host := newRails(true)
		if r := labtest.InProcess(host, line+" "+flags); len(host.sent) == 0 {
			t.Errorf("%s sent nothing: %+v", line, r)
		}
		for _, p := range host.sent {
			keyless := p.Attribute == mad.MCMemberRecord{}.Kind().ID // snapshot asks for the groups both ways
			switch {
			case p.from != "mlx5_1 port 2",
				p.Method != mad.MethodGetTable && p.Timeout > 70*time.Millisecond,
				p.Class.SMP() && binary.BigEndian.Uint64(p.MAD[24:]) != key,
				p.Class == mad.ClassSA && !keyless && binary.BigEndian.Uint64(p.MAD[36:]) != 0x3344,
				!p.Class.SMP() && p.PKeyIndex != slot:
				t.Errorf("%s %s: %s sent %x under slot %d, to wait %s", line, flags, p.from, p.MAD[:44], p.PKeyIndex, p.Timeout)
			}
		}
	}
}

func TestNoWriteGuessesItsSubnet(t *testing.T) {
	lines := []string{
		"ibportstate 7 1 reset", "perfquery -R 7 1", "perfquery -r", "sminfo 7 5", "ibccconfig CS 7 0 3 150 1 0 0", "vendstat -c 0,1 7 1",
		"ibqueryerrors -k --skip-sl",
	}
	for _, c := range commands.All() {
		hasOwnTest := c.Name == "isolate" || c.Name == "restore" || c.Name == "cable"
		if c.Is(app.Writes) && !hasOwnTest && !slices.ContainsFunc(lines, func(line string) bool { return strings.HasPrefix(line, c.Name+" ") }) {
			t.Errorf("%s writes, and has no line here", c.Name)
		}
	}
	for _, line := range lines {
		for _, c := range []struct {
			flags          string
			separate, sets bool
			status         int
			says           string
		}{
			{"", true, false, 255, "name the adapter to write through with -C"},
			{"-P 2", true, false, 255, "go through mlx5_0 port 2"},
			{"--dry-run", true, false, 0, "this would be refused"},
			{"--dry-run --force", true, false, 0, ""},
			{"--force", true, true, 0, ""},
			{"-C mlx5_1", true, true, 0, ""},
			{"", false, true, 0, ""},
		} {
			host := newRails(c.separate)
			r := labtest.InProcess(host, line+" "+c.flags)
			if r.Status != c.status || host.sets() > 0 != c.sets || !strings.Contains(r.Stderr, c.says) {
				t.Errorf("%s %s, separate %v: %d Sets, exit status %d, %s", line, c.flags, c.separate, host.sets(), r.Status, r.Stderr)
			}
		}
	}
}

func TestBlinkDoesNotGuessItsSubnet(t *testing.T) {
	host := newRails(true)
	r := labtest.InProcess(host, "cable 7 --blink 5s")
	if r.Status == 0 || host.sets() > 0 || !strings.Contains(r.Stderr, "name the adapter to write through with -C") {
		t.Errorf("%d Sets, %+v", host.sets(), r)
	}
}

func TestOperationsCanBeCompleted(t *testing.T) {
	for name, words := range map[string]string{
		"smpquery": "PortInfo PI", "saquery": "LinkRecord LR", "ibportstate": "disable espeed", "ibccquery": "CongestionLog CL",
		"ibccconfig": "CT", "ibsysstat": "cpu", "resources": "cm_id",
	} {
		got := commands.All().Find(name).AllKeywords()
		for word := range strings.FieldsSeq(words) {
			if !slices.Contains(got, word) || slices.Contains(got, "N") || strings.Contains(strings.Join(got, ""), "[") {
				t.Errorf("%s completes %q, which should have %s", name, got, word)
			}
		}
	}
}
