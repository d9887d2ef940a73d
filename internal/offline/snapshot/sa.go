package snapshot

import (
	"context"
	"errors"
	"slices"

	"ibkit/internal/fault"
	"ibkit/internal/offline/catalog"
	"ibkit/internal/offline/replay"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// administrator reads the SA's tables, one at a time.
func (t *taker) administrator(ctx context.Context) error {
	sa, err := t.client.SA()
	if err != nil {
		t.trouble.SA = append(t.trouble.SA, err)
		return nil
	}
	t.capture.Tables = map[mad.AttributeID]replay.Table{}
	err = t.takeTable(ctx, t.client, umad.ClassPortInfoRequest(sa, mad.ClassSA))
	if err != nil || t.capture.Tables[mad.ClassPortInfoID].Silent {
		return err
	}
	distrusted := false
	for _, row := range catalog.OfClass(mad.ClassSA) {
		if len(t.queries(row, catalog.Target{})) == 0 || distrusted && needsTrust(row.Layout.Kind().ID) {
			continue
		}
		if err := t.takeTable(ctx, t.client, t.tableRequest(sa, row.Layout)); err != nil {
			return err
		}
		if !distrusted && t.seemsDistrusted() {
			distrusted = true
			t.trouble.SA = append(slices.DeleteFunc(t.trouble.SA, isSilence), errDistrusted)
		}
	}
	return t.groups(ctx, sa)
}

var errDistrusted error = fault.New(fault.Timeout, "the SA is running but sends no tables, so it is not asked for the rest").
	Advise("it may answer only trusted queries: give its key as sa_key in ibdiag.conf, or with --smkey; " +
		"otherwise try a longer timeout (-t)")

func isSilence(err error) bool { return errors.Is(err, umad.ErrTimeout) }

// needsTrust reports whether an SA may drop a query for the whole table unless it carries the SA's key. Every host
// needs the groups and the services.
func needsTrust(id mad.AttributeID) bool {
	return id != mad.ClassPortInfoID && id != mad.MCMemberRecord{}.Kind().ID && id != mad.ServiceRecord{}.Kind().ID
}

// seemsDistrusted reports whether the SA has ignored all such queries so far. One is too few, since the table may be large.
func (t *taker) seemsDistrusted() bool {
	ignored := 0
	for id, table := range t.capture.Tables {
		switch {
		case !needsTrust(id):
		case !table.Silent:
			return false
		default:
			ignored++
		}
	}
	return ignored >= 2
}

// tableRequest asks for all records of a kind. Of the paths, those are the ones from the local port.
func (t *taker) tableRequest(sa umad.Address, record mad.Attribute) umad.Request {
	r := umad.NewRequest(sa, record, 0)
	if _, ok := record.(mad.PathRecord); ok {
		paths := mad.PathRecord{SGID: t.client.Port().GID, Reversible: true, NumPaths: 1}
		r.Data, r.Mask = mad.Encode(paths), mad.Components(paths, "SGID", "Reversible", "NumPaths")
	}
	r.Method = mad.MethodGetTable
	return r
}

// groups puts a record for each multicast group before those of the members. A query with an SM_Key gets
// only the latter, and so misses the groups that have none.
func (t *taker) groups(ctx context.Context, sa umad.Address) error {
	r := t.tableRequest(sa, mad.MCMemberRecord{})
	members, held := t.capture.Tables[r.Kind.ID]
	if t.options.Keyless == nil || !held || !members.OK() {
		return nil
	}
	delete(t.capture.Tables, r.Kind.ID)
	err := t.takeTable(ctx, t.options.Keyless, r)
	groups := t.capture.Tables[r.Kind.ID]
	sameStride := members.Stride == 0 || members.Stride == groups.Stride
	if groups.OK() && len(groups.Data) > 0 && sameStride {
		members.Data = append(groups.Data, members.Data...)
		members.Stride, members.Cut = groups.Stride, members.Cut || groups.Cut
	}
	t.capture.Tables[r.Kind.ID] = members
	return err
}

func (t *taker) takeTable(ctx context.Context, client *umad.Client, r umad.Request) error {
	reply, err := client.Do(ctx, r)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if broken := t.client.Err(); broken != nil {
		return broken
	}
	if _, refused := errors.AsType[*umad.StatusError](err); err != nil && !refused {
		t.trouble.SA = append(t.trouble.SA, err)
	}
	a, known := answerOf(reply, err)
	if !known {
		return nil
	}
	table := replay.Table{Answer: a}
	if err == nil && r.Method == mad.MethodGetTable {
		// Only whole records are kept: the rest of a cut one could hold a key that Redact would miss.
		rows, err := reply.Rows(len(r.Data))
		if err != nil {
			t.trouble.SA = append(t.trouble.SA, err)
			return nil
		}
		table.Data, table.Cut = slices.Concat(rows...), reply.Cut
		table.Stride = len(table.Data) / max(len(rows), 1)
	}
	for _, record := range table.Rows() {
		mad.Redact(record, catalog.Find(r.Kind).Layout)
	}
	t.capture.Tables[r.Kind.ID] = table
	return nil
}

// serviceLevels says on which level the SA's paths reach each LID.
func (t *taker) serviceLevels() map[mad.LID]mad.SL {
	levels := map[mad.LID]mad.SL{}
	for _, row := range t.capture.Tables[mad.PathRecord{}.Kind().ID].Rows() {
		if path, err := mad.Decode[mad.PathRecord](row); err == nil {
			levels[path.DLID] = path.SL
		}
	}
	return levels
}
