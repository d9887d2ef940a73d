package inventory

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"

	"ibkit/format"
	"ibkit/internal/attr/register"
	"ibkit/internal/lists"
	"ibkit/internal/survey/physical"
	"ibkit/internal/text/sheet"
	"ibkit/internal/text/words"
)

// cells gives the type, the model, the PSID and the firmware, with "" for what was not read.
func (k Kind) cells() []string {
	unread := new("")
	return []string{k.Type, *cmp.Or(k.Model, unread), *cmp.Or(k.PSID, unread), *cmp.Or(k.Firmware, unread)}
}

func (n Node) serial() string { return cmp.Or(n.Product, new(physical.Product)).Serial }

func (n Node) celsius() *register.Celsius {
	if n.Temperature == nil {
		return nil
	}
	return &n.Temperature.Now
}

// parts counts the fans or the supplies of a node. Both counts are nil if they were not read.
type parts struct{ all, faulty *int }

func partsOf[T any](list *[]T, isFaulty func(T) bool) parts {
	if list == nil {
		return parts{}
	}
	return parts{new(len(*list)), new(lists.Count(*list, isFaulty))}
}

// fans leaves the faults unknown if a fan has told nothing, and none is known to have failed.
func (n Node) fans() parts {
	p := partsOf(n.Fans, physical.Fan.Failed)
	isUnread := func(f physical.Fan) bool { return f.RPM == nil && f.TooSlow == nil }
	if n.Fans != nil && *p.faulty == 0 && slices.ContainsFunc(*n.Fans, isUnread) {
		p.faulty = nil
	}
	return p
}

func (n Node) supplies() parts {
	return partsOf(n.Supplies, func(s physical.Supply) bool { return s.Fault() != "" })
}

func (p parts) String() string {
	switch {
	case p.all == nil:
		return ""
	case *p.all == 0:
		return "none"
	case p.faulty == nil:
		return fmt.Sprintf("%d, not all read", *p.all)
	case *p.faulty > 0:
		return fmt.Sprintf("%d of %d BAD", *p.faulty, *p.all)
	}
	return fmt.Sprintf("%d ok", *p.all)
}

// WriteText prints the nodes, and then the sums.
func (r *Result) WriteText(w io.Writer) {
	t := format.Table{Header: []string{"NODE", "TYPE", "MODEL", "PSID", "FIRMWARE", "SERIAL", "UPTIME", "TEMP", "FANS", "SUPPLIES"}}
	for _, n := range r.Nodes {
		uptime := ""
		if n.Uptime != nil {
			uptime = words.Duration(*n.Uptime)
		}
		state := []string{n.serial(), uptime, format.Cell(n.celsius()), n.fans().String(), n.supplies().String()}
		t.Add(format.Marked(slices.Concat([]string{n.shown}, n.cells(), state))...)
	}
	_ = t.Write(w) // w keeps its first error
	fmt.Fprintln(w)
	r.WriteSums(w)
}

// WriteSums prints how many nodes have each model and firmware, and why some have told little.
func (r *Result) WriteSums(w io.Writer) {
	t := format.Table{Header: []string{"COUNT", "TYPE", "MODEL", "PSID", "FIRMWARE"}}
	for _, s := range r.Sums {
		t.Add(append([]string{strconv.Itoa(s.Count)}, format.Marked(s.cells())...)...)
	}
	_ = t.Write(w) // w keeps its first error
	skipped := lists.Filter(r.Nodes, func(n Node) bool { return n.NoRegisters != nil })
	reasons, nodesOf := lists.GroupBy(skipped, func(n Node) physical.Reason { return *n.NoRegisters })
	for _, reason := range reasons {
		fmt.Fprintf(w, "skipped the hardware of %s, because %s\n", words.Count(len(nodesOf[reason]), "node", "nodes"), reason)
	}
}

// WriteCSV prints a row for each node.
func (r *Result) WriteCSV(w io.Writer) {
	rows := [][]string{{
		"node", "guid", "type", "model", "psid", "firmware", "serial", "uptime_seconds", "temperature_c",
		"fans", "failed_fans", "supplies", "faulty_supplies",
	}}
	for _, n := range r.Nodes {
		uptime := ""
		if n.Uptime != nil {
			uptime = fmt.Sprintf("%.0f", n.Uptime.Seconds())
		}
		texts := slices.Concat([]string{n.Name, n.NodeGUID.String()}, n.cells(), []string{n.serial()})
		counts := lists.Map([]*int{n.fans().all, n.fans().faulty, n.supplies().all, n.supplies().faulty}, sheet.Number)
		rows = append(rows, slices.Concat(lists.Map(texts, sheet.Text), []string{uptime, sheet.Number(n.celsius())}, counts))
	}
	sheet.Write(w, rows)
}

// WriteSumsCSV prints a row for each model and firmware.
func (r *Result) WriteSumsCSV(w io.Writer) {
	rows := [][]string{{"count", "type", "model", "psid", "firmware"}}
	for _, s := range r.Sums {
		rows = append(rows, append([]string{strconv.Itoa(s.Count)}, lists.Map(s.cells(), sheet.Text)...))
	}
	sheet.Write(w, rows)
}
