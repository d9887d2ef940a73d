// Package joblog finds the InfiniBand errors of NCCL and UCX in the log of a job.
package joblog

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"slices"
	"strings"

	"ibkit/internal/fault"
	"ibkit/internal/text/textfile"
	"ibkit/umad/mad"
)

// MaxFailures is the most different failures that logs may hold. Their size and the length of their lines have no limit.
const MaxFailures = 1_000_000

const (
	blockSize = 1 << 20
	reach     = 1 << 10 // how far a message may stretch on each side of its mark
)

// End is what a log says of one side of a connection. Any part may be missing.
type End struct {
	Host    string // a name, or an IP address
	Adapter string
	Port    mad.PortNum
	LID     mad.LID
	GUID    mad.GUID // of the port
}

// Failure is a peer that did not answer.
type Failure struct {
	Reporter, Peer End
	Ethernet       bool // it happened over RoCE
}

// Log is the errors in some logs. The zero value is empty.
type Log struct {
	Failures []Failure       // each once, in the order of their first lines
	Lines    map[Failure]int // how often each was reported
	// FollowOn counts the errors that only follow from an earlier one, and Other those that no fabric causes, such
	// as a fault of memory access.
	FollowOn, Other int

	waiting map[process]Failure // UCX names the peer in the next line of the same process
}

// form is one kind of message, known by a mark in it.
type form struct {
	mark string
	word string // of the mark; no colour splits it, and its first letter is rare
	read func(l *Log, before, after string)
}

var forms = [...]form{
	{"ompletion from peer ", "peer", (*Log).ncclError},
	{"(synd 0x", "ynd", (*Log).ucxError},
	{" wqe[", "wqe", (*Log).ucxRequest},
}

// HasError reports whether text has the mark of any known message.
func HasError(text string) bool {
	return slices.ContainsFunc(forms[:], func(f form) bool { return strings.Contains(text, f.mark) })
}

// Read adds the errors in a stream of UTF-8.
func (l *Log) Read(ctx context.Context, r io.Reader) error {
	blocks := bufio.NewScanner(r)
	blocks.Buffer(make([]byte, 256*reach), blockSize)
	blocks.Split(wholeMessages)
	for blocks.Scan() && ctx.Err() == nil {
		l.scan(textfile.Clean(likelyLines(blocks.Bytes())))
		if len(l.Failures)+len(l.waiting) > MaxFailures {
			return fault.New(fault.BadInput, "the logs hold more than the limit of %d different failures", MaxFailures).
				Advise("give the logs of fewer jobs")
		}
	}
	l.endWaiting()
	if err := blocks.Err(); err != nil {
		return err
	}
	return ctx.Err()
}

// wholeMessages cuts after the last line. It cuts a line that fills the buffer where no message is near.
func wholeMessages(data []byte, atEOF bool) (int, []byte, error) {
	end := len(data)
	if !atEOF {
		end = bytes.LastIndexAny(data, "\r\n") + 1
	}
	if end == 0 && len(data) >= blockSize {
		end = len(data) - reach
		for end > blockSize/2 && HasError(string(data[end-reach:end+reach])) {
			end -= reach
		}
	}
	if end == 0 {
		return 0, nil, nil
	}
	return end, data[:end], nil
}

// likelyLines returns the lines that have the word of a form. Nearly all have none, and need not be cleaned.
func likelyLines(block []byte) string {
	var lines strings.Builder
	next := slices.Repeat([]int{-1}, len(forms))
	for done := 0; ; {
		for i, f := range forms {
			if next[i] < done {
				before, _, _ := bytes.Cut(block[done:], []byte(f.word))
				next[i] = done + len(before)
			}
		}
		at := slices.Min(next)
		if at == len(block) {
			return lines.String()
		}
		start := done + bytes.LastIndexAny(block[done:at], "\r\n") + 1
		done = len(block)
		if length := bytes.IndexAny(block[at:], "\r\n"); length >= 0 {
			done = at + length + 1
		}
		lines.Write(block[start:done])
	}
}

// scan goes from mark to mark, since a line may have several.
func (l *Log) scan(text string) {
	find := func(f form, from int) int {
		if i := strings.Index(text[from:], f.mark); i >= 0 {
			return from + i
		}
		return len(text)
	}
	next := make([]int, len(forms))
	for i, f := range forms {
		next[i] = find(f, 0)
	}
	for previous := 0; slices.Min(next) < len(text); {
		at := slices.Min(next)
		i := slices.Index(next, at)
		end := at + len(forms[i].mark)
		next[i] = find(forms[i], end)
		before := text[min(max(previous, at-reach), at):at]
		after, _, _ := strings.Cut(text[end:max(end, min(end+reach, slices.Min(next)))], "\n")
		forms[i].read(l, before[strings.LastIndexByte(before, '\n')+1:], after)
		previous = end
	}
}

func (l *Log) add(f Failure) {
	if l.Lines == nil {
		l.Lines = map[Failure]int{}
	}
	if l.Lines[f] == 0 {
		l.Failures = append(l.Failures, f)
	}
	l.Lines[f]++
}
