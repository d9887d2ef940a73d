package ibping

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"ibkit/format"
	"ibkit/internal/fault"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// Operation is a question for an ibsysstat server.
type Operation string

// The operations.
const (
	OpPing Operation = "ping"
	OpHost Operation = "host"
	OpCPU  Operation = "cpu"
)

// operations are in the order of their attributes, which count from firstAttribute.
var operations = []Operation{OpPing, OpHost, OpCPU}

const firstAttribute = 0x10

// ParseOperation reads the name of an operation.
func ParseOperation(text string) (Operation, error) {
	if !slices.Contains(operations, Operation(text)) {
		return "", fault.New(fault.Usage, "%q is not an operation", text).Advise("use ping, host or cpu")
	}
	return Operation(text), nil
}

// Status is an ibsysstat server's answer.
type Status struct {
	// LID is the LID of the server.
	LID mad.LID
	// Operation is what was asked for: "ping", "host" or "cpu".
	Operation Operation
	// Host is the name of the server's host, or nil unless the operation is "host".
	Host *string
	// CPUs lists the server's processors, and is nil unless the operation is "cpu".
	CPUs *[]CPU

	text string
}

// Sysstat asks the server.
func (t Target) Sysstat(ctx context.Context, op Operation) (Status, error) {
	kind := mad.Kind{Class: classSysstat, ID: mad.AttributeID(firstAttribute + slices.Index(operations, op))}
	text, err := t.ask(ctx, "ibsysstat", umad.Request{Kind: kind, Name: "the answer to " + string(op)})
	status := Status{LID: t.To.LID, Operation: op, text: text}
	switch op {
	case OpHost:
		status.Host = &text
	case OpCPU:
		status.CPUs = new(parseCPUs(text))
	}
	return status, err
}

// WriteText prints the answer as the server worded it.
func (s Status) WriteText(w io.Writer) {
	switch s.Operation {
	case OpPing:
		fmt.Fprintln(w, "sysstat ping succeeded")
	case OpHost:
		fmt.Fprintln(w, format.Printable(s.text))
	case OpCPU:
		for line := range strings.SplitSeq(s.text, "\n") {
			fmt.Fprintln(w, format.Printable(line))
		}
	}
}

// ServeSysstat answers questions about this machine until ctx ends, and tells served of each.
func ServeSysstat(ctx context.Context, c *umad.Client, oui mad.OUI, served func(Served)) error {
	cpuinfo, _ := os.ReadFile("/proc/cpuinfo") // without it the list is empty, and the rest still works
	answers := map[Operation][]byte{OpHost: terminated(hostName()), OpCPU: terminated(describeCPUs(string(cpuinfo)))}
	return c.Serve(ctx, classSysstat, oui, func(from mad.LID, request mad.Header) ([]byte, mad.Status) {
		i := int(request.Attribute) - firstAttribute
		if i < 0 || i >= len(operations) {
			return nil, mad.StatusBadAttribute
		}
		served(Served{from, operations[i]})
		return answers[operations[i]], 0
	})
}
