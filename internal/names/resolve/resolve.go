// Package resolve turns an address from a command line into a umad.Address.
package resolve

import (
	"context"
	"strings"

	"ibkit/internal/fault"
	"ibkit/internal/names/namemap"
	"ibkit/internal/names/place"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// Mode is the kind of address that the options announced.
type Mode uint8

// The modes. ByLID and ByGUID also take a name or a GID, and ByLID a GUID.
const (
	ByLID Mode = iota
	ByPath
	ByGUID
	ByGID
	ByLIDThenPath // "6,0,12": to LID 6, and from there along 0,12
)

// Target is an address that is well formed but not yet looked up.
type Target struct {
	address umad.Address
	guid    mad.GUID
	gid     mad.GID
	name    string // or a GUID that no option announced, which may be a node's
}

// Parse checks an address without sending anything.
func Parse(text string, mode Mode) (t Target, err error) {
	_, isGUID := place.GUID(text)
	switch {
	case mode == ByPath:
		t.address.Directed = true
		t.address.Path, err = mad.ParsePath(text)
	case mode == ByLIDThenPath:
		lid, path, _ := strings.Cut(text, ",")
		if t, err = Parse(path, ByPath); err == nil {
			t.address.LID, err = mad.ParseLID(lid)
		}
	case mode == ByGID:
		t.gid, err = mad.ParseGID(text)
	case mode == ByLID && strings.Contains(text, ",") && strings.Trim(text, "0123456789,") == "":
		err = fault.New(fault.BadInput, "%q is not a LID", text).
			Advise("add -D if it is a directed route; only subnet management can follow one, so counters need a LID")
	case !Numeric(text), mode == ByLID && isGUID:
		t.name = text
	case mode == ByGUID:
		t.guid, err = mad.ParseGUID(text)
	default:
		t.address.LID, err = mad.ParseLID(text)
	}
	return t, err
}

// Numeric reports whether text was meant as a number, so that a slip in one is not taken for a name.
func Numeric(text string) bool {
	return strings.HasPrefix(text, "0x") || strings.Trim(text, "0123456789+-. ") == "" ||
		strings.Count(text, ":") == 3 && strings.Trim(text, "0123456789abcdefABCDEF:") == ""
}

// Resolver looks targets up on a fabric.
type Resolver struct {
	Client *umad.Client
	Names  func() namemap.Map // called only for a name
	// Port, unless it is 0, chooses among the ports of an adapter that is given by name.
	Port mad.PortNum
}

// Resolve returns the address of t, asking the SA if t is a GUID, a GID or a name.
func (r Resolver) Resolve(ctx context.Context, t Target) (umad.Address, error) {
	switch {
	case t.name != "":
		return r.byName(ctx, t.name)
	case t.guid != 0:
		return umad.Locate(ctx, r.Client, mad.MakeGID(r.Client.Port().GID.Prefix(), t.guid))
	case t.gid != mad.GID{}:
		return umad.Locate(ctx, r.Client, t.gid)
	}
	return t.address, nil
}
