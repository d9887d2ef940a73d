package listing_test

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ibkit/fabric"
	"ibkit/internal/classic/ibnetdiscover"
	"ibkit/internal/classic/nodeview"
	"ibkit/internal/fabrictest"
	"ibkit/internal/fault"
	"ibkit/internal/offline/listing"
	"ibkit/umad/mad"
)

func topology(f *fabric.Fabric, style ibnetdiscover.Style) string {
	var text strings.Builder
	ibnetdiscover.Map{Scene: nodeview.New(f, nil)}.WriteTopology(&text, style, style.Full)
	return text.String()
}

func report(f *fabric.Fabric) string {
	var text strings.Builder
	ibnetdiscover.Map{Scene: nodeview.New(f, nil)}.WritePorts(&text)
	return text.String()
}

func parse(t *testing.T, text string) *fabric.Fabric {
	t.Helper()
	f, err := listing.Parse([]byte(text))
	if err != nil {
		t.Fatalf("%v, reading:\n%s", err, text)
	}
	return f
}

func sortedLines(text string) []string { return slices.Sorted(strings.Lines(text)) }

func TestRoundTrip(t *testing.T) {
	for seed := range uint64(200) {
		f := fabrictest.Random(seed)
		text := topology(f, ibnetdiscover.Style{Grouped: seed&1 != 0, Full: seed&2 != 0})
		if got, want := fabrictest.Outline(parse(t, text)), fabrictest.Outline(f); got != want {
			t.Fatalf("seed %d: read\n%s\nwant\n%s", seed, got, want)
		}
		again := parse(t, report(f))
		if !slices.Equal(sortedLines(report(again)), sortedLines(report(f))) || len(again.Nodes) != len(f.Nodes) || again.Start.GUID != f.Start.GUID {
			t.Fatalf("seed %d: read\n%s\nwant\n%s", seed, report(again), report(f))
		}
	}
}

func TestPasted(t *testing.T) {
	const banner = "Last login: Fri from 10.0.0.1\n[1]+  Done  opensm\nSwitch 2 is down\n[root@host ~]# ibnetdiscover\nibwarn: [7] mad_rpc: failed\n"
	f := fabrictest.FatTree(fabrictest.Options{}).Fabric
	for kind, text := range map[listing.Kind]string{listing.Topology: topology(f, ibnetdiscover.Style{}), listing.Ports: report(f)} {
		want := fabrictest.Outline(parse(t, text))
		for name, pasted := range map[string]string{
			"banner and prompt": strings.Repeat(banner, 100) + text + "[root@host ~]# ",
			"Windows":           "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"),
			"tabs as spaces":    strings.ReplaceAll(text, "\t", "    "),
			"no tabs":           strings.ReplaceAll(text, "\t", ""),
			"indented":          strings.ReplaceAll(text, "\n", " \n  "),
			"no empty lines":    strings.ReplaceAll(text, "\n\n", "\n"),
			"word processor":    strings.NewReplacer(`"`, "”", "'", "’", " - ", " – ").Replace(text),
			"colours":           strings.ReplaceAll(text, "HDR", "\x1b[01;31m\x1b[KHDR\x1b[m"),
		} {
			if got := listing.Detect([]byte(pasted)); got != kind {
				t.Errorf("%s: kind %d, want %d", name, got, kind)
			}
			if got := fabrictest.Outline(parse(t, pasted)); got != want {
				t.Errorf("%s: read\n%s\nwant\n%s", name, got, want)
			}
		}
	}
}

func cables(f *fabric.Fabric) (count int) {
	for range f.Links() {
		count++
	}
	return count
}

func TestNeverSilentlySmaller(t *testing.T) {
	f := fabrictest.FatTree(fabrictest.Options{Hosts: 3, Radix: 4}).Fabric
	for _, text := range []string{topology(f, ibnetdiscover.Style{}), report(f)} {
		var damaged []string
		for cut := range len(text) {
			damaged = append(damaged, text[:cut], text[cut:], text[:cut]+text[cut+1:])
		}
		for line := range strings.Lines(text) {
			damaged = append(damaged, strings.Replace(text, line, "", 1))
		}
		for _, text := range damaged {
			got, err := listing.Parse([]byte(text))
			switch {
			case err == nil && (len(got.Nodes) < len(f.Nodes) || cables(got) != cables(f)):
				t.Fatalf("%d nodes and %d cables from:\n%s", len(got.Nodes), cables(got), text)
			case err != nil && listing.Detect([]byte(text)) != listing.None && !strings.HasPrefix(err.Error(), "line "):
				t.Fatalf("no line in %q", err)
			}
		}
	}
}

const pair = `# Initiated from node 0000000000000020 port 0000000000000021
switchguid=0x10(10)
Switch	4 "S-0000000000000010"		# "leaf" base port 0 lid 65535 lmc 0
[1]	"H-0000000000000020"[1](21) 		# "host" lid 5 4xNDR

Ca	2 "H-0000000000000020"		# "host"
[1](21) 	"S-0000000000000010"[1]		# lid 5 lmc 0 "leaf" lid 65535 4xNDR
`

