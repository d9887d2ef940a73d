package settings

import (
	"iter"
	"slices"
	"strings"

	"ibkit/umad/mad"
)

// silences finds the silences of a node without trying them all: a file may have ten thousand, and a fabric as
// many findings.
type silences struct {
	all    []*silence
	byGUID map[mad.GUID][]*silence
	byName map[string][]*silence // by name or pattern
	// patterns files each name that has a * under one of the pieces of text between its stars, and pieceLengths
	// has the lengths of those.
	patterns     map[string][]string
	pieceLengths []int
}

func (x *silences) add(s *silence) {
	if x.all == nil {
		x.byGUID, x.byName, x.patterns = map[mad.GUID][]*silence{}, map[string][]*silence{}, map[string][]string{}
	}
	x.all = append(x.all, s)
	if s.guid != 0 {
		x.byGUID[s.guid] = append(x.byGUID[s.guid], s)
	}
	if x.byName[s.name] == nil && strings.Contains(s.name, anything) {
		x.addPattern(s.name)
	}
	x.byName[s.name] = append(x.byName[s.name], s)
}

// addPattern files a pattern under the piece that the fewest others are filed under.
func (x *silences) addPattern(pattern string) {
	best := ""
	for piece := range strings.SplitSeq(pattern, anything) {
		if piece != "" && (best == "" || len(x.patterns[piece]) < len(x.patterns[best])) {
			best = piece
		}
	}
	x.patterns[best] = append(x.patterns[best], pattern)
	if !slices.Contains(x.pieceLengths, len(best)) {
		x.pieceLengths = append(x.pieceLengths, len(best))
	}
}

// naming yields lists of the silences that name a place's node, whatever their kind and port.
func (x *silences) naming(p place) iter.Seq[[]*silence] {
	return func(yield func([]*silence) bool) {
		for _, guid := range p.guids {
			if !yield(x.byGUID[guid]) {
				return
			}
		}
		for _, name := range p.names {
			for _, key := range append(x.patternsOf(name), name) {
				if !yield(x.byName[key]) {
					return
				}
			}
		}
	}
}

func (x *silences) patternsOf(name string) (found []string) {
	for _, length := range x.pieceLengths {
		for start := 0; start+length <= len(name); start++ {
			for _, pattern := range x.patterns[name[start:start+length]] {
				if fits(pattern, name) {
					found = append(found, pattern)
				}
			}
			if length == 0 {
				break
			}
		}
	}
	return found
}

// fits matches text with a pattern in which * stands for any text, and nothing else is special.
func fits(pattern, text string) bool {
	head, pattern, wild := strings.Cut(pattern, anything)
	text, ok := strings.CutPrefix(text, head)
	if !wild {
		return ok && text == ""
	}
	for ok {
		var piece string
		piece, pattern, wild = strings.Cut(pattern, anything)
		if !wild {
			return strings.HasSuffix(text, piece)
		}
		_, text, ok = strings.Cut(text, piece)
	}
	return false
}
