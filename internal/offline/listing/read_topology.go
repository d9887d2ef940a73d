package listing

import (
	"cmp"
	"slices"

	"ibkit/fabric"
	"ibkit/umad/mad"
)

// topologyReader holds the state between the lines of a listing.
type topologyReader struct {
	builder
	ids     mad.NodeInfo // from the lines above a node's own
	idsLine int          // the first of them, until that node comes
	node    *fabric.Node // whose cables are being listed
	ends    []listedEnd

	startNode, startPort mad.GUID
	startLine, lastLine  int
}

type listedEnd struct {
	cable
	line    int
	port    *fabric.Port
	farGUID mad.GUID // the port GUID at the other end, if the line gives it
}

func parseTopology(text string) (*fabric.Fabric, error) {
	r := new(topologyReader)
	r.fabric.Unknown = fabric.UnknownSettings
	if err := eachLine(text, r.read); err != nil {
		return nil, err
	}
	if r.idsLine != 0 || len(r.fabric.Nodes) == 0 {
		return nil, damaged(cmp.Or(r.idsLine, r.lastLine), "the listing ends where a node should follow")
	}
	mates, err := pairUp(r.ends, func(e *listedEnd) (cable, int) { return e.cable, e.line })
	if err != nil {
		return nil, err
	}
	for i, e := range r.ends {
		far := r.ends[mates[i]]
		// After the port of a switch, ibdiagnet repeats its number where an adapter's has a GUID.
		if e.farGUID != 0 && !far.port.Node.IsSwitch() && e.farGUID != far.port.GUID {
			return nil, damaged(e.line, "this cable leads to the port GUID %s, but line %d has %s", e.farGUID, far.line, far.port.GUID)
		}
		fabric.Connect(e.port, far.port)
	}
	start, err := r.start()
	if err != nil {
		return nil, err
	}
	return r.finish(start)
}

func (r *topologyReader) read(s *scanner) {
	r.lastLine = s.line
	switch {
	case isCableLine(s.rest):
		r.readCable(s)
	case isNodeLine(s.rest):
		r.readNode(s)
	case s.take("#", "Initiated", "from", "node"):
		r.readStart(s)
	case r.readID(s):
		r.node, r.idsLine = nil, cmp.Or(r.idsLine, s.line)
	}
}

func (r *topologyReader) readStart(s *scanner) {
	if r.startLine != 0 {
		s.fail("a second listing starts")
	}
	r.startLine, r.startNode = s.line, s.guid()
	s.expect("port")
	r.startPort = s.guid()
}

func (r *topologyReader) readID(s *scanner) bool {
	switch {
	case s.take("vendid="):
		r.ids.VendorID = uint32(s.hex("a vendor", 24))
	case s.take("devid="):
		r.ids.DeviceID = uint16(s.hex("a device", 16))
	case s.take("sysimgguid="):
		r.ids.SystemImageGUID = s.guid()
	case s.nodeType(asGUIDKey) != 0:
		r.ids.NodeGUID = s.guid()
		r.ids.PortGUID = s.portGUID()
	default:
		return false
	}
	return true
}

func isNodeLine(line string) bool {
	s := scanner{rest: line}
	return s.nodeType(asHeading) != 0 && s.run(isDigit) != "" && s.take(`"`)
}

