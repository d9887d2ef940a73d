package umad

import (
	"context"
	"errors"
	"fmt"

	"ibkit/internal/fault"
	"ibkit/umad/mad"
)

// SA returns the address of the subnet administrator.
func (c *Client) SA() (Address, error) {
	port := c.port
	switch {
	case c.config.SM != 0:
		return Address{LID: c.config.SM, GID: c.config.SMGID}, nil
	case port.State == mad.PortDown:
		return Address{}, fault.New(fault.PortDown, "%s is down (%s)", port, port.PhysState).
			Advise("check its cable, or choose another port with -C and -P")
	case !port.SMLID.Unicast():
		return Address{}, fault.New(fault.NoSM, "no subnet manager has configured %s", port).
			Advise("start one, such as opensm; directed routes (-D) work without one")
	}
	return Address{LID: port.SMLID, SL: port.SMSL, GID: c.config.SMGID}, nil
}

// Records returns the SA's records that equal template in the fields of mask. With ErrIncomplete it
// also returns the records that arrived.
func Records[T mad.Attribute](ctx context.Context, c *Client, template T, mask mad.ComponentMask) ([]T, error) {
	sa, err := c.SA()
	if err != nil {
		return nil, err
	}
	r := NewRequest(sa, template, 0)
	r.Mask = mask
	return Table[T](ctx, c, r)
}

// Table is Records for a request of the caller's making, which it sends as a GetTable.
func Table[T any](ctx context.Context, c *Client, r Request) ([]T, error) {
	rows, err := TableRows(ctx, c, r, mad.Size(new(T)))
	if rows == nil {
		return nil, err
	}
	records := make([]T, len(rows))
	for i, row := range rows {
		if err := mad.Unmarshal(row, &records[i]); err != nil {
			return nil, err
		}
	}
	return records, err
}

// TableRows is Table without the decoding: it returns the bytes of records of at least size bytes.
func TableRows(ctx context.Context, c *Client, r Request, size int) ([][]byte, error) {
	r.Method = mad.MethodGetTable
	reply, err := c.Do(ctx, r)
	if err != nil {
		return nil, err
	}
	rows, err := reply.Rows(size)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", r, err)
	}
	if reply.Cut {
		err = fault.New(fault.Incomplete, "%s: only the first packet of the table arrived", r).
			Advise("ibsim does not carry longer tables; narrow the query")
	}
	return rows, err
}

// Rows splits the reply to a GetTable into records of at least size bytes.
func (r Reply) Rows(size int) ([][]byte, error) {
	h, err := mad.Decode[mad.SAHeader](r.MAD)
	stride := 8 * int(h.AttributeOffset)
	switch {
	case err != nil || stride == 0 || len(r.Data) == 0:
		return nil, err
	case stride < size:
		return nil, fault.New(fault.BadReply, "its records are %d bytes apart, but one takes %d", stride, size)
	}
	rows := make([][]byte, len(r.Data)/stride)
	for i := range rows {
		rows[i] = r.Data[i*stride:][:stride]
	}
	return rows, nil
}

// Locate asks the SA how to reach the port with that GID.
func Locate(ctx context.Context, c *Client, gid mad.GID) (Address, error) {
	sa, err := c.SA()
	if err != nil {
		return Address{}, err
	}
	template := mad.PathRecord{SGID: c.port.GID, DGID: gid}
	r := NewRequest(sa, template, 0)
	r.Mask = mad.Components(template, "SGID", "DGID")
	path, err := Call[mad.PathRecord](ctx, c, r)
	status, refused := errors.AsType[*StatusError](err)
	if refused && (status.Status == mad.StatusSANoRecords || status.Status == mad.StatusSABadGID) {
		return Address{}, fault.New(fault.NotFound, "the SA knows no path to the port with GUID %s", gid.GUID()).
			Advise("give a port's GUID, not its node's, and check that the port is Active")
	}
	return Address{LID: path.DLID, SL: path.SL}, err
}
