// Package textfile reads text files as people save them: with any line ending, with a byte order
// mark, in UTF-16, with a terminal's colours, or with no-break spaces from a web page.
package textfile

import (
	"bytes"
	"encoding/binary"
	"io"
	"iter"
	"os"
	"strings"
	"unicode/utf16"

	"ibkit/internal/fault"
)

// Read returns the text of a file of at most limit bytes; see Decode.
func Read(path string, limit int64) (string, error) {
	data, err := ReadBytes(path, limit)
	return Decode(data), err
}

// ReadBytes returns the contents of a file of at most limit bytes. It may be a pipe.
func ReadBytes(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	tooLarge := fault.New(fault.BadInput, "%s is larger than the limit of %d MiB", path, limit>>20).Advise("check that it is the right file")
	var data bytes.Buffer
	if info, err := file.Stat(); err == nil {
		if info.Size() > limit {
			return nil, tooLarge
		}
		data.Grow(int(info.Size()) + bytes.MinRead)
	}
	if _, err := data.ReadFrom(io.LimitReader(file, limit+1)); err != nil {
		return nil, err
	}
	if int64(data.Len()) > limit {
		return nil, tooLarge
	}
	return data.Bytes(), nil
}

// Decode returns data as UTF-8 with plain spaces and with each line ended by a newline alone.
func Decode(data []byte) string {
	var text string
	switch {
	case bytes.HasPrefix(data, []byte{0xff, 0xfe}):
		text = fromUTF16(data, binary.LittleEndian)
	case bytes.HasPrefix(data, []byte{0xfe, 0xff}):
		text = fromUTF16(data, binary.BigEndian)
	default:
		text = string(data)
	}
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
		if part = strings.TrimLeft(part, parameters); part != "" && '@' <= part[0] && part[0] <= '~' {
			part = part[1:]
		}
		plain.WriteString(part)
	}
	return plain.String()
}

func fromUTF16(data []byte, order binary.ByteOrder) string {
	units := make([]uint16, len(data)/2)
	for i := range units {
		units[i] = order.Uint16(data[2*i:])
	}
	return string(utf16.Decode(units))
}

// Lines yields the number and the trimmed text of each line that is neither blank nor a # comment.
func Lines(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		number := 0
		for line := range strings.Lines(text) {
			number++
			if line = strings.TrimSpace(line); line != "" && line[0] != '#' && !yield(number, line) {
				return
			}
		}
	}
}
