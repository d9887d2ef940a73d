//go:build lab

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"ibkit/cmd/internal/labtest"
)

const (
	perfLeaf    = "-G 0x0002c903000000d0"
	perfAdapter = "-G 0x0002c90300000031"
	perfSetLeaf = `PerformanceSet "S-0002c903000000d0"`
)

var (
	perfOptionalSets = strings.Fields(`-X -S -D -E -T --oprcvcounters --flowctlcounters --vloppackets --vlopdata --vlxmitflowctlerrors
		--vlxmitcounters --swportvlcong --rcvcc --slrcvfecn --slrcvbecn --xmitcc --vlxmittimecc`)
	perfNoise = noiseOn("04", "10 12 15 16 17 18 19 1a 1b 1c 1d 1f 30 31 32 33 34 35 36 37")

	// rdma-core shows VL15Dropped a second time under this name.
	perfBasicQP1 = labtest.Filter{Pattern: `^QP1Dropped:.*\n(VL15)`, Replacement: "$1"}
	// Without the kernel, rdma-core's tools lose the last 32 bytes of a MAD.
	perfGarbled = labtest.Filter{Pattern: `^VL15Dropped:.*\nPortXmitWait:.*\nQP1Dropped:.*\n`}
	// rdma-core's text buffer ends before these lines of -T.
	perfLastLanes = labtest.Drop(`FECUncorrectableBlockCtrLane(8|9|10|11):`)
	// ibsim counts the requests themselves.
	perfTraffic = labtest.Filter{Pattern: `(Data|Pkts):\.+\d+`, Replacement: "$1"}
)

// noiseOn returns the wire flags for noise on the given attributes of a class.
func noiseOn(class, attributes string) (flags string) {
	for _, attribute := range strings.Fields(attributes) {
		flags += fmt.Sprintf(" -noise %s:%s", class, attribute)
	}
	return flags
}

// setsOf returns the Sets of one class that a command line sends, in an order that does not depend on timing.
func setsOf(l *labtest.Lab, class string, run func(string) labtest.Result, line string) (sets []string) {
	l.T.Helper()
	l.Trace()
	if r := run(line); r.Status != 0 {
		l.T.Errorf("%s: exit status %d\n%s%s", line, r.Status, r.Stdout, r.Stderr)
	}
	for _, set := range l.Sets() {
		if set.Class == class {
			sets = append(sets, strings.Join([]string{set.To, set.Attribute, set.Modifier, set.Payload}, " "))
		}
	}
	slices.Sort(sets)
	return sets
}

// sameSets checks that both tools send the same Sets for a line, to which ours adds extra, and that a dry run sends none.
func sameSets(l *labtest.Lab, class, line, extra string) {
	l.T.Helper()
	want := setsOf(l, class, l.Ref, line)
	if got := setsOf(l, class, l.Ours, line+extra); len(want) == 0 || !slices.Equal(got, want) {
		l.T.Errorf("%s:\n got %q\nwant %q", line, got, want)
	}
	if sets := setsOf(l, class, l.Ours, line+" --dry-run"); len(sets) > 0 {
		l.T.Errorf("%s --dry-run sent %q", line, sets)
	}
}

// refusedUnsent checks that each line fails before anything is sent.
func refusedUnsent(l *labtest.Lab, status int, lines ...string) {
	l.T.Helper()
	for _, line := range lines {
		l.Trace()
		if r := l.Expect(line, status); r.Stdout != "" || r.Stderr == "" {
			l.T.Errorf("%s: printed %q and reported %q", line, r.Stdout, r.Stderr)
		}
		if sent := l.Trace(); len(sent) > 0 {
			l.T.Errorf("%s: sent %v", line, sent)
		}
	}
}

func TestLabPerfqueryAttributes(t *testing.T) {
	labtest.Run(t, labtest.Options{Wire: perfNoise}, func(l *labtest.Lab) {
		for _, set := range append(perfOptionalSets, "-c", "-x", "-x -E", "-E -X -x", "--xmtd") {
			l.Same("perfquery "+set+" 3 1", perfLastLanes)
		}
		for _, args := range []string{
			"", "3", "3 1 0xff", "-l", "-a 3", "3 255", "-a 3 2", "3 1,2,", "-l 3 0x1-03", "-a 3 1-3", "-a -x 3 1,4", "-a -l 3", "-l 3 255",
			"-a -l 3 0", "-a -l -x 3 2,3",
			"-a " + perfAdapter, "-a -x " + perfAdapter, "-a " + perfAdapter + " 255", perfAdapter + " 255", "-E -a 3",
			"-l -x " + perfLeaf + " 1,2,3", "-E " + perfLeaf + " 1", "3 1 -L -P 1 -t 500 -y 0 -Y 0 -e -s 1",
			"3 5-2", "-t 50 999", "-G 0x1234", "-C none", "--nonsense", "-h", "-V",
		} {
			l.Same("perfquery "+args, perfBasicQP1)
		}
		if sets := l.Sets(); len(sets) > 0 {
			t.Errorf("queries sent Sets: %v", sets)
		}
	})
}

