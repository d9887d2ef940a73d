//go:build lab

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"ibkit/cmd/internal/labtest"
	"ibkit/fabric"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// torusListing writes switches in rows and columns that each close to a ring, with a host on each. One row is a ring.
func torusListing(t *testing.T, rows, columns int) string {
	var hosts, switches strings.Builder
	at := func(row, column int) int { return (row+rows)%rows*columns + (column+columns)%columns }
	for i := range rows * columns {
		row, column := i/columns, i%columns
		fmt.Fprintf(&hosts, "Hca 1 \"node%d\"\n[1] \"switch%[1]d\"[1]\n\n", i)
		fmt.Fprintf(&switches, "Switch 5 \"switch%d\"\n[1] \"node%[1]d\"[1]\n", i)
		fmt.Fprintf(&switches, "[2] \"switch%d\"[3]\n[3] \"switch%d\"[2]\n", at(row, column+1), at(row, column-1))
		if rows > 1 {
			fmt.Fprintf(&switches, "[4] \"switch%d\"[5]\n[5] \"switch%d\"[4]\n", at(row+1, column), at(row-1, column))
		}
		switches.WriteString("\n")
	}
	return tempText(t, hosts.String()+switches.String())
}

// tempText writes a file that lasts as long as the test.
func tempText(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "text")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// labFabric opens the lab's port for the test itself, and discovers the fabric.
func labFabric(l *labtest.Lab) (*umad.Client, *fabric.Fabric) {
	client, err := umad.Open(umad.DefaultHost(), umad.Config{Writable: true})
	if err != nil {
		l.T.Fatal(err)
	}
	l.T.Cleanup(func() { _ = client.Close() })
	f, err := fabric.Discover(l.T.Context(), client, fabric.DiscoverOptions{})
	if err != nil {
		l.T.Fatal(err)
	}
	return client, f
}

// levelFile asks the SA for the service level of every pair of hosts, and writes them as ibdmchk reads them.
func levelFile(l *labtest.Lab) string {
	client, f := labFabric(l)
	hosts := slices.DeleteFunc(slices.Collect(f.EndPorts()), func(p *fabric.Port) bool { return p.Node.IsSwitch() })
	var file strings.Builder
	for _, from := range hosts {
		for _, to := range hosts {
			pair := mad.PathRecord{SLID: from.LID(), DLID: to.LID()}
			paths, err := umad.Records(l.T.Context(), client, pair, mad.Components(pair, "SLID", "DLID"))
			if len(paths) != 1 {
				l.T.Fatalf("%d paths from %s to %s: %v", len(paths), from, to, err)
			}
			fmt.Fprintln(&file, from.Node.GUID(), to.LID(), paths[0].SL)
		}
	}
	return file.String()
}

// laneFile converts OpenSM's dump of the switches' SL to VL tables for ibdmchk.
func laneFile(dump string) string {
	heading, entry := regexp.MustCompile(`^(\w+).* (0x\w{16}), base LID`), regexp.MustCompile(`^(\d+) +(\d+) +:(.*)`)
	var file strings.Builder
	kind, node := "", ""
	for line := range strings.Lines(dump) {
		if m := heading.FindStringSubmatch(line); m != nil {
			kind, node = m[1], m[2]
		} else if m := entry.FindStringSubmatch(line); m != nil && kind == "Switch" {
			fmt.Fprint(&file, node, " ", m[1], " ", m[2])
			for pair := range slices.Chunk(strings.Fields(m[3]), 2) {
				var first, second int
				_, _ = fmt.Sscan(pair[0]+" "+pair[1], &first, &second)
				fmt.Fprintf(&file, " 0x%x%x", first, second)
			}
			file.WriteString("\n")
		}
	}
	return file.String()
}

func ibdmchkFindsLoop(l *labtest.Lab, options string) bool {
	// It crashes after its verdict.
	out := l.Shell("cd $LAB_RUN; stdbuf -oL ibdmchk -s opensm-subnet.lst -f opensm.fdbs -m opensm.mcfdbs " + options).Stdout
	found := strings.Contains(out, "credit loops in routing")
	if found == strings.Contains(out, "no credit loops") {
		l.T.Fatalf("ibdmchk gave no verdict:\n%s", out)
	}
	return found
}

