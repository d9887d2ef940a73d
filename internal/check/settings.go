package check

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"ibkit/internal/fault"
	"ibkit/internal/text/textfile"
)

const (
	maxSettingsSize = 4 << 20
	maxSilences     = 10_000
)

// The thresholds that are not named after a counter, with their defaults.
const (
	berWarning        = "ber_warning"
	berError          = "ber_error"
	congestionInfo    = "congestion_info"
	congestionWarning = "congestion_warning"

	defaultBERWarning = 1e-15
	defaultBERError   = 1e-12 // what the specification allows a link
	defaultStall      = 10    // percent
)

// Settings is what a site has decided about its findings. The zero value holds the defaults.
type Settings struct {
	thresholds map[string]float64
	silences   []silence
}

func (s Settings) threshold(name string, otherwise float64) float64 {
	if value, ok := s.thresholds[name]; ok {
		return value
	}
	return otherwise
}

func (s Settings) severityOf(ber float64) Severity {
	tolerated := s.threshold(berWarning, defaultBERWarning)
	switch {
	case ber > s.threshold(berError, max(defaultBERError, tolerated)):
		return Error
	case ber > tolerated:
		return Warning
	}
	return Info
}

// exceeded reports whether a counter rose by more in an hour than is allowed.
func (s Settings) exceeded(t tally) bool {
	allowed := 0.0
	if t.meaning == noise {
		allowed = math.Inf(1)
	}
	return float64(t.Value)/t.elapsed.Hours() > s.threshold(t.name, allowed)
}

// stall returns the share of the time that a port must wait for congestion to have that severity.
func (s Settings) stall(severity Severity) float64 {
	warning := s.threshold(congestionWarning, math.Inf(1))
	if severity == Warning {
		return warning / 100
	}
	return max(min(s.threshold(congestionInfo, defaultStall), warning)/100, math.SmallestNonzeroFloat64)
}

// LoadSettings reads a file; see [ParseSettings].
func LoadSettings(path string, now time.Time) (Settings, error) {
	text, err := textfile.Read(path, maxSettingsSize)
	if err != nil {
		return Settings{}, fmt.Errorf("cannot read the settings: %w", err)
	}
	s, err := ParseSettings(text, now)
	if err != nil {
		return s, fmt.Errorf("%s: %w", path, err)
	}
	return s, nil
}

// ParseSettings reads lines of the forms "threshold NAME VALUE" and "silence KIND [PLACE] [until DATE]". It
// leaves out the silences that have run out by now.
func ParseSettings(text string, now time.Time) (Settings, error) {
	s := Settings{thresholds: map[string]float64{}}
	for number, line := range textfile.Lines(text) {
		words := strings.Fields(line)
		if i := slices.IndexFunc(words, func(word string) bool { return word[0] == '#' }); i > 0 {
			words = words[:i]
		}
		var err error
		switch strings.ToLower(words[0]) {
		case "threshold":
			err = s.parseThreshold(words[1:])
		case "silence":
			err = s.parseSilence(words[1:], now)
		default:
			err = fault.New(fault.BadInput, "%.40q is no setting", words[0]).Advise("begin each line with silence, threshold or #")
		}
		if err != nil {
			return Settings{}, fmt.Errorf("line %d: %w", number, err)
		}
	}
	return s, nil
}

func thresholdNames() []string {
	names := []string{berWarning, berError, congestionInfo, congestionWarning}
	for _, c := range errorCounters {
		if c.name != symbolErrors {
			names = append(names, c.name)
		}
	}
	return names
}

func (s *Settings) parseThreshold(words []string) error {
	words = strings.Fields(strings.Replace(strings.Join(words, " "), "=", " ", 1))
	if len(words) != 2 {
		return fault.New(fault.BadInput, "a threshold takes a name and a number").Advise("write it like: threshold ber_warning 1e-14")
	}
	names := thresholdNames()
	i := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, words[0]) })
	if i < 0 {
		return fault.New(fault.BadInput, "there is no threshold %.40q", words[0]).Advise("choose from %s", strings.Join(names, ", "))
	}
	name, number, most, form := names[i], words[1], math.MaxFloat64, "a count per hour, like 10 or 0.5"
	switch name {
	case berWarning, berError:
		most, form = 1, "errors per bit, like 1e-14"
	case congestionInfo, congestionWarning:
		number, most, form = strings.TrimSuffix(number, "%"), 100, "a percentage of the time, like 25"
	}
	value, err := strconv.ParseFloat(number, 64)
	if err != nil || math.IsNaN(value) || value < 0 || value > most {
		return fault.New(fault.BadInput, "%.40q is no value for %s", words[1], name).Advise("give %s", form)
	}
	s.thresholds[name] = value
	return nil
}
