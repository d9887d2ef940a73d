package check

import (
	"strings"
	"testing"

	"ibkit/internal/check/report"
	"ibkit/internal/lists"
	"ibkit/internal/offline/cables"
	"ibkit/internal/offline/listing"
)

// planSite has a Quantum-2 leaf, whose ports 3, 4 and 33 are the cages 2/1, 2/2 and 17/1.
const planSite = `devid=0xd2f2
switchguid=0x100
Switch 65 "leaf"
[3] "n1 mlx5_0"[1]
[4] "n1 mlx5_1"[1]
[33] "n2.east.example HCA-1"[2]
[1] "MF0;core:MCS8500/L01/U1"[1]

switchguid=0x200
Switch 40 "MF0;core:MCS8500/L01/U1"
[21] "MF0;core:MCS8500/S01/U1"[1]

switchguid=0x300
Switch 40 "MF0;core:MCS8500/S01/U1"

caguid=0x10
Hca 1 "n1 mlx5_0"

caguid=0x20
Hca 1 "n1 mlx5_1"

caguid=0x30
Hca 2 "n2.east.example HCA-1"
`

func judgePlan(t *testing.T, rows string) *report.Report {
	t.Helper()
	f, err := listing.Parse([]byte(planSite))
	if err != nil {
		t.Fatal(err)
	}
	plan, err := cables.Parse("Cable ID,Device A,Port A,Device Z,Port Z\n"+rows, nil)
	if err != nil {
		t.Fatal(err)
	}
	return Judge(&Observations{Fabric: f}, Options{Plan: plan})
}

func TestPlansAsInstallersWriteThem(t *testing.T) {
	const (
		trunk = "C0,leaf,1,CORE,Blade 1_Port 1/1\n"
		n1    = "C1,leaf,3,n1,mlx5_0\nC2,leaf,4,n1,mlx5_1\n"
		n2    = "C3,leaf,33,n2,HCA-1\n"
	)
	for name, c := range map[string]struct{ rows, want string }{
		"numbers":           {trunk + n1 + n2, ""},
		"cages":             {trunk + "C1,leaf,2/1,n1,mlx5_0\nC2,leaf,2/2,n1,mlx5_1\nC3,leaf,17/1,n2,2\n", ""},
		"after a module":    {trunk + "C1,leaf,1/2/1,n1,mlx5_0\nC2,leaf,1/2/2,n1,mlx5_1\nC3,leaf,1/17/1,n2,2\n", ""},
		"domains":           {trunk + "C1,leaf.x,3,n1.x,mlx5_0\nC2,leaf,4,n1.x,1\nC3,leaf,33,n2.east.example,2\n", ""},
		"other style":       {trunk + "C1,leaf,3,n1,HCA-1\nC2,leaf,4,n1,HCA-2\nC3,leaf,33,n2,U1\n", ""},
		"another domain":    {trunk + n1 + "C3,leaf,33,n2.west.example,2\n", `cable_misplaced`},
		"another adapter":   {trunk + n1 + "C3,leaf,33,n2,HCA-2\n", `labels the cable "C3"`},
		"the other half":    {trunk + n1 + "C3,leaf,17/2,n2,HCA-1\n", `move the plug in leaf[33] to leaf[34]`},
		"no such cage":      {trunk + n1 + "C3,leaf,40/1,n2,HCA-1\n", `but the plan has leaf[40/1]`},
		"adapters swapped":  {trunk + "C1,leaf,4,n1,mlx5_0\nC2,leaf,3,n1,mlx5_1\n" + n2, `labels the cables "C1" and "C2"`},
		"a cable is absent": {trunk + n1 + n2 + "C9,leaf,2,core,L01/U1/P2\n", `labels the cable "C9"`},
	} {
		r := judgePlan(t, c.rows)
		got := lists.Map(r.Findings, func(f *report.Finding) string {
			return strings.Join(append([]string{f.Kind.Name, f.Summary, f.Advice}, f.Evidence...), "; ")
		})
		if c.want == "" && len(got) > 0 || c.want != "" && (len(got) != 1 || !strings.Contains(got[0], c.want)) {
			t.Errorf("%s: %q", name, got)
		}
	}
}

func TestACageOfAnUnknownModelIsNamedAsSkipped(t *testing.T) {
	r := judgePlan(t, "C0,leaf,1,core/L01/U1,3/1\nC1,leaf,3,n1,mlx5_0\nC2,leaf,4,n1,mlx5_1\nC3,leaf,33,n2,2\n")
	skipped := lists.Filter(r.Coverage.Skipped, func(s report.Skip) bool { return strings.Contains(s.Reason, "line 2") })
	if len(r.Findings) > 0 || len(skipped) != 1 {
		t.Errorf("findings %+v, skipped %+v", r.Findings, r.Coverage.Skipped)
	}
}

func TestALabelIsRepeatedWithAFaultOfItsLink(t *testing.T) {
	r := newRig(32)
	r.options.Plan = planOf(r.Fabric)
	for i, c := range r.options.Plan {
		if c.A.Name == "leaf003" && c.A.Port == 6 {
			r.options.Plan[i].Label = "C-206"
		}
	}
	r.raise(func(c *counters) { c.SymbolErrorCounter += 500 }, r.Leaves[2].Port(6))
	found := r.check(t).Findings
	if len(found) != 1 || !strings.Contains(strings.Join(found[0].Evidence, "\n"), `the plan labels the cable "C-206"`) {
		t.Errorf("%+v", found)
	}
}
