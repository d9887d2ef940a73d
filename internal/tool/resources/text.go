package resources

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"

	"ibkit/format"
	"ibkit/internal/text/words"
	"ibkit/umad/verbs"
)

// row is one resource in words.
type row struct {
	kind                    Kind
	number                  string
	service, state, details string
}

func (h Holding) rows() []row {
	var rows []row
	for _, qp := range h.QPs {
		rows = append(rows, row{QP, fmt.Sprint(qp.Number), qp.Type.String(), qp.State.String(),
			phrases(phrase("port", qp.Port), phrase("remote qp", qp.RemoteNumber), phrase("pd", qp.PD))})
	}
	for _, id := range h.CMIDs {
		rows = append(rows, row{CMID, format.Cell(id.Number), id.PortSpace.String(), id.State.String(),
			phrases(addresses(id), phrase("qp", id.QP))})
	}
	for _, cq := range h.CQs {
		details := phrases(phrase("entries", &cq.Entries), phrase("users", &cq.Users))
		rows = append(rows, row{kind: CQ, number: format.Cell(cq.Number), details: details})
	}
	for _, mr := range h.MRs {
		details := phrases(phrase("bytes", &mr.Bytes), phrase("pd", mr.PD))
		rows = append(rows, row{kind: MR, number: format.Cell(mr.Number), details: details})
	}
	for _, pd := range h.PDs {
		rows = append(rows, row{kind: PD, number: format.Cell(pd.Number), details: phrase("users", &pd.Users)})
	}
	return rows
}

// addresses leaves out the destination of a listener, which is a wildcard.
func addresses(id verbs.CMID) string {
	switch {
	case id.Source == nil:
		return phrase("to", id.Destination)
	case id.Destination == nil || id.Destination.Port == 0:
		return id.Source.String()
	}
	return fmt.Sprintf("%s -> %s", id.Source, id.Destination)
}

func phrase[T any](label string, value *T) string {
	if value == nil {
		return ""
	}
	return fmt.Sprintf("%s %v", label, *value)
}

func phrases(parts ...string) string {
	return words.Join(", ", parts...)
}

func (o Owner) name() string {
	switch {
	case o.Kernel:
		return "[" + format.Cell(o.Name) + "]"
	case o.PID == nil:
		return "(unknown process)"
	}
	return format.Cell(o.Name)
}

// WriteText prints a heading for each owner and device, then a line for each resource.
func (r Result) WriteText(w io.Writer) {
	gap := ""
	for _, o := range r.Owners {
		for _, h := range o.Devices {
			fmt.Fprintf(w, "%s%s on %s\n", gap, format.Printable(phrases(o.name(), phrase("pid", o.PID))), format.Printable(h.Device))
			for _, row := range h.rows() {
				kindAndState := strings.TrimSpace(row.service + " " + row.state)
				fmt.Fprintf(w, "  %-5s %-8s %s\n", row.kind, row.number, format.Printable(phrases(kindAndState, row.details)))
			}
			gap = "\n"
		}
	}
}

// Table has a row for each resource.
func (r Result) Table() format.Table {
	table := format.Table{Header: []string{"PID", "OWNER", "DEVICE", "KIND", "NUMBER", "TYPE", "STATE", "DETAILS"}}
	for _, o := range r.Owners {
		for _, h := range o.Devices {
			for _, row := range h.rows() {
				table.Add(format.Cell(o.PID), o.name(), h.Device, string(row.kind), row.number,
					cmp.Or(row.service, format.Unread), cmp.Or(row.state, format.Unread), row.details)
			}
		}
	}
	return table
}

// Summary is the counts of resources that --summary prints.
type Summary struct {
	// Totals has one entry for each owner and device.
	Totals []Total
	// Err says what could not be listed, and is nil otherwise.
	Err error `json:"error"`
}

// Total counts what one owner has on one device.
type Total struct {
	// PID is the ID of the process. It is nil for the kernel, and for processes that the kernel does not name.
	PID *uint32
	// Name is the name of the process or kernel module, or nil if it is not known.
	Name *string
	// Kernel is true if the owner is a kernel module.
	Kernel bool
	// Device is the name of the local device, such as "mlx5_0".
	Device string
	// QPs is the number of queue pairs.
	QPs int //nolint:revive // queue pairs, not queries per second
	// CMIDs is the number of connection manager IDs.
	CMIDs int `json:"cm_ids"`
	// CQs is the number of completion queues.
	CQs int
	// MRs is the number of memory regions.
	MRs int
	// MRBytes is the total size of the memory regions, in bytes. Regions can overlap, so this may be more than the pinned memory.
	MRBytes uint64
	// PDs is the number of protection domains.
	PDs int
}

// Summarize counts the resources.
func (r Result) Summarize() Summary {
	summary := Summary{Err: r.Err}
	for _, o := range r.Owners {
		for _, h := range o.Devices {
			total := Total{o.PID, o.Name, o.Kernel, h.Device, len(h.QPs), len(h.CMIDs), len(h.CQs), len(h.MRs), 0, len(h.PDs)}
			for _, mr := range h.MRs {
				total.MRBytes += min(mr.Bytes, math.MaxUint64-total.MRBytes) // an implicit region spans all addresses
			}
			summary.Totals = append(summary.Totals, total)
		}
	}
	return summary
}

// Table has a row for each owner and device.
func (s Summary) Table() format.Table {
	table := format.Table{Header: []string{"PID", "OWNER", "DEVICE", "QP", "CM_ID", "CQ", "MR", "MR BYTES", "PD"}}
	for _, t := range s.Totals {
		table.Add(format.Cell(t.PID), Owner{PID: t.PID, Name: t.Name, Kernel: t.Kernel}.name(), t.Device, strconv.Itoa(t.QPs),
			strconv.Itoa(t.CMIDs), strconv.Itoa(t.CQs), strconv.Itoa(t.MRs), strconv.FormatUint(t.MRBytes, 10), strconv.Itoa(t.PDs))
	}
	return table
}
