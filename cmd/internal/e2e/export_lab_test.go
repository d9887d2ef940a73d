//go:build lab

package e2e

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"ibkit/cmd/internal/labtest"
	"ibkit/internal/names/hostlist"
	"ibkit/internal/offline/cables"
)

// TestLabTopologyExport judges each format by what rdma-core's ibnetdiscover sees.
func TestLabTopologyExport(t *testing.T) {
	fabrics := map[string][]string{
		"three-tiers": {"--fattree", "-hosts 40 -radix 8"},
		"mixed":       {"--topology", topologyData + "mixed.topo"},
	}
	if dir := os.Getenv("LAB_TOPOLOGIES"); dir != "" {
		files, _ := filepath.Glob(filepath.Join(dir, "*.topo"))
		for _, file := range files {
			fabrics[filepath.Base(file)] = []string{"--topology", file}
		}
	}
	for name, flags := range fabrics {
		t.Run(name, func(t *testing.T) {
			labtest.Run(t, labtest.Options{Direct: true, Flags: flags}, func(l *labtest.Lab) {
				seen := referenceCabling(l)
				exportedCSV(l, seen)
				exportedDOT(l, seen)
				exportedSlurm(l, seen)
				if name == "three-tiers" {
					exportAfterFaults(l)
				}
			})
		})
	}
}

// cabling is a fabric without its aggregation nodes.
type cabling struct {
	cables []string            // sorted; see cableText
	hosts  map[string][]string // the descriptions of the switches that each first word of an adapter's hangs from
}

func cableText(a, b string) string { return min(a, b) + " " + max(a, b) }

func referenceCabling(l *labtest.Lab) cabling {
	seen := cabling{hosts: map[string][]string{}}
	node := regexp.MustCompile(`^(?:Switch|Ca|Rt)\s+\d+ "(.)-(\w+)"\s+# "(.*)"`)
	port := regexp.MustCompile(`^\[(\d+)\].*?"(.)-(\w+)"\[(\d+)\].*?# .*?"(.*)"`)
	var n []string
	for line := range strings.Lines(l.Must("ref ibnetdiscover")) {
		if match := node.FindStringSubmatch(line); match != nil {
			n = match
		} else if p := port.FindStringSubmatch(line); p != nil && !strings.Contains(n[3]+p[5], "Aggregation Node") {
			seen.cables = append(seen.cables, cableText("0x"+n[2]+"/"+p[1], "0x"+p[3]+"/"+p[4]))
			if words := strings.FieldsFunc(n[3], func(r rune) bool { return r == ' ' || r == '.' }); n[1] == "H" && p[2] == "S" && len(words) > 0 {
				seen.hosts[words[0]] = append(seen.hosts[words[0]], p[5])
			}
		}
	}
	slices.Sort(seen.cables)
	if seen.cables = slices.Compact(seen.cables); len(seen.cables) == 0 {
		l.T.Fatal("rdma-core sees no cable")
	}
	return seen
}

func (c cabling) compare(l *labtest.Lab, form string, got []string) {
	slices.Sort(got)
	if diff := labtest.Diff(strings.Join(got, "\n"), strings.Join(c.cables, "\n")); diff != "" {
		l.T.Errorf("the cables in %s:\n%s", form, diff)
	}
}

func exportedCSV(l *labtest.Lab, seen cabling) {
	list, err := cables.Parse(l.Must("ibkit topology --format csv --output $SCRATCH/plan.csv && cat $SCRATCH/plan.csv"), nil)
	if err != nil {
		l.T.Fatal(err)
	}
	var got []string
	for _, c := range list {
		got = append(got, cableText(fmt.Sprintf("%s/%d", c.A.GUID, c.A.Port), fmt.Sprintf("%s/%d", c.B.GUID, c.B.Port)))
	}
	seen.compare(l, "CSV", got)
	if kinds := planFindings(l); len(kinds) > 0 {
		l.T.Errorf("the fabric differs from its own plan: %v", kinds)
	}
}

