package ibroute

import (
	"fmt"
	"strconv"
	"strings"

	"ibkit/format"
	"ibkit/internal/fault"
	"ibkit/internal/text/textfile"
	"ibkit/umad/mad"
)

// maxDumpSize holds the tables of some 2,000 switches with 10,000 LIDs each.
const maxDumpSize = 2 << 30

// ReadLoads counts the routes in a file that dump_fts or ibroute printed.
func ReadLoads(path string) ([]Load, error) {
	const advice = "make the file with 'ibkit dump_fts >FILE', without -n"
	var r dumpReader
	err := textfile.EachLine(path, maxDumpSize, func(number int, line string) error {
		if err := r.line(line); err != nil {
			return fault.New(fault.BadInput, "%s: line %d: %w", path, number, err).Advise(advice)
		}
		return nil
	})
	switch {
	case err != nil:
		return nil, err
	case len(r.loads) == 0:
		return nil, fault.New(fault.BadInput, "%s: it holds no unicast table", path).Advise(advice)
	case r.open:
		return nil, fault.New(fault.BadInput, "%s: it ends inside the table of %s", path, r.loads[len(r.loads)-1].NodeGUID).Advise(advice)
	}
	return r.loads, nil
}

// dumpReader follows the tables of a dump. What lies between them is passed over.
type dumpReader struct {
	loads    []Load
	open     bool // inside a table
	entries  int
	toSwitch bool // the last destination that was named
}

func (r *dumpReader) line(line string) error {
	first, rest, _ := strings.Cut(line, " ")
	switch {
	case first == "Unicast":
		return r.begin(rest)
	case !r.open:
	case strings.HasPrefix(first, "0x"):
		return r.entry(strings.TrimSpace(rest))
	case strings.HasSuffix(rest, "lids dumped"):
		r.open = false
		if first != strconv.Itoa(r.entries) {
			return fmt.Errorf("the table should have %.10s entries, but has %d", first, r.entries)
		}
	}
	return nil
}

func (r *dumpReader) begin(title string) error {
	_, title, _ = strings.Cut(title, " guid ")
	digits, name, _ := strings.Cut(title, " (")
	guid, err := mad.ParseGUID(strings.TrimSpace(digits))
	switch {
	case r.open:
		return fmt.Errorf("the table before this one has no end")
	case err != nil:
		return fmt.Errorf("the title has no GUID")
	}
	r.loads = append(r.loads, Load{NodeGUID: guid, Name: format.Printable(strings.TrimSuffix(name, "):"))})
	r.open, r.entries = true, 0
	return nil
}

func (r *dumpReader) entry(text string) error {
	digits, label, named := strings.Cut(text, ":")
	port, err := strconv.ParseUint(strings.TrimSpace(digits), 10, 8)
	if err != nil || !named {
		return fmt.Errorf("the entry lacks a port or a destination")
	}
	r.entries++
	label = strings.TrimSpace(label)
	if !strings.HasPrefix(label, "(path #") {
		r.toSwitch = !strings.HasPrefix(label, "(Channel") && !strings.HasPrefix(label, "(Router")
	}
	if !r.toSwitch {
		r.loads[len(r.loads)-1].LIDs[port]++
	}
	return nil
}
