// Package settings reads what a site has decided about its findings: thresholds and silences.
package settings

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"ibkit/internal/check/report"
	"ibkit/internal/fault"
	"ibkit/internal/lists"
	"ibkit/internal/text/textfile"
)

const maxFileSize = 4 << 20

// Threshold is a figure that the settings can change. It is declared beside the rule that uses it.
type Threshold struct {
	Name    string
	Default float64
	Unit    Unit
}

// Unit says which values a threshold takes.
type Unit struct {
	Most    float64
	Suffix  string // may follow the number
	Example string // ends the sentence "give ..."
}

// The common units.
var (
	PerHour = Unit{Most: math.MaxFloat64, Example: "a count per hour, like 10 or 0.5"}
	PerBit  = Unit{Most: 1, Example: "errors per bit, like 1e-14"}
	Percent = Unit{Most: 100, Suffix: "%", Example: "a percentage of the time, like 25"}
)

// Vocabulary is what a file of settings may name.
type Vocabulary struct {
	Kinds      []report.Kind
	Thresholds []Threshold
}

// Settings is what a site has decided about its findings. The zero value holds the defaults.
type Settings struct {
	thresholds map[string]float64
	silences   silences
}

// Value returns what the site has set a threshold to, or else its default.
func (s Settings) Value(t Threshold) float64 {
	if value, ok := s.thresholds[t.Name]; ok {
		return value
	}
	return t.Default
}

// Load reads a file; see [Vocabulary.Parse].
func (v Vocabulary) Load(path string, now time.Time) (Settings, error) {
	text, err := textfile.Read(path, maxFileSize)
	if err != nil {
		return Settings{}, fmt.Errorf("cannot read the settings: %w", err)
	}
	s, err := v.Parse(text, now)
	if err != nil {
		return s, fmt.Errorf("%s: %w", path, err)
	}
	return s, nil
}

// Parse reads lines of the forms "threshold NAME VALUE" and "silence KIND [PLACE] [until DATE]". It leaves out
// the silences that have run out by now.
func (v Vocabulary) Parse(text string, now time.Time) (Settings, error) {
	s := Settings{thresholds: map[string]float64{}}
	for number, line := range textfile.Lines(text) {
		fields := strings.Fields(line)
		if i := slices.IndexFunc(fields, func(word string) bool { return word[0] == '#' }); i > 0 {
			fields = fields[:i]
		}
		var err error
		switch strings.ToLower(fields[0]) {
		case "threshold":
			err = s.parseThreshold(fields[1:], v.Thresholds)
		case "silence":
			err = s.parseSilence(number, fields[1:], v.Kinds, now)
		default:
			err = fault.New(fault.BadInput, "%.40q is not a setting", fields[0]).Advise("begin each line with silence, threshold or #")
		}
		if err != nil {
			return Settings{}, fmt.Errorf("line %d: %w", number, err)
		}
	}
	return s, nil
}

func (s *Settings) parseThreshold(fields []string, known []Threshold) error {
	fields = strings.Fields(strings.Replace(strings.Join(fields, " "), "=", " ", 1))
	if len(fields) != 2 {
		return fault.New(fault.BadInput, "a threshold takes a name and a number").Advise("write it like: threshold ber_warning 1e-14")
	}
	i := slices.IndexFunc(known, func(t Threshold) bool { return strings.EqualFold(t.Name, fields[0]) })
	if i < 0 {
		names := lists.Map(known, func(t Threshold) string { return t.Name })
		return fault.New(fault.BadInput, "there is no threshold %.40q", fields[0]).Advise("choose from %s", strings.Join(names, ", "))
	}
	t := known[i]
	value, err := strconv.ParseFloat(strings.TrimSuffix(fields[1], t.Unit.Suffix), 64)
	if err != nil || math.IsNaN(value) || value < 0 || value > t.Unit.Most {
		return fault.New(fault.BadInput, "%.40q is not a valid value for %s", fields[1], t.Name).Advise("give %s", t.Unit.Example)
	}
	s.thresholds[t.Name] = value
	return nil
}
