//go:build lab

package e2e

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ibkit/cmd/internal/app"
	"ibkit/cmd/internal/commands"
	"ibkit/cmd/internal/labtest"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// What a snapshot must repeat. In these lines SWITCH is the LID of leaf001, HOST that of node0007, and PAIRS a table of tests.
var (
	replayedNodes = []string{
		"ibaddr", "ibaddr -g HOST", "ibaddr -G 0x0002c90300000071", "ibaddr -D 0,1,5", "ibaddr 'node0007 HCA-1'",
		"smpquery ni HOST", "smpquery ni SWITCH", "smpquery -D ni 0", "smpquery -D ni 0,1,6,3", "smpquery -D ni 0,1,5,2,3", "smpquery -c ni SWITCH 0,5",
		"smpquery -D ni 0,1,5,1", "smpquery -D ni 0,1,2", "smpquery -G nd 0x0002c903000000e0", "smpquery nd leaf002", "smpquery si SWITCH", "smpquery si HOST",
		"smpquery pi HOST", "smpquery pi HOST 1", "smpquery pi SWITCH", "smpquery pi SWITCH 3", "smpquery -x pi SWITCH 5", "smpquery -D pi 0,1,7 8",
		"smpquery pi SWITCH 9", "smpquery pkeys HOST", "smpquery pkeys SWITCH", "smpquery pkeys SWITCH 2", "smpquery vlarb HOST", "smpquery vlarb SWITCH 2",
		"smpquery sl2vl HOST", "smpquery gi HOST", "smpquery gi SWITCH", "smpquery mepi SWITCH 1", "smpquery pie SWITCH 1",
		"perfquery -t 20 999 1", "smpquery -t 20 ni 999", "smpquery -t 20 -D ni 0,1,1,1", "smpquery -t 20 -D ni 0,1,40", "smpquery -G ni 0x1234",
		"smpdump HOST 0x11", "smpdump -D 0,1 0x15 3", "smpdump -s SWITCH 0x10", "smpdump SWITCH 0x19 0",
		"sminfo", "sminfo -D 0,1,1", "ibportstate SWITCH 3", "ibportstate -D 0,1 5 query", "ibportstate HOST 1",
		"ibportstate SWITCH 3 disable --dry-run", "ibportstate SWITCH 2 disable --dry-run",
	}
	replayedSweeps = []string{
		"ibnetdiscover", "ibnetdiscover -f -g", "ibnetdiscover -p", "ibnetdiscover -l", "ibnetdiscover -s", "ibhosts", "ibswitches", "ibrouters", "ibnodes",
		"iblinkinfo", "iblinkinfo -l -p", "iblinkinfo -d", "iblinkinfo -D 0,1,5 -a", "iblinkinfo -G 0x0002c90300000071", "iblinkinfo --table",
		"ibidsverify", "topology", "topology -f dot", "topology -f csv",
		"ibroute SWITCH", "ibroute -a -n SWITCH", "ibroute -D 0,1,5 3 9", "ibroute -M SWITCH", "ibroute -M -a SWITCH", "ibroute HOST",
		"dump_fts", "dump_lfts", "dump_mfts", "check_lft_balance", "ibfindnodesusing SWITCH 5",
		"ibtracert HOST SWITCH", "ibtracert -G 0x0002c90300000011 0x0002c903000000c1", "ibtracert -m 0xc000 'node0002 HCA-1' 'node0009 HCA-1'",
	}
	replayedCounters = []string{
		"perfquery", "perfquery HOST", "perfquery HOST 1", "perfquery SWITCH", "perfquery SWITCH 3", "perfquery -x SWITCH 3", "perfquery -x HOST 1",
		"perfquery -a SWITCH", "perfquery -l -a SWITCH", "perfquery SWITCH 1,3-5", "perfquery -x -a SWITCH", "perfquery -E SWITCH 3",
		"perfquery -R SWITCH 3 --dry-run",
		"ibqueryerrors", "ibqueryerrors -r --details --data", "ibqueryerrors --counters --switch", "ibqueryerrors -D 0,1", "ibqueryerrors -k --dry-run",
		"ibqueryerrors -G 0x0002c903000000d0",
	}
	replayedCongestion = []string{
		"ibccquery CP HOST", "ibccquery CI HOST", "ibccquery CI SWITCH", "ibccquery CK HOST", "ibccquery SS SWITCH", "ibccquery SP SWITCH", "ibccquery SP SWITCH 3",
		"ibccquery CS HOST", "ibccquery CT HOST", "ibccquery TI SWITCH",
	}
	// The JSON of these is full of times and rates.
	replayedWatches = []string{
		"check --interval 100ms", "top -n 1 -i 1s --sort name", "cable --interval 100ms", "inventory", "partitions",
		"reach --interval 100ms node0002 node0007", "blame --interval 100ms PAIRS",
		"isolate --dry-run SWITCH 5 --reason test", "restore --dry-run SWITCH 5 --reason test",
	}
	replayedSample = []string{"exporter --once"} // it goes on to a second sample if there is one
	// Without the kernel the SA's tables are cut short, so only answers of one record can be compared.
	replayedRecords = []string{
		"saquery CPI", "saquery NR HOST", "saquery NR 999", "saquery PIR HOST/1", "saquery LR SWITCH/5", "saquery SWIR SWITCH", "saquery SMIR",
		"saquery LFTR SWITCH/0", "saquery -O HOST", "saquery --src-to-dst HOST:SWITCH", "saquery --src-to-dst 1:HOST", "saquery --src-to-dst HOST:HOST",
		"saquery --src-to-dst HOST:999", "saquery --sgid-to-dgid fe80::2:c903:0:21-fe80::2:c903:0:c1", "saquery --sgid-to-dgid fe80::2:c903:0:21-fe80::1",
		"saquery PR --slid HOST --dlid 1 -M 0x83", "saquery PR --slid HOST --dlid 1 -M 0x44", "saquery PR --slid HOST --dlid 1 -M 0x05",
		"saquery PR --slid HOST --dlid 1 -R 0x83", "saquery PR --slid HOST --dlid 1 -R 0x46", "saquery PR --slid HOST --dlid 1 -R 0x03",
		"saquery PR --slid HOST --dlid 1 --pkt_lifetime 0x85", "saquery PR --slid HOST --dlid 1 --pkey 0x7fff", "saquery PR --slid HOST --dlid 1 --pkey 0x8123",
		"saquery PR --slid HOST --dlid 1 --sl 3", "saquery PR --slid HOST --dlid 1 --service_id 0x1061144", "saquery PR --slid HOST --dlid 1 -T 9 -F 0x7e -H 200",
		"saquery PR --slid HOST --dlid 1 -r 0 -n 1",
	}
	replayedTables = []string{
		"saquery", "saquery PIR", "saquery PIR SWITCH", "saquery PIR SWITCH/3", "saquery PIR /3", "saquery LR", "saquery LR SWITCH", "saquery LR /1 SWITCH", "saquery SWIR",
		"saquery LFTR", "saquery MFTR", "saquery MFTR SWITCH/0/0", "saquery GIR", "saquery GIR HOST/0", "saquery -s", "saquery -D", "saquery -L leaf002",
		"saquery -G 'node0007 HCA-1'", "saquery -U 0x0002c903000000e0", "saquery SR", "saquery SR --service_id 0x1061149", "saquery IIR", "saquery IIR " + saqueryOwnGID,
		"saquery -g", "saquery -m", "saquery MCMR", "saquery MCMR --gid " + saqueryOwnGID, "saquery PKTR", "saquery --smkey 1 IIR",
		"saquery --smkey 1 -m", "saquery --smkey 1 MCMR", "saquery --smkey 1 MCMR --gid " + saqueryOwnGID, "saquery --smkey 1 MCMR --mlid 0xc000 -M 0x84",
		"saquery --smkey 1 PKTR", "saquery --smkey 1 PKTR SWITCH/1/0", "saquery --smkey 1 PKTR HOST/1/1",
		"saquery PR -n 1", "saquery PR --slid HOST", "saquery PR --dlid HOST",
		"saquery PR --sgid " + saqueryFirstGID + " -n 1", "saquery PR --dgid " + saqueryFirstGID + " -n 3", "saquery PR --dgid " + saqueryBroadcast,
	}
	replayedInFull = []string{"smpquery sl2vl SWITCH 2", "perfquery -c SWITCH 3", "perfquery -X SWITCH 3", "perfquery -D HOST 1", "perfquery -T SWITCH 3", "perfquery --vlxmitcounters SWITCH 3"}
	replayedHost   = []string{"ibstat", "ibstat -p", "ibstatus", "ibv_devices", "devinfo", "devinfo -v", "gids", "resources", "smpquery -C vhca1 -D ni 0,1"}
)

