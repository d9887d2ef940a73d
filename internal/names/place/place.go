// Package place reads the ways in which operators name a port, and finds such a port in a graph.
//
// A place is a node, with or without a port:
//
//	leaf02[34]   leaf02 34   leaf02 17/2   leaf02[33,34]   gpu017   gpu017 mlx5_3[1]
//	12   0x0002c90300000011   fe80::2:c903:0:11   Quantum Mellanox Technologies 0x0002c90300100010[7]
//
// A port is its number, or the label on the front of a switch if it has a slash.
package place

import (
	"math"
	"strings"

	"ibkit/internal/fault"
	"ibkit/internal/text/cnum"
	"ibkit/umad/mad"
)

const forms = "write it like 'leaf02[34]', leaf02 34, leaf02 17/2, or give a host, a LID, a GUID or a GID"

// Place is a place that is well formed, but not yet looked up.
type Place struct {
	text string
	// readings has what the text may mean, the likeliest first: "rack 7" is a name, or port 7 of "rack".
	readings []reading
}

type reading struct {
	node  node
	ports []string // numbers and labels; none means the whole node
}

// node has one of its fields set, or both name and guid.
type node struct {
	name string
	lid  mad.LID
	guid mad.GUID
}

func (p Place) String() string { return p.text }

// IsWord reports whether the place is a name of one word with no port, as that of a whole host is.
func (p Place) IsWord() bool { return !strings.ContainsAny(p.text, " [") }

// Parse reads the operands that together name a place, so that a name with spaces needs no quotes. Of a cable as
// check prints it, "leaf02[34] - spine03[6]", it takes the first end.
func Parse(operands ...string) (Place, error) {
	text := firstEnd(strings.Join(strings.Fields(strings.Join(operands, " ")), " "))
	if text == "" {
		return Place{}, fault.New(fault.BadInput, "the place is empty").Advise(forms)
	}
	name, ports, hasPorts := CutPort(text)
	if space := strings.LastIndexByte(text, ' '); !hasPorts && space > 0 && looksLikePorts(text[space+1:]) {
		name, ports, hasPorts = text[:space], text[space+1:], true
	}
	first, err := parseReading(name, ports, hasPorts)
	if err != nil {
		return Place{}, err
	}
	whole := reading{node: node{name: text}}
	switch {
	case !hasPorts || first.node.name == "":
		return Place{text, []reading{first}}, nil
	case len(operands) == 1:
		return Place{text, []reading{whole, first}}, nil
	}
	return Place{text, []reading{first, whole}}, nil
}

func firstEnd(text string) string {
	for _, between := range []string{"] - ", "] > ", "]:"} {
		if end, _, found := strings.Cut(text, between); found {
			text = end + "]"
		}
	}
	return text
}

func parseReading(name, ports string, hasPorts bool) (r reading, err error) {
	r.node, err = parseNode(name)
	if err != nil || !hasPorts {
		return r, err
	}
	r.ports = strings.Split(ports, ",")
	for _, port := range r.ports {
		if !IsLabel(port) && !cnum.Is(port) {
			return r, fault.New(fault.BadInput, "%q is neither a port's number nor a cage label", port).Advise(forms)
		}
	}
	return r, nil
}

func parseNode(text string) (node, error) {
	if guid, ok := GUID(text); ok {
		return node{guid: guid}, nil
	}
	if cnum.Is(text) {
		lid, err := mad.ParseLID(text)
		return node{lid: lid}, err
	}
	name, guid := CutGUID(text)
	return node{name: name, guid: guid}, nil
}

// CutPort splits "leaf02[34]" into the node and what is in the brackets. It returns any other text whole.
func CutPort(text string) (node, ports string, found bool) {
	open := strings.LastIndexByte(text, '[')
	if open <= 0 || !strings.HasSuffix(text, "]") || !looksLikePorts(text[open+1:len(text)-1]) {
		return text, "", false
	}
	return strings.TrimSpace(text[:open]), text[open+1 : len(text)-1], true
}

// CutGUID splits a name from the GUID that follows it where several nodes have that name. The GUID is 0 if none does.
func CutGUID(text string) (name string, guid mad.GUID) {
	space := strings.LastIndexByte(text, ' ')
	last := text[space+1:]
	if guid, ok := GUID(last); ok && space > 0 && strings.HasPrefix(last, "0x") {
		return strings.TrimSpace(text[:space]), guid
	}
	return text, 0
}

// GUID returns the GUID in text that cannot be a LID or a name: a GUID or a GID.
func GUID(text string) (mad.GUID, bool) {
	if guid, err := mad.ParseGUID(text); err == nil {
		writtenInFull := len(text) >= len("0x0002c90300000011")
		return guid, guid > math.MaxUint32 || writtenInFull
	}
	gid, err := mad.ParseGID(text)
	return gid.GUID(), err == nil && gid.GUID() != 0
}

// IsLabel reports whether text is a cage label, such as 17/2 or 17/2/1.
func IsLabel(text string) bool {
	parts := strings.Split(text, "/")
	for _, part := range parts {
		if part == "" || strings.Trim(part, "0123456789") != "" {
			return false
		}
	}
	return len(parts) == 2 || len(parts) == 3
}

func looksLikePorts(text string) bool {
	return text != "" && strings.Trim(text, "0123456789,/-") == "" && text[0] != '-'
}
