package snapshot

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"ibkit/internal/offline/replay"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// administrator reads the SA's tables, one at a time. Its copies of the nodes' own tables are left out
// unless asked for: they are large, and package replay derives the useful ones.
func (t *taker) administrator(ctx context.Context) error {
	sa, err := t.client.SA()
	if err != nil {
		t.trouble.SA = append(t.trouble.SA, err)
		return nil
	}
	t.capture.Tables = map[mad.AttributeID]replay.Table{}
	if err := t.takeTable(ctx, t.client, umad.ClassPortInfoRequest(sa, mad.ClassSA)); err != nil || t.capture.Tables[mad.ClassPortInfoID].Silent {
		return err
	}
	paths := mad.PathRecord{SGID: t.client.Port().GID, Reversible: true, NumPaths: 1}
	records := []mad.Attribute{
		paths, mad.NodeRecord{}, mad.PortInfoRecord{}, mad.SwitchInfoRecord{}, mad.LinkRecord{}, mad.SMInfoRecord{},
		mad.MCMemberRecord{}, mad.ServiceRecord{}, mad.InformInfoRecord{},
	}
	if t.options.Keyless != nil { // otherwise the SA refuses, and logs an error
		records = append(records, mad.PKeyTableRecord{})
	}
	if t.options.Full {
		records = append(records, mad.GUIDInfoRecord{}, mad.LFTRecord{}, mad.MFTRecord{}, mad.VLArbitrationTableRecord{}, mad.SLToVLTableRecord{})
	}
	for _, record := range records {
		r := umad.NewRequest(sa, record, 0)
		if r.Method = mad.MethodGetTable; r.Kind == paths.Kind() {
			r.Mask = mad.Components(paths, "SGID", "Reversible", "NumPaths")
		}
		if err := t.takeTable(ctx, t.client, r); err != nil {
			return err
		}
	}
	return t.groups(ctx, sa)
}

// groups puts a record for each multicast group before those of the members. A query with an SM_Key gets
// only the latter, and so misses the groups that have none.
func (t *taker) groups(ctx context.Context, sa umad.Address) error {
	r := umad.NewRequest(sa, mad.MCMemberRecord{}, 0)
	members, held := t.capture.Tables[r.Kind.ID]
	if t.options.Keyless == nil || !held || !members.OK() {
		return nil
	}
	r.Method = mad.MethodGetTable
	delete(t.capture.Tables, r.Kind.ID)
	err := t.takeTable(ctx, t.options.Keyless, r)
	if groups, held := t.capture.Tables[r.Kind.ID]; held && groups.OK() && len(groups.Data) > 0 && (members.Stride == 0 || members.Stride == groups.Stride) {
		members.Data, members.Stride, members.Cut = append(groups.Data, members.Data...), groups.Stride, members.Cut || groups.Cut
	}
	t.capture.Tables[r.Kind.ID] = members
	return err
}

func (t *taker) takeTable(ctx context.Context, client *umad.Client, r umad.Request) error {
	reply, err := client.Do(ctx, r)
	if fatal := cmp.Or(ctx.Err(), t.client.Err()); fatal != nil {
		return fatal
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
	if layout := layoutOf(r.Kind); layout != nil {
		for _, row := range table.Rows() {
			mad.Redact(row, layout)
		}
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
