//go:build lab

package e2e

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"ibkit/cmd/internal/labtest"
)

// In the default fabric, the hosts are 0x…10 to 0x…c0, the leaves 0x…d0 to 0x…f0, and the spines follow.
const (
	routesLeaf  = "0x0002c903000000d0"
	routesSpine = "0x0002c90300000100"
	routesNear  = "0x0002c90300000011"
	routesFar   = "0x0002c903000000c1"
)

// sameTables compares dump_fts table by table. Two routes of one length may lead to a switch, and the
// tools need not choose the same.
func sameTables(l *labtest.Lab, line string) {
	l.T.Helper()
	route := regexp.MustCompile(`dlid 0; 0[0-9,]*`)
	tables := func(r labtest.Result) string {
		list := strings.SplitAfter(route.ReplaceAllStringFunc(r.Stdout, func(s string) string { return fmt.Sprint(strings.Count(s, ","), " hops") }), "dumped \n")
		slices.Sort(list)
		return fmt.Sprintln(strings.Join(list, ""), "exit", r.Status)
	}
	want := tables(l.Ref(line))
	if diff := labtest.Diff(tables(l.Ours(line)), want); diff != "" || !strings.Contains(want, "dumped") {
		l.T.Errorf("%s: %s", line, diff)
	}
}

func TestLabRoutes(t *testing.T) {
	for name, flags := range map[string][]string{"lmc0": nil, "lmc2": {"--opensm", "--lmc 2"}} {
		t.Run(name, func(t *testing.T) {
			labtest.Run(t, labtest.Options{Flags: flags}, func(l *labtest.Lab) {
				for _, args := range []string{"-D 0,1", "-a -D 0,1 0 9", "-n -G " + routesSpine, "-an -D 0,1,5", "-n -D 0,1 4 0xa", "-n -D 0,1 30 2",
					"-D 0,1 6 9 --node-name-map testdata/routes.map", "-M -D 0,1", "-Mv -D 0,1 0xc000 0xc003 -a", "-D 0", "-t 50 999", ""} {
					l.Same("ibroute " + args)
				}
				for _, args := range []string{"", "-a", "-n", "5 12", "-M", "-Man 0xc000 0xc021", "--node-name-map testdata/routes.map"} {
					sameTables(l, "dump_fts "+args)
				}
				for _, args := range []string{routesNear + " " + routesFar, "-n " + routesFar + " " + routesNear, routesSpine + " " + routesFar,
					routesFar + " " + routesLeaf, routesNear + " " + routesNear, "0x0002c90300000021 " + routesFar + " -v", routesNear + " 0x1234", routesNear,
					"--ports-file testdata/routes.pairs --node-name-map testdata/routes.map"} {
					l.Same("ibtracert -G " + args)
				}
				l.Same("ibtracert 1 999")
				l.SameLive("ibtracert -f 1 999")
				l.Expect("ibtracert 'node0001 HCA-1' leaf003", 0, `To switch {0x0002c903000000f0}`)
				l.Expect("dump_mfts", 0, "Multicast mlids")
				l.Expect("dump_lfts.sh -n", 0, "Unicast lids")
				if sets := l.Sets(); len(sets) > 0 {
					t.Errorf("queries sent Sets: %v", sets)
				}
			})
		})
	}
}

func TestLabRoutesOnNoise(t *testing.T) {
	labtest.Run(t, labtest.Options{Wire: "-noise 01:0019 -noise 01:001b", Flags: []string{"--fattree", "-hosts 40 -radix 36"}}, func(l *labtest.Lab) {
		for _, args := range []string{"-n", "-an", "-M 0xc01e 0xc022", "-Mn 0xc01e 0xc022"} {
			l.Same("ibroute -D 0,1 " + args)
		}
		l.SameLive("ibroute -D 0,1 -a")
	})
}

