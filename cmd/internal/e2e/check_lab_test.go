//go:build lab

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"ibkit/cmd/internal/labtest"
	"ibkit/fabric"
	"ibkit/internal/fabrictest"
	"ibkit/umad/mad"
)

// The fabric of 32 hosts has eight leaves, with hosts on ports 1 to 4 and a spine on each of 5 to 8.
var checkTree = []string{"--fattree", "-hosts 32"}

func checkGUID(n int) string { return fmt.Sprintf("%016x", 0x0002c90300000000+n<<4) }
func checkHost(n int) string { return `"H-` + checkGUID(n) + `"` }
func checkLeaf(n int) string { return `"S-` + checkGUID(32+n) + `"` }

func checkSpine(n int) string { return checkLeaf(8 + n) }

// checkLID asks rdma-core for the LID of a switch.
func checkLID(l *labtest.Lab, name string) string {
	return strings.TrimSpace(l.Must(`ref ibswitches | sed -n 's/.*"` + name + `".* lid \([0-9]*\).*/\1/p'`))
}

func resweep(l *labtest.Lab) { l.Must(`kill -HUP $(cat $LAB_RUN/opensm.pid)`) }

// awaitSweep does something that makes OpenSM sweep, and waits until a sweep has ended well.
func awaitSweep(l *labtest.Lab, cause func()) {
	l.T.Helper()
	const sweeps = `grep -c 'SUBNET UP' $LAB_RUN/osm.log`
	before := l.Must(sweeps)
	cause()
	await(l.T, func() string { return fmt.Sprint(l.Must(sweeps) != before) }, "true")
}

// settlesOn waits for OpenSM, until check has exactly one finding of warning or above that is of that kind and
// holds the texts; without a kind, until the fabric is healthy.
func settlesOn(l *labtest.Lab, args, kind string, texts ...string) {
	l.T.Helper()
	for deadline := time.Now().Add(40 * time.Second); time.Now().Before(deadline); time.Sleep(200 * time.Millisecond) {
		if kind == "" && l.Ours("check --interval 1ms "+args).Status == 0 || kind != "" && notOneFault(faultsFound(l, args), kind, texts) == nil {
			return
		}
	}
	if kind == "" {
		l.T.Fatalf("the fabric is not healthy:\n%s", l.Ours("check -v "+args).Stdout)
	}
	wantOneFault(l, args, kind, texts...)
}

func TestLabCheckCabling(t *testing.T) {
	labtest.Run(t, labtest.Options{Direct: true, Flags: checkTree}, func(l *labtest.Lab) {
		l.Must("ref ibnetdiscover >$SCRATCH/plan.topo && ibkit snapshot $SCRATCH/plan.ibsnap && ibkit topology -f csv >$SCRATCH/plan.csv")
		unlink := func(port string) string { return "Unlink " + port }
		link := func(a, b string) string { return "Link " + a + " " + b }
		at := func(node string, port int) string { return fmt.Sprintf("%s[%d]", node, port) }
		change := func(commands ...string) {
			l.Console(commands...)
			resweep(l)
		}
		planned := func(kind string, texts ...string) {
			t.Helper()
			for _, plan := range []string{"topo", "ibsnap", "csv"} {
				settlesOn(l, "--plan $SCRATCH/plan."+plan, kind, texts...)
			}
		}
		planned("")

		change(unlink(at(checkLeaf(3), 6)))
		settlesOn(l, "", "missing_uplinks", "leaf003[6] should be cabled to spine002[3]")
		planned("missing_cable", "leaf003[6] - spine002[3]")

		change(unlink(at(checkLeaf(5), 7)), link(at(checkLeaf(3), 6), at(checkLeaf(5), 7)))
		settlesOn(l, "", "same_tier_link", "leaf003[6] - leaf005[7]")

		change(unlink(at(checkLeaf(3), 6)), link(at(checkLeaf(3), 6), at(checkSpine(3), 5)), link(at(checkLeaf(5), 7), at(checkSpine(2), 3)))
		planned("cables_swapped", "spine002[3]")
		if found := faultsFound(l, ""); !strings.Contains(fmt.Sprint(found), "uneven_uplinks") {
			t.Errorf("no uneven uplinks in %+v", found)
		}

		change(unlink(at(checkLeaf(3), 6)), unlink(at(checkLeaf(5), 7)), link(at(checkLeaf(3), 6), at(checkSpine(2), 3)), link(at(checkLeaf(5), 7), at(checkSpine(3), 5)))
		for _, off := range []struct{ node, name, tier string }{{checkSpine(4), "spine004", "spine"}, {checkLeaf(6), "leaf006", "leaf"}} {
			change(unlink(off.node))
			settlesOn(l, "", "missing_switch", "a "+off.tier+" switch")
			planned("missing_node", off.name)
			change("ReLink " + off.node)
			settlesOn(l, "", "")
		}

		change(unlink(checkHost(32)))
		settlesOn(l, "", "")
		l.Must("ref ibnetdiscover >$SCRATCH/plan.topo")
		change(unlink(checkHost(9)), link(at(checkHost(9), 1), at(checkLeaf(8), 4)))
		settlesOn(l, "--plan $SCRATCH/plan.topo", "cable_misplaced", "node0009")
		change(unlink(checkHost(9)), link(at(checkHost(9), 1), at(checkLeaf(3), 1)), link(at(checkHost(32), 1), at(checkLeaf(8), 4)))
		settlesOn(l, "--plan $SCRATCH/plan.topo", "extra_cable", "node0032")
	})
}