// sameFromSnapshot checks that a default snapshot gives the findings, the skipped checks and the verdict of the fabric.
func sameFromSnapshot(l *labtest.Lab, args string) {
	l.T.Helper()
	var live, replayed struct {
		Verdict  string
		Findings []struct{ Kind, Severity, Subject, Summary string }
		Coverage struct{ Skipped []struct{ Check string } }
	}
	l.Must("rm -f $SCRATCH/s.ibsnap; ibkit snapshot --interval 1ms $SCRATCH/s.ibsnap")
	l.JSON("check --interval 1ms "+args, &live)
	l.JSON("check --from $SCRATCH/s.ibsnap "+args, &replayed)
	if fmt.Sprint(live) != fmt.Sprint(replayed) {
		l.T.Errorf("live: %+v\nfrom a snapshot: %+v", live, replayed)
	}
}

func TestLabCheckCreditLoops(t *testing.T) {
	const (
		root    = "0x200000" // the first switch of a listing that has no GUIDs
		oneLane = "qos_sl2vl 0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0"
	)
	// These say what each case is there for. The judge is ibdmchk.
	const none, brokenByLanes, loop = "no loop", "a loop that lanes break", "a loop"
	for _, c := range []struct{ shape, engine, settings, want string }{
		{"tree", "minhop", "", none},
		{"tree", "updn", "", none},
		{"tree", "ftree", "", none},
		{"tree", "dfsssp", "", none},
		{"tree", "nue", "", none},
		{"tree", "lash", "", none},
		{"ring", "minhop", "", loop},
		{"ring", "updn", "", none},
		{"ring", "ftree", "", loop}, // it leaves what is no tree to minhop
		{"ring", "dfsssp", "", brokenByLanes},
		{"ring", "nue", "", none},
		{"ring", "lash", "", brokenByLanes},
		{"ring", "lash", oneLane, loop},
		{"torus", "minhop", "", loop},
		{"torus", "updn", "", none},
		{"torus", "ftree", "", loop},
		{"torus", "dfsssp", "", brokenByLanes},
		{"torus", "dfsssp", oneLane, loop},
		{"torus", "nue", "nue_max_num_vls 4", brokenByLanes},
		{"torus", "lash", "", brokenByLanes},
	} {
		option, _, _ := strings.Cut(c.settings, " ")
		t.Run(strings.TrimSuffix(c.shape+"-"+c.engine+"-"+option, "-"), func(t *testing.T) {
			flags := map[string][]string{
				"tree":  {"--fattree", "-hosts 12 -radix 4"},
				"ring":  {"--topology", torusListing(t, 1, 6)},
				"torus": {"--topology", torusListing(t, 3, 5)},
			}[c.shape]
			opensm := "-Q -D 0x43 -R " + c.engine + " -F " + tempText(t, c.settings+"\n")
			if c.engine == "updn" && c.shape != "tree" {
				opensm += " -a " + tempText(t, root+"\n")
			}
			labtest.Run(t, labtest.Options{Direct: true, Flags: append(flags, "--opensm", opensm)}, func(l *labtest.Lab) {
				if c.engine != "ftree" || c.shape == "tree" {
					l.Must("grep -q '" + c.engine + " tables configured' $LAB_RUN/osm.log")
				}
				l.Must(`for i in $(seq 300); do [ -e $LAB_RUN/opensm.mcfdbs ] && break; sleep 0.1; done`)
				levels, lanes := tempText(l.T, levelFile(l)), tempText(l.T, laneFile(l.Must("cat $LAB_RUN/opensm-sl2vl.dump")))
				judged := none
				if ibdmchkFindsLoop(l, "-c "+levels+" -d "+lanes) {
					judged = loop
				} else if ibdmchkFindsLoop(l, "") {
					judged = brokenByLanes
				}
				if judged != c.want {
					l.T.Errorf("ibdmchk finds %s, but the case is meant to have %s", judged, c.want)
				}
				out := l.Ours("check --interval 1ms").Stdout
				if strings.Contains(out, "(credit_loop)") != (judged == loop) || strings.Contains(out, "skipped  credit loops") {
					l.T.Errorf("ibdmchk finds %s:\n%s", judged, out)
				}
				if c.shape == "ring" {
					sameFromSnapshot(l, "")
				}
			})
		})
	}
}
