// Package hostlist expands and compresses lists of hosts in Slurm's notation, such as
// "gpu[001-064,070],rack[1-2]n[1-4],login".
package hostlist

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"ibkit/internal/fault"
	"ibkit/internal/lists"
	"ibkit/internal/text/natural"
)

// The limits. A subnet has fewer than 49,152 addresses, and DNS allows no longer name.
const (
	MaxHosts  = 200_000
	maxName   = 255
	maxDigits = 9
)

// Expand returns the names in a list, in its order and each once. Commas or white space separate its items.
func Expand(list string) ([]string, error) {
	var names []string
	for _, item := range items(list) {
		more, err := expandItem(item, MaxHosts-len(names))
		if err != nil {
			return nil, fault.New(fault.BadInput, "in the host list, %.60q %w", item, err).Advise("write it like gpu[001-064,070],login1")
		}
		names = append(names, more...)
	}
	return lists.Distinct(names), nil
}

func items(list string) (items []string) {
	start, inside := 0, false
	for i, c := range list {
		switch {
		case c == '[' || c == ']':
			inside = c == '['
		case !inside && (c == ',' || c < unicode.MaxASCII && unicode.IsSpace(c)):
			items, start = append(items, list[start:i]), i+1
		}
	}
	return slices.DeleteFunc(append(items, list[start:]), func(item string) bool { return item == "" })
}

func tooMany() error { return fmt.Errorf("takes it past the limit of %d hosts", MaxHosts) }

func expandItem(item string, room int) ([]string, error) {
	names := []string{""}
	for item != "" {
		text, rest, opened := strings.Cut(item, "[")
		ranges, rest, closed := strings.Cut(rest, "]")
		if opened != closed || strings.Contains(text, "]") {
			return nil, errors.New("has a bracket without its partner")
		}
		numbers := []string{""}
		if opened {
			var err error
			if numbers, err = expandRanges(ranges, room/len(names)); err != nil {
				return nil, err
			}
		}
		if len(names[0])+len(text)+len(numbers[0]) > maxName {
			return nil, fmt.Errorf("makes a name of more than %d characters", maxName)
		}
		longer := make([]string, 0, len(names)*len(numbers))
		for _, name := range names {
			for _, number := range numbers {
				longer = append(longer, name+text+number)
			}
		}
		names, item = longer, rest
	}
	if len(names) > room {
		return nil, tooMany()
	}
	return names, nil
}

func expandRanges(ranges string, room int) (numbers []string, err error) {
	for span := range strings.SplitSeq(ranges, ",") {
		from, to, isRange := strings.Cut(span, "-")
		if !isRange {
			to = from
		}
		from = strings.TrimSpace(from)
		first, ok := number(from)
		last, alsoOK := number(strings.TrimSpace(to))
		switch {
		case !ok || !alsoOK:
			return nil, fmt.Errorf("has %.20q where a number or a range belongs", span)
		case last < first:
			return nil, fmt.Errorf("has the range %s, which runs backwards", span)
		case last-first >= room-len(numbers):
			return nil, tooMany()
		}
		for n := first; n <= last; n++ {
			numbers = append(numbers, padded(n, len(from)))
		}
	}
	return numbers, nil
}

func number(digits string) (int, bool) {
	n, err := strconv.ParseUint(digits, 10, 32)
	return int(n), err == nil && len(digits) <= maxDigits
}

func padded(n, width int) string { return fmt.Sprintf("%0*d", width, n) }

// Compress returns a list that expands to the names, in natural order and each once. It folds the
// numbers that end them, as Slurm does. No name may hold a comma, a bracket or white space.
func Compress(names []string) string {
	var stems []string
	numbers := map[string][]string{}
	var list []string
	for _, name := range slices.Compact(slices.SortedFunc(slices.Values(names), natural.Compare)) {
		stem := strings.TrimRight(name, "0123456789")
		if _, ok := number(name[len(stem):]); !ok {
			stems, list = append(stems, ""), append(list, name)
			continue
		}
		if numbers[stem] == nil {
			stems, list = append(stems, stem+"["), append(list, name)
		}
		numbers[stem] = append(numbers[stem], name[len(stem):])
	}
	for i, opening := range stems {
		if stem, numbered := strings.CutSuffix(opening, "["); numbered && len(numbers[stem]) > 1 {
			list[i] = opening + fold(numbers[stem]) + "]"
		}
	}
	return strings.Join(list, ",")
}

// fold writes ascending numbers as ranges, each padded like its first.
func fold(numbers []string) string {
	var spans []string
	for len(numbers) > 0 {
		first, _ := number(numbers[0])
		run := 1
		for run < len(numbers) && numbers[run] == padded(first+run, len(numbers[0])) {
			run++
		}
		span := numbers[0]
		if run > 1 {
			span += "-" + numbers[run-1]
		}
		spans, numbers = append(spans, span), numbers[run:]
	}
	return strings.Join(spans, ",")
}