// ibsim counts the queries themselves as traffic, and the rest follows the clock.
var replayMoving = []labtest.Filter{
	{Pattern: `(Port(?:Unicast)?(?:Xmit|Rcv)(?:Data|Pkts)(?::\.+| == ))[^\]\n]+`, Replacement: "$1"},
	{Pattern: `(?s)("port_(?:unicast_)?(?:xmit|rcv)_(?:data|pkts)": )\{.*?\}`, Replacement: "$1"},
	labtest.Drop(`^infiniband_(port_\w+_(bytes|packets)_total|\w+_(duration|timestamp)_seconds)`),
	{Pattern: `^\d\d:\d\d:\d\d(.* ports read) in .*`, Replacement: "$1"},
	{Pattern: `(activity count |ActCount\W+|"act\w*_count": )\d+`, Replacement: "$1"},
	{Pattern: `(# Topology file: generated on |"\w*time": |"interval": |^watched ).*`, Replacement: "$1"},
	{Pattern: `^(seen +at) \S+ \S+`, Replacement: "$1"},
	labtest.Drop(`^  \S+ +path: `), // a snapshot holds the SA's paths only from the local port
}

type replayLab struct {
	*labtest.Lab
	file   string
	names  *strings.Replacer
	moving []labtest.Filter
}

