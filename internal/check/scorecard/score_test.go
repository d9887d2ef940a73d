package scorecard

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"text/tabwriter"

	"ibkit/fabric"
	"ibkit/internal/check"
	"ibkit/internal/check/report"
	"ibkit/internal/fabrictest"
	"ibkit/internal/lists"
	"ibkit/umad/mad"
)

var (
	trials = flag.Int("trials", len(planters), "how many fabrics to plant faults on; a fifth as many sound ones are checked too")
	first  = flag.Uint64("first", 0, "the seed of the first trial")
	only   = flag.Int64("seed", -1, "run only the trial with this seed, and print its report")
)

// fault is what was planted, and what the operator must be told of it.
type fault struct {
	what   string // the name of its planter
	kind   string
	isNote bool // a note is enough
	// A finding is in the right place if it names any of these.
	ports map[spot]bool
	nodes map[mad.GUID]bool
	hosts []string
	// anywhere is for a fault of the whole subnet.
	anywhere bool
}

type spot struct {
	node mad.GUID
	port mad.PortNum
}

func newFault(kind string) *fault {
	return &fault{kind: kind, ports: map[spot]bool{}, nodes: map[mad.GUID]bool{}}
}

// on adds both ends of some links to the place.
func (f *fault) on(links ...*fabric.Port) *fault {
	for _, p := range slices.Concat(links, peers(links)) {
		if p != nil {
			f.ports[spot{p.Node.GUID(), p.Number}] = true
		}
	}
	return f
}

// at adds whole nodes to the place.
func (f *fault) at(nodes ...*fabric.Node) *fault {
	for _, n := range nodes {
		f.nodes[n.GUID()] = true
		if n.IsHost() {
			f.hosts = append(f.hosts, hostOf(n))
		}
	}
	return f
}

func (f *fault) note() *fault {
	f.isNote = true
	return f
}

func (f *fault) isNamedBy(finding *report.Finding) bool {
	port := func(p report.Port) bool { return p.NodeGUID != nil && f.ports[spot{*p.NodeGUID, p.Port}] }
	node := func(n report.Node) bool {
		return n.NodeGUID != nil && f.nodes[*n.NodeGUID] || n.NodeGUID == nil && slices.Contains(f.hosts, n.Name)
	}
	return f.anywhere || slices.ContainsFunc(finding.Ports, port) || slices.ContainsFunc(finding.Nodes, node)
}

func (f *fault) isFoundBy(finding *report.Finding) bool {
	return finding.Kind.Name == f.kind && (f.isNote || finding.IsFault()) && f.isNamedBy(finding)
}

// misses says what is wrong with the report for each fault that has not exactly one right finding. A warning that is
// right for no fault counts against those whose place it names, or else against all.
func misses(faults []*fault, r *report.Report) map[*fault]string {
	missed := map[*fault]string{}
	for _, finding := range r.Findings {
		if !finding.IsFault() || slices.ContainsFunc(faults, func(f *fault) bool { return f.isFoundBy(finding) }) {
			continue
		}
		blamed := lists.Filter(faults, func(f *fault) bool { return !f.anywhere && f.isNamedBy(finding) })
		if len(blamed) == 0 {
			blamed = faults
		}
		for _, f := range blamed {
			missed[f] = "also " + finding.Kind.Name
		}
	}
	for _, f := range faults {
		if found := lists.Count(r.Findings, f.isFoundBy); found != 1 {
			missed[f] = strings.TrimSpace(fmt.Sprintf("%d right findings %s", found, missed[f]))
		}
	}
	return missed
}

// plantedTrial draws trials from a seed until one can be judged, and says how many it left out. The planters take turns
// at the first fault, so that each kind has its share.
func plantedTrial(tb testing.TB, seed uint64) (t *trial, leftOut int) {
	random, lead := rand.New(rand.NewPCG(seed, 0)), planters[seed%uint64(len(planters))]
	for {
		shape, ref := drawSetting(random)
		if !lead.suits(shape, ref) {
			continue
		}
		t = newTrial(tb, shape, ref, random)
		if !t.plant(lead) {
			continue
		}
		for count, tries := 1+t.IntN(3), 0; len(t.faults) < count && tries < 50; tries++ {
			if next := one(t, planters...); next.suits(shape, ref) && t.canTell(next) {
				t.plant(next)
			}
		}
		if t.settle() {
			return t, leftOut
		}
		leftOut++
	}
}

func drawSetting(random *rand.Rand) (fabrictest.Shape, reference) {
	references := []reference{nothing, nothing, nothing, plan, snapshot, job}
	return fabrictest.Shape(random.IntN(int(fabrictest.Shapes))), references[random.IntN(len(references))]
}

