package settings

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"ibkit/internal/check/report"
	"ibkit/internal/fault"
	"ibkit/umad/mad"
)

const (
	anything    = "*"
	maxSilences = 10_000
	silenceForm = "write it like: silence link_degraded leaf04[9] until 2030-01-31"
)

// silence hides the findings of a kind at a place.
type silence struct {
	line  int
	place string // as it was written

	kind string // or anything
	// The node is given by GUID, or else by a name in lower case in which * stands for any text.
	guid mad.GUID
	name string
	port *mad.PortNum
}

func (s *Settings) parseSilence(line int, fields []string, kinds []report.Kind, now time.Time) error {
	fields, lapsed, err := cutDate(fields, now)
	if err != nil {
		return err
	}
	if len(fields) == 0 {
		return fault.New(fault.BadInput, "a silence needs a kind of finding, or *").Advise(silenceForm)
	}
	rule := &silence{line: line, kind: strings.ToLower(fields[0]), place: strings.Join(fields[1:], " ")}
	if rule.kind != anything && !slices.ContainsFunc(kinds, func(k report.Kind) bool { return k.Name == rule.kind }) {
		return fault.New(fault.BadInput, "there is no kind of finding %.40q", fields[0]).
			Advise("check prints the kind in brackets after each finding; * stands for all")
	}
	if err := rule.parsePlace(); err != nil {
		return err
	}
	if len(s.silences.all) == maxSilences {
		return fault.New(fault.BadInput, "there are more than the limit of %d silences", maxSilences).
			Advise("cover many nodes with one name that has a *")
	}
	if !lapsed {
		s.silences.add(rule)
	}
	return nil
}

// cutDate takes "until DATE" off the end of a silence, and reports whether that day is over.
func cutDate(fields []string, now time.Time) (rest []string, lapsed bool, err error) {
	i := slices.IndexFunc(fields, func(word string) bool { return strings.EqualFold(word, "until") })
	if i < 0 {
		return fields, false, nil
	}
	date := strings.Join(fields[i+1:], " ")
	day, err := time.ParseInLocation(time.DateOnly, date, now.Location())
	if err != nil {
		return nil, false, fault.New(fault.BadInput, "%.40q is not a date of the form YYYY-MM-DD", date).Advise(silenceForm)
	}
	return fields[:i], !now.Before(day.AddDate(0, 0, 1)), nil
}

// looksLikeAnEnd matches what was meant as the last day of a silence.
var looksLikeAnEnd = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(^| )((un)?till? |\d+[-/.]\d+[-/.]\d+$)`)
})

// parsePlace takes a place as check prints it. Of a cable it keeps the first end, and of a name with a GUID the GUID.
func (s *silence) parsePlace() error {
	node := s.place
	if first, rest, ok := strings.Cut(node, "] "); ok {
		if looksLikeAnEnd().MatchString(rest) {
			return fault.New(fault.BadInput, "%.40q needs the word until before its date", rest).Advise(silenceForm)
		}
		if isFarEnd := strings.HasPrefix(rest, "- ") || strings.HasPrefix(rest, "> "); !isFarEnd && strings.HasSuffix(rest, "]") {
			return fault.New(fault.BadInput, "%.40q is a second place", rest).Advise("give each place a line of its own")
		}
		node = first + "]"
	}
	node = strings.Trim(node, `"':`)
	if i := strings.LastIndexByte(node, '['); i >= 0 && strings.HasSuffix(node, "]") {
		number, err := strconv.ParseUint(node[i+1:len(node)-1], 10, 8)
		if err != nil {
			return fault.New(fault.BadInput, "%.40q is not a port number", node[i:]).
				Advise("name one port, like leaf04[9]; in a name, * stands for any text")
		}
		node, s.port = strings.Trim(node[:i], `"' `), new(mad.PortNum(number))
	}
	s.name = strings.ToLower(node)
	if s.name == "" {
		s.name = anything
	}
	if guid, err := mad.ParseGUID(lastWord(s.name)); err == nil && strings.HasPrefix(lastWord(s.name), "0x") {
		s.guid = guid
	}
	return nil
}

func lastWord(text string) string { return text[strings.LastIndexByte(text, ' ')+1:] }
