package mad

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"net/netip"
	"strconv"
	"strings"

	"ibkit/internal/fault"
	"ibkit/internal/text/cnum"
)

// GUID is the permanent identifier of a node, port or system.
type GUID uint64

// String gives 0x and 16 hex digits.
func (g GUID) String() string {
	return "0x" + hex.EncodeToString(binary.BigEndian.AppendUint64(nil, uint64(g)))
}

// Colons gives the form of sysfs, 0002:c903:0000:0010.
func (g GUID) Colons() string {
	return fmt.Sprintf("%04x:%04x:%04x:%04x", uint16(g>>48), uint16(g>>32), uint16(g>>16), uint16(g))
}

// ParseGUID reads a non-zero GUID, written as a C number or in sysfs's form 0002:c903:0000:0010.
func ParseGUID(text string) (GUID, error) {
	number := text
	if len(text) == 19 && text[4] == ':' && text[9] == ':' && text[14] == ':' {
		number = "0x" + strings.ReplaceAll(text, ":", "")
	}
	guid, err := cnum.Parse[GUID]("GUID", number)
	if err != nil || guid == 0 {
		return 0, fault.New(fault.BadInput, "%q is not a GUID", text).Advise("write it like 0x0002c90300000010")
	}
	return guid, nil
}

// LID is the address that the subnet manager gives a port.
type LID uint16

// The ranges of LIDs.
const (
	MaxUnicastLID   LID = 0xbfff
	MinMulticastLID LID = 0xc000
	PermissiveLID   LID = 0xffff
)

// Unicast reports whether l can be the address of one port. A port without one shows 0 or 65535.
func (l LID) Unicast() bool { return l != 0 && l <= MaxUnicastLID }

// ParseLID reads a unicast LID written as a C number.
func ParseLID(text string) (LID, error) { return cnum.Between("LID", text, 1, MaxUnicastLID) }

// LMC is the number of low LID bits that select among several paths to one port.
type LMC uint8

// Count is the number of consecutive LIDs that a port answers to.
func (m LMC) Count() int { return 1 << (m & 7) }

// PortNum numbers a node's ports from 1. Port 0 is a switch's own management port.
type PortNum uint8

// SL is a service level.
type SL uint8

// GID is a port's global address: a subnet prefix, then a GUID.
type GID [16]byte

// Prefix is the upper half of a GID, which names a subnet.
type Prefix uint64

// DefaultPrefix is the link-local prefix, used until a subnet manager sets another.
const DefaultPrefix Prefix = 0xfe80 << 48

// String gives 0x and 16 hex digits.
func (p Prefix) String() string { return GUID(p).String() }

// MakeGID joins a prefix and a port GUID.
func MakeGID(prefix Prefix, guid GUID) GID {
	var g GID
	binary.BigEndian.PutUint64(g[:], uint64(prefix))
	binary.BigEndian.PutUint64(g[8:], uint64(guid))
	return g
}

// ParseGID reads a GID in IPv6 notation.
func ParseGID(text string) (GID, error) {
	addr, err := netip.ParseAddr(text)
	if err != nil || !addr.Is6() || addr.Zone() != "" {
		return GID{}, fault.New(fault.BadInput, "%q is not a GID", text).Advise("write it like fe80::2:c903:0:11")
	}
	return addr.As16(), nil
}

// Prefix returns the upper half.
func (g GID) Prefix() Prefix { return Prefix(binary.BigEndian.Uint64(g[:])) }

// GUID returns the lower half.
func (g GID) GUID() GUID { return GUID(binary.BigEndian.Uint64(g[8:])) }

// String gives IPv6 notation, as inet_ntop(3) writes it.
func (g GID) String() string {
	if [12]byte(g[:]) == [12]byte{} && g[12]|g[13] != 0 {
		return "::" + netip.AddrFrom4([4]byte(g[12:])).String()
	}
	return netip.AddrFrom16(g).String()
}

// Expanded gives all eight groups of four digits, as sysfs does.
func (g GID) Expanded() string { return netip.AddrFrom16(g).StringExpanded() }