// readNode reads: Switch 36 "S-0002c90300000010" # "leaf" enhanced port 0 lid 3 lmc 0
func (r *topologyReader) readNode(s *scanner) {
	info := r.ids
	info.NodeType, info.NumPorts, info.NodeGUID = s.nodeType(asHeading), s.portNum(), s.nodeID()
	info.PortGUID = cmp.Or(info.PortGUID, info.NodeGUID)
	// ibdiagnet writes switchguid=SYSTEM_IMAGE(NODE).
	byIbdiagnet := r.ids.NodeGUID == r.ids.SystemImageGUID && r.ids.PortGUID == info.NodeGUID
	if r.ids.NodeGUID != 0 && r.ids.NodeGUID != info.NodeGUID && !byIbdiagnet {
		s.fail("expected the GUID " + r.ids.NodeGUID.String())
	}
	s.expect("#")
	r.ids, r.idsLine = mad.NodeInfo{}, 0
	r.node = r.add(info, s.quoted(`"`), s.line)
	if r.node == nil {
		s.fail(tooManyPorts)
		return
	}
	if !r.node.IsSwitch() {
		return
	}
	base := new(mad.PortInfo)
	r.node.Port(0).Info = base
	r.node.Switch = &mad.SwitchInfo{EnhancedPort0: s.take("enhanced", "port", "0")}
	if r.node.Switch.EnhancedPort0 || s.take("base", "port", "0") || s.rest != "" {
		base.LID, base.LMC = s.address()
	}
}

// isCableLine tells a port from a shell's "[1]+ Done" and "[root@host ~]#".
func isCableLine(line string) bool {
	s := scanner{rest: line}
	numbered := s.take("[") && s.run(isDigit) != "" && s.take("]")
	return numbered && (s.take(`"`) || s.take("(") || s.take("[ext"))
}

// readCable reads: [1](2c90300000021) "S-0002c90300000010"[7] # lid 5 lmc 0 "leaf" lid 3 4xHDR
func (r *topologyReader) readCable(s *scanner) {
	if r.node == nil {
		s.fail("a port of no node")
		return
	}
	number, guid := s.port()
	e := listedEnd{line: s.line, port: r.node.AddPort(number)}
	if e.port == nil || number == 0 || e.port.Info != nil {
		s.fail("a port that " + r.node.String() + " lacks or has listed already")
		return
	}
	e.near, e.far.guid = endID{r.node.GUID(), number}, s.nodeID()
	e.far.port, e.farGUID = s.port()
	s.expect("#")
	if !r.node.IsSwitch() {
		// Listings written for simulators leave the port GUID out, and this is the one they assign.
		e.port.GUID = cmp.Or(guid, r.node.GUID()+mad.GUID(number))
		e.port.Info = new(mad.PortInfo)
		e.port.Info.LID, e.port.Info.LMC = s.address()
	}
	s.quoted(`"`)
	s.expect("lid")
	s.lid()
	e.port.SetLink(s.rate())
	r.ends = append(r.ends, e)
}

// nodeID reads "S-0002c90300000010" with its quotes.
func (s *scanner) nodeID() mad.GUID {
	if s.nodeType(asID) == 0 {
		s.fail(`expected a node such as "S-0002c90300000010"`)
	}
	guid := s.guid()
	s.expect(`"`)
	return guid
}

// port reads [1], and perhaps a number on a chassis and a GUID: [1][ext 13](2c90300000021).
func (s *scanner) port() (mad.PortNum, mad.GUID) {
	s.expect("[")
	number := s.portNum()
	s.expect("]")
	if s.take("[ext") {
		s.run(isDigit)
		s.expect("]")
	}
	return number, s.portGUID()
}

func (s *scanner) portGUID() (guid mad.GUID) {
	if s.take("(") {
		guid = s.guid()
		s.expect(")")
	}
	return guid
}

// start finds the port that the heading names, or without a heading that of the first adapter.
func (r *topologyReader) start() (*fabric.Port, error) {
	nodes := r.fabric.Nodes
	i := max(slices.IndexFunc(nodes, (*fabric.Node).IsHost), 0)
	if r.startLine != 0 {
		i = slices.IndexFunc(nodes, func(n *fabric.Node) bool { return n.GUID() == r.startNode })
		if i < 0 {
			return nil, damaged(r.startLine, "the listing was made on %s, but that node is not in it", r.startNode)
		}
	}
	start := nodes[i].FirstPort()
	if start == nil || len(r.ends) == 0 {
		return nil, damaged(r.lines[i], "%s has no cables", nodes[i])
	}
	for p := range nodes[i].Ports() {
		if p.GUID == r.startPort {
			return p, nil
		}
	}
	return start, nil
}
