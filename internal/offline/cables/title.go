package cables

import (
	"slices"
	"strings"
	"unicode"
)

// role is what a column holds.
type role uint8

const (
	roleNone role = iota
	roleName
	roleGUID
	rolePort
	roleAdapter
	roleRate
	roleLabel
)

// side is the end of the cable that a column is about.
type side int8

const (
	sideA side = iota
	sideB
	noSide
)

// How surely a title means its role. Of the columns that may hold one thing, the surest does.
const (
	perhaps = iota + 1 // "Source", "Switch ID"
	surely
	chosen // by the user
)

// title is the meaning of a column's title.
type title struct {
	role      role
	side      side
	noun      string // "switch" in "Switch Port"
	certainty int
}

var (
	sideWords = [2][]string{
		{"a", "1", "src", "source", "from", "local", "start", "near", "origin"},
		{"b", "z", "2", "dst", "dest", "destination", "to", "remote", "peer", "far", "target", "neighbor", "neighbour"},
	}
	nouns        = []string{"node", "device", "dev", "host", "switch", "server", "system", "equipment", "leaf", "spine", "core"}
	portWords    = []string{"port", "interface", "cage"}
	adapterWords = []string{"hca", "adapter", "nic"}
	numberWords  = []string{"id", "number", "num", "no", "nr"}
	otherWords   = []string{"name", "description", "desc", "guid", "rate", "label", "cable", "link", "end", "side", "ib", "fields"}
)

// wordsOf takes a title apart, however its words are joined: "A-Side Device", "#StartPort", "node_a". It returns
// nil if one of them is unknown, as in "Source Rack".
func wordsOf(cell string) []string {
	const longestTitle = 64
	if len(cell) > longestTitle {
		return nil
	}
	rest := strings.Map(func(c rune) rune {
		if unicode.IsLetter(c) || unicode.IsDigit(c) {
			return unicode.ToLower(c)
		}
		return -1
	}, cell)
	known := [][]string{sideWords[sideA], sideWords[sideB], nouns, portWords, adapterWords, numberWords, otherWords}
	var words []string
	for rest != "" {
		longest := ""
		for _, list := range known {
			for _, word := range list {
				if len(word) > len(longest) && strings.HasPrefix(rest, word) {
					longest = word
				}
			}
		}
		if longest == "" {
			return nil
		}
		words, rest = append(words, longest), rest[len(longest):]
	}
	return words
}

func firstOf(words []string, among ...string) string {
	if i := slices.IndexFunc(words, func(word string) bool { return slices.Contains(among, word) }); i >= 0 {
		return words[i]
	}
	return ""
}

func titleOf(cell string) title {
	if strings.TrimSpace(cell) == "#" {
		return title{role: roleLabel, side: noSide, certainty: perhaps}
	}
	words := wordsOf(cell)
	has := func(among ...string) bool { return firstOf(words, among...) != "" }
	t := title{side: noSide, noun: firstOf(words, nouns...), certainty: surely}
	switch {
	case has(sideWords[sideA]...):
		t.side = sideA
	case has(sideWords[sideB]...), has("end"): // "End" alone is the opposite of "Start"
		t.side = sideB
	}
	aboutAnEnd := t.side != noSide || t.noun != ""
	switch {
	case has("rate"):
		t.role = roleRate
	case has("guid"):
		t.role = roleGUID
	case has(portWords...):
		t.role = rolePort
	case has(adapterWords...):
		t.role = roleAdapter
	case has("label", "cable"), !aboutAnEnd && has(numberWords...):
		t.role = roleLabel
	case aboutAnEnd, has("name"):
		t.role = roleName
	}
	if t.isVague(words) {
		t.certainty = perhaps
	}
	return t
}

// isVague reports whether another column may well have a better claim to the role.
func (t title) isVague(words []string) bool {
	has := func(among ...string) bool { return firstOf(words, among...) != "" }
	switch t.role {
	case roleName:
		isNamed := t.noun != "" || t.side != noSide && has("name")
		return !isNamed || has(numberWords...) || has("description", "desc")
	case rolePort, roleGUID:
		return has("label", "description", "desc") || t.role == roleGUID && has("port")
	case roleLabel:
		isOfCable := has("label") || has("cable", "link") && has(numberWords...)
		return !isOfCable || t.side != noSide || t.noun != ""
	}
	return false
}
