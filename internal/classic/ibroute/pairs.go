package ibroute

import (
	"fmt"
	"strings"

	"ibkit/internal/fault"
	"ibkit/internal/names/resolve"
	"ibkit/internal/text/textfile"
)

// maxPairsSize holds about a million pairs of GUIDs.
const maxPairsSize = 64 << 20

// Pair is a source and a destination, and the line of the file that they are from.
type Pair struct {
	From, To resolve.Target
	Line     int
}

// ParsePair checks two addresses.
func ParsePair(from, to string, mode resolve.Mode) (p Pair, err error) {
	if p.From, err = resolve.Parse(from, mode); err == nil {
		p.To, err = resolve.Parse(to, mode)
	}
	return p, err
}

// LoadPairs reads a file with a source and a destination on each line.
func LoadPairs(path string, mode resolve.Mode) ([]Pair, error) {
	text, err := textfile.Read(path, maxPairsSize)
	if err != nil {
		return nil, err
	}
	pairs, err := parsePairs(text, mode)
	if err != nil {
		return nil, fmt.Errorf("%s %w", path, err)
	}
	return pairs, nil
}

func parsePairs(text string, mode resolve.Mode) ([]Pair, error) {
	var pairs []Pair
	for number, line := range textfile.Lines(text) {
		words := strings.Fields(line)
		if len(words) < 2 {
			return nil, fault.New(fault.BadInput, "line %d has no destination", number).
				Advise("write two addresses on each line, with a space between them")
		}
		pair, err := ParsePair(words[0], words[1], mode)
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", number, err)
		}
		pair.Line = number
		pairs = append(pairs, pair)
	}
	return pairs, nil
}
