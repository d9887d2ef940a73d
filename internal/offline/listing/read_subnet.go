package listing

import (
	"strings"

	"ibkit/fabric"
	"ibkit/internal/offline/cables"
	"ibkit/umad/mad"
)

// subnetReader holds the state between the lines of opensm-subnet.lst.
type subnetReader struct {
	builder
	nodes    map[mad.GUID]*fabric.Node
	listed   map[*fabric.Port]int // the line of each port that has come first on one
	order    []*fabric.Port
	manager  *fabric.Port
	lastLine int
}

func isSubnetLine(line string) bool {
	return strings.HasPrefix(line, "{ ") && strings.Contains(line, " Ports:") && strings.Contains(line, " SystemGUID:")
}

func parseSubnet(text string) (*fabric.Fabric, error) {
	r := &subnetReader{nodes: map[mad.GUID]*fabric.Node{}, listed: map[*fabric.Port]int{}}
	r.fabric.Unknown = fabric.UnknownSettings | fabric.UnknownLMC
	if err := eachLine(text, r.read); err != nil {
		return nil, err
	}
	// OpenSM lists each cable from both ends, and is known by its mark. ibdiagnet lists it once.
	bothEnds := r.manager != nil
	for _, p := range r.order {
		bothEnds = bothEnds || r.listed[p.Peer] != 0
	}
	for _, p := range r.order {
		if bothEnds && r.listed[p.Peer] == 0 {
			return nil, damaged(r.listed[p], "this cable leads to %s, but no line lists it from that end", p.Peer)
		}
	}
	return r.finishAnywhere(r.manager, r.lastLine)
}

// read reads: { END } { END } PHY=4x LOG=ACT SPD=50
func (r *subnetReader) read(s *scanner) {
	r.lastLine = s.line
	if !strings.HasPrefix(s.rest, "{") {
		return
	}
	near, far := r.readEnd(s), r.readEnd(s)
	s.expect("PHY=")
	width := mad.Width(0)
	if lanes := s.run(isDigit); lanes != "" {
		width = mad.WidthOf(int((&scanner{rest: lanes}).decimal("", 8)))
	}
	s.run(isNotBlank)
	s.expect("LOG=")
	states := map[string]mad.PortState{"DWN": mad.PortDown, "INI": mad.PortInit, "ARM": mad.PortArmed, "ACT": mad.PortActive}
	logical := states[s.run(isNotBlank)]
	s.expect("SPD=")
	speed := cables.LaneSpeed(s.run(isNotBlank))
	if s.problem != "" {
		return
	}
	if join(near, far, s.line) != nil {
		s.fail("a port that has another cable already")
		return
	}
	for _, p := range []*fabric.Port{near, far} {
		if p == near || r.listed[p] == 0 {
			p.SetLink(width, speed)
			state{logical: logical}.apply(p)
		}
	}
	r.listed[near], r.order = s.line, append(r.order, near)
}

func isNotBlank(c byte) bool { return c != ' ' && c != '\t' }

// readEnd reads: { CA-SM Ports:01 SystemGUID:… NodeGUID:… PortGUID:… VenID:… DevID:… Rev:… {name} LID:0002 PN:01 }
func (r *subnetReader) readEnd(s *scanner) *fabric.Port {
	field := func(name string, bits int) uint64 {
		s.expect(name + ":")
		return s.hex("a number after "+name, bits)
	}
	s.expect("{")
	kind, isManager := strings.CutSuffix(strings.ToUpper(s.run(isNotBlank)), "-SM")
	info := mad.NodeInfo{NodeType: (&scanner{rest: kind}).nodeType(asReport), NumPorts: mad.PortNum(field("Ports", 8))}
	info.SystemImageGUID = mad.GUID(field("SystemGUID", 64))
	info.NodeGUID = mad.GUID(field("NodeGUID", 64))
	info.PortGUID = mad.GUID(field("PortGUID", 64))
	info.VendorID = uint32(field("VenID", 24))
	device := field("DevID", 32)
	info.DeviceID = uint16(max(device>>16, device&0xffff)) // OpenSM shifts that of the second end
	field("Rev", 32)
	s.expect("{")
	name, rest, closed := strings.Cut(s.rest, "} LID:")
	if !closed || info.NodeType == 0 {
		s.fail("expected an end of a link")
		return nil
	}
	s.rest = rest
	lid, number := mad.LID(s.hex("a LID", 16)), mad.PortNum(field("PN", 8))
	s.expect("}")
	if s.problem != "" {
		return nil
	}
	if r.nodes[info.NodeGUID] == nil {
		r.nodes[info.NodeGUID] = r.add(info, name, s.line)
	}
	p := cablePort(r.nodes[info.NodeGUID], number)
	if p == nil {
		s.fail("a port that its node lacks, or " + tooManyPorts + ",")
		return nil
	}
	p.Base().GUID, p.Base().Info.LID = info.PortGUID, lid
	if isManager && r.manager == nil {
		r.manager = p.Base()
	}
	return p
}
