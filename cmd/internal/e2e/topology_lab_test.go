//go:build lab

package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"ibkit/cmd/internal/labtest"
)

const (
	topologyData = "testdata/topology/"
	topologyMap  = " --node-name-map " + topologyData + "names"
)

// topologyFilters returns what makes the output of a command line comparable with rdma-core's, whose nodes
// and chassis come in the order in which they were found.
func topologyFilters(line string) []labtest.Filter {
	words := strings.Fields(line)
	given := func(options ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(options, word) })
	}
	// The lone empty line is what is left of a fatal error.
	varying := labtest.Filter{Pattern: `^(# Topology file|# Total MADs|DR path).*\n|\A\n\z`}
	switch {
	case words[0] == "iblinkinfo" && !given("-l", "--line"):
		return []labtest.Filter{varying, labtest.Sorted(`^([<>] )?(Switch|CA|Router): `)}
	case words[0] != "ibnetdiscover" || given("-p", "--ports", "-l", "-H", "-S", "-R"):
		return []labtest.Filter{varying, labtest.Sorted(`^.`)}
	case given("-g"):
		numbers := labtest.Filter{Pattern: `Chassis \d+`, Replacement: "Chassis N"}
		return []labtest.Filter{varying, numbers, labtest.Sorted(`\n(Chassis N|Non-Chassis)`, `\n# (Spine|Line|Chassis)`, `\nvendid`)}
	}
	return []labtest.Filter{varying, labtest.Sorted(`\n([<>] )?vendid`)}
}

func topologyLive(l *labtest.Lab, lines ...string) {
	l.T.Helper()
	for _, line := range lines {
		if want := l.SameLive(line, topologyFilters(line)...); want.Status > 128 && want.Status != 255 {
			l.T.Errorf("%s: rdma-core crashed", line)
		}
	}
}

func topologyRecorded(l *labtest.Lab, lines ...string) {
	l.T.Helper()
	for _, line := range lines {
		l.Same(line, topologyFilters(line)...)
	}
}

// topologyWhole compares each form of the whole fabric, and passes a cache file each way.
func topologyWhole(l *labtest.Lab) {
	l.T.Helper()
	topologyLive(l, "ibnetdiscover -f -m", "ibnetdiscover -p", "ibnetdiscover -l", "iblinkinfo -p", "iblinkinfo -l", "ibnodes")
	if grouped := l.Ours("ibnetdiscover -g").Stdout; !strings.Contains(grouped, "\nChassis 256 ") {
		topologyLive(l, "ibnetdiscover -g")
	} else { // rdma-core's numbers wrap, and it repeats chassis in place of others
		const nodes = ` | grep -E '^(Switch|Ca|Rt)\s' | sort`
		topologyEqual(l, "ibnodes", "ibkit ibnetdiscover -g"+nodes, "ref ibnetdiscover"+nodes)
	}
	l.Must("ref ibnetdiscover --cache $SCRATCH/theirs && ibkit ibnetdiscover --cache $SCRATCH/ours")
	for _, line := range []string{"ibnetdiscover -f -m", "iblinkinfo -p"} {
		topologyLive(l, line+" --load-cache $SCRATCH/theirs")
		topologyEqual(l, line, "ref "+line+" --load-cache $SCRATCH/ours", "ref "+line+" --load-cache $SCRATCH/theirs")
	}
}

// topologyEqual checks that two shell lines print the same, if that is sorted as the output of form is.
func topologyEqual(l *labtest.Lab, form, got, want string) {
	l.T.Helper()
	filters := topologyFilters(form)
	if problem := labtest.Diff(labtest.Filtered(l.Must(got), filters), labtest.Filtered(l.Must(want), filters)); problem != "" {
		l.T.Errorf("%s against %s: %s", got, want, problem)
	}
}

// topologyCache returns a committed cache file of rdma-core's, which a recording run makes anew.
func topologyCache(l *labtest.Lab, name string) string {
	path := topologyData + name + ".cache"
	if os.Getenv("LAB_RECORD") != "" {
		l.Must("ref ibnetdiscover --cache " + path)
	}
	return path
}

