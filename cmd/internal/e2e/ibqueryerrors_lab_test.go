//go:build lab

package e2e

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"ibkit/cmd/internal/labtest"
	"ibkit/umad"
	"ibkit/umad/mad"
)

var (
	errorsInAnyOrder = labtest.Sorted(`^(Errors for|Data Counters for|$)`)
	// ibsim counts the queries themselves.
	errorsLiveTraffic = labtest.Filter{Pattern: `(Port(?:Xmit|Rcv)(?:Data|Pkts)) == \d+ \(\d+\.\d{3}\w*\)`, Replacement: "$1"}
)

func sameErrors(l *labtest.Lab, args string) {
	l.T.Helper()
	l.SameLive("ibqueryerrors "+args, errorsInAnyOrder, errorsLiveTraffic)
}

// plantErrors puts counts on leaf001, leaf002 and node0005 of the default fabric.
func plantErrors(l *labtest.Lab) {
	for _, count := range []string{
		sweepID('S', 13) + "[5] PortCounters.SymbolErrorCounter=7", sweepID('S', 13) + "[1] PortCounters.PortXmitWait=1500",
		sweepID('S', 13) + "[6] PortCounters.PortRcvSwitchRelayErrors=3", sweepID('S', 14) + "[2] PortCounters.VL15Dropped=2",
		sweepID('S', 16) + "[8] PortCounters.LinkDownedCounter=1", sweepID('H', 5) + "[1] PortCounters.PortXmitDiscards=9",
	} {
		l.Console("PerformanceSet " + count)
	}
}

func TestLabIbqueryerrors(t *testing.T) {
	labtest.Run(t, labtest.Options{}, func(l *labtest.Lab) {
		l.Same("ibqueryerrors --switch")
		sameErrors(l, "--router")
		plantErrors(l)
		awaitSweep(l, func() { l.Console("Error "+sweepID('H', 12)+" 100", "Unlink "+sweepID('S', 14)+"[7]") })
		for _, args := range []string{
			"-r --threshold-file testdata/sweep/thresholds -s VL15Dropped,Nonsense -c",
			"-D 0,1 -r --data", "-S 0x0002c90300000051 --counters",
		} {
			l.Same("ibqueryerrors "+args, errorsInAnyOrder, errorsLiveTraffic)
		}
		l.Must(`ref ibnetdiscover --cache $SCRATCH/cache; echo '0x0002c903000000d0 "first leaf"' >$SCRATCH/names`)
		for _, args := range []string{
			"", "-R --skip-sl -o 4", "--switch", "--ca", "--counters -r", "--data", "-s PortXmitWait -s SymbolErrorCounter",
			"--verbose --details --suppress-common --data --report-port --switch --ca --node-name-map $SCRATCH/names",
			"-G 0x0002c903000000d0 -r", "-G 0x0002c90300000051", "-G 0x0002c903000000f0", "-G 0x0002c903000000d0 --ca", "-D 0", "-D 0,1,5,2,1",
			"--load-cache $SCRATCH/cache -r", "--load-cache $SCRATCH/cache -G 0x0002c90300000051 -r",
			"--load-cache $SCRATCH/cache -D 0", "--load-cache $SCRATCH/absent", "-h", "-V", "-L",
		} {
			sameErrors(l, args)
		}
		if sets := l.Sets(); len(sets) > 0 {
			t.Errorf("queries sent Sets: %v", sets)
		}
		l.Expect("ibqueryerrors --router", 255, "no port could be checked")
		l.Expect("ibqueryerrors -G 0x1234", 255, "no port has the GUID")
		l.Expect("ibqueryerrors -D 0,1,5,7 -t 50", 255, "no answer")
		l.Expect("ibqueryerrors -G 0x0002c90300000051 -r", 1, `"leaf002"`)
		l.Expect("ibqueryerrors --threshold-file <(echo LinkDownedCounter=many)", 255, "line 1")
	})
}

