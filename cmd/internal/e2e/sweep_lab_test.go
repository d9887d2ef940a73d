//go:build lab

package e2e

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"ibkit/cmd/internal/labtest"
	"ibkit/fabric"
	"ibkit/umad"
)

// A fat tree of 128 hosts, 16 leaves and 8 spines.
var sweepTree = []string{"--fattree", "-hosts 128 -radix 16"}

const sweepTreeNodes = 152

// sweepID is the ibsim name of the nth node of a generated fat tree: hosts, then leaves, then spines.
func sweepID(kind rune, n int) string {
	return fmt.Sprintf(`"%c-%016x"`, kind, 0x0002c90300000000+n<<4)
}

// sweepGaps is the part of a result that all sweeping commands share.
type sweepGaps struct {
	Gaps []struct {
		Node *struct{ Description string }
		Via  *struct {
			Description string
			Port        int
		}
		Attribute string
		Error     struct{ Kind string }
	}
	Duplicates []struct {
		GUID  string
		Nodes []struct{ Description string }
	}
	Summary struct {
		Nodes int `json:"nodes_checked"`
		Ports int `json:"ports_checked"`
	}
}

// pressure is the most requests of a class that were in flight, and held by one agent.
func pressure(trace []labtest.Traced, class string) (inFlight, held int) {
	for _, r := range trace {
		if r.Class == class {
			inFlight, held = max(inFlight, r.InFlight), max(held, r.Held)
		}
	}
	return inFlight, held
}

func TestLabSweepIsGentle(t *testing.T) {
	// The service time is long, so that a busy machine does not make an answer look late.
	labtest.Run(t, labtest.Options{Flags: sweepTree, Wire: "-service 10ms"}, func(l *labtest.Lab) {
		for options, window := range map[string]int{"": 16, "-o 5": 5, "-o 24": 24} {
			// If the machine stalls the wire, its answers are late, and late requests rightly leave the window.
			var trace []labtest.Traced
			for range 3 {
				l.Expect("ibqueryerrors --skip-sl --data -t 20000 "+options, 0, fmt.Sprint(sweepTreeNodes, " nodes checked"))
				trace = l.Trace()
				smps, _ := pressure(trace, "81")
				if queries, _ := pressure(trace, "04"); smps == window && queries >= 64 && queries <= 128 {
					break
				}
			}
			if inFlight, held := pressure(trace, "81"); inFlight != window || held != 2 {
				t.Errorf("%q: %d SMPs in flight and %d on one node, want %d and 2", options, inFlight, held, window)
			}
			if inFlight, held := pressure(trace, "04"); inFlight < 64 || inFlight > 128 || held != 4 {
				t.Errorf("%q: %d counter queries in flight and %d on one node, want up to 128 and 4", options, inFlight, held)
			}
			asked, crossings := map[labtest.Traced]bool{}, 0
			for _, r := range trace {
				if r.InFlight, r.Held = 0, 0; asked[r] || r.Method != "01" {
					t.Fatalf("%q: asked twice, or not a Get: %v", options, r)
				}
				if asked[r] = true; r.Class == "81" && r.Attribute == "0011" {
					crossings++
				}
			}
			if cables := 2 * 128; crossings != 1+cables {
				t.Errorf("%q: %d requests for NodeInfo, want one for each of %d cables and the start", options, crossings, cables)
			}
		}
	})
}

