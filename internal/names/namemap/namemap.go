// Package namemap reads the node name map, which gives nodes better names than their descriptions.
package namemap

import (
	"fmt"
	"strings"

	"ibkit/format"
	"ibkit/internal/fault"
	"ibkit/internal/text/textfile"
	"ibkit/umad/mad"
)

// maxSize is room for a long name for every LID of a subnet, many times over.
const maxSize = 64 << 20

// Map gives names by node GUID. A nil Map is empty.
type Map map[mad.GUID]string

// Name returns the mapped name of a node, or else its description. Either is safe to print.
func (m Map) Name(node mad.GUID, description mad.Text) string {
	if name, ok := m[node]; ok {
		return name
	}
	return description.String()
}

// Load reads a file. Along with an error for lines that it cannot read, it returns all the others.
func Load(path string) (Map, error) {
	text, err := textfile.Read(path, maxSize)
	if err != nil {
		return nil, fmt.Errorf("node name map: %w", err)
	}
	m, err := Parse(text)
	if err != nil {
		err = fmt.Errorf("node name map %s: %w", path, err)
	}
	return m, err
}

// Parse reads lines of the form: GUID "name". The first line for a GUID wins.
func Parse(text string) (Map, error) {
	m := Map{}
	var first string
	var skipped int
	for number, line := range textfile.Lines(text) {
		end := strings.IndexAny(line+" ", " \t#\"")
		guid, err := mad.ParseGUID(line[:end])
		if err != nil {
			skipped++
			if skipped == 1 {
				first = fmt.Sprintf("line %d, %.40q", number, line)
			}
			continue
		}
		if name := nameIn(line[end:]); name != "" && m[guid] == "" {
			m[guid] = format.Printable(name)
		}
	}
	if skipped > 0 {
		return m, fault.New(fault.BadInput, "skipped %d line(s) without a GUID, starting with %s", skipped, first).
			Advise(`write each line like: 0x0002c90300000010 "leaf01"`)
	}
	return m, nil
}

func nameIn(rest string) string {
	rest = strings.NewReplacer("“", `"`, "”", `"`).Replace(strings.TrimSpace(rest))
	if quoted, ok := strings.CutPrefix(rest, `"`); ok {
		name, _, _ := strings.Cut(quoted, `"`)
		return name
	}
	name, _, _ := strings.Cut(rest, "#")
	return strings.TrimSpace(name)
}