func topologyOf(name string, flags ...string) labtest.Options {
	return labtest.Options{Flags: append(flags, "--topology", topologyData+name+".topo")}
}

// topologyFaults pulls a cable, moves a host, silences another and disables a port.
func topologyFaults(l *labtest.Lab) {
	l.Console(`Unlink "S-0002c90300000110"[4]`, `Unlink "S-0002c90300000100"[8]`, `Error "H-0002c90300000070" 100`,
		`Unlink "S-0002c90300000120"[1]`, `Link "S-0002c90300000120"[4] "H-0002c90300000060"[2]`)
	l.Must("ref ibportstate -D 0,1,7,2 4 disable")
}

func TestLabTopologyOptions(t *testing.T) {
	labtest.Run(t, topologyOf("mixed", "--opensm", "--lmc 1"), func(l *labtest.Lab) {
		topologyWhole(l)
		topologyLive(l, "ibnetdiscover -H -o 1", "ibnetdiscover -S -P 1 -t 500 -y 0 -Y 0 -e", "ibnetdiscover -R", "ibnetdiscover -S -p",
			"ibnetdiscover -s -l -g -H -S -R -p -P 1", "ibnetdiscover --ports"+topologyMap, "ibnetdiscover"+topologyMap,
			"iblinkinfo --line --switches-only", "iblinkinfo -n 9 -o 3 -s 2", "ibswitches -P 1 -t 500 -y 0", "ibhosts", "ibrouters",
			"ibnetdiscover -C none", "iblinkinfo -C none", "ibhosts -C none", "iblinkinfo -D 0,1,5 -t 500", "iblinkinfo -G 5")
		topologyLive(l, "iblinkinfo -D 0", "iblinkinfo -D 0,1", "iblinkinfo -D 0,1,7 -l", "iblinkinfo -D 0,1 --cas-only",
			"iblinkinfo -S 0x0002c90300000110", "iblinkinfo -G 0x0002c90300000021", "iblinkinfo -D 0,1,7 -a -n 9")
		// Here rdma-core names the port by which it entered the switch.
		l.Expect("iblinkinfo -G 0x0002c90300000032", 0, `   3[  ] "leaf02"`)
		l.Expect("iblinkinfo -D 0,1,3", 0, `   3[  ] "leaf01"`)
		l.Expect("iblinkinfo -G 5 --strict", 1, "no port has the GUID")
		for args, nodes := range map[string]int{"-n 1": 2, "-n 2": 6, "-D 0,1,7 -a": 4, "-G 0x0002c90300000041 -a": 2, "-D 0,1,5 -a": 14} {
			var result struct{ Nodes []struct{} }
			if l.JSON("iblinkinfo "+args, &result); len(result.Nodes) != nodes {
				t.Errorf("iblinkinfo %s: %d nodes, want %d", args, len(result.Nodes), nodes)
			}
		}

		firstSightings := ` ibnetdiscover -s | grep -o -- '-> new .*} portnum [0-9]*' | sed 's/Adapter {0002c90300000030.*//' | sort`
		topologyEqual(l, "ibnodes", "ibkit"+firstSightings, "ref"+firstSightings)
		topologyEqual(l, "ibnetdiscover", "ibkit ibnetdiscover $SCRATCH/ours.topo && cat $SCRATCH/ours.topo", "ref ibnetdiscover")
		l.Must("ref ibnetdiscover -g $SCRATCH/theirs.topo")
		topologyLive(l, "ibswitches $SCRATCH/ours.topo", "ibnodes $SCRATCH/theirs.topo", "ibrouters $SCRATCH/theirs.topo", "ibhosts $SCRATCH/none")
		if a, b := l.Must("ibkit ibnetdiscover -s -o 1 | grep -v generated"), l.Must("ibkit ibnetdiscover -s -o 16 | grep -v generated"); a != b {
			t.Errorf("the output depends on the window: %s", labtest.Diff(a, b))
		}
		if sets := l.Sets(); len(sets) > 0 {
			t.Errorf("queries sent Sets: %v", sets)
		}
	})
}

