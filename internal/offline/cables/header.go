package cables

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"ibkit/internal/fault"
	"ibkit/internal/lists"
)

// nowhere is the place of a column that a table does not have.
const nowhere = -1

// layout says where the parts of a cable are in a row.
type layout struct {
	ends        [2]endColumns
	rate, label int
}

type endColumns struct{ name, guid, port, adapter int }

func (e endColumns) all() []int { return []int{e.name, e.guid, e.port, e.adapter} }

// plainLayout is that of a table without a header.
var plainLayout = layout{[2]endColumns{{0, nowhere, 1, nowhere}, {2, nowhere, 3, nowhere}}, nowhere, nowhere}

// Columns says which columns of a table are meant, where its header does not.
type Columns []choice

type choice struct {
	meaning title
	title   string
	number  int // from 1, if there is no title
}

const columnsAdvice = "say which columns are meant, by title or number: --plan-columns 'node_a=Switch,port_a=3,node_b=Host,port_b=6'"

// ParseColumns reads a list such as "node_a=Source Host,port_a=3". A column is given by its title or its number.
func ParseColumns(list string) (Columns, error) {
	keys := []string{"node_a", "port_a", "guid_a", "adapter_a", "node_b", "port_b", "guid_b", "adapter_b", "rate", "label"}
	var columns Columns
	for item := range strings.SplitSeq(list, ",") {
		key, column, _ := strings.Cut(item, "=")
		key, column = strings.TrimSpace(key), strings.TrimSpace(column)
		if !slices.Contains(keys, key) || column == "" {
			return nil, fault.New(fault.BadInput, "%.40q is not KEY=COLUMN", item).Advise("the keys are %s", strings.Join(keys, ", "))
		}
		c := choice{meaning: titleOf(key), title: column}
		c.meaning.certainty = chosen
		if number, err := strconv.ParseUint(column, 10, 14); err == nil && number > 0 {
			c.title, c.number = "", int(number)
		}
		columns = append(columns, c)
	}
	return columns, nil
}

func sameText(a, b string) bool {
	return strings.EqualFold(strings.Join(strings.Fields(a), " "), strings.Join(strings.Fields(b), " "))
}

// header is a row that is read as titles.
type header struct {
	cells  []string
	titles []title
	clash  []int // columns that all claim one part of the cable
}

// newHeader returns nil if the row lacks a column that the user has chosen.
func newHeader(cells []string, columns Columns) *header {
	const mostColumns = 1 << 14 // those of a spreadsheet
	if len(cells) > mostColumns {
		return nil
	}
	h := &header{cells: slices.Clone(cells), titles: lists.Map(cells, titleOf)}
	for _, c := range columns {
		found := false
		for i, cell := range cells {
			if i+1 == c.number || c.number == 0 && sameText(cell, c.title) {
				h.titles[i], found = c.meaning, true
			}
		}
		if !found {
			return nil
		}
	}
	return h
}

func (h *header) with(roles ...role) (columns []int) {
	for i, t := range h.titles {
		if slices.Contains(roles, t.role) {
			columns = append(columns, i)
		}
	}
	return columns
}

// isPlausible reports whether the row is meant as a header, though it may be a faulty one.
func (h *header) isPlausible() bool {
	ports, nodes := len(h.with(rolePort, roleAdapter)), len(h.with(roleName, roleGUID))
	return ports >= 1 && ports+nodes >= 3
}

// surest keeps those of the columns whose titles are the most certain, and at least count of them if it can.
func (h *header) surest(columns []int, count int) []int {
	for certainty := chosen; certainty > perhaps; certainty-- {
		if best := lists.Filter(columns, func(i int) bool { return h.titles[i].certainty >= certainty }); len(best) >= count {
			return best
		}
	}
	return columns
}

func (h *header) onSide(r role, s side) []int {
	return lists.Filter(h.with(r), func(i int) bool { return h.titles[i].side == s })
}

