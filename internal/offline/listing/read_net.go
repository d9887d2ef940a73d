package listing

import (
	"cmp"
	"hash/fnv"
	"strings"

	"ibkit/fabric"
	"ibkit/umad/mad"
)

// netReader holds the state between the lines of a net file of ibsim. That has the form of a listing, but any text may
// stand for a node, and all that follows a # may be missing.
type netReader struct {
	topologyReader
	byID  map[string]*fabric.Node
	links []netLink
}

type netLink struct {
	line    int
	port    *fabric.Port
	farID   string
	farPort mad.PortNum
}

func (s *scanner) netNodeType() mad.NodeType {
	if s.take("Hca") {
		return mad.NodeCA
	}
	return s.nodeType(asHeading)
}

func isNetNodeLine(line string) bool {
	s := scanner{rest: line}
	return s.netNodeType() != 0 && s.run(isDigit) != "" && s.take(`"`)
}

// isNet tells a net file from a listing that has lost its heading. Its first node does not go by a GUID, or its first
// adapter has no address.
func isNet(text string) bool {
	atAdapter := false
	for line := range strings.Lines(text) {
		s := scanner{rest: strings.TrimSpace(line)}
		switch {
		case isNetNodeLine(s.rest):
			if !isNodeLine(s.rest) {
				return true
			}
			atAdapter = s.nodeType(asHeading) == mad.NodeCA
			s.run(isDigit)
			if s.nodeType(asID) == 0 {
				return true
			}
		case atAdapter && isCableLine(s.rest):
			return strings.HasSuffix(line, "\n") && !strings.Contains(line, "lmc")
		}
	}
	return false
}

func parseNet(text string) (*fabric.Fabric, error) {
	r := &netReader{byID: map[string]*fabric.Node{}}
	r.fabric.Unknown = fabric.UnknownSettings | fabric.UnknownLMC | fabric.UnknownLIDs
	if err := eachLine(text, r.read); err != nil {
		return nil, err
	}
	if r.idsLine != 0 {
		return nil, damaged(r.idsLine, "the file ends where a node should follow")
	}
	for _, link := range r.links {
		far := namedPort(r.byID[link.farID], link.farPort)
		if far == nil {
			return nil, damaged(link.line, "this cable leads to port %d of %.64q, which the file does not have", link.farPort, link.farID)
		}
		if err := join(link.port, far, link.line); err != nil {
			return nil, err
		}
		if far.Link().Width == 0 {
			far.SetLink(link.port.Link().Width, link.port.Link().Speed)
		}
	}
	return r.finishAnywhere(nil, r.lastLine)
}

func (r *netReader) read(s *scanner) {
	r.lastLine = s.line
	switch {
	case isCableLine(s.rest):
		r.readLink(s)
	case isNetNodeLine(s.rest):
		r.readNode(s)
	case s.take("include"):
		s.fail("ibkit does not follow an include; join the files")
	case r.readID(s):
		r.node, r.idsLine = nil, cmp.Or(r.idsLine, s.line)
	}
}

func (s *scanner) netID() string {
	s.expect(`"`)
	id := s.run(func(c byte) bool { return c != '"' })
	s.expect(`"`)
	return id
}

// readNode reads: Hca 2 "host1" # "description"
func (r *netReader) readNode(s *scanner) {
	info := r.ids
	r.ids, r.idsLine = mad.NodeInfo{}, 0
	info.NodeType, info.NumPorts = s.netNodeType(), s.portNum()
	id := s.netID()
	description := id
	if s.take("#") && strings.Count(s.rest, `"`) >= 2 {
		s.rest = s.rest[strings.IndexByte(s.rest, '"'):]
		description = s.quoted(`"`)
	}
	if r.byID[id] != nil {
		s.fail("a second node of that name")
		return
	}
	if info.NodeGUID == 0 {
		r.fabric.Unknown |= fabric.UnknownIdentity | fabric.UnknownGUIDs
		info.NodeGUID = guidFor(id)
	}
	info.PortGUID = cmp.Or(info.PortGUID, info.NodeGUID)
	r.node = r.add(info, description, s.line)
	r.byID[id] = r.node
	if r.node == nil {
		s.fail(tooManyPorts)
	}
}

// readLink reads: [1] "switch1"[7], and the rate if a comment ends with one.
func (r *netReader) readLink(s *scanner) {
	number, guid := s.port()
	link := netLink{line: s.line, port: namedPort(r.node, number), farID: s.netID()}
	link.farPort, _ = s.port()
	if link.port == nil {
		s.fail("a port that its node lacks")
		return
	}
	if guid != 0 && !r.node.IsSwitch() {
		link.port.GUID = guid
	}
	for word := range strings.FieldsSeq(s.rest[strings.LastIndexByte(s.rest, '"')+1:]) {
		rate := scanner{rest: word}
		if width, speed := rate.rate(); rate.problem == "" {
			link.port.SetLink(width, speed)
		}
	}
	r.links = append(r.links, link)
}

// namedPort is cablePort for a file that gives no port GUIDs. An adapter's count up from its own, as in ibsim.
func namedPort(n *fabric.Node, number mad.PortNum) *fabric.Port {
	p := cablePort(n, number)
	if p == nil || p.Up() {
		return p
	}
	if !n.IsSwitch() {
		p.GUID = n.GUID() + mad.GUID(number)
	}
	p.SetLink(0, 0)
	return p
}

// guidFor makes a locally administered GUID from a name, so that a node has the same one in every file.
func guidFor(name string) mad.GUID {
	const local, room = 0x02 << 56, 0x00ff_ffff_ffff_ff00 // the lowest byte is left for the ports
	hash := fnv.New64a()
	hash.Write([]byte(name))
	sum := hash.Sum64()
	return mad.GUID(local | (sum<<8^sum>>40)&room)
}