// OpenSM leaves after one sweep, so that the fabric holds still and the moved link stays in Init.
func TestLabTopologyFaults(t *testing.T) {
	labtest.Run(t, topologyOf("mixed", "--opensm", "--once"), func(l *labtest.Lab) {
		good := topologyCache(l, "mixed")
		l.Must("ibkit ibnetdiscover --cache $SCRATCH/good")
		topologyFaults(l)
		bad := topologyCache(l, "faulty")
		topologyWhole(l)
		topologyLive(l, "iblinkinfo -d", "iblinkinfo --diff $SCRATCH/good", "ibnetdiscover --diff $SCRATCH/good")

		r := l.Expect("iblinkinfo", 0, "Down/Disabled", "Initialize/  LinkUp", "Port not available", `the node behind "old leaf #3" (0x0002c90300000120) port 2`)
		if !regexp.MustCompile(`src/query_smp.c:\d+; umad \(DR path .* Attr .*\) bad status\s+110; Connection timed out`).MatchString(r.Stderr) {
			t.Errorf("no line for monitors in: %s", r.Stderr)
		}
		for line, status := range map[string]int{"ibnetdiscover": 255, "iblinkinfo": 1, "ibhosts": 255} {
			var result struct {
				Nodes []struct{}
				Gaps  []struct{ Via struct{ Port int } }
			}
			if r := l.JSON(line+" --strict", &result); r.Status != status || len(result.Nodes) == 0 || len(result.Gaps) != 1 || result.Gaps[0].Via.Port != 2 {
				t.Errorf("%s --strict: status %d, %+v", line, r.Status, result)
			}
		}

		for _, args := range []string{"-f -m", "-g", "-p", "-l" + topologyMap, topologyMap, "--diff " + good, "-f --diff " + good + " --diffcheck CA,port", "--diff " + good + " --diffcheck sw,router"} {
			topologyRecorded(l, "ibnetdiscover --load-cache "+bad+" "+args)
		}
		for _, args := range []string{
			"-p", "-l" + topologyMap, "-d", "--cas-only", "--switches-only -d -l", "-S 0x0002c90300000110", "-D 0", "-d --filterdownports " + good,
			"--diff " + good, "-l --diff " + good, "--diff " + good + " --diffcheck state", "--diff " + good + " --diffcheck port,lid,nodedesc --switches-only",
			"--diff none", "--filterdownports none",
		} {
			topologyRecorded(l, "iblinkinfo --load-cache "+bad+" "+args)
		}
		topologyRecorded(l, "ibnetdiscover --load-cache "+good+" --diff "+bad, "iblinkinfo --load-cache "+good+" --diff "+bad,
			"ibnetdiscover --load-cache none", "iblinkinfo --load-cache none", "ibnetdiscover --diffcheck x", "iblinkinfo --diffcheck x",
			"ibnetdiscover -h", "iblinkinfo -h", "ibnodes "+topologyData+"none")
	})
}

// Without a subnet manager, ports are in Init and have other LIDs than in the committed cache.
func TestLabTopologyUnmanaged(t *testing.T) {
	labtest.Run(t, topologyOf("mixed", "--no-sm"), func(l *labtest.Lab) {
		topologyWhole(l)
		good := topologyData + "mixed.cache"
		topologyLive(l, "iblinkinfo -G 0x0002c90300000110", "iblinkinfo --diff "+good, "ibnetdiscover --diffcheck ca,router,lid --diff "+good,
			"iblinkinfo --diffcheck port,lid --cas-only --diff "+good)
		l.Console(`Unlink "H-0002c90300000020"[1]`)
		topologyLive(l, "ibnetdiscover", "iblinkinfo", "ibhosts")
	})
}

