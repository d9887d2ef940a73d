// Package listing reads the text of ibnetdiscover: topology listings and --ports reports.
//
// Such text is often pasted from a terminal, so the reader passes over lines that are no part of it.
// That hides no damage: every cable is listed from both ends, and a file in which one is missing is refused.
package listing

import (
	"strings"

	"ibkit/fabric"
	"ibkit/internal/fault"
	"ibkit/internal/text/textfile"
)

// MaxSize is the size of the largest file to read. The listing of a full subnet takes about 30 MB.
const MaxSize = 256 << 20

// Kind is a form of ibnetdiscover's output.
type Kind uint8

// The kinds.
const (
	None     Kind = iota
	Topology      // the default, with or without --grouping
	Ports         // --ports
)

// Detect tells from the first line that belongs to either kind what the contents of a file are.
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
		case strings.HasPrefix(line, "vendid=0x"), strings.HasPrefix(line, "# Topology file:"), isNodeLine(line):
			return Topology
		case isReportLine(line):
			return Ports
		}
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

// Parse reads the contents of a file of either kind into an indexed graph, whose Unknown says what that
// kind leaves out. An error names the line, but not the file.
func Parse(data []byte) (*fabric.Fabric, error) {
	if len(data) > MaxSize {
		return nil, fault.New(fault.BadInput, "it is larger than the limit of %d MiB for a listing", MaxSize>>20)
	}
	text := decode(data)
	switch kindOf(text) {
	case Topology:
		return parseTopology(text)
	case Ports:
		return parseReport(text)
	}
	return nil, fault.New(fault.BadInput, "it holds no output of ibnetdiscover").Advise("save that with 'ibnetdiscover >FILE'")
}

func damaged(line int, format string, args ...any) error {
	return fault.New(fault.BadInput, "line %d: "+format, append([]any{line}, args...)...).
		Advise("the file is damaged or cut short; save the whole output again with 'ibnetdiscover >FILE'")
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