// Random counters show every offset, unit and rounding, in each of the forms that agents have.
func TestLabIbqueryerrorsCounterForms(t *testing.T) {
	for name, caps := range map[string]string{"narrow": "000000000000", "no-casts": "150000000000", "wide-errors": "130000000040"} {
		t.Run(name, func(t *testing.T) {
			// In plain mode rdma-core sees garbage in the last 32 bytes, where the two last errors are.
			garbled := labtest.Filter{Pattern: ` \[(VL15Dropped|PortXmitWait) == \d+ \(.*?\)\]`}
			labtest.Run(t, labtest.Options{Wire: "-noise 04:0012 -noise 04:001d -patch 04:0001:2:" + caps}, func(l *labtest.Lab) {
				l.Same("ibqueryerrors --data -D 0,1", garbled)
				l.SameLive("ibqueryerrors --data", errorsInAnyOrder, garbled)
				l.SameLive("ibqueryerrors --counters", errorsInAnyOrder)
			})
		})
	}
}

// wrappingSums is a host on which every sum over all ports reads as zero. Those of ibsim are right.
type wrappingSums struct {
	umad.Host
	umad.Transport
}

func (h wrappingSums) Connect(port umad.LocalPort) (_ umad.Transport, err error) {
	h.Transport, err = h.Host.Connect(port)
	return h, err
}

func (h wrappingSums) Receive() (umad.Packet, error) {
	p, err := h.Transport.Receive()
	header, _ := mad.Decode[mad.Header](p.MAD)
	data := header.Class.Payload(p.MAD)
	counters, _ := mad.Decode[mad.PortCounters](data)
	if counters.Kind() == (mad.Kind{Class: header.Class, ID: header.Attribute}) && counters.PortSelect == mad.AllPorts {
		mad.Patch(data, mad.PortCounters{PortSelect: mad.AllPorts})
	}
	return p, err
}

func TestLabIbqueryerrorsSeesPastTheSum(t *testing.T) {
	labtest.Run(t, labtest.Options{}, func(l *labtest.Lab) {
		l.Console("PerformanceSet " + sweepID('S', 13) + "[1] PortCounters.SymbolErrorCounter=65535")
		r := labtest.InProcess(wrappingSums{Host: umad.DefaultHost()}, "ibqueryerrors")
		if r.Status != 1 || strings.Contains(r.Stdout, "port ALL") || !strings.Contains(r.Stdout, "port 1: [SymbolErrorCounter == 65535]") {
			t.Errorf("got %+v", r)
		}
		r = labtest.InProcess(wrappingSums{Host: umad.DefaultHost()}, "ibqueryerrors --data")
		if !strings.Contains(r.Stdout, "port ALL: [PortXmitData") {
			t.Errorf("exporters would take the switch for an adapter: %+v", r)
		}
		l.Expect("ibqueryerrors --json", 1, `"saturated": true`)
	})
}

// The exporter that runs this line reports a failed scrape if standard error has any other kind of line.
func TestLabIbqueryerrorsUnderAnExporter(t *testing.T) {
	labtest.Run(t, labtest.Options{}, func(l *labtest.Lab) {
		l.Must(`kill -STOP $(cat $LAB_RUN/opensm.pid); echo '0x0002c903000000f0 "third leaf"' >$SCRATCH/names`)
		l.Console("Error "+sweepID('H', 12)+" 100", "Error "+sweepID('H', 5)+" 100 1", "Error "+sweepID('H', 6)+" 100 18")
		const line = "ibqueryerrors --verbose --details --suppress-common --data --report-port --switch --ca --node-name-map $SCRATCH/names --skip-sl"
		got := l.Expect(line, 0, `the node behind "third leaf" (0x0002c903000000f0) port 4`).Stderr
		known := regexp.MustCompile(`^(src/query_smp\.c:\d+; umad \(DR path .* Attr .*\) bad status 110; Connection timed out$|` +
			`ibwarn: \[\d+\] (_do_madrpc: recv failed: \w|mad_rpc: _do_madrpc failed; dport \(Lid \d+\)$|\w+: \w+ query failed on .*, Lid \d+ port \d+$))`)
		for line := range strings.SplitSeq(strings.TrimSpace(got), "\n") {
			if !known.MatchString(line) {
				t.Errorf("the exporter does not know %q", line)
			}
		}
		failures := regexp.MustCompile(`\w+: \w+ query failed on .*, Lid \d+`)
		want := failures.FindAllString(l.Ref(line).Stderr, -1)
		for _, failure := range failures.FindAllString(got, -1) {
			if !slices.Contains(want, failure) {
				t.Errorf("%q is not among rdma-core's %q", failure, want)
			}
		}
		if n := len(failures.FindAllString(got, -1)); n != 2 {
			t.Errorf("%d failed queries in:\n%s", n, got)
		}
	})
}