// only returns the one column that has the best claim, and notes a tie.
func (h *header) only(columns []int) int {
	best := h.surest(columns, 1)
	if len(best) == 0 {
		return nowhere
	}
	if len(best) > 1 && h.clash == nil {
		h.clash = best
	}
	return best[0]
}

// shareNodes gives the ends that have no column of their own those whose titles name no side, as in "Switch,Port,Host,Port".
func (h *header) shareNodes(r role) {
	free := lists.Filter([]side{sideA, sideB}, func(s side) bool { return len(h.onSide(r, s)) == 0 })
	if len(free) == 0 {
		return
	}
	columns := h.surest(h.onSide(r, noSide), len(free))
	if len(columns) > len(free) && h.clash == nil {
		h.clash = columns
	}
	for i := range min(len(columns), len(free)) {
		h.titles[columns[i]].side = free[i]
	}
}

// shareParts gives each column of the role that names no side to the node that it names, or else stands beside.
func (h *header) shareParts(r role, nodes [2]int) {
	first, second := sideA, sideB
	if nodes[sideB] < nodes[sideA] {
		first, second = sideB, sideA
	}
	all := h.with(r)
	comesBeforeNode := len(all) > 0 && all[0] < nodes[first]
	taken := [2]bool{len(h.onSide(r, sideA)) > 0, len(h.onSide(r, sideB)) > 0}
	for _, i := range h.onSide(r, noSide) {
		t := &h.titles[i]
		named := lists.Filter([]side{sideA, sideB}, func(s side) bool { return t.noun != "" && t.noun == h.titles[nodes[s]].noun })
		switch {
		case len(named) == 1:
			t.side = named[0]
		case i > nodes[second], comesBeforeNode && i > nodes[first]:
			t.side = second
		default:
			t.side = first
		}
		if taken[t.side] {
			t.side = noSide
		}
	}
}

// layout takes the columns by their meaning. It fails if one is missing, or if two may hold the same thing.
func (h *header) layout() (l layout, err error) {
	h.shareNodes(roleName)
	if len(h.with(roleName)) == 0 {
		h.shareNodes(roleGUID)
	}
	var nodes [2]int
	for s := range l.ends {
		l.ends[s].name = h.only(h.onSide(roleName, side(s)))
		nodes[s] = l.ends[s].name
		if nodes[s] == nowhere {
			nodes[s] = h.only(h.onSide(roleGUID, side(s)))
		}
		if nodes[s] == nowhere {
			return l, h.lacks("the node at each end")
		}
	}
	for _, r := range []role{roleGUID, rolePort, roleAdapter} {
		h.shareParts(r, nodes)
	}
	for s := range l.ends {
		end := &l.ends[s]
		end.guid, end.port = h.only(h.onSide(roleGUID, side(s))), h.only(h.onSide(rolePort, side(s)))
		end.adapter = h.only(h.onSide(roleAdapter, side(s)))
	}
	l.rate, l.label = h.only(h.with(roleRate)), nowhere
	if labels := h.surest(h.with(roleLabel), 1); len(labels) > 0 {
		l.label = labels[0]
	}
	if h.clash != nil {
		return l, fault.New(fault.BadInput, "the header is ambiguous: the columns %s may hold the same thing", h.list(h.clash)).
			Advise(columnsAdvice)
	}
	if slices.ContainsFunc(l.ends[:], func(e endColumns) bool { return e.port == nowhere && e.adapter == nowhere }) {
		return l, h.lacks("the port at each end")
	}
	return l, nil
}

func (h *header) lacks(what string) error {
	var filled []int
	for i, cell := range h.cells {
		if strings.TrimSpace(cell) != "" {
			filled = append(filled, i)
		}
	}
	return fault.New(fault.BadInput, "the header does not say which of the columns %s hold %s", h.list(filled), what).Advise(columnsAdvice)
}

func (h *header) list(columns []int) string {
	const most = 30
	name := func(i int) string { return fmt.Sprintf("%d %.40q", i+1, strings.TrimSpace(h.cells[i])) }
	return strings.Join(lists.Map(columns[:min(len(columns), most)], name), ", ")
}