func TestLabPerfqueryCapabilities(t *testing.T) {
	const hasPortInfoExtended = " -patch 01:15:20:0000c048 -patch 01:15:60:0002 -noise 01:33"
	for name, c := range map[string]struct {
		wire  string
		lines []string
	}{
		"none":      {"04:01:2:000000000000", []string{"3 1", "-x 3 1", "-a 3", "3 255", "-a -x 3"}},
		"no_casts":  {"04:01:2:140000000000 -patch 01:12:16:08", []string{"-x 3 1", "-a 3", "-a -x 3"}},
		"all":       {"04:01:2:d30000000040", []string{"3 1", "-x 3 1", "-a -x 3 1-3", "-T 3 1"}},
		"rs_fec":    {"04:01:2:d30000000040" + hasPortInfoExtended + " -patch 01:33:0:000000010002", []string{"-T 3 1", "-T"}},
		"rs_544":    {"04:01:2:d30000000040" + hasPortInfoExtended + " -patch 01:33:0:000000010004", []string{"-T 3 1"}},
		"fire_code": {"04:01:2:d30000000040" + hasPortInfoExtended + " -patch 01:33:0:000000010001", []string{"-T 3 1"}},
	} {
		t.Run(name, func(t *testing.T) {
			labtest.Run(t, labtest.Options{Wire: perfNoise + " -patch " + c.wire}, func(l *labtest.Lab) {
				for _, args := range c.lines {
					l.Same("perfquery "+args, perfBasicQP1, perfGarbled, perfLastLanes)
				}
				sameSets(l, "04", "perfquery -R 3 1", "")
				sameSets(l, "04", "perfquery -R -x -a 3", "")
				if strings.HasPrefix(name, "rs_") {
					l.Expect("perfquery -T -a 3", 0, "RS-FEC Active counters: Lid 3 port 255")
				}
			})
		})
	}
}

func TestLabPerfqueryKernel(t *testing.T) {
	labtest.Run(t, labtest.Options{Kernel: true, Wire: perfNoise + " -patch 04:01:2:d30000000040"}, func(l *labtest.Lab) {
		for _, args := range []string{"-x -C vhca0", "-l -x " + perfLeaf + " 1,2", "-a -x 3 1-8"} {
			l.Same("perfquery " + args)
		}
		sameSets(l, "04", "perfquery -C vhca0 -r -x 3 1", "")
		l.Expect("perfquery --interval 100ms --count 2 3 1", 0, "QP1Dropped:......................0 (0.0/s)")
	})
}

func TestLabPerfqueryResets(t *testing.T) {
	labtest.Run(t, labtest.Options{Wire: perfNoise}, func(l *labtest.Lab) {
		for _, set := range perfOptionalSets {
			sameSets(l, "04", "perfquery -R "+set+" 3 2", "")
			sameSets(l, "04", "perfquery -r "+set+" 3 2 0x0101", "")
		}
		for _, args := range []string{
			"-R", "-r", "-R " + perfLeaf + " 1", "-R 3 2 0x0fff", "-R 3 2 0x2f000", "-r -x 3 1", "-R -a 3", "-R -a -l 3", "-r -a 3 1-3",
			"-R -a -l 3 0 0x0fff", "-R 3 1,4", "-r -R -a " + perfAdapter, "-R -T 3 1 0x3000000001",
		} {
			sameSets(l, "04", "perfquery "+args, "")
		}
		l.Same("perfquery -r 3 1,2", perfBasicQP1)
		l.Same("perfquery -R 3 1")

		for mask, want := range map[string]string{"0x3": "00010003", "0x10000": "0001000000000001"} {
			if got := setsOf(l, "04", l.Ours, "perfquery -R -x 3 1 "+mask); !slices.Equal(got, []string{"lid3 001d 00000000 " + want}) {
				t.Errorf("mask %s: sent %q", mask, got)
			}
		}
		l.Expect("perfquery -R --dry-run 3 2 0x10801", 0, "Lid 3 port 2 with mask 0x10801: SymbolErrorCounter VL15Dropped PortXmitWait\n")
		refusedUnsent(l, 255, "perfquery -R 3 1 0", "perfquery -R -E 3 1 0x10000", "perfquery -R 3 1x", "perfquery -R 3 256", "perfquery -R 3 1-999",
			"perfquery -R 3 1,,2", "perfquery -R "+perfLeaf+" 1 0xfffg", "perfquery -R 0x3z 1", "perfquery -c -R 3 1", "perfquery --dgid 1:2 3", "perfquery --interval x")
		refusedUnsent(l, 2, "perfquery 3 1 1 1", "perfquery --count 2", "perfquery -r --interval 1s", "perfquery --interval 1ms")
	})
}