// OpenSM sweeps only when it is told to, so that it does not mend what is planted.
func TestLabCheckNodesAndStates(t *testing.T) {
	labtest.Run(t, labtest.Options{Direct: true, Flags: append([]string{"--opensm", "-s 0"}, checkTree...)}, func(l *labtest.Lab) {
		leaf := checkLID(l, "leaf004")
		mend := func(commands ...string) {
			t.Helper()
			l.Console(commands...)
			awaitSweep(l, func() { resweep(l) })
			settlesOn(l, "", "")
		}
		l.Console("Error " + checkHost(7) + " 100")
		wantOneFault(l, "", "silent_node", "leaf002[3] - node0007 HCA-1")
		l.Console("Error "+checkHost(7)+" 0", "Error "+checkSpine(3)+" 100")
		wantOneFault(l, "", "silent_node", "spine003", "its 8 links")
		resweep(l)
		time.Sleep(time.Second)
		settlesOn(l, "", "silent_node", "8 links")
		mend("Error " + checkSpine(3) + " 0")

		l.Console("Error " + checkHost(7) + " 100 1") // ClassPortInfo, and so its counters
		l.Expect("check --interval 1ms", 3, "127 of 128 ports read", "counters of node0007 HCA-1: no answer")
		mend("Error " + checkHost(7) + " 0")

		l.Must("ref ibportstate " + leaf + " 6 vls 1")
		wantOneFault(l, "", "link_mismatch", "leaf004[6] - spine002[4]", "VLs (1 against 8)")
		mend()

		l.Must("ref ibportstate " + leaf + " 2 down")
		wantOneFault(l, "", "link_stuck", "leaf004[2] - node0014")
		mend()

		l.Console("Baselid " + checkHost(20) + "[1] 65535")
		wantOneFault(l, "", "missing_lid", "node0020")
		mend()
		l.Console("Baselid " + checkHost(20) + "[1] " + leaf)
		wantOneFault(l, "", "duplicate_lid", "node0020", "leaf004")
		mend()

		l.Console("Guid " + checkHost(20) + " 0x" + checkGUID(10))
		wantOneFault(l, "", "duplicate_guid", "node0010", "node0020")
		mend("Guid " + checkHost(20) + " 0x" + checkGUID(20))

		l.Must("ref ibportstate " + leaf + " 7 disable")
		wantOneFault(l, "", "port_disabled", "leaf004[7]")
	})
}

func TestLabCheckSince(t *testing.T) {
	labtest.Run(t, labtest.Options{Direct: true, Flags: checkTree}, func(l *labtest.Lab) {
		const since = "--since $SCRATCH/before"
		for _, c := range []struct {
			place, kind string
			texts       []string
		}{
			{checkLeaf(2) + "[3]", "missing_node", []string{"node0007 HCA-1", "it was connected to leaf002[3]"}},
			{checkLeaf(3) + "[6]", "missing_cable", []string{"leaf003[6] - spine002[3]", "3 of 4 uplinks"}},
			{checkSpine(4), "missing_node", []string{"spine004", "leaf001[8]"}},
			{checkLeaf(6), "missing_node", []string{"leaf006", "spine001[6]", "node0021"}},
		} {
			l.Must("ibkit snapshot $SCRATCH/before")
			settlesOn(l, since, "")
			l.Console("Unlink " + c.place)
			resweep(l)
			settlesOn(l, since, c.kind, append(c.texts, "in the snapshot")...)
			settlesOn(l, since+" --plan $SCRATCH/before", c.kind, "plan")
			l.Console("ReLink " + c.place)
			resweep(l)
			settlesOn(l, "", "")
		}
	})
}

