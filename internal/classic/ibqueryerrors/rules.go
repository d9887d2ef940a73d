package ibqueryerrors

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"ibkit/internal/fault"
	"ibkit/internal/text/cnum"
	"ibkit/internal/text/textfile"
	"ibkit/umad/mad"
)

const maxThresholdsSize = 1 << 20

// Rules say which counts are worth reporting. The zero value reports any error.
type Rules struct {
	// Thresholds lists the thresholds that were applied. If a counter has several, the last one is used.
	Thresholds []Threshold
	// Suppressed lists the counters that are left out.
	Suppressed []string
}

// Threshold is the highest value of a counter that is not reported.
type Threshold struct {
	// Counter is the name of the counter as perfquery prints it, such as "SymbolErrorCounter".
	Counter string
	// Value is the highest value that is not reported.
	Value uint64
}

// isTraffic reports whether a counter counts data or packets, rather than trouble.
func isTraffic(c mad.Counter) bool { return c.Words || strings.HasSuffix(c.Name, "Pkts") }

// isError is true of PortXmitWait too, though that is congestion. rdma-core does not look at QP1Dropped.
func isError(c mad.Counter) bool { return !isTraffic(c) && c.Name != "QP1Dropped" }

// ErrorNames lists the counters that are checked.
func ErrorNames() (names []string) {
	for _, c := range mad.CountersOf(&mad.PortCounters{}) {
		if isError(c) {
			names = append(names, c.Name)
		}
	}
	return names
}

func unknownCounter(name string) error {
	return fault.New(fault.NotFound, "%q is not an error counter, and is ignored", name).
		Advise("the counters are %s", strings.Join(ErrorNames(), ", "))
}

// Suppress leaves out the counters in a list with commas. As in rdma-core a name that is not known is no
// failure, so the error is only worth a warning.
func (r *Rules) Suppress(list string) (warning error) {
	for name := range strings.SplitSeq(list, ",") {
		name = strings.TrimSpace(name)
		if mad.CountersOf(&mad.PortCounters{}).Named(name) != nil {
			r.Suppressed = append(r.Suppressed, name)
		} else if name != "" {
			warning = errors.Join(warning, unknownCounter(name))
		}
	}
	return warning
}

// LoadThresholds reads a file of thresholds; see ParseThresholds.
func LoadThresholds(path string, warn func(error)) ([]Threshold, error) {
	text, err := textfile.Read(path, maxThresholdsSize)
	if err != nil {
		return nil, err
	}
	thresholds, err := ParseThresholds(text, func(err error) { warn(fmt.Errorf("%s %w", path, err)) })
	if err != nil {
		err = fmt.Errorf("%s %w", path, err)
	}
	return thresholds, err
}

// ParseThresholds reads lines of Name=value. It warns of, and skips, those that name no error counter.
func ParseThresholds(text string, warn func(error)) (thresholds []Threshold, err error) {
	names := ErrorNames()
	for number, line := range textfile.Lines(text) {
		line, _, _ = strings.Cut(line, "#")
		name, value, _ := strings.Cut(line, "=")
		t := Threshold{Counter: strings.TrimSpace(name)}
		if !slices.Contains(names, t.Counter) {
			warn(fmt.Errorf("line %d: %w", number, unknownCounter(t.Counter)))
			continue
		}
		if t.Value, err = cnum.Parse[uint64]("threshold", strings.TrimSpace(value)); err != nil {
			return nil, fault.New(fault.BadInput, "line %d: %w", number, err).Advise("write it like %s=10", t.Counter)
		}
		thresholds = append(thresholds, t)
	}
	return thresholds, nil
}

func (r *Rules) exceeded(c mad.Counter) bool {
	if c.Value == 0 || c.Unsupported || !isError(c) || slices.Contains(r.Suppressed, c.Name) {
		return false
	}
	for _, t := range slices.Backward(r.Thresholds) {
		if t.Counter == c.Name {
			return c.Value > t.Value
		}
	}
	return true
}
