//go:build lab

package e2e

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"ibkit/cmd/internal/labtest"
	"ibkit/fabric"
	"ibkit/internal/lists"
	"ibkit/internal/offline/source"
	"ibkit/internal/tool/blame"
)

// tracedPair is two hosts, and the cables that rdma-core's ibtracert shows between them, both ways.
type tracedPair struct {
	a, b   string
	cables map[string]bool
}

func cableName(ends ...string) string { return strings.Join(slices.Sorted(slices.Values(ends)), " - ") }

func tracedPairs(l *labtest.Lab) (pairs []*tracedPair) {
	hosts := regexp.MustCompile(`(?m)^CA +(\d+) `).FindAllStringSubmatch(l.Must("ref ibnetdiscover -p"), -1)
	var wanted strings.Builder
	for _, from := range hosts {
		for _, to := range hosts {
			if from[1] != to[1] {
				fmt.Fprintln(&wanted, from[1], to[1])
			}
		}
	}
	writeScratch(l, "ports", wanted.String())
	start, hop := regexp.MustCompile(`^From ca .*"(.*)"`), regexp.MustCompile(`^\[(\d+)\] -> .*\[(\d+)\] lid .*"(.*)"`)
	byHosts := map[string]*tracedPair{}
	var from, at string
	var cables []string
	for line := range strings.Lines(l.Must("timeout 300 ref ibtracert --ports-file $SCRATCH/ports")) {
		if m := start.FindStringSubmatch(line); m != nil {
			from, at, cables = m[1], m[1], nil
		} else if m := hop.FindStringSubmatch(line); m != nil {
			cables, at = append(cables, cableName(at+"["+m[1]+"]", m[3]+"["+m[2]+"]")), m[3]
		} else if key := cableName(from, at); strings.HasPrefix(line, "To ca") {
			if byHosts[key] == nil {
				byHosts[key] = &tracedPair{from, at, map[string]bool{}}
				pairs = append(pairs, byHosts[key])
			}
			maps.Copy(byHosts[key].cables, lists.Set(cables))
		}
	}
	if len(pairs) == 0 || len(pairs) != len(hosts)*(len(hosts)-1)/2 {
		l.T.Fatalf("ibtracert gave %d pairs among %d hosts", len(pairs), len(hosts))
	}
	return pairs
}

func writeScratch(l *labtest.Lab, name, text string) {
	if err := os.WriteFile(filepath.Join(l.Dir, name), []byte(text), 0o600); err != nil {
		l.T.Fatal(err)
	}
}

func (p *tracedPair) crosses(cables ...string) bool {
	return slices.ContainsFunc(cables, func(cable string) bool { return p.cables[cable] })
}

// singledOut reports whether no other set of at most as many cables gives the same results as the bad ones.
func singledOut(tested []*tracedPair, cables, bad []string) bool {
	failed, passed := lists.Split(tested, func(p *tracedPair) bool { return p.crosses(bad...) })
	open := lists.Filter(cables, func(c string) bool {
		return !slices.ContainsFunc(passed, func(p *tracedPair) bool { return p.cables[c] })
	})
	answers := 0
	for i, first := range open {
		for _, second := range open[i:] {
			fits := len(bad) == 2 || first == second
			if fits && lists.All(failed, func(p *tracedPair) bool { return p.crosses(first, second) }) {
				answers++
			}
		}
	}
	return len(failed) > 0 && answers == 1
}

func snapshotWithTables(l *labtest.Lab) *fabric.Fabric {
	l.Must("ibkit snapshot $SCRATCH/fabric.ibsnap")
	file, err := source.Load(filepath.Join(l.Dir, "fabric.ibsnap"))
	if err != nil {
		l.T.Fatal(err)
	}
	f, client, err := file.AtLastSample(l.T.Context(), false)
	if err != nil {
		l.T.Fatal(err)
	}
	defer client.Close()
	if _, err := fabric.ReadUnicast(l.T.Context(), client, f.Switches(), fabric.TableOptions{}); err != nil {
		l.T.Fatal(err)
	}
	return f
}

// leaders returns the first suspect of each rank, sorted.
func leaders(r *blame.Result) (names []string) {
	for _, s := range r.Suspects {
		if s.Rank > len(names) {
			names = append(names, cableName(strings.Split(s.Subject, " - ")...))
		}
	}
	return slices.Sorted(slices.Values(names))
}

func TestLabBlame(t *testing.T) {
	labtest.Run(t, labtest.Options{Direct: true, Flags: []string{"--fattree", "-hosts 40 -radix 8"}}, func(l *labtest.Lab) {
		pairs, f := tracedPairs(l), snapshotWithTables(l)
		cables := slices.Sorted(slices.Values(lists.Distinct(lists.FlatMap(pairs, func(p *tracedPair) []string {
			return slices.Collect(maps.Keys(p.cables))
		}))))
		const trials = 200
		for count, percent := range map[int]int{1: 99, 2: 90} {
			random, decided, right := rand.New(rand.NewPCG(1, uint64(count))), 0, 0
			for range trials {
				bad := lists.Map(random.Perm(len(cables))[:count], func(i int) string { return cables[i] })
				tested := lists.Map(random.Perm(len(pairs))[:60+random.IntN(300)], func(i int) *tracedPair { return pairs[i] })
				if !singledOut(tested, cables, bad) {
					continue
				}
				table := strings.Join(lists.Map(tested, func(p *tracedPair) string {
					return p.a + "," + p.b + "," + map[bool]string{true: "fail", false: "pass"}[p.crosses(bad...)]
				}), "\n")
				input := new(blame.Input)
				if err := input.Read(t.Context(), strings.NewReader(table), "table"); err != nil {
					t.Fatal(err)
				}
				decided++
				if slices.Equal(leaders(blame.Explain(input, blame.Scene{Fabric: f})), slices.Sorted(slices.Values(bad))) {
					right++
				}
				if decided == 1 { // and once through the command, on the live fabric
					writeScratch(l, "pairs.csv", table)
					l.Expect("blame --interval 1ms $SCRATCH/pairs.csv", 0, strings.Split(bad[0], " - ")...)
				}
			}
			t.Logf("%d bad: the pairs single them out in %d of %d trials, and they are first in %d", count, decided, trials, right)
			if decided < trials/4 || 100*right < percent*decided {
				t.Errorf("that is below %d%%, or too few trials", percent)
			}
		}
	})
}