func planFindings(l *labtest.Lab) (kinds []string) {
	var report struct {
		Findings []struct {
			Kind string
			Also []string
		}
		Error any
	}
	if l.JSON("check --interval 10ms --plan $SCRATCH/plan.csv", &report); report.Error != nil {
		l.T.Fatal(report.Error)
	}
	for _, f := range report.Findings {
		for _, kind := range append(f.Also, f.Kind) {
			if strings.Contains(kind, "cable") || kind == "missing_node" {
				kinds = append(kinds, kind)
			}
		}
	}
	return kinds
}

func exportedDOT(l *labtest.Lab, seen cabling) {
	edges := l.Must(`ibkit topology --format dot >$SCRATCH/dot &&
		gvpr 'E { printf("%s/%s %s/%s\n", tail.name, taillabel, head.name, headlabel) }' $SCRATCH/dot`)
	var got []string
	for line := range strings.Lines(edges) {
		a, b, _ := strings.Cut(strings.TrimSpace(line), " ")
		got = append(got, cableText(a, b))
	}
	seen.compare(l, "DOT", got)
	if len(got) > 500 { // a layout would take minutes
		return
	}
	if r := l.Shell("dot -Tsvg $SCRATCH/dot"); r.Status != 0 || r.Stderr != "" || strings.Count(r.Stdout, `class="edge"`) != len(got) {
		l.T.Errorf("dot: exit status %d\n%s", r.Status, r.Stderr)
	}
}

// exportedSlurm checks what Slurm needs: unique names, each host once, and a switch above all of them.
func exportedSlurm(l *labtest.Lab, seen cabling) {
	form := regexp.MustCompile(`^SwitchName=([\w-]+) (Nodes|Switches)=(\S+)\n$`)
	listed, children := map[string]int{}, map[string][]string{}
	for line := range strings.Lines(l.Must("ibkit topology")) {
		match := form.FindStringSubmatch(line)
		if match == nil || children[match[1]] != nil {
			l.T.Fatalf("malformed or repeated: %s", line)
		}
		names, err := hostlist.Expand(match[3])
		if err != nil {
			l.T.Fatal(err)
		}
		for _, name := range names {
			if match[2] == "Nodes" {
				listed[name]++
				seen.hangsFrom(l, name, match[1])
				name = "host " + name
			}
			children[match[1]] = append(children[match[1]], name)
		}
	}
	nameless := regexp.MustCompile(`^(MT\d+|localhost|Mellanox)$|[^\w-]`)
	for host := range seen.hosts {
		if listed[host] != 1 && !nameless.MatchString(host) {
			l.T.Errorf("%s is listed %d times", host, listed[host])
		}
	}
	var below func(name string, hosts map[string]bool) int
	below = func(name string, hosts map[string]bool) int {
		if strings.HasPrefix(name, "host ") {
			hosts[name] = true
		} else if children[name] == nil {
			l.T.Fatalf("%s has no line", name)
		}
		for _, child := range children[name] {
			below(child, hosts)
		}
		return len(hosts)
	}
	most := 0
	for name := range maps.Keys(children) {
		most = max(most, below(name, map[string]bool{}))
	}
	if most != len(listed) {
		l.T.Errorf("no switch has more than %d of %d hosts below it", most, len(listed))
	}
}

func (c cabling) hangsFrom(l *labtest.Lab, host, leaf string) {
	letters := func(name string) string { return regexp.MustCompile(`\W`).ReplaceAllString(name, "") }
	if !slices.ContainsFunc(c.hosts[host], func(description string) bool {
		return strings.Contains(leaf, "-sw") || strings.Contains(letters(description), letters(strings.TrimSuffix(leaf, "-hosts")))
	}) {
		l.T.Errorf("%s is under %s, and cabled to %q", host, leaf, c.hosts[host])
	}
}

func exportAfterFaults(l *labtest.Lab) {
	l.Console(`Unlink "H-0002c90300000070"[1]`)
	if len(planFindings(l)) == 0 {
		l.T.Error("check missed a cable of the plan")
	}
	l.Console(`Error "H-0002c90300000030" 100`)
	before := l.Must("cat $SCRATCH/plan.csv")
	l.Expect("topology -f csv --output $SCRATCH/plan.csv", 1, "no answer")
	if l.Must("cat $SCRATCH/plan.csv") != before {
		l.T.Error("the file was replaced with part of the fabric")
	}
	l.Expect("topology --output $SCRATCH/no/such", 1, "cannot write")
}