// PKey is a partition key. Its top bit is set for full members.
type PKey uint16

// The default partition, which carries management traffic.
const (
	DefaultPKey        PKey = 0xffff
	DefaultLimitedPKey PKey = 0x7fff
)

// String gives 0x and 4 hex digits.
func (p PKey) String() string { return fmt.Sprintf("0x%04x", uint16(p)) }

const fullMemberBit PKey = 0x8000

// Partition returns the number of the key's partition, which is the key of its limited members. It is 0 for an
// unused entry of a table.
func (p PKey) Partition() PKey { return p &^ fullMemberBit }

// Full returns the key of the full members of p's partition.
func (p PKey) Full() PKey { return p | fullMemberBit }

// IsFull reports whether p is the key of a full member.
func (p PKey) IsFull() bool { return p == p.Full() }

// Key is a secret such as an M_Key or SM_Key.
type Key uint64

// String hides the key, so that it cannot reach a message by accident. Convert it to show it.
func (Key) String() string { return "<not displayed>" }

// Text is a 64-byte string from the fabric. It may lack a terminator and may hold any bytes.
type Text [64]byte

// MakeText cuts or pads s to 64 bytes.
func MakeText(s string) Text {
	var t Text
	copy(t[:], s)
	return t
}

// Raw returns the bytes before the first NUL, unfiltered.
func (t Text) Raw() string {
	text, _, _ := bytes.Cut(t[:], []byte{0})
	return string(text)
}

// String returns the text with a space for each byte that is not printable ASCII.
func (t Text) String() string {
	text, _, _ := bytes.Cut(t[:], []byte{0})
	for i, c := range text {
		if c < ' ' || c > '~' {
			text[i] = ' '
		}
	}
	return string(text)
}

// Short is String without the wrapping that a managed switch puts round its host name:
// "leaf14" for "MF0;leaf14:MQM8700/U1", and "core1/L05/U1" for "MF0;core1:CS7500/L05/U1".
func (t Text) Short() string {
	name := strings.Join(strings.Fields(t.String()), " ")
	rest, managed := strings.CutPrefix(name, "MF0;")
	host, model, _ := strings.Cut(rest, ":")
	_, slot, ok := strings.Cut(model, "/")
	switch {
	case !managed || !ok || host == "":
		return name
	case slot == "U1":
		return host
	}
	return host + "/" + slot
}

// Path is a directed route: a byte for each hop, holding the port that the hop leaves by.
// The empty path leads to the local node.
//
// It is not text: the route written as 0,1,13 is Path("\x01\x0d"). Make one with [ParsePath] or [Path.Then].
type Path string

// MaxHops is the length of the longest directed route.
const MaxHops = 63

// ParsePath reads a route such as 0,1,13. The first number is a placeholder for the local node.
func ParsePath(text string) (Path, error) {
	const advice = "write it like 0,1,13: a 0, then the port that each hop leaves by"
	hops := strings.Split(text, ",")
	if len(hops) > 1 && hops[len(hops)-1] == "" {
		hops = hops[:len(hops)-1]
	}
	if len(hops) > MaxHops+1 {
		return "", fault.New(fault.BadInput, "a directed route has at most %d hops, not %d", MaxHops, len(hops)-1).Advise(advice)
	}
	ports := make([]byte, len(hops))
	for i, hop := range hops {
		port, err := strconv.ParseUint(strings.TrimSpace(hop), 10, 8)
		if err != nil {
			return "", fault.New(fault.BadInput, "%q in the directed route %q is not a port from 0 to 255", hop, text).Advise(advice)
		}
		ports[i] = byte(port)
	}
	return Path(ports[1:]), nil
}

// Then returns p with one more hop.
func (p Path) Then(port PortNum) Path { return p + Path([]byte{byte(port)}) }

// String gives the form that ParsePath reads.
func (p Path) String() string {
	text := []byte{'0'}
	for i := range len(p) {
		text = strconv.AppendUint(append(text, ','), uint64(p[i]), 10)
	}
	return string(text)
}
