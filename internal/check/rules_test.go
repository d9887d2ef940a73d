package check

import (
	"cmp"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"ibkit/internal/check/counts"
	"ibkit/internal/check/report"
	"ibkit/internal/lists"
	"ibkit/umad/mad"
)

// declaredKinds finds every report.Kind literal below this folder, and returns the names in them.
func declaredKinds(t *testing.T) (names []string) {
	err := filepath.WalkDir(".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
		if err != nil {
			return err
		}
		for node := range ast.Preorder(file) {
			if name, ok := kindName(node); ok {
				names = append(names, name)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return names
}

func kindName(node ast.Node) (string, bool) {
	literal, ok := node.(*ast.CompositeLit)
	if !ok || len(literal.Elts) == 0 {
		return "", false
	}
	typeName, _ := literal.Type.(*ast.Ident)
	if qualified, ok := literal.Type.(*ast.SelectorExpr); ok {
		typeName = qualified.Sel
	}
	first, ok := literal.Elts[0].(*ast.KeyValueExpr)
	if typeName == nil || typeName.Name != "Kind" || !ok {
		return "", false
	}
	text, ok := first.Value.(*ast.BasicLit)
	if !ok || text.Kind != token.STRING {
		return "", false
	}
	return strings.Trim(text.Value, `"`), true
}

func manual(t *testing.T, pattern string) string {
	paths, _ := filepath.Glob(filepath.Join("../../docs", pattern))
	return strings.Join(lists.Map(paths, func(path string) string {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}), "")
}

func TestEveryKindHasItsEntryItsRuleAndItsRow(t *testing.T) {
	declared, text := lists.CensusOf(declaredKinds(t)), manual(t, "checks.md")+manual(t, "host.md")
	listed, ranks := map[string]bool{}, map[report.Rank]string{}
	for _, kind := range Kinds() {
		listed[kind.Name] = true
		if declared[kind.Name] != 1 {
			t.Errorf("%s is declared %d times", kind, declared[kind.Name])
		}
		if other, taken := ranks[kind.Rank]; taken || kind.Rank < report.RankSubnet {
			t.Errorf("%s has no rank of its own; see %q", kind, other)
		}
		ranks[kind.Rank] = kind.Name
		if !strings.Contains(text, "\n| `"+kind.Name+"` |") {
			t.Errorf("neither docs/checks.md nor docs/host.md has a row for %s", kind)
		}
	}
	for name := range declared {
		if !listed[name] {
			t.Errorf("no listed rule names %s among its Kinds", name)
		}
	}
	for _, row := range regexp.MustCompile("(?m)^\\| `(\\w+)` \\| (?:error|warning|info)").FindAllStringSubmatch(text, -1) {
		if !listed[row[1]] {
			t.Errorf("the manual has a row for %s, which is no kind", row[1])
		}
	}
}

func TestEveryThresholdIsInTheManual(t *testing.T) {
	text := manual(t, "*.md") + manual(t, "reference/*.md")
	for _, threshold := range vocabulary().Thresholds {
		if !strings.Contains(text, "`"+threshold.Name+"`") {
			t.Errorf("the manual lacks %s", threshold.Name)
		}
	}
}

func TestEveryTopicIsDescribedInTheSchema(t *testing.T) {
	_, names, _ := strings.Cut(manual(t, "schema/check.json"), "The name of the check:")
	names, _, _ = strings.Cut(names, "\n")
	for _, r := range rules {
		if len(r.Needs) > 0 && r.Topic.Name == "" {
			t.Errorf("the rule for %v can be skipped, and has no topic", r.Kinds)
		}
		if name := cmp.Or(r.Topic.Name, "fabric"); !strings.Contains(names, `\"`+name+`\"`) {
			t.Errorf("the description of skipped[].check lacks %s", name)
		}
	}
}

func TestEveryRuleIsListed(t *testing.T) {
	paths, _ := filepath.Glob("*.go")
	declared := 0
	for _, path := range slices.DeleteFunc(paths, func(path string) bool { return strings.HasSuffix(path, "_test.go") }) {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		declared += strings.Count(string(text), "= &rule{")
	}
	if listed := len(lists.Distinct(rules)) + 1; declared != listed { // localPortRule is apart
		t.Errorf("%d rules are declared, and %d listed", declared, listed)
	}
}

// sickFabric has faults whose findings depend on each other.
func sickFabric(t *testing.T) (seen *Observations) {
	r := newRig(32)
	r.disable(r.Leaves[1].Port(7))
	r.Silence(r.Hosts[30])
	r.Hosts[20].Port(1).Info.LID = 0
	holdInInit(r.Hosts[20].Port(1), r.Leaves[3].Port(5))
	setRate(r.Leaves[2].Port(6), mad.Width1x, mad.HDR)
	r.raise(func(c *counters) { c.SymbolErrorCounter, c.PortXmitDiscards = 90, 90 }, r.Leaves[2].Port(6), r.Leaves[5].Port(1))
	r.staleRoutes, r.amend = true, func(o *Observations) { seen = o }
	r.check(t)
	return seen
}

func TestTheOrderOfTheRulesChangesNoFinding(t *testing.T) {
	seen := sickFabric(t)
	findings := func(list []*rule) string {
		return textOf(&report.Report{Findings: judgeBy(list, seen, Options{}).Findings})
	}
	want, shuffled := findings(rules), slices.Clone(rules)
	for seed := range uint64(20) {
		rand.New(rand.NewPCG(seed, 0)).Shuffle(len(shuffled), func(i, j int) { shuffled[i], shuffled[j] = shuffled[j], shuffled[i] })
		if got := findings(shuffled); got != want {
			t.Fatalf("seed %d:\n%s\nwant:\n%s", seed, got, want)
		}
	}
}

func TestARuleReportsOnlyItsKinds(t *testing.T) {
	seen := sickFabric(t)
	d := newDriver(seen, Options{})
	found := 0
	for _, r := range rules {
		for _, f := range d.apply(r).findings {
			found++
			if !slices.Contains(r.Kinds, f.Kind) {
				t.Errorf("the rule for %v has reported %s", r.Kinds, f.Kind)
			}
		}
	}
	if found < 8 {
		t.Errorf("only %d findings", found)
	}
}

func TestASkippedKindWasNotLookedFor(t *testing.T) {
	r := newRig(12)
	if !slices.Contains(r.check(t).LookedFor, Congestion) {
		t.Error("nothing waits, so congestion is ruled out")
	}
	r.raise(func(c *counters) { c.PortXmitWait = 1e9 }, r.Leaves[1].Port(1))
	if rep := r.check(t); slices.Contains(rep.LookedFor, Congestion) || !slices.Contains(rep.LookedFor, counts.LinkErrors) {
		t.Errorf("%v\n%s", rep.LookedFor, textOf(rep))
	}
}