// replayTake plants errors, and takes a snapshot that sends nothing but queries.
func replayTake(l *labtest.Lab, options string) replayLab {
	l.Console(`PerformanceSet "S-0002c903000000d0"[3] PortCounters.SymbolErrorCounter=7`, `PerformanceSet "S-0002c903000000d0"[3] PortCounters.PortRcvErrors=9`)
	l.Trace()
	r := replayLab{Lab: l, file: filepath.Join(l.Dir, "fabric.ibsnap"), moving: replayMoving}
	l.Expect("snapshot "+options+" "+r.file, 0, "switches")
	for _, request := range l.Trace() {
		if request.Method != "01" && request.Method != "12" && request.Class != "03" || request.Method == "02" {
			l.T.Errorf("the snapshot sent %+v", request)
		}
	}
	lid := func(route string) string { return strings.Fields(l.Must("ibkit ibaddr -L -D " + route))[2] }
	l.Must(`printf 'from,to,result\nnode0001,node0007,fail\nnode0001,node0003,pass\n' >$SCRATCH/pairs.csv`)
	r.names = strings.NewReplacer("PAIRS", filepath.Join(l.Dir, "pairs.csv"), "SWITCH", lid("0,1"), "HOST", lid("0,1,5,2,3"))
	return r
}

// equal runs in this process, which the virtual machine starts only once.
func (r replayLab) equal(forms []string, lists ...[]string) {
	for _, line := range slices.Concat(lists...) {
		for _, form := range forms {
			line := r.names.Replace(line) + form
			live := labtest.InProcess(umad.DefaultHost(), line)
			replayed := labtest.InProcess(nil, line+" --from "+r.file)
			if live.Status == 2 && form == "" && !strings.HasPrefix(line, "check") {
				r.T.Errorf("%s: %s", line, live.Stderr)
			}
			diff := labtest.Diff(labtest.Filtered(replayed.Stdout, r.moving), labtest.Filtered(live.Stdout, r.moving))
			if diff != "" || replayed.Status != live.Status {
				r.T.Errorf("%s: exit status %d, and live %d\n%s\nreplayed: %.400s\nlive: %.400s", line, replayed.Status, live.Status, diff, replayed.Stderr, live.Stderr)
			}
		}
	}
}

