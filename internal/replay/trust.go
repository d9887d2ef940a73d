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
	return search(q, nil, matcher[mad.PKeyTableRecord](q, "LID"))
}

func (q query) members() (Table, error) {
	byPort := q.mask&mad.Components(mad.MCMemberRecord{}, "PortGID") != 0
	if (q.trusted || byPort) && !q.wasTrusted() {
		return Table{}, q.needsTrust()
	}
	table, err := search(q, nil, q.memberMatcher())
	seen := map[mad.GID]bool{}
	return reduce(q, table, func(r *mad.MCMemberRecord) bool {
		first := !seen[r.MGID]
		seen[r.MGID], r.PortGID, r.JoinState, r.ProxyJoin = true, mad.GID{}, 0, false
		return first
	}), err
}

func (q query) subscriptions() (Table, error) {
	table, err := search(q, nil, matcher[mad.InformInfoRecord](q))
	return reduce(q, table, func(r *mad.InformInfoRecord) bool {
		r.InformInfo.QPN = 0
		return true
	}), err
}

// reduce passes each record to hide if the query has no key, and keeps those for which it returns true.
func reduce[T any](q query, table Table, hide func(*T) bool) Table {
	var record T
	if q.trusted || table.Stride < mad.Size(&record) {
		return table
	}
	rows := table.Rows()
	table.Data = nil
	for _, row := range rows {
		if r := decode[T](row); hide(r) {
			table.Data = append(table.Data, row...)
			mad.Patch(table.Data[len(table.Data)-table.Stride:], r)
		}
	}
	return table
}
