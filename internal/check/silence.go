package check

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"ibkit/fabric"
	"ibkit/internal/fault"
	"ibkit/umad/mad"
)

const anything = "*"

// silence hides the findings of a kind at a place.
type silence struct {
	kind Kind // or anything
	// The place is a node by GUID, or by a name in lower case in which * stands for any text.
	guid mad.GUID
	name string
	port *mad.PortNum
}

func (s *Settings) parseSilence(words []string, now time.Time) error {
	const form = "write it like: silence link_degraded leaf04[9] until 2030-01-31"
	lapsed := false
	if i := slices.IndexFunc(words, func(word string) bool { return strings.EqualFold(word, "until") }); i >= 0 {
		date := strings.Join(words[i+1:], " ")
		day, err := time.ParseInLocation(time.DateOnly, date, now.Location())
		if err != nil {
			return fault.New(fault.BadInput, "%.40q is no date of the form YYYY-MM-DD", date).Advise(form)
		}
		words, lapsed = words[:i], !now.Before(day.AddDate(0, 0, 1))
	}
	if len(words) == 0 {
		return fault.New(fault.BadInput, "a silence needs a kind of finding, or *").Advise(form)
	}
	rule := silence{kind: Kind(strings.ToLower(words[0]))}
	if rule.kind != anything && rule.kind.rank() < 0 {
		return fault.New(fault.BadInput, "there is no kind of finding %.40q", words[0]).Advise("check prints the kind in brackets after each finding; * stands for all")
	}
	if err := rule.parsePlace(strings.Join(words[1:], " ")); err != nil {
		return err
	}
	if len(s.silences) == maxSilences {
		return fault.New(fault.BadInput, "there are more than the limit of %d silences", maxSilences).Advise("cover many nodes with one name that has a *")
	}
	if !lapsed {
		s.silences = append(s.silences, rule)
	}
	return nil
}

// parsePlace takes a cable as check prints it too, and keeps its first end.
func (s *silence) parsePlace(place string) error {
	if first, _, ok := strings.Cut(place, "] "); ok {
		place = first + "]"
	}
	place = strings.Trim(place, `"':`)
	if i := strings.LastIndexByte(place, '['); i >= 0 && strings.HasSuffix(place, "]") {
		number, err := strconv.ParseUint(place[i+1:len(place)-1], 10, 8)
		if err != nil {
			return fault.New(fault.BadInput, "%.40q is no port number", place[i:]).Advise("name one port, like leaf04[9]; in a name, * stands for any text")
		}
		place, s.port = strings.Trim(place[:i], `"' `), new(mad.PortNum(number))
	}
	if s.name = strings.ToLower(place); s.name == "" {
		s.name = anything
	}
	if guid, err := mad.ParseGUID(place); err == nil && strings.HasPrefix(s.name, "0x") {
		s.guid = guid
	}
	return nil
}

// whereabouts is a node or a port of a finding, by all that it may be called.
type whereabouts struct {
	names []string
	guids []mad.GUID
	port  *mad.PortNum
}

func whereaboutsOf(name string, n *fabric.Node, port *mad.PortNum, guids ...*mad.GUID) whereabouts {
	host, _, _ := strings.Cut(name, " ")
	w := whereabouts{names: []string{name, host}, port: port}
	if n != nil {
		host, _ = n.Host()
		w.names = append(w.names, host, n.ShortName(), strings.TrimSpace(n.Name()))
	}
	w.names = distinct(mapped(w.names, strings.ToLower))
	for _, guid := range guids {
		if guid != nil {
			w.guids = append(w.guids, *guid)
		}
	}
	return w
}

func (s silence) covers(w whereabouts) bool {
	if s.port != nil && (w.port == nil || *w.port != *s.port) {
		return false
	}
	return s.guid != 0 && slices.Contains(w.guids, s.guid) || slices.ContainsFunc(w.names, func(name string) bool { return fits(s.name, name) })
}

// fits matches text with a pattern in which * stands for any text, and nothing else is special.
func fits(pattern, text string) bool {
	head, pattern, wild := strings.Cut(pattern, anything)
	text, ok := strings.CutPrefix(text, head)
	if !wild {
		return ok && text == ""
	}
	for ok {
		var part string
		if part, pattern, wild = strings.Cut(pattern, anything); !wild {
			return strings.HasSuffix(text, part)
		}
		_, text, ok = strings.Cut(text, part)
	}
	return false
}

func (s Settings) hides(f *Finding) bool {
	rules := filtered(s.silences, func(s silence) bool { return s.kind == f.Kind || s.kind == anything })
	if len(rules) == 0 {
		return false
	}
	ports := mapped(f.Ports, func(p Port) whereabouts {
		var n *fabric.Node
		if p.At != nil {
			n = p.At.Node
		}
		return whereaboutsOf(p.Name, n, &p.Port, p.NodeGUID, p.PortGUID)
	})
	nodes := mapped(f.Nodes, func(n Node) whereabouts { return whereaboutsOf(n.Name, n.At, nil, n.NodeGUID) })
	named := func(places []whereabouts) bool {
		return slices.ContainsFunc(rules, func(s silence) bool { return slices.ContainsFunc(places, s.covers) })
	}
	if i := slices.IndexFunc(f.Nodes, func(n Node) bool { return n.Name == f.Subject }); i >= 0 && named(nodes[i:i+1]) {
		return true
	}
	const cableEnds = 2
	places := slices.Concat(ports, nodes)
	wide := len(distinct(mapped(places, func(w whereabouts) string { return w.names[0] }))) > cableEnds
	if parts := f.Kind.parts(ports, nodes); len(parts) > 1 || len(parts) == 1 && wide {
		return !slices.ContainsFunc(parts, func(part []whereabouts) bool { return !named(part) })
	}
	// All that is wrong with a leaf is not to include the loss of a spine that it hangs from.
	subject := whereabouts{names: []string{strings.ToLower(f.Subject)}}
	return slices.ContainsFunc(rules, func(s silence) bool {
		return s.covers(subject) || (s.kind != anything || !wide) && slices.ContainsFunc(places, s.covers)
	})
}

// parts returns the nodes or cables that a finding gathers. Each must be silenced for it to be hidden, or else a
// host that is out for repair would hide the loss of its leaf.
func (k Kind) parts(ports, nodes []whereabouts) [][]whereabouts {
	by := func(places []whereabouts, n int) [][]whereabouts { return slices.Collect(slices.Chunk(places, n)) }
	switch k {
	case MissingCable, UnbalancedRoutes:
		return by(ports, 2)
	case MissingNode, MissingHost, SilentNode, FirmwareOutlier, ExtraCable:
		return by(nodes, 1)
	case Unreachable:
		return by(slices.Concat(ports, nodes), 1)
	case MissingUplinks:
		if len(nodes) > 1 {
			return by(nodes[1:], 1) // the first is the switch above them
		}
		return by(filtered(ports, func(p whereabouts) bool { return p.names[0] == nodes[0].names[0] }), 1)
	}
	return nil
}

// silence comes before folding, so that hiding one fault of a cable leaves its others in sight. The effects of a
// hidden cause go with it.
func (j *judge) silence() {
	gone := map[*Finding]bool{}
	for _, f := range j.report.Findings {
		if f.cause == nil && j.Settings.hides(f) {
			gone[f], j.report.Silenced = true, append(j.report.Silenced, f)
		}
	}
	j.drop(gone)
}
