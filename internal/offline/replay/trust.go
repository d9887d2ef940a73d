package replay

import (
	"ibkit/internal/fault"
	"ibkit/umad/mad"
)

// These tables depend on whether the SA trusts the query. What it showed to a trusted capture is reduced
// for a query without a key; the reverse cannot be done.

// wasTrusted goes by the P_Key tables, which the SA gives to nobody else.
func (q query) wasTrusted() bool {
	table, held := q.Tables[mad.PKeyTableRecord{}.Kind().ID]
	return held && table.OK()
}

func (q query) needsTrust() error {
	if q.Machine == nil {
		return q.notCaptured()
	}
	return fault.New(fault.NotCaptured, "what the SA shows to an SM_Key was not captured").Advise("take the snapshot with --smkey")
}

func (q query) partitions() (Table, error) {
	switch {
	case !q.trusted && q.Machine != nil:
		return Table{Answer: Answer{Status: mad.StatusSAInvalid}}, nil
	case !q.wasTrusted():
		return Table{}, q.needsTrust()
	}
	matches := matcher[mad.PKeyTableRecord](q, "LID")
	return search(q, nil, func(r *mad.PKeyTableRecord) bool {
		r.Block = r.BlockNumber()
		return matches(r)
	})
}

func (q query) members() (Table, error) {
	byPort := q.mask&mad.Components(mad.MCMemberRecord{}, "PortGID") != 0
	if (q.trusted || byPort) && !q.wasTrusted() {
		return Table{}, q.needsTrust()
	}
	// The table has a record without a port for each group, and one for each member.
	matches := q.memberMatcher()
	table, err := search(q, nil, func(r *mad.MCMemberRecord) bool {
		return (r.PortGID != mad.GID{}) == (q.trusted || byPort) && matches(r)
	})
	return reduce(q, table, func(r *mad.MCMemberRecord) { r.PortGID, r.JoinState, r.ProxyJoin = mad.GID{}, 0, false }), err
}

func (q query) subscriptions() (Table, error) {
	table, err := search(q, nil, matcher[mad.InformInfoRecord](q))
	return reduce(q, table, func(r *mad.InformInfoRecord) { r.InformInfo.QPN = 0 }), err
}

// reduce passes each record that a search found to hide, if the query has no key.
func reduce[T any](q query, found Table, hide func(*T)) Table {
	if q.trusted || !found.OK() || found.Stride < mad.Size(new(T)) {
		return found
	}
	for _, row := range found.Rows() {
		r := decode[T](row)
		hide(r)
		mad.Patch(row, r)
	}
	return found
}
