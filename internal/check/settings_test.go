package check

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"ibkit/internal/check/report"
	"ibkit/internal/check/settings"
	"ibkit/internal/fabrictest"
	"ibkit/internal/fault"
	"ibkit/internal/lists"
	"ibkit/internal/offline/cables"
	"ibkit/internal/text/textfile"
	"ibkit/umad/mad"
)

func today() time.Time { return time.Date(2026, 3, 10, 23, 0, 0, 0, time.UTC) }

func mustParse(t *testing.T, text string) settings.Settings {
	t.Helper()
	s, err := vocabulary().Parse(textfile.Decode([]byte(text)), today())
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestSilences(t *testing.T) {
	r := newRig(12)
	setRate(r.Hosts[5].Port(1), mad.Width1x, mad.HDR)
	for line, hidden := range map[string]bool{
		"silence link_degraded":                                true,
		"silence link_errors":                                  false,
		"\ufeff  SILENCE\t* leaf002[2]  # ticket 7\r\n":        true,
		"silence * leaf002[3]":                                 false,
		"silence * leaf002":                                    true,
		"silence * leaf00":                                     false,
		"silence * node0006":                                   true,
		`silence * "Node0006 HCA-1"[1]`:                        true,
		"silence * no*6 *":                                     true,
		"silence * no*7":                                       false,
		"silence link_degraded leaf002[2] - node0006 HCA-1[1]": true,
		"silence * 0x2c90300000060":                            true,
		"silence * 0x0002c90300000061[1]":                      true,
		"silence * 0x0002c90300000070":                         false,
		"silence * leaf002 until 2026-03-10":                   true,
		"silence * leaf002 until 2026-03-09":                   false,
	} {
		r.options.Settings = mustParse(t, line)
		if rep := r.check(t); (rep.Verdict == report.Faulty) == hidden || len(rep.Findings)+len(rep.Silenced) != 1 {
			t.Errorf("%q:\n%s", line, textOf(rep))
		}
	}
}

func TestASilenceLeavesTheCablesOtherFaults(t *testing.T) {
	r := newRig(12)
	p := r.Hosts[5].Port(1)
	setRate(p, mad.Width1x, mad.HDR)
	r.raise(func(c *counters) { c.PortRcvErrors = 1 }, p)
	r.options.Settings = mustParse(t, "silence link_errors node0006")
	wantOnly(t, r.check(t), report.Warning, "link_degraded", "1 warning, 1 silenced")
}

func TestSilencingALeafLeavesTheLossOfASpine(t *testing.T) {
	r := newRig(12)
	r.powerOff(r.Spines[1])
	r.options.Settings = mustParse(t, "silence * leaf002")
	wantOnly(t, r.check(t), report.Warning, "missing_switch")
	r.options.Settings = mustParse(t, "silence missing_switch leaf002")
	wantNothing(t, r.check(t))
}

func TestASilenceHidesNoMoreThanItNames(t *testing.T) {
	leaf := func(r *rig) { r.powerOff(r.Leaves[1]) }
	silentLeaf := func(r *rig) { r.Silence(r.Leaves[1]) }
	host := func(r *rig) { r.powerOff(r.Hosts[4]) }
	hosts := func(r *rig) { host(r); r.powerOff(r.Hosts[5]); r.powerOff(r.Hosts[7]) }
	cables := func(r *rig) {
		for _, n := range r.Leaves[2:6] {
			r.Unplug(n.Port(6))
		}
	}
	for _, c := range []struct {
		lose     func(*rig)
		silences string
		hidden   bool
	}{
		{leaf, "missing_node node0005", false},
		{leaf, "missing_node spine001", false},
		{leaf, "missing_node node*", false},
		{leaf, "missing_node leaf002", true},
		{leaf, "missing_node", true},
		{silentLeaf, "silent_node spine001", false},
		{silentLeaf, "* leaf002", true},
		{host, "missing_node leaf002[1]", true},
		{hosts, "missing_node node0005", false},
		{hosts, "missing_node node0005;* node0006", false},
		{hosts, "missing_node node0005;* node0006;missing_node node0008", true},
		{hosts, "missing_node node*", true},
		{cables, "missing_cable leaf003[6]", false},
		{cables, "missing_cable spine002", true},
	} {
		r := newRig(32)
		r.snapshot(t)
		c.lose(r)
		r.options.Settings = mustParse(t, "silence "+strings.ReplaceAll(c.silences, ";", "\nsilence "))
		if rep := r.check(t); (len(rep.Silenced) == 1) != c.hidden || len(rep.Findings)+len(rep.Silenced) != 1 {
			t.Errorf("%q:\n%s", c.silences, textOf(rep))
		}
	}
}

func TestASilencedUplinkHidesNoOther(t *testing.T) {
	r := newRig(32)
	r.Unplug(r.Leaves[2].Port(6))
	r.options.Settings = mustParse(t, "silence * leaf003[6]\nsilence missing_uplinks leaf003[6]")
	wantNothing(t, r.check(t))
	r.Unplug(r.Leaves[2].Port(7))
	wantOnly(t, r.check(t), report.Warning, "missing_uplinks", "has 2 of 4")
	r.options.Settings = mustParse(t, "silence * leaf003[6]\nsilence * leaf003[7]")
	wantNothing(t, r.check(t))
}

func TestAPlannedSwitchHasItsShortName(t *testing.T) {
	r := newRig(32)
	const description = "MF0;rack7:MQM8700/U1"
	r.options.Plan = planOf(r.Fabric)
	for i := range r.options.Plan {
		for _, end := range []*cables.End{&r.options.Plan[i].A, &r.options.Plan[i].B} {
			if end.GUID == r.Leaves[6].GUID() {
				end.Name = description
			}
		}
	}
	r.powerOff(r.Leaves[6])
	wantOnly(t, r.check(t), report.Warning, "missing_node", " rack7: it is in the plan")
	r.options.Settings = mustParse(t, "silence * rack7")
	wantNothing(t, r.check(t))
}

func TestBadSettingsNameTheLineAndTheNextStep(t *testing.T) {
	for line, want := range map[string]string{
		"silense *":                       `"silense" is not a setting`,
		"silence":                         "needs a kind",
		"silence slow leaf1":              `no kind of finding "slow"`,
		"silence * gpu[01-04]":            "not a port number",
		"silence * a until 01/02/2026":    "not a date",
		"silence * a[1] unitl 2030-01-31": "needs the word until",
		"silence * a[1] unitl 2030-1-31":  "needs the word until",
		"silence * a[1] till Friday":      "needs the word until",
		"silence * a[1] b[2]":             "a second place",
		"threshold ber_warning":           "a name and a number",
		"threshold ber 1":                 "no threshold",
		"threshold ber_error 12":          "not a valid value",
		"threshold PortRcvErrors NaN":     "not a valid value",
		"threshold PortRcvErrors 1,5":     "not a valid value",
		"threshold congestion_info 1000%": "not a valid value",
	} {
		_, err := vocabulary().Parse("# a comment\n\n"+line, today())
		if err == nil || !strings.HasPrefix(err.Error(), "line 3: ") || !strings.Contains(err.Error(), want) || fault.AdviceOf(err) == "" {
			t.Errorf("%q: %v", line, err)
		}
	}
	if _, err := vocabulary().Parse(strings.Repeat("silence * a\n", 10_001), today()); err == nil {
		t.Error("no limit")
	}
}

func FuzzSettings(f *testing.F) {
	f.Add("silence link_degraded leaf*[2] until 2030-01-01 # why\nthreshold ber_warning = 1e-14\n")
	f.Add("silence * 0x0002c90300000061[1] - x[2]\nthreshold congestion_info 0%")
	r := newRig(8)
	setRate(r.Hosts[5].Port(1), mad.Width1x, mad.HDR)
	f.Fuzz(func(t *testing.T, text string) {
		s, err := vocabulary().Parse(text, today())
		if err != nil {
			if !errors.Is(err, fault.BadInput) || fault.AdviceOf(err) == "" {
				t.Fatal(err)
			}
			return
		}
		rep := withoutStandbyNote(Judge(&Observations{Fabric: r.Fabric}, Options{Settings: s}))
		if len(rep.Findings)+len(rep.Silenced) != 1 {
			t.Fatal(textOf(rep))
		}
	})
}

func TestASilenceThatMatchesNoNodeIsReported(t *testing.T) {
	r := newRig(12)
	r.options.Settings = mustParse(t, `silence link_degraded leaf02[7]
		silence * node0011 unitl 2030-01-31
		silence * 0x1234
		silence * gpu*
		silence * leaf002[7]
		silence * NODE0003
		silence * *003
		silence * 0x0002c90300000061
		silence firmware_outlier`)
	got := lists.Map(r.check(t).UnmatchedSilences, func(u report.UnmatchedSilence) string { return fmt.Sprint(u.Line, " ", shown(u.Nearest)) })
	if len(got) != 4 || !slices.Equal(got[:3], []string{"1 leaf002", "2 node0011", "3 -"}) {
		t.Errorf("%q", got)
	}
}

func TestASharedNameIsSilencedAsItIsPrinted(t *testing.T) {
	r := newRig(32)
	for _, n := range r.Fabric.Switches() {
		rename(n, "Quantum Mellanox Technologies")
	}
	r.Unplug(r.Leaves[2].Port(6))
	r.Unplug(r.Leaves[4].Port(7))
	first := r.check(t).Findings[0].Subject
	r.options.Settings = mustParse(t, "silence missing_uplinks "+first)
	wantOnly(t, r.check(t), report.Warning, "missing_uplinks", r.Leaves[4].GUID().String()+"[7] should be cabled to")
}

func BenchmarkManySilences(b *testing.B) {
	tree := fabrictest.FatTree(fabrictest.Options{Hosts: 40_000, Radix: 64, Unrouted: true})
	var lines strings.Builder
	for i := range 10_000 {
		setRate(tree.Hosts[4*i].Port(1), mad.Width1x, mad.HDR)
		fmt.Fprintf(&lines, "silence * %s\n", [...]string{fmt.Sprintf("node%04d", 4*i+1), fmt.Sprintf("no*e%04d", 4*i+1), fmt.Sprint("gone", i)}[i%3])
	}
	many, err := vocabulary().Parse(lines.String(), today())
	if err != nil {
		b.Fatal(err)
	}
	for name, s := range map[string]settings.Settings{"none": {}, "10000": many} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				Judge(&Observations{Fabric: tree.Fabric}, Options{Settings: s})
			}
		})
	}
}
