package textfile

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"

	"ibkit/internal/fault"
)

const wrongFile = "check that it is the right file"

// Limit is the size of the largest file to read.
type Limit struct {
	Bytes   int64
	lowered bool
}

// LimitInMemory returns the limit for a file that is read whole. That is size, or less if the process may not take
// enough memory for it, since Go cannot recover from an allocation that fails.
func LimitInMemory(size int64) Limit {
	const (
		alwaysFits = 16 << 20
		copies     = 5 // of a file, while it is joined, decoded and parsed
	)
	var space unix.Rlimit
	if size <= alwaysFits || unix.Getrlimit(unix.RLIMIT_AS, &space) != nil || space.Cur >= 1<<62 {
		return Limit{Bytes: size}
	}
	var pagesInUse int64
	status, _ := os.ReadFile("/proc/self/statm") // without it, all of the space counts as free
	_, _ = fmt.Sscan(string(status), &pagesInUse)
	free := int64(space.Cur) - pagesInUse*int64(os.Getpagesize())
	room := max(free/copies, alwaysFits)
	return Limit{Bytes: min(size, room), lowered: room < size}
}

// Exceeded returns the error for a file that is too large. subject begins the message.
func (l Limit) Exceeded(subject string) error {
	err := fault.New(fault.BadInput, "%s is larger than the limit of %d MiB", subject, l.Bytes>>20)
	if l.lowered {
		return err.Advise(wrongFile + "; if it is, allow more memory with 'ulimit -v'")
	}
	return err.Advise(wrongFile)
}