func TestLabSweepNamesSilentNodes(t *testing.T) {
	labtest.Run(t, labtest.Options{Flags: sweepTree, Wire: "-timeout 200ms"}, func(l *labtest.Lab) {
		l.Console("Error "+sweepID('H', 11)+" 100", "Error "+sweepID('H', 20)+" 100 21", "Error "+sweepID('S', 128+16)+" 100")
		var got sweepGaps
		r := l.JSON("ibqueryerrors", &got)
		// Eight cables lead to the last leaf, and the host without PortInfo has no known LID either.
		if r.Status != 0 || got.Summary.Nodes != sweepTreeNodes-2-1-8 || len(got.Gaps) != 1+2+8 {
			t.Fatalf("exit status %d: %+v", r.Status, got)
		}
		if g := got.Gaps[1]; g.Node != nil || g.Via.Description != "leaf002" || g.Via.Port != 3 || g.Error.Kind != "timeout" {
			t.Errorf("the silent host is %+v", g)
		}
		for _, pattern := range []string{
			`(?m)^src/query_smp\.c:\d+; umad \(DR path slid 0; dlid 0; 0,1,9,2,3 Attr 0x11:0\) bad status 110; Connection timed out$`,
			`the node behind "leaf002" \(0x\w+\) port 3: `, `"node0020 HCA-1" \(0x\w+\) port 1, behind "leaf003" \(0x\w+\) port 4: PortInfo`,
		} {
			if !regexp.MustCompile(pattern).MatchString(r.Stderr) {
				t.Errorf("no %s in:\n%s", pattern, r.Stderr)
			}
		}
		l.Expect("ibqueryerrors --strict", 255, "## Summary", "--strict")
	})
}

func TestLabSweepStopsOnInterrupt(t *testing.T) {
	labtest.Run(t, labtest.Options{Flags: sweepTree, Wire: "-service 300ms"}, func(l *labtest.Lab) {
		// Uninterrupted, this would take over a minute.
		began := time.Now()
		r := l.Shell(`TERM=xterm script -qec "timeout --foreground --preserve-status -s INT 4 ibkit ibqueryerrors -t 9000" /dev/null`)
		if r.Status != 128+int(syscall.SIGINT) || time.Since(began) > 20*time.Second {
			t.Errorf("exit status %d after %s", r.Status, time.Since(began))
		}
		if !regexp.MustCompile(`(?s)discovering: \d+ of \d+ requests.*\r\x1b\[Kibqueryerrors: interrupted`).MatchString(r.Stdout) {
			t.Errorf("the terminal shows %q", r.Stdout)
		}
	})
}

func TestLabSweepOverLossyKernel(t *testing.T) {
	options := labtest.Options{Kernel: true, Flags: []string{"--fattree", "-hosts 48 -radix 12"}, Wire: "-loss 0.02 -queue 2"}
	labtest.Run(t, options, func(l *labtest.Lab) {
		for range 2 {
			// ibsim counts as discards what the kernel asks of the SA before there are routes.
			l.Expect("ibqueryerrors --strict --data -s PortXmitDiscards", 0, "62 nodes checked", "216 ports checked")
		}
		l.Expect("dump_fts --strict", 0, "62 valid lids dumped")
		if found := strings.Count(l.Must("ibkit ibnetdiscover --strict --ports"), "' - '"); found != 2*96 {
			t.Errorf("found %d ends of cables", found)
		}
		if !strings.Contains(fmt.Sprint(l.Trace()), "true") {
			t.Error("the wire lost nothing")
		}

		client := sweepClient(t)
		unplug := sync.OnceFunc(func() { l.Must("kill $(cat $LAB_RUN/vhca0.pid)") })
		_, err := fabric.Discover(t.Context(), client, fabric.DiscoverOptions{Options: fabric.Options{Progress: func(fabric.Progress) { unplug() }}})
		if !errors.Is(err, umad.ErrDeviceRemoved) {
			t.Errorf("unplugging the adapter gave %v", err)
		}
	})
}

func sweepClient(t *testing.T) *umad.Client {
	client, err := umad.Open(umad.DefaultHost(), umad.Config{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = client.Close() })
	return client
}

