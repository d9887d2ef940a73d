package listing

import (
	"slices"
	"strconv"
	"strings"

	"ibkit/fabric"
	"ibkit/internal/lists"
	"ibkit/umad/mad"
)

// linkEnd is how iblinkinfo names an end of a cable when it gives no GUID.
type linkEnd struct {
	lid  mad.LID
	port mad.PortNum
	name string
}

// linkRow is a line of iblinkinfo.
type linkRow struct {
	reportRow
	farEnd linkEnd
}

func (r *linkRow) nearEnd() linkEnd { return linkEnd{r.lid, r.near.port, r.names} }

// linkReader holds the state between the lines of iblinkinfo.
type linkReader struct {
	rows    []*linkRow
	heading reportRow // the kind, name and GUID of the node whose ports are being listed
}

func isLinkLine(line string) bool {
	return strings.Contains(line, "] ==(") && strings.Contains(line, ")==>")
}

func parseLinkInfo(text string) (*fabric.Fabric, error) {
	var r linkReader
	if err := eachLine(text, r.read); err != nil {
		return nil, err
	}
	r.inferKinds()
	if err := r.findFarGUIDs(); err != nil {
		return nil, err
	}
	cabled, idle := lists.Split(lists.Map(r.rows, func(row *linkRow) reportRow { return row.reportRow }),
		func(row reportRow) bool { return row.cabled })
	if len(cabled) == 0 {
		return nil, damaged(strings.Count(text, "\n"), "the output ends without a cable")
	}
	mates, err := pairUp(cabled, func(r *reportRow) (cable, int) { return r.cable, r.line })
	if err != nil {
		return nil, err
	}
	return buildReport(cabled, idle, mates)
}

func (r *linkReader) read(s *scanner) {
	switch {
	case strings.Contains(s.rest, "] ==("):
		r.rows = append(r.rows, r.readRow(s))
		if len(r.rows) > fabric.MaxPorts {
			s.fail(tooManyPorts)
		}
	case !strings.HasSuffix(s.rest, ":"):
	case s.take("Switch:", "0x"), s.take("Switch", "0x"):
		r.heading = reportRow{kind: mad.NodeSwitch}
		r.heading.near.guid = s.guid()
		r.heading.names = headingName(s.rest)
	case s.take("CA:"):
		r.heading = reportRow{kind: mad.NodeCA, names: headingName(s.rest)}
	case s.take("Router:"):
		r.heading = reportRow{kind: mad.NodeRouter, names: headingName(s.rest)}
	}
}

func headingName(rest string) string { return strings.TrimSpace(strings.TrimSuffix(rest, ":")) }

// readRow reads: [GUID ["name"]] 3 7[  ] ==( 4X 53.125 Gbps Active/ LinkUp)==> [GUID] 5 1[  ] "host" ( )
func (r *linkReader) readRow(s *scanner) *linkRow {
	row := &linkRow{reportRow: r.heading}
	row.line = s.line
	hasGUID := s.take("0x")
	if hasGUID {
		row.near.guid = s.guid()
	}
	near, rest, _ := strings.Cut(s.rest, "] ==(")
	link, far, whole := strings.Cut(rest, ")==>")
	s.rest = near
	switch {
	case !whole:
		s.fail("expected )==>")
		return row
	case strings.Contains(near, `"`):
		row.kind, row.names = 0, strings.TrimSpace(s.quoted(`"`))
	case row.kind == 0 || hasGUID == (row.kind == mad.NodeSwitch):
		s.fail("a port of no node")
		return row
	}
	row.lid, row.near.port = s.lid(), s.portNum()
	row.readLink(link)
	if row.near.port == 0 {
		s.fail("expected a port number")
	}
	s.rest = strings.TrimSpace(far)
	row.cabled = s.rest != "" && isDigit(s.rest[0])
	if row.cabled {
		row.readFarEnd(s)
	}
	return row
}

func (r *linkRow) readFarEnd(s *scanner) {
	if s.take("0x") {
		r.far.guid = s.guid()
	}
	r.farEnd.lid, r.far.port = s.lid(), s.portNum()
	s.expect("[")
	s.run(isDigit)
	s.expect("]")
	r.farEnd.port, r.farEnd.name = r.far.port, strings.TrimSpace(s.quoted(`"`))
}

// readLink reads "4X 53.125 Gbps Active/ LinkUp". What it does not know stays 0.
func (r *linkRow) readLink(text string) {
	text, _, _ = strings.Cut(text, ") (HOQ")
	before, physical, _ := strings.Cut(text, "/")
	words := strings.Fields(before)
	if len(words) == 0 {
		return
	}
	logical := map[string]mad.PortState{"Down": mad.PortDown, "Initialize": mad.PortInit, "Armed": mad.PortArmed, "Active": mad.PortActive}
	r.state.logical = logical[words[len(words)-1]]
	physicalStates := []string{"", "Sleep", "Polling", "Disabled", "PortConfigurationTraining", "LinkUp", "LinkErrorRecovery", "PhyTest"}
	if r.state.logical != 0 {
		r.state.physical = mad.PhysState(max(slices.Index(physicalStates, strings.TrimSpace(physical)), 0))
	}
	if len(words) < 3 || r.state.logical == mad.PortDown {
		return
	}
	lanes, _ := strconv.Atoi(strings.TrimSuffix(words[0], "X"))
	gbps, _ := strconv.ParseFloat(words[1], 64)
	r.width = mad.WidthOf(lanes)
	for speed := mad.SDR; speed.Known(); speed <<= 1 {
		if speed.SignallingGbps() == gbps {
			r.speed = speed
		}
	}
	if strings.Contains(before, "FDR10") {
		r.speed = mad.FDR10
	}
}

// inferKinds is for --line, which does not say what a node is. Only a switch has several ports with one GUID,
// or an adapter with planes.
func (r *linkReader) inferKinds() {
	const mostPlanes = 4
	_, byGUID := lists.GroupBy(lists.Filter(r.rows, func(row *linkRow) bool { return row.kind == 0 }),
		func(row *linkRow) mad.GUID { return row.near.guid })
	for _, rows := range byGUID {
		first := rows[0]
		onePort := lists.All(rows, func(row *linkRow) bool { return row.near.port == first.near.port })
		isPlane := func(row *linkRow) bool { return row.width == mad.Width1x && row.far.port == first.far.port }
		kind := mad.NodeSwitch
		if onePort || len(rows) <= mostPlanes && lists.All(rows, isPlane) {
			kind = mad.NodeCA
		}
		for _, row := range rows {
			row.kind = kind
		}
	}
}

// findFarGUIDs is for the default form, which names the far end only by its LID, port and description.
func (r *linkReader) findFarGUIDs() error {
	nameless := lists.Filter(r.rows, func(row *linkRow) bool { return row.cabled && row.far.guid == 0 })
	byEnds := make(map[[2]linkEnd]*linkRow, len(nameless))
	for _, row := range nameless {
		ends := [2]linkEnd{row.nearEnd(), row.farEnd}
		if other := byEnds[ends]; other != nil {
			return damaged(row.line, "this cable has the same names, LIDs and ports as that on line %d", other.line)
		}
		byEnds[ends] = row
	}
	for _, row := range nameless {
		mate := byEnds[[2]linkEnd{row.farEnd, row.nearEnd()}]
		if mate == nil {
			return damaged(row.line, "this cable leads to port %d of %.64q, but no line lists it from that end",
				row.far.port, row.farEnd.name)
		}
		row.far.guid = mate.near.guid
	}
	return nil
}
