// Package saquery reads records from the subnet administrator (SA), and prints them as the saquery
// command does.
//
// [Fetch] takes a [Query] for any record that the SA stores. [Nodes], [Groups], [Members], [Managers] and
// [Info] answer the questions that take more than that. Each returns a [Result]; after an error that is
// [umad.ErrIncomplete], the result holds the records that did arrive.
//
// How much the SA tells depends on the client's SM_Key: without it, keys and the members of multicast
// groups are withheld, and a wrong one draws no answer at all.
package saquery

import (
	"context"
	"errors"
	"slices"

	"ibkit/internal/fault"
	"ibkit/umad"
	"ibkit/umad/mad"
)

type stored interface {
	mad.NodeRecord | mad.PortInfoRecord | mad.SLToVLTableRecord | mad.PKeyTableRecord | mad.VLArbitrationTableRecord |
		mad.InformInfoRecord | mad.LinkRecord | mad.ServiceRecord | mad.PathRecord | mad.MCMemberRecord |
		mad.LFTRecord | mad.MFTRecord | mad.GUIDInfoRecord | mad.SwitchInfoRecord | mad.SMInfoRecord
}

// Stored is any of package mad's SA records.
type Stored interface {
	stored
	mad.Attribute
}

// Record is what a Result can list.
type Record interface {
	stored | mad.ClassPortInfo | Node | Group | Member | Manager
}

// Query selects the records that equal Like in the fields named by Match. The zero Query selects all.
type Query[T Stored] struct {
	Like  T
	Match []string // such as "FromLID", or "NodeInfo.PortGUID" inside an attribute
}

// Result is the answer of the subnet administrator (SA).
type Result[T Record] struct {
	// Type is the name of the record type, such as "NodeRecord".
	Type string
	// Records lists the records, in the SA's order.
	Records []T
	// Err says why the table was cut short, and is nil otherwise.
	Err error `json:"error"`

	wire         [][]byte // the classic text shows some reserved bits, which only these have
	multicastTop bool     // the SA fills in MulticastFDBTop
}

// saHasMulticastTop is a bit of the SA's CapabilityMask2.
const saHasMulticastTop = 1 << 3

// Fetch returns the records that q selects.
func Fetch[T Stored](ctx context.Context, c *umad.Client, q Query[T]) (Result[T], error) {
	fields := mad.Fields(q.Like)
	for _, name := range q.Match {
		if !slices.ContainsFunc(fields, func(f mad.Field) bool { return f.Name == name }) {
			return Result[T]{}, fault.New(fault.BadInput, "a %s has no field %s", mad.NameOf(q.Like), name)
		}
	}
	var multicastTop bool
	if q.Like.Kind() == (mad.SwitchInfoRecord{}).Kind() {
		info, err := Info(ctx, c)
		if err != nil {
			return Result[T]{}, err
		}
		multicastTop = info.Records[0].CapabilityMask2&saHasMulticastTop != 0
	}
	result, err := q.fetch(ctx, c, 0)
	result.multicastTop = multicastTop
	return result, err
}

func (q Query[T]) fetch(ctx context.Context, c *umad.Client, modifier uint32) (Result[T], error) {
	sa, err := c.SA()
	if err != nil {
		return Result[T]{}, err
	}
	request := umad.NewRequest(sa, q.Like, modifier)
	request.Mask = mad.Components(q.Like, q.Match...)
	if request.Kind == (mad.PathRecord{}).Kind() && request.Mask&mad.PathServiceID != 0 {
		request.Mask |= mad.PathServiceID
	}
	rows, err := umad.TableRows(ctx, c, request, mad.Size(q.Like))
	if failed(err) {
		return Result[T]{}, err
	}
	return decode[T](request.Name, rows, err)
}

func decode[T Record](name string, rows [][]byte, incomplete error) (Result[T], error) {
	result := Result[T]{Type: name, Records: make([]T, len(rows)), Err: incomplete, wire: rows}
	for i, row := range rows {
		if err := mad.Unmarshal(row, &result.Records[i]); err != nil {
			return Result[T]{}, err
		}
		if r, ok := any(&result.Records[i]).(*mad.PKeyTableRecord); ok {
			r.Block = r.BlockNumber()
		}
	}
	return result, incomplete
}

// failed reports whether err leaves no result.
func failed(err error) bool { return err != nil && !errors.Is(err, umad.ErrIncomplete) }

// Info returns the SA's ClassPortInfo, as the one record of a result.
func Info(ctx context.Context, c *umad.Client) (Result[mad.ClassPortInfo], error) {
	sa, err := c.SA()
	if err != nil {
		return Result[mad.ClassPortInfo]{}, err
	}
	request := umad.ClassPortInfoRequest(sa, mad.ClassSA)
	reply, err := c.Do(ctx, request)
	if err != nil {
		return Result[mad.ClassPortInfo]{}, err
	}
	return decode[mad.ClassPortInfo](request.Name, [][]byte{reply.Data}, nil)
}