func TestLabSweepOfOddNodes(t *testing.T) {
	options := labtest.Options{Flags: []string{"--topology", "testdata/sweep/odd.topo", "--opensm", "--lmc 2"}}
	labtest.Run(t, options, func(l *labtest.Lab) {
		l.Console(`PerformanceSet "S-0002c90300000100"[200] PortCounters.LinkDownedCounter=3`, `PerformanceSet "R-0002c90300000050"[1] PortCounters.VL15Dropped=4`)
		for _, args := range []string{"-r", "--router -r", "--ca"} {
			sameErrors(l, args)
		}
		f, err := fabric.Discover(t.Context(), sweepClient(t), fabric.DiscoverOptions{})
		if err != nil || len(f.Gaps) > 0 || len(f.Nodes) != 7 {
			t.Fatal(f, err)
		}
		second := f.Node(0x0002c90300000030).Port(2)
		if second.LMC() != 2 || f.PortByLID(second.LID()+3) != second || second.Route().Path != "\x01\xc8\x03" {
			t.Errorf("%s has LID %d, LMC %d and %s", second, second.LID(), second.LMC(), second.Route())
		}
		if engine := f.Node(0x0002c90300000040); !engine.IsAggregationNode() || engine.Port(1).Peer.Number != 254 {
			t.Errorf("%s is not an aggregation node on port 254", engine)
		}

		l.Must("kill -KILL $(cat $LAB_RUN/opensm.pid)")
		l.Console(`Baselid "H-0002c90300000040"[1] 65535`)
		var got sweepGaps
		if r := l.JSON("ibqueryerrors --skip-sl", &got); r.Status != 1 || got.Summary.Nodes != 6 || len(got.Gaps) != 1 || got.Gaps[0].Error.Kind != "no_sm" {
			t.Errorf("with LID 65535: exit status %d: %+v", r.Status, got)
		}
	})
}

func TestLabSweepKeepsTwinsApart(t *testing.T) {
	labtest.Run(t, labtest.Options{}, func(l *labtest.Lab) {
		l.Must("kill -KILL $(cat $LAB_RUN/opensm.pid)")
		l.Console("Guid "+sweepID('H', 9)+" 0x0002c90300000050", "Guid "+sweepID('S', 15)+" 0x0002c903000000e0")
		var got sweepGaps
		r := l.JSON("ibqueryerrors --skip-sl", &got)
		if want := "[{0x0002c90300000050 [{node0005 HCA-1} {node0009 HCA-1}]} {0x0002c903000000e0 [{leaf002} {leaf003}]}]"; fmt.Sprint(got.Duplicates) != want {
			t.Errorf("duplicates are %v, want %s", got.Duplicates, want)
		}
		if got.Summary.Nodes != 19 || len(got.Gaps) > 0 || !strings.Contains(r.Stderr, `"node0009 HCA-1" behind "leaf003"`) {
			t.Errorf("%+v\n%s", got, r.Stderr)
		}
	})
}

func TestLabSweepOfAChangingFabric(t *testing.T) {
	labtest.Run(t, labtest.Options{Flags: sweepTree, Wire: "-service 5ms"}, func(l *labtest.Lab) {
		spine := sweepID('S', 128+16+1)
		for _, moment := range []int{30, 150, 350, 600} {
			unlink := sync.OnceFunc(func() { l.Console("Unlink " + spine) })
			f, err := fabric.Discover(t.Context(), sweepClient(t), fabric.DiscoverOptions{Options: fabric.Options{Progress: func(p fabric.Progress) {
				if p.Done >= moment {
					unlink()
				}
			}}})
			if err != nil {
				t.Fatal(err)
			}
			// Seven other spines still lead everywhere.
			hosts := slices.DeleteFunc(slices.Clone(f.Nodes), func(n *fabric.Node) bool { return !n.IsHost() || n.Name() == "" || n.Port(1).Info == nil })
			if len(hosts) != 128 || len(f.Duplicates()) > 0 {
				t.Errorf("a spine went after %d requests: %d hosts, duplicates %v, gaps %v", moment, len(hosts), f.Duplicates(), f.Gaps)
			}
			l.Console("ReLink " + spine)
		}
	})
}
