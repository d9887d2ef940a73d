// Package listing reads the texts in which ibnetdiscover, iblinkinfo, OpenSM, ibdiagnet and ibsim list a fabric's cables.
//
// Such text is often pasted from a terminal, so the reader passes over lines that are no part of it.
// That hides no damage: where a format lists every cable from both ends, a file in which one is missing is refused.
package listing

import (
	"errors"
	"fmt"
	"strings"

	"ibkit/fabric"
	"ibkit/internal/fault"
	"ibkit/internal/offline/cables"
	"ibkit/internal/text/textfile"
)

// MaxSize is the size of the largest file to read. The listing of a full subnet takes about 30 MB.
const MaxSize = 256 << 20

// Kind is a form of listing.
type Kind uint8

// The kinds.
const (
	None     Kind = iota
	Topology      // of ibnetdiscover, with or without --grouping, or the same from ibdiagnet
	Ports         // of ibnetdiscover --ports
	LinkInfo      // of iblinkinfo, with or without --line
	Subnet        // opensm-subnet.lst, or ibdiagnet2.lst
	Database      // ibdiagnet2.db_csv
	Net           // a net file of ibsim
	Systems       // a topology file of ibdiagnet
)

// OfIbnetdiscover reports whether ibnetdiscover writes this kind.
func (k Kind) OfIbnetdiscover() bool { return k == Topology || k == Ports }

// Detect tells from the first line that belongs to any kind what the contents of a file are.
func Detect(data []byte) Kind {
	const longestBanner = 16 << 20 // --show puts a line for each cable on top
	for size := 4 << 10; ; size *= 16 {
		kind := kindOf(decode(data[:min(size, len(data))]))
		if kind != None || size >= min(len(data), longestBanner) {
			return kind
		}
	}
}

func kindOf(text string) Kind {
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		switch {
		case strings.HasPrefix(line, "# Topology file:"):
			return Topology
		case strings.HasPrefix(line, "vendid=0x"), isNetNodeLine(line):
			if isNet(text) {
				return Net
			}
			return Topology
		case isReportLine(line):
			return Ports
		case isLinkLine(line):
			return LinkInfo
		case isSubnetLine(line):
			return Subnet
		case sectionMark(line) == "START_NODES":
			return Database
		}
	}
	if cables.IsTopo(text) {
		return Systems
	}
	return None
}

// decode also undoes the quotes and dashes of word processors; descriptions are listed in ASCII.
func decode(data []byte) string {
	text := textfile.Decode(data)
	for _, change := range [][2]string{{"“", `"`}, {"”", `"`}, {"‘", "'"}, {"’", "'"}, {"–", "-"}, {"—", "-"}} {
		text = strings.ReplaceAll(text, change[0], change[1])
	}
	return text
}

// Parse reads the contents of a file of any kind into an indexed graph, whose Unknown says what that
// kind leaves out. An error names the line, but not the file.
func Parse(data []byte) (*fabric.Fabric, error) {
	if len(data) > MaxSize {
		return nil, fault.New(fault.BadInput, "it is larger than the limit of %d MiB for a listing", MaxSize>>20)
	}
	text := decode(data)
	kind := kindOf(text)
	if kind == None {
		return nil, fault.New(fault.BadInput, "it holds no output of ibnetdiscover").Advise("save that with 'ibnetdiscover >FILE'")
	}
	f, err := readers[kind].parse(text)
	if d, ok := errors.AsType[damage](err); ok {
		return nil, fault.New(fault.BadInput, "%s", d).Advise("%s", readers[kind].advice)
	}
	return f, err
}

const saveAgain = "the file is damaged or cut short; save the whole output again with 'ibnetdiscover >FILE'"

// readers has the parser of each kind, and the advice for a file that it finds fault with.
var readers = [...]struct {
	parse  func(text string) (*fabric.Fabric, error)
	advice string
}{
	Topology: {parseTopology, saveAgain},
	Ports:    {parseReport, saveAgain},
	LinkInfo: {parseLinkInfo, "it is an output of iblinkinfo; save that of the whole fabric with 'iblinkinfo -l >FILE'"},
	Subnet:   {parseSubnet, "it is a list of links from OpenSM or ibdiagnet; copy the whole file again, once it has been written"},
	Database: {parseDatabase, "it is ibdiagnet's database; copy the whole file again, once ibdiagnet has ended"},
	Net:      {parseNet, "it is read as a net file of ibsim; correct that line, or copy the whole file again"},
	Systems:  {parseSystems, "it is a topology file of ibdiagnet; correct that line, or give the file to --plan"},
}

// damage is what is wrong with a line. [Parse] adds the advice.
type damage string

func (d damage) Error() string { return string(d) }

func damaged(line int, format string, args ...any) error {
	return damage(fmt.Sprintf("line %d: %s", line, fmt.Sprintf(format, args...)))
}

// eachLine passes read each trimmed line, and stops at the first that it finds fault with.
func eachLine(text string, read func(*scanner)) error {
	var s scanner
	for line := range strings.Lines(text) {
		s = scanner{line: s.line + 1, rest: strings.TrimSpace(line)}
		read(&s)
		if s.problem != "" {
			return damaged(s.line, "%s in %.100q", s.problem, strings.TrimSpace(line))
		}
	}
	return nil
}
