package listing

import (
	"strconv"
	"strings"

	"ibkit/umad/mad"
)

// scanner takes one line apart. Blanks between the parts are optional, since pasting may drop tabs.
// It remembers its first problem, so that callers check once.
type scanner struct {
	line    int
	rest    string
	problem string
}

func (s *scanner) fail(problem string) {
	if s.problem == "" {
		s.problem = problem
	}
	s.rest = ""
}

func (s *scanner) skipBlanks() {
	for s.rest != "" && (s.rest[0] == ' ' || s.rest[0] == '\t') {
		s.rest = s.rest[1:]
	}
}

// take consumes the words if they all come next.
func (s *scanner) take(words ...string) bool {
	s.skipBlanks()
	ahead := *s
	for _, word := range words {
		var found bool
		ahead.skipBlanks()
		ahead.rest, found = strings.CutPrefix(ahead.rest, word)
		if !found {
			return false
		}
	}
	s.rest = ahead.rest
	return true
}

func (s *scanner) expect(word string) {
	if !s.take(word) {
		s.fail("expected " + word)
	}
}

func (s *scanner) run(member func(byte) bool) string {
	s.skipBlanks()
	n := 0
	for n < len(s.rest) && member(s.rest[n]) {
		n++
	}
	run := s.rest[:n]
	s.rest = s.rest[n:]
	return run
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
func isHex(c byte) bool   { return isDigit(c) || 'a' <= c|0x20 && c|0x20 <= 'f' }

func (s *scanner) number(what string, member func(byte) bool, base, bits int) uint64 {
	n, err := strconv.ParseUint(s.run(member), base, bits)
	if err != nil {
		s.fail("expected " + what)
	}
	return n
}

func (s *scanner) decimal(what string, bits int) uint64 { return s.number(what, isDigit, 10, bits) }

func (s *scanner) hex(what string, bits int) uint64 {
	s.take("0x")
	return s.number(what, isHex, 16, bits)
}

func (s *scanner) guid() mad.GUID       { return mad.GUID(s.hex("a GUID", 64)) }
func (s *scanner) portNum() mad.PortNum { return mad.PortNum(s.decimal("a port number", 8)) }
func (s *scanner) lid() mad.LID         { return mad.LID(s.decimal("a LID", 16)) }

// address reads "lid 7 lmc 0".
func (s *scanner) address() (mad.LID, mad.LMC) {
	s.expect("lid")
	lid := s.lid()
	s.expect("lmc")
	return lid, mad.LMC(s.decimal("an LMC", 3))
}

// quoted reads up to the last quote of the line, since a description may hold quotes itself.
func (s *scanner) quoted(quote string) string {
	s.expect(quote)
	end := strings.LastIndex(s.rest, quote)
	if end < 0 {
		s.fail("expected a closing quote")
		return ""
	}
	text := s.rest[:end]
	s.rest = s.rest[end+len(quote):]
	return text
}

// rate reads "4xHDR" or "4x HDR". Question marks give zeros.
func (s *scanner) rate() (width mad.Width, speed mad.Speed) {
	if !s.take(UnknownWidth) {
		width = mad.WidthOf(int(s.decimal("a link width", 8)))
		if width == 0 || !s.take("x") {
			s.fail("expected a link width")
		}
	}
	if !s.take(UnknownSpeed) {
		speed = mad.SpeedNamed(s.run(func(c byte) bool { return isDigit(c) || 'A' <= c && c <= 'Z' }))
		if speed == 0 {
			s.fail("expected a link speed")
		}
	}
	return width, speed
}

// nodeType reads the word that name gives for one of the types, or returns 0.
func (s *scanner) nodeType(name func(Spelling) string) mad.NodeType {
	for t := mad.NodeCA; t <= mad.NodeRouter; t++ {
		if s.take(name(spellings[t])) {
			return t
		}
	}
	return 0
}
