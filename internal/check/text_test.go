package check

import (
	"regexp"
	"strings"
	"testing"

	"ibkit/internal/check/report"
	"ibkit/internal/names/namemap"
	"ibkit/umad/mad"
)

func styled(r *report.Report, style report.Style) string {
	var text strings.Builder
	r.WriteText(&text, style)
	return text.String()
}

func TestALongReportFitsAScreenAndShowsEveryKind(t *testing.T) {
	r := newRig(128)
	for i := range 30 {
		setRate(r.Hosts[4*i+1].Port(1), mad.Width1x, mad.HDR)
	}
	r.Unplug(r.Leaves[3].Port(5))
	rep := r.check(t)
	for _, width := range []int{0, 80} {
		text, _, _ := strings.Cut(styled(rep, report.Style{Width: width}), "\n\n")
		if strings.Count(text, "\n") >= 26 || !strings.Contains(text, "more of the kind link_degraded") || !strings.Contains(text, "(missing_uplinks)") {
			t.Error(text)
		}
	}
	if n := strings.Count(textOf(rep), "(link_degraded)"); n != 30 {
		t.Errorf("-v shows %d", n)
	}
}

func TestColourAndWidthChangeNoWord(t *testing.T) {
	r := newRig(12)
	r.disable(r.Leaves[1].Port(5))
	r.options.Names = namemap.Map{r.Leaves[1].GUID(): "evil\x1b]0;x\a"}
	rep := r.check(t)
	bare, painted := styled(rep, report.Style{}), styled(rep, report.Style{Colour: true, Width: 60})
	stripped := regexp.MustCompile("\x1b\\[[0-9;]*m").ReplaceAllString(painted, "")
	if painted == stripped || strings.ContainsAny(stripped, "\x1b\a") || strings.Join(strings.Fields(stripped), " ") != strings.Join(strings.Fields(bare), " ") {
		t.Errorf("%q\n%q", bare, painted)
	}
	if regexp.MustCompile(`.{61}`).MatchString(stripped) || !strings.Contains(stripped, "'ibportstate 14 5 enable'") {
		t.Error(stripped)
	}
}