var asText, asTextAndJSON = []string{""}, []string{"", " --json"}

func TestLabReplayCoversEveryCommand(t *testing.T) {
	lines := slices.Concat(replayedNodes, replayedSweeps, replayedCounters, replayedWatches, replayedSample, replayedRecords, replayedHost, replayedCongestion,
		[]string{"snapshot", "diff", "vendstat"}) // the last reads what is never captured
	for _, c := range commands.All() {
		if c.Is(app.Reads) && !slices.ContainsFunc(lines, func(line string) bool { return strings.Fields(line)[0] == c.Name }) {
			t.Errorf("%s is not compared with its replay", c.Name)
		}
	}
}

func TestLabReplayHealthy(t *testing.T) {
	labtest.Run(t, labtest.Options{}, func(l *labtest.Lab) {
		saquerySeedTwo(l)
		r := replayTake(l, "--interval 100ms")
		r.equal(asText, replayedWatches)
		r.equal(asTextAndJSON, replayedCounters, replayedNodes, replayedSweeps, replayedRecords)
		l.Trace()
		for _, line := range append([]string{"ibccquery CI HOST", "vendstat -N HOST", "saquery VLAR", "saquery --smkey 1 PKTR"}, replayedInFull...) {
			if got := l.Ours(r.names.Replace(line) + " --json --from " + r.file); got.Status == 0 || !strings.Contains(got.Stdout, `"not_captured"`) {
				t.Errorf("%s: exit status %d\n%s", line, got.Status, got.Stdout)
			}
		}
		if sent := l.Trace(); len(sent) > 0 {
			t.Errorf("reading a file sent %+v", sent)
		}
	})
}

// replayNoise also covers the optional counters, each of which ibsim would leave to time out.
func replayNoise(attributes string) (flags string) {
	for attribute := range strings.FieldsSeq(attributes + " 04:10 04:15 04:16 04:17 04:18 04:19 04:1a 04:1b 04:1c 04:1f 04:30 04:31 04:32 04:33 04:34 04:35 04:36 04:37") {
		flags += " -noise " + attribute
	}
	return flags
}

// Noise fills what ibsim leaves zero. It depends on the address, so these ask as the snapshot does.
func TestLabReplayNoise(t *testing.T) {
	labtest.Run(t, labtest.Options{Wire: replayNoise("04:12 04:1d 01:14 01:16 01:17 01:18") + " -patch 04:0001:2:d30000000040"}, func(l *labtest.Lab) {
		r := replayTake(l, "--full")
		r.moving = replayMoving[3:]
		perfquery := slices.DeleteFunc(slices.Clone(replayedCounters), func(line string) bool { return !strings.HasPrefix(line, "perfquery") })
		r.equal(asTextAndJSON, perfquery, replayedInFull[1:], []string{
			"ibqueryerrors --skip-sl --data --details -r", "ibqueryerrors --skip-sl --counters",
			"smpquery -D pkeys 0,1 2", "smpquery -D sl2vl 0,1 2", "smpquery -D sl2vl 0", "smpquery -D vlarb 0,1 2", "smpquery -D gi 0,1,3",
		})
	})
}

func TestLabReplayCongestion(t *testing.T) {
	const key = "5ec2e75ec2e75ec2"
	wire := replayNoise("") + ibccNoise + " -patch 21:11:2:03 -patch 21:17:0:0082 -patch 21:12:0:" + key
	labtest.Run(t, labtest.Options{Wire: wire}, func(l *labtest.Lab) {
		r := replayTake(l, "--full")
		r.equal(asTextAndJSON, replayedCongestion)
		l.Expect(r.names.Replace("ibccquery CL HOST --from ")+r.file, 255, "not captured")
		l.Expect(r.names.Replace("ibccquery -K CK HOST"), 0, key)
		l.Expect(r.names.Replace("ibccquery -K CK HOST --from ")+r.file, 0, "<not displayed>", "no keys")
		if raw, _ := hex.DecodeString(key); bytes.Contains(snapshotBody(t, r.file), raw) {
			t.Error("the snapshot holds the CC_Key")
		}
	})
}