// checkFirmware has every node tell the version 20.39.1036, since ibsim has no vendor class.
const checkFirmware = "-noise 0a:0017 -patch 0a:0017:10:101b -patch 0a:0017:76:00000014000000270000040c"

// ibsim keeps no MTU that is set, so the wire changes what one node says.
func TestLabCheckOddNodes(t *testing.T) {
	for name, c := range map[string]struct{ patch, ref, shows, kind, measures string }{
		"firmware": {"0a:0017:80:0000001f@lid20", "vendstat -N 20", "20.31.1036", "firmware_outlier", "[{firmware 0 20.31.1036 20.39.1036}]"},
		"mtu":      {"01:0015:36:20@lid65535+0103", "smpquery -D pi 0,1,3", "..512", "link_mismatch", "[{mtu 2048  } {mtu 512  } {group_mtu 512  }]"},
	} {
		t.Run(name, func(t *testing.T) {
			// rdma-core asks for ClassPortInfo first, and all boards need one PSID.
			wire := checkFirmware + " -noise 0a:0001 -patch 0a:0017:56:4d545f30303030303030323233000000 -patch " + c.patch
			labtest.Run(t, labtest.Options{Wire: wire, Flags: checkTree}, func(l *labtest.Lab) {
				if out := l.Must("ref " + c.ref); !strings.Contains(out, c.shows) {
					t.Fatalf("rdma-core does not see it:\n%s", out)
				}
				node := "node0003"
				if name == "firmware" {
					node = strings.TrimSpace(l.Must(`ref smpquery nd 20 | sed 's/.*\.\.//'`))
				}
				wantOneFault(l, "", c.kind, node, c.measures)
			})
		})
	}
}

func TestLabCheckCounters(t *testing.T) {
	wire := "-noise 04:0010 -patch 04:0010:2:ff " + checkFirmware // ibsim has no PortSamplesControl
	labtest.Run(t, labtest.Options{Wire: wire, Flags: checkTree}, func(l *labtest.Lab) {
		set := func(node string, port int, counter string, value int) {
			l.Console(fmt.Sprintf("PerformanceSet %s[%d] PortCounters.%s=%d", node, port, counter, value))
		}
		const since = "--since $SCRATCH/before"
		before := func() { l.Must("ibkit snapshot $SCRATCH/before") }
		// ibsim hands what is sent to OpenSM's adapter to OpenSM.
		l.Expect("check --interval 1ms", 0, "128 of 128 ports read", "BER below")

		before()
		set(checkSpine(2), 3, "SymbolErrorCounter", 500)
		wantOneFault(l, since, "link_errors", "leaf003[6] - spine002[3]", "500 symbol errors", "[{{spine002 3} SymbolErrorCounter 500}]")
		l.Expect("check --interval 1ms", 0, "old_errors")
		l.Must("ibkit snapshot $SCRATCH/after")
		l.Expect("check --from $SCRATCH/after "+since, 1, "500 symbol errors")
		l.Expect("check --from $SCRATCH/after", 3, "only one sample")
		l.Expect("check --from $SCRATCH/before --since $SCRATCH/after", 3, "check that the first sample is older")

		before()
		set(checkLeaf(2), 1, "LinkDownedCounter", 2)
		set(checkHost(5), 1, "LinkDownedCounter", 2)
		wantOneFault(l, since, "link_flapping", "node0005", "twice")

		before()
		set(checkLeaf(2), 2, "LinkDownedCounter", 1)
		l.Console("PerformanceSet " + checkHost(6) + "[1] PortCountersExtended.PortRcvPkts=0")
		l.Expect("check "+since, 0, "node0006: it seems to have restarted")

		before()
		set(checkLeaf(7), 4, "PortXmitDiscards", 31)
		wantOneFault(l, since, "packets_dropped", "31 discarded packets at leaf007[4]")

		before()
		set(checkLeaf(7), 4, "PortXmitWait", 2_000_000_000)
		l.Expect("check "+since, 0, "leaf007[4] > node0028 HCA-1[1]", "(congestion)")

		set(checkLeaf(1), 5, "PortRcvErrors", 65535)
		wantOneFault(l, "", "counter_saturated", "PortRcvErrors has stopped at 65,535")
		l.Must("echo 'silence counter_saturated leaf001[5]' >$SCRATCH/settings")
		l.Expect("check --interval 1ms --settings $SCRATCH/settings", 0, "1 silenced")

		l.Trace()
		l.Ours("check --interval 1ms")
		if sets := l.Sets(); len(sets) > 0 {
			t.Errorf("check sent %+v", sets)
		}
	})
}