func TestErrors(t *testing.T) {
	changed := func(old, replacement string) string { return strings.Replace(pair, old, replacement, 1) }
	for want, text := range map[string]string{
		"line 4: a port that":                     changed("[1]\t", "[5]\t"),
		"line 4: expected a link speed":           changed("4xNDR", "4xN"),
		"line 3: expected a LID":                  changed("65535", "65536"),
		"line 3: expected the GUID":               changed("=0x10", "=0x11"),
		"line 4: this cable leads to the port":    changed("[1](21)", "[1](22)"),
		"line 4: this cable leads to port 2":      changed("[1](21)", "[2](21)"),
		"line 4: a port of no node":               changed("Switch", "Swtch"),
		"line 1: the listing was made on":         changed("node 0000000000000020", "node 30"),
		"line 8: a second listing":                pair + pair,
		"line 8: the listing ends":                pair + "vendid=0x2c9\n",
		"line 8: no cables lead":                  pair + `Ca 1 "H-0000000000000030" # "stray"`,
		"more ports than any subnet has":          strings.Repeat("Switch 255 \"S-10\" # \"\"\n", fabric.MaxPorts/256+1),
		"it holds no output of ibnetdiscover":     "CA 'mlx5_0'\n",
		"line 2: the names differ":                "SW 1 1 0x10 4x NDR - CA 2 1 0x21 ( 'a' - 'b' )\nCA 2 1 0x21 4x NDR - SW 1 1 0x10 ( 'b' - 'c' )",
		"line 1: the report ends without a cable": "SW 1 1 0x10 4x ??? 'a'",
	} {
		if _, err := listing.Parse([]byte(text)); !errors.Is(err, fault.BadInput) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestWhatIsNotListedStaysUnknown(t *testing.T) {
	f := parse(t, pair)
	leaf := f.Node(0x10)
	if want := (mad.Link{Width: mad.Width4x, Speed: mad.NDR}); leaf.Port(1).Link() != want || leaf.Port(1).LID() != mad.PermissiveLID {
		t.Errorf("link %+v, LID %d", leaf.Port(1).Link(), leaf.Port(1).LID())
	}
	if leaf.Port(2).Info != nil || leaf.Port(1).Info.PortState != 0 || f.Node(0x20).Port(2) != nil || f.Unknown != fabric.UnknownSettings {
		t.Error("the graph claims more than the listing says")
	}
	if !parse(t, report(f)).Unknown.Has(fabric.UnknownIdentity) {
		t.Error("a ports report claims to know node GUIDs")
	}
}

func TestDuplicateGUIDsStayApart(t *testing.T) {
	tree := fabrictest.FatTree(fabrictest.Options{})
	tree.Hosts[5].Info.NodeGUID = tree.Hosts[2].GUID()
	tree.Fabric.Index()
	if f := parse(t, topology(tree.Fabric, ibnetdiscover.Style{})); len(f.Nodes) != len(tree.Fabric.Nodes) || len(f.Duplicates()) != 1 {
		t.Errorf("%d nodes, duplicates %v", len(f.Nodes), f.Duplicates())
	}
}

func TestOrder(t *testing.T) {
	rank := map[string]int{"Switch": 1, "Ca": 2, "Rt": 3}
	var keys []string
	for line := range strings.Lines(topology(fabrictest.Random(3), ibnetdiscover.Style{})) {
		if words := strings.Fields(line); len(words) > 2 && rank[words[0]] != 0 {
			keys = append(keys, fmt.Sprint(rank[words[0]], words[2]))
		}
	}
	if len(keys) < 3 || !slices.IsSorted(keys) {
		t.Errorf("nodes are not in order of type and GUID: %v", keys)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(pair)
	f.Add(topology(fabrictest.Random(1), ibnetdiscover.Style{Grouped: true, Full: true}))
	f.Add(report(fabrictest.Random(2)))
	f.Fuzz(func(t *testing.T, text string) {
		first, err := listing.Parse([]byte(text))
		if err != nil || len(first.Duplicates()) > 0 {
			return
		}
		if again := parse(t, topology(first, ibnetdiscover.Style{Grouped: true})); len(again.Nodes) != len(first.Nodes) || cables(again) != cables(first) {
			t.Errorf("read\n%s\nand then\n%s", fabrictest.Outline(first), fabrictest.Outline(again))
		}
	})
}

func bigTree() *fabric.Fabric {
	return fabrictest.FatTree(fabrictest.Options{Hosts: 4400, Radix: 40, Unrouted: true}).Fabric
}

// BenchmarkParse also reads the listings of real sites, if LAB_TOPOLOGIES names a directory of them.
func BenchmarkParse(b *testing.B) {
	inputs := map[string][]byte{"generated": []byte(topology(bigTree(), ibnetdiscover.Style{}))}
	if dir := os.Getenv("LAB_TOPOLOGIES"); dir != "" {
		files, _ := filepath.Glob(filepath.Join(dir, "*.topo"))
		for _, file := range files {
			inputs[filepath.Base(file)], _ = os.ReadFile(file) // Parse reports an empty one
		}
	}
	for name, data := range inputs {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(data)))
			for b.Loop() {
				if _, err := listing.Parse(data); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func BenchmarkWriteTopology(b *testing.B) {
	f := bigTree()
	for b.Loop() {
		ibnetdiscover.Map{Scene: nodeview.New(f, nil)}.WriteTopology(io.Discard, ibnetdiscover.Style{}, false)
	}
}
