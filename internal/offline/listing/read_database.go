package listing

import (
	"slices"
	"strconv"
	"strings"

	"ibkit/fabric"
	"ibkit/umad/mad"
)

// databaseReader holds the state between the rows of ibdiagnet2.db_csv.
type databaseReader struct {
	builder
	nodes map[mad.GUID]*fabric.Node
}

// record is a row of a section. It remembers its first problem, so that callers check once.
type record struct {
	line    int
	columns map[string]int // by title, in lower case
	cells   []string
	problem string
}

// sectionMark returns a line without the empty cells that a spreadsheet adds to it.
func sectionMark(line string) string { return strings.Trim(line, "\", ;\t\n") }

func parseDatabase(text string) (*fabric.Fabric, error) {
	r := &databaseReader{nodes: map[mad.GUID]*fabric.Node{}}
	r.fabric.Unknown = fabric.UnknownSettings
	if err := eachRecord(text, "NODES", r.readNode); err != nil {
		return nil, err
	}
	if err := eachRecord(text, "PORTS", r.readPort); err != nil {
		return nil, err
	}
	if err := eachRecord(text, "LINKS", r.readLink); err != nil {
		return nil, err
	}
	return r.finishAnywhere(nil, strings.Count(text, "\n"))
}

// eachRecord passes read the rows of one section, whose columns may be any and in any order.
func eachRecord(text, section string, read func(*record)) error {
	var r record
	start, end := "START_"+section, "END_"+section
	inside := false
	for line := range strings.Lines(text) {
		r.line++
		switch mark := sectionMark(line); {
		case !inside:
			inside = mark == start
		case mark == end:
			return nil
		case mark == "" || line[0] == '#':
		case r.columns == nil:
			r.columns = map[string]int{}
			for i, title := range strings.Split(line, ",") {
				r.columns[strings.ToLower(sectionMark(title))] = i
			}
		default:
			r.split(strings.TrimSpace(line))
			read(&r)
		}
		if r.problem != "" {
			return damaged(r.line, "%s in the section %s", r.problem, section)
		}
	}
	if inside {
		return damaged(r.line, "the file ends before %s", end)
	}
	return damaged(r.line, "the file ends without the section %s", section)
}

// split allows for commas in a description. ibdiagnet puts it in quotes, but does not escape the quotes in it.
func (r *record) split(line string) {
	r.cells = slices.AppendSeq(r.cells[:0], strings.SplitSeq(line, ","))
	at, hasText := r.columns["nodedesc"]
	if !hasText || at >= len(r.cells) || !strings.HasPrefix(r.cells[at], `"`) {
		return
	}
	last := at
	for i := at; i < len(r.cells) && len(r.cells)-(i-at) >= len(r.columns); i++ {
		if strings.HasSuffix(r.cells[i], `"`) {
			last = i
		}
	}
	r.cells = slices.Replace(r.cells, at, last+1, strings.Join(r.cells[at:last+1], ","))
}

func (r *record) fail(problem string) {
	if r.problem == "" {
		r.problem = problem
	}
}

func (r *record) text(column string) string {
	i, found := r.columns[strings.ToLower(column)]
	if !found || i >= len(r.cells) {
		r.fail("expected the column " + column)
		return ""
	}
	return strings.TrimSuffix(strings.TrimPrefix(strings.TrimSpace(r.cells[i]), `"`), `"`)
}

func (r *record) has(column string) bool {
	_, found := r.columns[strings.ToLower(column)]
	return found && r.text(column) != "N/A"
}

func (r *record) number(column string, bits int) uint64 {
	digits, base := r.text(column), 10
	if hex, isHex := strings.CutPrefix(digits, "0x"); isHex {
		digits, base = hex, 16
	}
	n, err := strconv.ParseUint(digits, base, bits)
	if err != nil {
		r.fail("expected a number for " + column)
	}
	return n
}

func (r *record) optional(column string, bits int) uint64 {
	if !r.has(column) {
		return 0
	}
	return r.number(column, bits)
}

func (r *record) guid(column string) mad.GUID { return mad.GUID(r.number(column, 64)) }

func (d *databaseReader) readNode(r *record) {
	info := mad.NodeInfo{
		NodeType: mad.NodeType(r.number("NodeType", 8)), NumPorts: mad.PortNum(r.number("NumPorts", 8)),
		NodeGUID: r.guid("NodeGUID"), PortGUID: r.guid("PortGUID"), SystemImageGUID: r.guid("SystemImageGUID"),
		DeviceID: uint16(r.number("DeviceID", 16)), VendorID: uint32(r.number("VendorID", 24)),
	}
	switch {
	case info.NodeType < mad.NodeCA || info.NodeType > mad.NodeRouter:
		r.fail("expected a NodeType from 1 to 3")
	case d.nodes[info.NodeGUID] != nil:
		r.fail("a second node with the GUID " + info.NodeGUID.String())
	}
	if r.problem != "" {
		return
	}
	n := d.add(info, r.text("NodeDesc"), r.line)
	if n == nil {
		r.fail(tooManyPorts)
		return
	}
	if n.IsSwitch() {
		n.Port(0).Info = new(mad.PortInfo)
	}
	d.nodes[info.NodeGUID] = n
}

// readPort leaves the MKey column alone.
func (d *databaseReader) readPort(r *record) {
	n, number := d.nodes[r.guid("NodeGuid")], mad.PortNum(r.number("PortNum", 8))
	p := cablePort(n, number)
	if n != nil && n.IsSwitch() && number == 0 {
		p = n.Port(0)
	}
	if p == nil {
		r.fail("a port of no node")
		return
	}
	if p == p.Base() {
		p.GUID, p.Info.LID, p.Info.LMC = r.guid("PortGuid"), mad.LID(r.number("LID", 16)), mad.LMC(r.optional("LMC", 3))
		if !r.has("LMC") {
			d.fabric.Unknown |= fabric.UnknownLMC
		}
	}
	if number == 0 {
		return
	}
	p.SetLink(mad.Width(r.number("LinkWidthActv", 8)), databaseSpeed(r.number("LinkSpeedActv", 32)))
	state{mad.PortState(r.number("PortState", 4)), mad.PhysState(r.optional("PortPhyState", 4))}.apply(p)
}

// databaseSpeed reads a number that has a byte for each of PortInfo's fields: from the lowest, the base speed, the extended
// one, NVIDIA's own and the second extended one. Several may be set, and the fastest counts.
func databaseSpeed(code uint64) mad.Speed {
	bits := []struct {
		bit   int
		speed mad.Speed
	}{{24, mad.XDR}, {11, mad.NDR}, {10, mad.HDR}, {9, mad.EDR}, {8, mad.FDR}, {16, mad.FDR10}, {2, mad.QDR}, {1, mad.DDR}, {0, mad.SDR}}
	for _, b := range bits {
		if code>>b.bit&1 == 1 {
			return b.speed
		}
	}
	return 0
}

func (d *databaseReader) readLink(r *record) {
	var ends [2]*fabric.Port
	for i, suffix := range []string{"1", "2"} {
		n, number := d.nodes[r.guid("NodeGuid"+suffix)], mad.PortNum(r.number("PortNum"+suffix, 8))
		if n != nil && number != 0 {
			ends[i] = n.Port(number)
		}
		if ends[i] == nil || ends[i].Info == nil {
			r.fail("a port that the section PORTS lacks")
			return
		}
	}
	if join(ends[0], ends[1], r.line) != nil {
		r.fail("a port that has another cable already")
	}
}