func TestLabIbqueryerrorsDetails(t *testing.T) {
	labtest.Run(t, labtest.Options{Wire: "-patch 04:0015:4:000100020003000400050006 -patch 04:0016:4:000700080009000a"}, func(l *labtest.Lab) {
		host := "PerformanceSet " + sweepID('H', 5)
		l.Console(host+"[1] PortCounters.PortRcvErrors=21", host+"[1] PortCounters.PortXmitDiscards=34")
		l.Expect("ibqueryerrors --details", 1, "port 1: [PortRcvErrors == 21] [PortLocalPhysicalErrors == 1] [PortMalformedPktErrors == 2]",
			"[PortLoopingErrors == 6] [PortXmitDiscards == 34] [PortInactiveDiscards == 7]", "[PortSwHOQLifetimeLimitDiscards == 10]\n")
	})
}

func TestLabIbqueryerrorsClears(t *testing.T) {
	for name, wire := range map[string]string{"plain": "", "wide-errors": "-patch 04:0001:2:120000000040", "no-casts": "-patch 04:0001:2:040000000000"} {
		t.Run(name, func(t *testing.T) {
			labtest.Run(t, labtest.Options{Wire: wire}, func(l *labtest.Lab) {
				sets := func(run func(string) labtest.Result, args string) (list []string) {
					run("ibqueryerrors " + args)
					for _, r := range l.Sets() {
						list = append(list, fmt.Sprint(r.To, " ", r.Attribute, " ", r.Payload, "\n"))
					}
					slices.Sort(list)
					return list
				}
				for _, args := range []string{"-k", "-K", "-kK --switch", "-k --details -G 0x0002c903000000d0", "-K --counters --ca"} {
					want, got := sets(l.Ref, args), sets(l.Ours, args)
					if diff := labtest.Diff(strings.Join(got, ""), strings.Join(want, "")); diff != "" || len(got) == 0 {
						t.Errorf("the Sets of %s: %s", args, diff)
					}
					if r := l.Ours("ibqueryerrors --dry-run " + args); strings.Count(r.Stdout, "Would clear ") != len(want) || len(l.Sets()) > 0 {
						t.Errorf("a dry run of %s sent Sets, or does not list %d:\n%s", args, len(want), r.Stdout)
					}
				}
			})
		})
	}
}

func TestLabIbqueryerrorsClearsOnlyWhatItRead(t *testing.T) {
	labtest.Run(t, labtest.Options{}, func(l *labtest.Lab) {
		plantErrors(l)
		l.Console("Error " + sweepID('H', 5) + " 100 1") // its ClassPortInfo
		l.Expect("ibqueryerrors -k", 1, "18 nodes checked, 3 bad", "1 PMA query failures", "mad_rpc: _do_madrpc failed; dport (Lid ")
		l.Console("Error " + sweepID('H', 5) + " 0")
		l.Expect("ibqueryerrors", 1, "19 nodes checked, 1 bad", "[PortXmitDiscards == 9]")
	})
}

func TestLabIbqueryerrorsWithoutSM(t *testing.T) {
	t.Run("stopped", func(t *testing.T) {
		labtest.Run(t, labtest.Options{}, func(l *labtest.Lab) {
			plantErrors(l)
			l.Must("kill -KILL $(cat $LAB_RUN/opensm.pid)")
			l.Expect("ibqueryerrors -t 200", 1, "19 nodes checked, 4 bad", "using service level 0")
			l.Expect("ibqueryerrors -t 200 -G 0x0002c90300000051", 1, "1 nodes checked, 1 bad")
		})
	})
	t.Run("never", func(t *testing.T) {
		labtest.Run(t, labtest.Options{Flags: []string{"--no-sm"}}, func(l *labtest.Lab) {
			l.Expect("ibqueryerrors", 255, "0 nodes checked", "it has no LID", "no port could be checked")
		})
	})
}