func TestLabRoutesWithFaults(t *testing.T) {
	labtest.Run(t, labtest.Options{}, func(l *labtest.Lab) {
		l.Must(`kill -STOP $(cat $LAB_RUN/opensm.pid)`)
		l.Console(`Error "H-0002c903000000c0" 100`, `Unlink "S-0002c903000000e0"[1]`)
		sameTables(l, "dump_fts")
		anyRoute := labtest.Filter{Pattern: `dlid 0; 0[0-9,]*`}
		l.Same("dump_fts", anyRoute, labtest.Sorted(`^Unicast`))
		l.Same("dump_fts -Ma 0xc000 0xc001", anyRoute, labtest.Sorted(`^Multicast`))
		l.Same("ibroute -D 0,1")
		l.Expect("ibroute -D 0,1 --strict", 255, "19 valid lids", "mad_rpc: _do_madrpc failed; dport (Lid ", "the node at LID ", "(gaps: 2)")
		l.Expect("dump_fts --strict", 255, "bad status 110", `"leaf003"`)
		unknown := regexp.MustCompile(`(0x\w+) \d+ : \(unknown`).FindAllStringSubmatch(l.Ours("ibroute -D 0,1").Stdout, -1)
		if len(unknown) != 2 {
			t.Fatalf("want the unplugged host and the silent one, got %q", unknown)
		}
		var causes string
		for _, match := range unknown {
			lid := match[1]
			l.Same("ibtracert -f 1 " + lid)
			l.Same("ibtracert 1 " + lid)
			causes += l.Expect("ibtracert -f 1 "+lid, 255).Stderr
		}
		for _, cause := range []string{`"leaf002" (0x0002c903000000e0) port 1, which is down`, "the node behind"} {
			if strings.Count(causes, cause) != 1 {
				t.Errorf("want %q once in:\n%s", cause, causes)
			}
		}

		l.Console(`Error "S-0002c90300000100" 100 25`) // its forwarding table alone
		l.Expect("ibroute -D 0,1,5", 255, "LinearForwardingTable", "no forwarding table could be read")
		l.Expect("dump_fts -n", 0, "0 valid lids dumped", `"spine001"`)
		l.Expect("ibfindnodesusing leaf001 5", 255, `cannot read the forwarding table of "spine001"`)
		if r := l.Expect("check_lft_balance -v", 0, "Usage: spine002", `warning: "spine001"`); strings.Contains(r.Stdout, "spine001") {
			t.Errorf("a table that was not read is judged:\n%s", r.Stdout)
		}

		l.Console(`Error "S-0002c90300000100" 100 18`) // the size of its table
		if r := l.Ours("dump_fts"); strings.Count(r.Stderr, "SwitchInfo from") != 1 {
			t.Errorf("want one warning:\n%s", r.Stderr)
		}
		l.Console(`Error "S-0002c903000000d0" 100`) // the nearest switch
		for _, command := range []string{"dump_fts", "check_lft_balance"} {
			l.Expect(command, 255, "no forwarding table could be read")
		}
	})
}

// Every switch sends the LIDs from 10 up out of port 5: from the first leaf to the first spine, on to the
// fifth leaf, and back to that spine.
func TestLabRouteLoop(t *testing.T) {
	options := labtest.Options{Wire: "-patch 01:0019:10:" + strings.Repeat("05", 54), Flags: []string{"--fattree", "-hosts 20"}}
	labtest.Run(t, options, func(l *labtest.Lab) {
		const line = "ibtracert -G 0x0002c90300000021 0x0002c903000001d0"
		l.Expect(line, 255, "loops: it comes back to \"spine001\"")
		if status := l.Ref(line).Status; status != 255 {
			t.Errorf("rdma-core exits with %d", status)
		}
	})
}

// Every switch forwards the first group to ports 1 to 5.
func TestLabMulticastTrace(t *testing.T) {
	labtest.Run(t, labtest.Options{Wire: "-patch 01:001b:0:003e"}, func(l *labtest.Lab) {
		want := `From ca 0x2c90300000010 port 1 lid 1-1 "node0001 HCA-1"
[1] -> switch {0x0002c903000000d0}[1]
[5] -> switch {0x0002c90300000100}[1]
[3] -> switch {0x0002c903000000f0}[5]
[4] -> ca {0x0002c903000000c0}[1]
To ca 0x2c903000000c0 port 1 lid `
		l.Expect("ibtracert -n -m 0xc000 -G "+routesNear+" "+routesFar, 0, want)
		l.Expect("ibtracert -m 0xc001 -G "+routesNear+" "+routesFar, 255, "does not join")
		l.Expect("ibtracert -m 5 1 2", 255, "out of range")
	})
}
