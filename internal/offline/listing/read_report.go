package listing

import (
	"cmp"
	"slices"
	"strings"

	"ibkit/fabric"
	"ibkit/umad/mad"
)

// reportRow is a line of a --ports report, or of iblinkinfo.
type reportRow struct {
	cable
	line   int
	kind   mad.NodeType
	lid    mad.LID
	width  mad.Width
	speed  mad.Speed
	state  state
	cabled bool
	names  string // its node's, and if it is cabled NameSeparator and the other node's
}

func isReportLine(line string) bool {
	s := scanner{rest: line}
	return s.nodeType(asReport) != 0 && s.run(isDigit) != "" && s.run(isDigit) != "" && s.take("0x")
}

func parseReport(text string) (*fabric.Fabric, error) {
	var cabled, idle []reportRow
	err := eachLine(text, func(s *scanner) {
		if !isReportLine(s.rest) {
			return
		}
		if row := s.reportRow(); row.cabled {
			cabled = append(cabled, row)
		} else {
			idle = append(idle, row)
		}
		if len(cabled)+len(idle) > fabric.MaxPorts {
			s.fail(tooManyPorts)
		}
	})
	if err != nil {
		return nil, err
	}
	if len(cabled) == 0 {
		return nil, damaged(idle[len(idle)-1].line, "the report ends without a cable")
	}
	mates, err := pairUp(cabled, func(r *reportRow) (cable, int) { return r.cable, r.line })
	if err != nil {
		return nil, err
	}
	for i, mate := range mates {
		if i < mate && !splitNames(&cabled[i], &cabled[mate]) {
			return nil, damaged(cabled[mate].line, "the names differ from those of the same cable on line %d", cabled[i].line)
		}
	}
	return buildReport(cabled, idle, mates)
}

// reportRow reads: CA 5 1 0x0002c90300000021 4x HDR - SW 3 7 0x0002c90300000010 ( 'host' - 'leaf' )
func (s *scanner) reportRow() reportRow {
	row := reportRow{line: s.line}
	row.kind, row.lid, row.near = s.reportEnd()
	row.width, row.speed = s.rate()
	row.cabled = s.take("-")
	if !row.cabled {
		row.names = s.quoted("'")
		return row
	}
	_, _, row.far = s.reportEnd()
	s.expect("(")
	row.names = s.quoted("'")
	s.expect(")")
	return row
}

func (s *scanner) reportEnd() (kind mad.NodeType, lid mad.LID, id endID) {
	kind, lid, id.port, id.guid = s.nodeType(asReport), s.lid(), s.portNum(), s.guid()
	if kind == 0 || id.port == 0 {
		s.fail("expected a port such as SW 3 7 0x0002c90300000010")
	}
	return kind, lid, id
}

// splitNames leaves each end of a cable its own name. A name may hold the separator, so the right cut
// is the one on which both lines agree.
func splitNames(a, b *reportRow) bool {
	const longestName = 4096
	for cut := range min(len(a.names), longestName) {
		far, found := strings.CutPrefix(a.names[cut:], NameSeparator)
		if near := a.names[:cut]; found && b.names == far+NameSeparator+near {
			a.names, b.names = near, far
			return true
		}
	}
	return false
}

// groupRows sorts the rows into nodes, in the order of the file. A report has only port GUIDs: the ports
// of a switch share one, as do the planes of an adapter, and its other ports count up with the port number.
func groupRows(rows []*reportRow) (nodes [][]*reportRow) {
	type identity struct {
		kind mad.NodeType
		guid mad.GUID
		name string
	}
	slices.SortFunc(rows, func(a, b *reportRow) int { return a.line - b.line })
	firstPlane := map[identity]mad.PortNum{}
	for _, row := range rows {
		if id := (identity{row.kind, row.near.guid, row.names}); row.kind != mad.NodeSwitch {
			firstPlane[id] = min(row.near.port, cmp.Or(firstPlane[id], row.near.port))
		}
	}
	latest := map[identity]int{}
	for _, row := range rows {
		id := identity{row.kind, row.near.guid, ""}
		if row.kind != mad.NodeSwitch {
			id.name = row.names
			id.guid -= mad.GUID(firstPlane[id])
		}
		i, known := latest[id]
		if !known || slices.ContainsFunc(nodes[i], func(r *reportRow) bool { return r.near.port == row.near.port }) {
			i, latest[id], nodes = len(nodes), len(nodes), append(nodes, nil)
		}
		nodes[i] = append(nodes[i], row)
	}
	return nodes
}

func buildReport(cabled, idle []reportRow, mates []int) (*fabric.Fabric, error) {
	var b builder
	b.fabric.Unknown = fabric.UnknownSettings | fabric.UnknownIdentity
	var rows []*reportRow
	for _, list := range [][]reportRow{cabled, idle} {
		for i := range list {
			rows = append(rows, &list[i])
		}
	}
	ports := make(map[*reportRow]*fabric.Port, len(cabled))
	var start *fabric.Port
	for _, group := range groupRows(rows) {
		n := b.addReported(group)
		if n == nil {
			return nil, damaged(group[0].line, tooManyPorts)
		}
		for _, row := range group {
			if row.cabled || row.state != (state{}) && n.IsSwitch() {
				ports[row] = addReportedPort(n, row)
			}
		}
		// rdma-core lists the node that it ran on last.
		if p := n.FirstPort(); p != nil && betterStart(p, start) {
			start = p
		}
	}
	for i, mate := range mates {
		fabric.Connect(ports[&cabled[i]], ports[&cabled[mate]])
	}
	return b.finish(start)
}

func betterStart(p, earlier *fabric.Port) bool {
	return earlier == nil || p.Node.IsHost() || !earlier.Node.IsHost()
}

func (b *builder) addReported(rows []*reportRow) *fabric.Node {
	first := rows[0]
	info := mad.NodeInfo{NodeType: first.kind, NodeGUID: first.near.guid}
	for _, row := range rows {
		info.NumPorts, info.NodeGUID = max(info.NumPorts, row.near.port), min(info.NodeGUID, row.near.guid)
	}
	info.PortGUID = info.NodeGUID
	n := b.add(info, first.names, first.line)
	if n != nil && n.IsSwitch() {
		n.Port(0).Info = &mad.PortInfo{LID: first.lid}
	}
	return n
}

func addReportedPort(n *fabric.Node, row *reportRow) *fabric.Port {
	p := n.AddPort(row.near.port)
	if !n.IsSwitch() {
		p.GUID, p.Info = row.near.guid, &mad.PortInfo{LID: row.lid}
	}
	p.SetLink(row.width, row.speed)
	row.state.apply(p)
	return p
}