func TestLabReplayFirmware(t *testing.T) {
	labtest.Run(t, labtest.Options{Wire: "-noise 0a:17"}, func(l *labtest.Lab) {
		r := replayTake(l, "--interval 100ms")
		r.equal(asText, replayedWatches[:1])
		if out := l.Ours("check --from " + r.file).Stdout; strings.Contains(out, "did not report") {
			t.Errorf("a node's version is missing:\n%s", out)
		}
	})
}

func TestLabReplaySick(t *testing.T) {
	labtest.Run(t, labtest.Options{Wire: "-timeout 5ms"}, func(l *labtest.Lab) {
		// A stopped subnet manager leaves the routes as they were, leading into the unplugged cable.
		l.Must(`kill -STOP $(cat $LAB_RUN/opensm.pid)`)
		l.Console(`Unlink "S-0002c903000000d0"[7]`, `Error "H-0002c903000000a0" 100`, `Error "S-0002c90300000130" 100`)
		l.Expect("snapshot -t 50 --strict $SCRATCH/partial", 1, "--strict was given")
		l.Expect("ibswitches --from $SCRATCH/partial", 0, "leaf001")
		r := replayTake(l, "-t 50 --interval 100ms")
		var lines []string
		for _, line := range slices.Concat(replayedWatches[:1], replayedCounters, replayedSweeps, replayedNodes) {
			lines = append(lines, line+" -t 50")
		}
		r.moving = append(r.moving, labtest.Filter{Pattern: `(PortXmitDiscards(?::\.+| == ))\d+`, Replacement: "$1"}) // each lost query is one
		r.equal(asText, lines)
	})
}

func TestLabReplayPartitions(t *testing.T) {
	labtest.Run(t, labtest.Options{Flags: []string{"--opensm", "-P " + labtest.Path(t, "cmd/internal/e2e/testdata/replay-partitions.conf")}}, func(l *labtest.Lab) {
		r := replayTake(l, "")
		path := func(from, to, options string) string {
			return "saquery PR -n 1 --sgid fe80::2:c903:0:" + from + "1 --dgid fe80::2:c903:0:" + to + "1 " + options
		}
		r.equal(asText, replayedSample, []string{
			"smpquery pkeys HOST", "smpquery pkeys SWITCH 3", path("2", "7", ""), path("7", "2", ""), path("7", "1", ""), path("3", "4", ""),
			path("7", "8", "--pkey 0xffff"), path("2", "3", "--pkey 0x8010"), path("7", "3", ""),
		})
		l.Expect(path("7", "8", ""), 0, "0x8010")
		l.Expect(path("7", "8", "--from "+r.file), 255, "partition 0x8010 was not captured")
	})
}

// In a chain of switches, a path takes the rate of its slowest link, which is not always that with the lowest number.
func TestLabReplayMixedRates(t *testing.T) {
	labtest.Run(t, labtest.Options{Flags: []string{"--topology", topologyData + "rates.topo"}}, func(l *labtest.Lab) {
		r := replayLab{l, filepath.Join(l.Dir, "fabric.ibsnap"), strings.NewReplacer(), nil}
		l.Expect("snapshot "+r.file, 0, "7 switches")
		path := func(from, to int) string {
			return fmt.Sprintf("saquery PR -n 1 --sgid fe80::2:c903:0:%x1 --dgid fe80::2:c903:0:%x1", from, to)
		}
		var lines []string
		for to := 3; to <= 8; to++ {
			for from := 3; from < to; from++ {
				lines = append(lines, path(from, to))
			}
			for code := 2; code <= 20; code++ {
				for _, selector := range []mad.Selector{mad.SelectGreater, mad.SelectLess, mad.SelectExactly} {
					lines = append(lines, fmt.Sprintf("%s -R %#x", path(1, to), int(selector)<<6|code))
				}
			}
		}
		l.Expect(path(3, 5), 0, "rate....................0x88") // 12x DDR, though 4x FDR is 56 Gb/s and this is 60
		r.equal(asText, lines)
	})
}