func (t *trial) plant(p planter) bool {
	f := p.plant(t)
	if f != nil {
		f.what, t.faults = p.name, append(t.faults, f)
	}
	return f != nil
}

func textOf(r *report.Report) string {
	var text strings.Builder
	r.WriteText(&text, report.Style{Verbose: true})
	return text.String()
}

func (t *trial) String() string {
	return fmt.Sprintf("%s, %s: %s", t.Shape, t.reference, strings.Join(lists.Map(t.faults, func(f *fault) string { return f.what }), "; "))
}

// score counts faults, and those of them that were found.
type score struct{ planted, right int }

type scores map[string]score

func (s scores) add(name string, right bool) {
	old := s[name]
	old.planted++
	if right {
		old.right++
	}
	s[name] = old
}

func (s scores) String() string {
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, name := range slices.Sorted(maps.Keys(s)) {
		fmt.Fprintf(w, "%s\t%d of %d\t%.1f%%\n", name, s[name].right, s[name].planted, s[name].percent())
	}
	_ = w.Flush() // a Builder takes everything
	return text.String()
}

func (s score) percent() float64 { return 100 * float64(s.right) / float64(s.planted) }

// bareFactoryName matches the name that many switches share, where no GUID follows it.
var bareFactoryName = regexp.MustCompile(`(Quantum|Quantum-2|SwitchIB) Mellanox Technologies([^ ]| [^0]|$)`)

func seeds(count int) (list []uint64) {
	if *only >= 0 {
		return []uint64{uint64(*only)}
	}
	if testing.Short() {
		count = min(count, 8)
	}
	for seed := range uint64(count) {
		list = append(list, *first+seed)
	}
	return list
}

func TestEachFaultHasOneRightFinding(t *testing.T) {
	byKind, byShape, all, leftOut := scores{}, scores{}, scores{}, 0
	for _, seed := range seeds(*trials) {
		trial, redrawn := plantedTrial(t, seed)
		r := trial.check(t)
		missed, text := misses(trial.faults, r), textOf(r)
		leftOut += redrawn
		for _, f := range trial.faults {
			why, wrong := missed[f]
			byKind.add(f.kind, !wrong)
			byShape.add(trial.Shape.String(), !wrong)
			all.add("all", !wrong)
			if wrong {
				t.Logf("seed %d: %s (%s): %s [%s]", seed, f.what, f.kind, why, trial)
			}
		}
		if bareFactoryName.MatchString(text) {
			t.Errorf("seed %d: a shared name lacks its GUID:\n%s", seed, text)
		}
		if *only >= 0 {
			t.Logf("%s\n%s\n%s", trial, strings.Join(lists.Map(trial.faults, trial.describe), "\n"), text)
		}
	}
	t.Logf("%d draws left out for lack of a good route\n%s\n%s\n%s", leftOut, byKind, byShape, all)
	if total := all["all"]; total.planted-total.right > allowedMisses(total.planted) {
		t.Error("fewer than 99% of the faults have exactly one right finding")
	}
}

// allowedMisses is one in a hundred. A short run has too few faults to show that share, and may miss three by chance.
func allowedMisses(planted int) int { return max(planted/100, 3) }

func (t *trial) describe(f *fault) string {
	var places []string
	for _, n := range slices.Concat(t.Hosts, t.Leaves, t.Spines, t.Cores) {
		if f.nodes[n.GUID()] {
			places = append(places, n.String())
		}
		for p := range n.Ports() {
			if f.ports[spot{n.GUID(), p.Number}] {
				places = append(places, fmt.Sprintf("%s[%d]", n.ShortName(), p.Number))
			}
		}
	}
	return fmt.Sprintf("planted %s at %s", f.kind, strings.Join(places, ", "))
}

func TestSoundFabricsAreHealthy(t *testing.T) {
	list := seeds(*trials / 5)
	for _, seed := range list {
		random := rand.New(rand.NewPCG(seed, 1))
		_, ref := drawSetting(random)
		trial := newTrial(t, fabrictest.Shape(seed%uint64(fabrictest.Shapes)), ref, random)
		trial.settle()
		if r := trial.check(t); r.Verdict != report.Healthy {
			t.Errorf("seed %d: %s\n%s", seed, trial, textOf(r))
		}
	}
	t.Logf("%d sound fabrics", len(list))
}

func TestEveryKindIsPlanted(t *testing.T) {
	planted := lists.Set(lists.FlatMap(planters, func(p planter) []string { return strings.Fields(p.kinds) }))
	for _, kind := range check.Kinds() {
		if !planted[kind.Name] && !slices.Contains(notOnFabrics, kind.Name) {
			t.Errorf("no planter gives %s", kind)
		}
	}
}
