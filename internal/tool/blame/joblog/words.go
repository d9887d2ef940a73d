package joblog

import "strings"

const longestName = 255

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isNameByte(c byte) bool {
	isLetter := 'a' <= c|0x20 && c|0x20 <= 'z'
	return isLetter || isDigit(c) || strings.IndexByte("-_.", c) >= 0
}

func isAddressByte(c byte) bool { return isNameByte(c) || c == ':' }

// isHost tells a host's name from the hour of a time stamp.
func isHost(text string) bool {
	isDate := len(text) > len("2006-01-02") && strings.Trim(text, "0123456789-T") == ""
	return leading(text, isNameByte) == text && leading(text, isDigit) != text && !isDate
}

func leading(text string, belongs func(byte) bool) string {
	end := 0
	for end < len(text) && belongs(text[end]) {
		end++
	}
	return text[:end]
}

func trailing(text string, belongs func(byte) bool) string {
	start := len(text)
	for start > 0 && belongs(text[start-1]) {
		start--
	}
	return text[start:]
}

func wordAfter(text, label string, belongs func(byte) bool) string {
	_, rest, _ := strings.Cut(text, label)
	return leading(strings.TrimLeft(rest, " "), belongs)
}

// cutNumber removes a colon and a number from the end of text.
func cutNumber(text string) (rest string, found bool) {
	digits := trailing(text, isDigit)
	rest, found = strings.CutSuffix(text, ":"+digits)
	return rest, found && digits != ""
}

// kept copies a name, which would otherwise hold its whole block of the log in memory.
func kept(name string) string { return strings.Clone(name[:min(len(name), longestName)]) }