func TestLabReplayWithoutSM(t *testing.T) {
	labtest.Run(t, labtest.Options{Flags: []string{"--no-sm"}}, func(l *labtest.Lab) {
		r := replayLab{l, filepath.Join(l.Dir, "fabric.ibsnap"), strings.NewReplacer("SWITCH", "17", "HOST", "9"), replayMoving}
		l.Expect("snapshot "+r.file, 0, "7 switches", "no counters")
		r.equal(asText, replayedSweeps, replayedNodes, []string{"ibqueryerrors", "perfquery", "saquery", "check"})
	})
}

func TestLabReplayKernel(t *testing.T) {
	labtest.Run(t, labtest.Options{Kernel: true, Wire: replayNoise(""), Flags: []string{"--opensm", "--lmc 1"}}, func(l *labtest.Lab) {
		saquerySeedTwo(l)
		r := replayTake(l, "--smkey 1 --interval 100ms")
		r.equal(asTextAndJSON, replayedHost)
		r.equal(asText, replayedTables, []string{
			"ibqueryerrors", "perfquery", "perfquery -x SWITCH 3", "iblinkinfo", "dump_fts", "ibtracert 3 21", "ibaddr HOST", "smpquery ni 21",
			"smpquery -c ni SWITCH 0,5", "sminfo", "saquery --sgid-to-dgid " + saqueryOwnGID + "-" + saqueryFirstGID,
		})

		r = replayTake(l, "--smkey 1 --full")
		r.equal(asText, replayedInFull, []string{"saquery VLAR", "saquery VLAR SWITCH/1/3", "saquery SL2VL SWITCH/1/2", "saquery LFTR", "saquery MFTR", "saquery GIR"})

		l.Expect("snapshot --anonymize $SCRATCH/anonymous --from "+r.file, 0)
		body := snapshotBody(t, filepath.Join(l.Dir, "anonymous"))
		for _, private := range []string{"node0007", "leaf001", "storage", "\x00\x02\xc9\x03\x00\x00", "0002:c903"} {
			if bytes.Contains(body, []byte(private)) {
				t.Errorf("the anonymous snapshot holds %q", private)
			}
		}
		for _, line := range slices.Concat(replayedHost, []string{"ibnetdiscover", "saquery", "saquery PR --slid 2", "saquery -m", "saquery GIR", "saquery IIR", "sminfo"}) {
			got := labtest.InProcess(nil, line+" --from "+filepath.Join(l.Dir, "anonymous"))
			if text := strings.ReplaceAll(got.Stdout, ":", ""); got.Status != 0 && line != "resources" || strings.Contains(text, "2c903") {
				t.Errorf("%s: exit status %d\n%s%s", line, got.Status, got.Stdout, got.Stderr)
			}
		}
		if key, _ := hex.DecodeString("ab0000000000000000000000000000cd"); bytes.Contains(snapshotBody(t, r.file), key) {
			t.Error("the snapshot holds a service's key")
		}
	})
}

func TestLabSnapshotHoldsNoKeys(t *testing.T) {
	const key = "5ec2e75ec2e75ec2"
	wire := "-patch 01:0015:0:" + key + " -patch 01:0020:8:" + key + " -patch 03:0012:4:" + key + " -patch 03:0018:12:" + key
	labtest.Run(t, labtest.Options{Wire: wire}, func(l *labtest.Lab) {
		l.Expect("smpquery -K pi 1", 0, key)
		l.Expect("saquery -K PIR 1", 0, key)
		l.Expect("saquery -K SMIR", 0, key)
		l.Expect("snapshot --full -y 0x"+key+" $SCRATCH/live", 0)
		l.Must("ref ibnetdiscover --cache $SCRATCH/cache")
		l.Expect("snapshot --from $SCRATCH/cache $SCRATCH/packed", 0)
		raw, _ := hex.DecodeString(key)
		for _, name := range []string{"live", "packed"} {
			if body := snapshotBody(t, filepath.Join(l.Dir, name)); bytes.Contains(body, raw) || bytes.Contains(body, []byte(key)) {
				t.Errorf("%s holds the key", name)
			}
		}
		l.Expect("smpquery -K pi 1 --from $SCRATCH/live", 0, "<not displayed>", "no keys")
	})
}
