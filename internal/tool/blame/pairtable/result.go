package pairtable

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"ibkit/internal/fault"
	"ibkit/internal/lists"
)

var errNoResult = errors.New("the row has no result")

func verdictOf(text string) (failed, known bool) {
	switch strings.ToLower(text) {
	case "pass", "passed", "ok", "good", "success", "true", "yes":
		return false, true
	case "fail", "failed", "failure", "bad", "error", "timeout", "hang", "slow", "false", "no":
		return true, true
	}
	return false, false
}

func isUntested(text string) bool {
	return slices.Contains([]string{"", "-", "n/a", "#n/a", "na", "nan", "null", "none", "skip", "skipped"}, strings.ToLower(text))
}

func isResult(text string) bool {
	_, isVerdict := verdictOf(text)
	return isVerdict || isFigure(text)
}

func isFigure(text string) bool {
	digits, unit := splitUnit(text)
	units := []string{"", "g", "gb/s", "gbps", "gbit/s", "gib/s", "gb/sec", "mb/s", "mbps", "mbit/s", "mib/s", "mb/sec"}
	return strings.ContainsAny(digits, "0123456789") && slices.Contains(units, strings.ToLower(unit))
}

func splitUnit(text string) (digits, unit string) {
	unit = strings.TrimLeft(text, "0123456789.,' \u202feE+")
	return strings.TrimSpace(strings.TrimSuffix(text, unit)), unit
}

// figure is a bandwidth as it was written.
type figure struct {
	text      string
	line, row int
}

func (f figure) refuse(problem, advice string) error {
	return fault.New(fault.BadInput, "line %d: %.40q %s", f.line, f.text, problem).Advise("%s", advice)
}

func (t *Table) setBandwidths(figures []figure) error {
	if len(figures) == 0 {
		return nil
	}
	if lists.All(figures, func(f figure) bool { return f.text == "0" || f.text == "1" }) {
		return figures[0].refuse("may mean pass or fail", "write pass and fail in place of 0 and 1")
	}
	mark, err := decimalMark(figures)
	if err != nil {
		return err
	}
	plain := strings.NewReplacer(mark, ".", ",", "", ".", "", "'", "", " ", "", "\u202f", "")
	usualUnit := ""
	for _, f := range figures {
		digits, unit := splitUnit(f.text)
		if usualUnit == "" {
			usualUnit = unit
		}
		if unit != "" && unit != usualUnit {
			return f.refuse("is not in "+usualUnit+", as the rows above are", "give all bandwidths in one unit")
		}
		value, err := strconv.ParseFloat(plain.Replace(digits), 64)
		if err != nil || contradicts(digits, mark) {
			return f.refuse("is not a number like the others", "write all bandwidths like 1234.5")
		}
		t.Rows[f.row].Bandwidth = &value
	}
	return nil
}

// sureMark returns the decimal mark of a number, or "" if it has none or its mark may separate thousands.
func sureMark(digits string) string {
	i := strings.LastIndexAny(digits, ".,")
	if i < 0 {
		return ""
	}
	mark, whole := digits[i:i+1], digits[:i]
	mayBeThousands := len(digits)-i == len(",000") && len(whole) <= 3 && strings.Trim(whole, "0") != ""
	if mayBeThousands || strings.Contains(whole, mark) {
		return ""
	}
	return mark
}

func contradicts(digits, mark string) bool {
	own := sureMark(digits)
	return own != "" && own != mark
}

// decimalMark goes by the first number that leaves no doubt. Otherwise a point is one, unless that would make some
// numbers a hundred times smaller than those without it.
func decimalMark(figures []figure) (string, error) {
	hasHundreds := false
	for _, f := range figures {
		digits, _ := splitUnit(f.text)
		if mark := sureMark(digits); mark != "" {
			return mark, nil
		}
		hasHundreds = hasHundreds || len(digits) >= 3 && !strings.ContainsAny(digits, ".,")
	}
	for _, f := range figures {
		point := strings.IndexByte(f.text, '.')
		if strings.Contains(f.text, ",") || hasHundreds && (point == 1 || point == 2) {
			return "", f.refuse("may have a decimal mark or a separator of thousands", "write all bandwidths like 1234.5")
		}
	}
	return ".", nil
}

// slowShare is the part of the usual bandwidth below which a pair is slow.
const slowShare = 0.8

// SlowBelow returns the bandwidth that a sound pair reaches, or 0 if the table has none. It goes by the upper
// quartile, since one bad link can slow more than half of the pairs.
func (t *Table) SlowBelow() float64 {
	var values []float64
	for _, row := range t.Rows {
		if row.Bandwidth != nil && *row.Bandwidth > 0 {
			values = append(values, *row.Bandwidth)
		}
	}
	if len(values) == 0 {
		return 0
	}
	slices.Sort(values)
	return slowShare * values[len(values)*3/4]
}