type perfJSON struct {
	GID   string
	Ports []struct {
		Port     int
		SumOf    []int `json:"sum_of"`
		Elapsed  float64
		Error    *struct{ Kind string }
		Counters map[string]*struct {
			Value, Bytes, Delta uint64
			Saturated           bool
			PerSecond           float64 `json:"per_second"`
		}
	}
}

func TestLabPerfqueryCounts(t *testing.T) {
	labtest.Run(t, labtest.Options{Wire: "-service 5ms"}, func(l *labtest.Lab) {
		l.Console(perfSetLeaf+"[1] PortCounters.SymbolErrorCounter=40000", perfSetLeaf+"[2] PortCounters.SymbolErrorCounter=40000",
			perfSetLeaf+"[1] PortCounters.PortRcvErrors=7", perfSetLeaf+"[3] PortCounters.PortRcvErrors=5")
		l.Same("perfquery -a "+perfLeaf+" 1-3", perfTraffic)

		var sum perfJSON
		r := l.JSON("perfquery -a "+perfLeaf+" 1,99,2,3", &sum)
		c := sum.Ports[0].Counters
		if r.Status != 255 || !slices.Equal(sum.Ports[0].SumOf, []int{1, 2, 3}) || sum.Ports[1].Port != 99 || sum.Ports[1].Error == nil ||
			!c["symbol_error_counter"].Saturated || c["port_rcv_errors"].Value != 12 || c["qp1_dropped"] != nil ||
			c["port_rcv_data"].Bytes != 4*c["port_rcv_data"].Value {
			t.Errorf("a sum with a bad port: %+v", r)
		}
		l.Expect("perfquery "+perfLeaf+" 1,99,3", 255, "port 1 (", "port 3 (", "port 99: ", "1 of 3 ports failed")
		l.Expect("perfquery --table leaf001 1-3", 0, "SymbolErrorCounter", "40000")
		l.Expect("perfquery -a", 0, "port 255")
		l.Expect("perfquery -a --dgid fe80::2:c903:0:31", 0, "Gid fe80::2:c903:0:31 port 255")
		l.Expect("perfquery --dgid fe80::2:c903:0:d0 "+perfLeaf+" 1", 0, "Gid fe80::2:c903:0:d0 port 1")

		l.Trace()
		l.Expect("perfquery -a -l "+perfLeaf, 0, "port 8 (")
		if most := slices.MaxFunc(l.Trace(), func(a, b labtest.Traced) int { return a.InFlight - b.InFlight }).InFlight; most < 2 || most > 4 {
			t.Errorf("%d requests were in flight, want 2 to 4", most)
		}

		var watched perfJSON
		r = l.JSON("perfquery --interval 50ms --count 1 "+perfLeaf+" 2", &watched)
		if p := watched.Ports[0]; p.Elapsed < 0.05 || p.Counters["port_rcv_pkts"].PerSecond == 0 || p.Counters["symbol_error_counter"].Delta != 0 {
			t.Errorf("an interval: %+v", r)
		}
		out := l.Must("timeout --preserve-status 60 ibkit perfquery --interval 100ms --table " + perfLeaf + ` 1,2 >$SCRATCH/out &
			until [ "$(grep -c PortXmitData $SCRATCH/out)" -ge 2 ] || ! kill -0 $!; do sleep .1; done; kill -INT $!; wait $! && cat $SCRATCH/out`)
		if strings.Count(out, "PortXmitData") < 2 {
			t.Errorf("an interrupted watch printed %q", out)
		}
		if sets := slices.DeleteFunc(l.Sets(), func(r labtest.Traced) bool { return r.Class != "04" }); len(sets) > 0 {
			t.Errorf("watching sent Sets: %v", sets)
		}

		l.Expect("perfquery -R "+perfLeaf+" 1 0x1", 0)
		l.Expect("perfquery "+perfLeaf+" 1", 0, "SymbolErrorCounter:..............0\n", "PortRcvErrors:...................7\n")
	})
}