// ibsim knows no speed above HDR, so the wire writes one into each PortInfo.
func TestLabTopologyFastLinks(t *testing.T) {
	const extended = "-patch 01:0015:22:c0 "
	for speed, wire := range map[string]string{
		"NDR": extended + "-patch 01:0015:62:8f",
		"XDR": extended + "-patch 01:0015:56:29 -patch 01:0015:60:1c308f",
	} {
		t.Run(speed, func(t *testing.T) {
			labtest.Run(t, labtest.Options{Wire: wire}, func(l *labtest.Lab) {
				topologyWhole(l)
				l.Expect("ibnetdiscover", 0, "4x"+speed)
			})
		})
	}
}

func TestLabTopologyChassis(t *testing.T) {
	labtest.Run(t, topologyOf("chassis"), func(l *labtest.Lab) {
		topologyWhole(l)
		topologyEqual(l, "ibnodes", "ref ibnetdiscover -g | ibkit ibnodes /dev/stdin", "ref ibnodes")
		topologyRecorded(l, "ibnetdiscover -g --load-cache "+topologyCache(l, "chassis"))
	})
}

func TestLabTopologyKernel(t *testing.T) {
	options := topologyOf("mixed")
	options.Kernel = true
	labtest.Run(t, options, func(l *labtest.Lab) {
		topologyLive(l, "ibnetdiscover -f -C vhca0 -P 1", "iblinkinfo", "iblinkinfo -G 0x0002c90300000110", "ibnodes -C vhca1")
	})
}

// LAB_TOPOLOGIES names a directory of listings from real sites, each in a file called NAME.topo.
func TestLabTopologySites(t *testing.T) {
	if os.Getenv("LAB_TOPOLOGIES") == "" {
		t.Skip("LAB_TOPOLOGIES is not set")
	}
	files, err := filepath.Glob(filepath.Join(os.Getenv("LAB_TOPOLOGIES"), "*.topo"))
	if err != nil || len(files) == 0 {
		t.Fatalf("no listings in LAB_TOPOLOGIES: %v", err)
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			labtest.Run(t, labtest.Options{Direct: true, Flags: []string{"--topology", file}}, func(l *labtest.Lab) {
				topologyWhole(l)
				topologyLive(l, "ibnodes '"+file+"'")
				sameErrors(l, "--skip-sl --counters")
				sameTables(l, "dump_fts 1 50")
			})
		})
	}
}

func TestLabIbcacheedit(t *testing.T) {
	labtest.Run(t, labtest.Options{}, func(l *labtest.Lab) {
		const files = " " + topologyData + "mixed.cache $SCRATCH/"
		for _, edits := range []string{
			"", "--switchguid 0x0002c90300000110:0xabc0", "--caguid 0x0002c90300000030:0xabc0", "--sysimgguid 0x0002c90300000040:0xabc0",
			"--portguid 0x0002c90300000110:0x0002c90300000110:0xabc0", "--portguid 0xabc0:0x0002c90300000032:0xabc2 --caguid 0x0002c90300000030:0xabc0",
		} {
			l.Must("ref ibcacheedit " + edits + files + "theirs && ibkit ibcacheedit " + edits + files + "ours")
			for _, show := range []string{"ibnetdiscover -f", "iblinkinfo -l"} {
				// rdma-core leaves the old port GUID in a switch's NodeInfo.
				topologyEqual(l, show, "ref "+show+" --load-cache $SCRATCH/ours", "ref "+show+" --load-cache $SCRATCH/theirs | sed 's/abc0(2c90300000110)/abc0(abc0)/'")
				topologyEqual(l, show, "ibkit "+show+" --load-cache $SCRATCH/theirs", "ibkit "+show+" --load-cache $SCRATCH/ours")
			}
		}
		for _, args := range []string{
			"--switchguid 0x0002c90300000030:1", "--caguid 0x0002c90300000110:1", "--sysimgguid 1:2", "--portguid 1:2:3", "--portguid 0x0002c90300000030:2:3",
			"--caguid 1", "--portguid 1:2", "-h",
		} {
			l.Same("ibcacheedit " + args + " " + topologyData + "mixed.cache /dev/full/new")
		}
		topologyRecorded(l, "ibcacheedit", "ibcacheedit none", "ibcacheedit none /dev/full/new")
	})
}
