// Package words writes lists, counts and lengths of time for people.
package words

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"ibkit/internal/text/natural"
)

// Series words a list: "a, b and c", or "a, b, c, d and 5 more".
func Series(items []string) string {
	const most = 4
	switch n := len(items); {
	case n < 2:
		return strings.Join(items, "")
	case n > most+1:
		return fmt.Sprintf("%s and %s more", strings.Join(items[:most], ", "), Thousands(n-most))
	default:
		return strings.Join(items[:n-1], ", ") + " and " + items[n-1]
	}
}

// Sorted is [Series] for names in their natural order.
func Sorted(names []string) string {
	return Series(slices.SortedFunc(slices.Values(names), natural.Compare))
}

// Duration words a length of time with the precision that people use.
func Duration(d time.Duration) string {
	switch {
	case d < 1500*time.Millisecond:
		return fmt.Sprintf("%d ms", d.Round(time.Millisecond).Milliseconds())
	case d < 2*time.Minute:
		return fmt.Sprintf("%.0f s", d.Seconds())
	case d < 2*time.Hour:
		return fmt.Sprintf("%.0f min", d.Minutes())
	case d < 72*time.Hour:
		return fmt.Sprintf("%.0f h", d.Hours())
	}
	return fmt.Sprintf("%.0f days", d.Hours()/24)
}

// Ratio words an error rate: "2.7e-11".
func Ratio(r float64) string {
	return strings.Replace(strconv.FormatFloat(r, 'e', 1, 64), ".0e", "e", 1)
}

// Times words how often something happened: "twice".
func Times(n uint64) string {
	switch n {
	case 1:
		return "once"
	case 2:
		return "twice"
	}
	return Thousands(n) + " times"
}

// Count words a number of things: "1 link", "1,200 links".
func Count(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return Thousands(n) + " " + many
}

// Thousands writes a number with commas.
func Thousands[T int | uint64](n T) string {
	digits := strconv.FormatUint(uint64(n), 10)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

// Join joins the parts that are not empty.
func Join(between string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(parts), func(part string) bool { return part == "" }), between)
}