func TestLabCheckManagers(t *testing.T) {
	t.Run("none", func(t *testing.T) {
		labtest.Run(t, labtest.Options{Direct: true, Flags: []string{"--no-sm"}}, func(l *labtest.Lab) {
			wantOneFault(l, "", "no_master_sm", "24 links wait")
		})
	})
	t.Run("one that stops", func(t *testing.T) {
		labtest.Run(t, labtest.Options{Direct: true}, func(l *labtest.Lab) {
			l.Must("kill $(cat $LAB_RUN/opensm.pid)")
			settlesOn(l, "", "no_master_sm", "the last one ran on node0001")
			l.Console("Unlink " + checkHost(2))
			wantOneFault(l, "", "local_port_down", "node0002")
		})
	})
	// Two OpenSMs soon agree, so the wire has the standby say that it is master.
	t.Run("two", func(t *testing.T) {
		labtest.Run(t, labtest.Options{Wire: "-patch 01:0020:20:03"}, func(l *labtest.Lab) {
			second := l.Command(`cd $SCRATCH && SIM_HOST=H-` + checkGUID(9) + ` IBSIM_SOCKNAME=${IBSIM_SOCKNAME%-wire} LD_PRELOAD=$LAB_PRELOAD OSM_CACHE_DIR=. OSM_TMP_DIR=. exec opensm -f osm.log`)
			if err := second.Start(); err != nil {
				t.Fatal(err)
			}
			defer func() { _, _ = second.Process.Kill(), second.Wait() }()
			settlesOn(l, "", "several_master_sms", "node0001", "node0009")
		})
	})
}

// A rate or a name is planted in the listing that ibsim starts from.
func TestLabCheckBuiltWrong(t *testing.T) {
	slow := func(p *fabric.Port, width mad.Width, speed mad.Speed) {
		p.SetLink(width, speed)
		p.Peer.SetLink(width, speed)
	}
	for name, c := range map[string]struct {
		plant      func(*fabrictest.Tree)
		kind, text string
	}{
		"narrow": {func(tree *fabrictest.Tree) { slow(tree.Leaves[2].Port(6), mad.Width1x, mad.HDR) }, "link_degraded", "runs at 1x HDR"},
		"slow":   {func(tree *fabrictest.Tree) { slow(tree.Hosts[9].Port(1), mad.Width4x, mad.EDR) }, "link_degraded", "runs at 4x EDR"},
		"rails": {func(tree *fabrictest.Tree) {
			a, b := tree.Hosts[5], tree.Hosts[9]
			a.Description, b.Description = b.Description, a.Description
		}, "wrong_rail", "gpu02"},
		"adapter": {func(tree *fabrictest.Tree) { tree.Silence(tree.Hosts[21]) }, "missing_adapter", "gpu06"},
		"uneven": {func(tree *fabrictest.Tree) {
			tree.Silence(tree.Leaves[7])
			for _, n := range tree.Hosts[28:] {
				tree.Silence(n)
			}
			for i, n := range tree.Hosts {
				n.Description = new(mad.MakeText(fmt.Sprintf("node%d HCA-1", i)))
			}
			fabric.Connect(tree.Leaves[2].Port(5), tree.Spines[1].Port(8))
		}, "uneven_uplinks", "2 to spine002"},
	} {
		t.Run(name, func(t *testing.T) {
			tree := fabrictest.FatTree(fabrictest.Options{Hosts: 32})
			for i, n := range tree.Hosts {
				n.Description = new(mad.MakeText(fmt.Sprintf("gpu%02d mlx5_%d", i/16*4+i%4+1, i/4%4)))
			}
			c.plant(tree)
			tree.Fabric.Index()
			path := filepath.Join(t.TempDir(), "topology")
			if err := os.WriteFile(path, []byte(labtest.InProcess(tree, "ibnetdiscover").Stdout), 0o600); err != nil {
				t.Fatal(err)
			}
			labtest.Run(t, labtest.Options{Direct: true, Flags: []string{"--topology", path}}, func(l *labtest.Lab) {
				wantOneFault(l, "", c.kind, c.text)
			})
		})
	}
}

func TestLabCheckHealthy(t *testing.T) {
	for name, flags := range map[string][]string{
		"small": nil, "three tiers": {"--fattree", "-hosts 70"}, "lmc": {"--opensm", "--lmc 2"}, "fdr": {"--fattree", "-hosts 30 -radix 12 -rate 4xFDR"},
	} {
		t.Run(name, func(t *testing.T) {
			labtest.Run(t, labtest.Options{Direct: true, Flags: flags}, func(l *labtest.Lab) { l.Expect("check --interval 1ms", 0, "healthy") })
		})
	}
}
