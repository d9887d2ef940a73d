// Package textfile reads text files as people save them: with any line ending, with a byte order
// mark, in UTF-16, with a terminal's colours, or with no-break spaces from a web page.
package textfile

import (
	"iter"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode returns data as UTF-8 with plain spaces and with each line ended by a newline alone.
func Decode(data []byte) string {
	text, _, _ := transform.String(decoder(), string(data)) // it replaces what it cannot decode, and never fails
	return clean(text)
}

// decoder goes by the byte order mark, and leaves text without one as it is.
func decoder() transform.Transformer { return unicode.BOMOverride(transform.Nop) }

// clean removes what editors and terminals add. Files that were joined have byte order marks in the middle.
func clean(text string) string {
	for _, change := range [][2]string{{"\ufeff", ""}, {"\u00a0", " "}, {"\r\r\n", "\n"}, {"\r\n", "\n"}, {"\r", "\n"}} {
		text = strings.ReplaceAll(text, change[0], change[1])
	}
	return withoutEscapes(strings.TrimSuffix(text, "\x1a"))
}

// withoutEscapes removes the colours and cursor movements that the log of a terminal keeps.
func withoutEscapes(text string) string {
	const introducer, parameters = "\x1b[", "0123456789:;<=>?"
	first, rest, found := strings.Cut(text, introducer)
	if !found {
		return text
	}
	var plain strings.Builder
	plain.WriteString(first)
	for part := range strings.SplitSeq(rest, introducer) {
		part = strings.TrimLeft(part, parameters)
		if part != "" && '@' <= part[0] && part[0] <= '~' {
			part = part[1:]
		}
		plain.WriteString(part)
	}
	return plain.String()
}

// Lines yields the number and the trimmed text of each line that is neither blank nor a # comment.
func Lines(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		number := 0
		for line := range strings.Lines(text) {
			number++
			line = strings.TrimSpace(line)
			if line != "" && line[0] != '#' && !yield(number, line) {
				return
			}
		}
	}
}
