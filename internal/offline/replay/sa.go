package replay

import (
	"cmp"
	"slices"

	"ibkit/fabric"
	"ibkit/internal/fault"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// query is a question to the SA.
type query struct {
	*Capture
	method   mad.Method
	modifier uint32
	mask     mad.ComponentMask
	template []byte
	trusted  bool // it carries an SM_Key
}

// administer answers as OpenSM would have. No key is stored, so any SM_Key counts as the right one.
func (t *transport) administer(p umad.Packet, h mad.Header) (Table, error) {
	if sm := smLID(t.local.Base()); sm.Unicast() && p.LID != sm {
		return Table{}, fault.New(fault.NotCaptured, "only the SA at LID %d was captured", sm)
	}
	info, held := t.Tables[mad.ClassPortInfoID]
	if info.Silent || held && h.Attribute == mad.ClassPortInfoID {
		return info, nil
	}
	sa := decode[mad.SAHeader](p.MAD)
	q := query{t.Capture, h.Method, h.Modifier, sa.ComponentMask, h.Class.Payload(p.MAD), sa.SMKey != 0}
	kind := mad.Kind{Class: mad.ClassSA, ID: h.Attribute}
	table, answered, err := q.inquire(kind)
	if answered {
		return table, err
	}
	table, err = q.search(kind)
	if err == nil && table.OK() && h.Method == mad.MethodGet {
		switch {
		case len(table.Data) == 0 && table.Cut:
			err = t.notCaptured()
		case len(table.Data) == 0:
			table.Status = mad.StatusSANoRecords
		case len(table.Data) > table.Stride:
			table.Data, table.Status = nil, mad.StatusSATooManyRecords
		}
	}
	return table, err
}

func (q query) search(kind mad.Kind) (Table, error) {
	switch kind {
	case mad.PathRecord{}.Kind():
		return q.paths()
	case mad.NodeRecord{}.Kind():
		return search(q, deriveNodes, matcher[mad.NodeRecord](q, "LID"))
	case mad.PortInfoRecord{}.Kind():
		return search(q, derivePorts, q.portMatcher())
	case mad.LinkRecord{}.Kind():
		return q.links()
	case mad.SwitchInfoRecord{}.Kind():
		return search(q, deriveSwitches, matcher[mad.SwitchInfoRecord](q, "LID"))
	case mad.LFTRecord{}.Kind():
		return search(q, deriveUnicast, matcher[mad.LFTRecord](q, "LID"))
	case mad.MFTRecord{}.Kind():
		return search(q, deriveMulticast, matcher[mad.MFTRecord](q, "LID"))
	case mad.GUIDInfoRecord{}.Kind():
		return search(q, deriveGUIDs, matcher[mad.GUIDInfoRecord](q, "LID"))
	case mad.PKeyTableRecord{}.Kind():
		return q.partitions()
	case mad.VLArbitrationTableRecord{}.Kind():
		return search(q, nil, matcher[mad.VLArbitrationTableRecord](q, "LID"))
	case mad.SLToVLTableRecord{}.Kind():
		return search(q, nil, matcher[mad.SLToVLTableRecord](q, "LID"))
	case mad.SMInfoRecord{}.Kind():
		return search(q, deriveManagers, matcher[mad.SMInfoRecord](q, "LID"))
	case mad.MCMemberRecord{}.Kind():
		return q.members()
	case mad.ServiceRecord{}.Kind():
		return search(q, nil, matcher[mad.ServiceRecord](q))
	case mad.InformInfoRecord{}.Kind():
		return q.subscriptions()
	}
	return Table{}, q.notCaptured()
}

// search picks records from the SA's own table. If that was not captured whole, it asks derive, if set,
// for those of each node.
func search[T mad.Attribute](q query, derive deriver[T], matches func(*T) bool) (Table, error) {
	var record T
	stored, held := q.Tables[record.Kind().ID]
	switch {
	case held && !stored.OK() && q.mask == 0: // an SA that fails at a whole table may still give a part of it
		return stored, nil
	case derive != nil && (!held || !stored.OK() || stored.Cut):
		return derived(q, derive, matches)
	case !held || !stored.OK():
		return Table{}, q.notCaptured()
	}
	found := Table{Stride: stored.Stride, Cut: stored.Cut}
	for _, row := range stored.Rows() {
		if matches(decode[T](row)) {
			found.Data = append(found.Data, row...)
		}
	}
	return found, nil
}

// Rows splits a table into its records.
func (t Table) Rows() [][]byte {
	if t.Stride <= 0 {
		return nil
	}
	return slices.Collect(slices.Chunk(t.Data[:len(t.Data)-len(t.Data)%t.Stride], t.Stride))
}

// add appends a record to a table that is being derived.
func (t *Table) add(record mad.Attribute) error {
	const maxTable = 256 << 20
	t.Stride = (mad.Size(record) + 7) &^ 7
	if len(t.Data) >= maxTable {
		return fault.New(fault.BadInput, "the answer would be larger than %d MiB", maxTable>>20).Advise("narrow the query")
	}
	t.Data = append(t.Data, make([]byte, t.Stride)...)
	mad.Patch(t.Data[len(t.Data)-t.Stride:], record)
	return nil
}

// matcher compares records with the template. Any LID of a port selects it in the named fields.
func matcher[T any](q query, lidFields ...string) func(*T) bool {
	template := decode[T](q.template)
	for _, name := range lidFields {
		field := mad.FieldNamed(template, name).Value(template)
		if p := q.Fabric.PortByLID(mad.LID(field.Uint())); p != nil {
			field.SetUint(uint64(p.LID()))
		}
	}
	return func(record *T) bool { return mad.Matches(record, template, q.mask) }
}

// take removes a field from the mask, for the caller to compare, and reports whether it was there.
func (q *query) take(record any, name string) bool {
	bits := mad.Components(record, name)
	selected := q.mask&bits != 0
	q.mask &^= bits
	return selected
}

// links gives those that lead to one node in the order of its ports.
func (q query) links() (Table, error) {
	table, err := search(q, deriveLinks, matcher[mad.LinkRecord](q, "FromLID", "ToLID"))
	if to := mad.Components(mad.LinkRecord{}, "ToLID"); q.mask&mad.Components(mad.LinkRecord{}, "FromLID", "ToLID") == to {
		rows := table.Rows()
		slices.SortStableFunc(rows, func(a, b []byte) int {
			return cmp.Compare(decode[mad.LinkRecord](a).ToPort, decode[mad.LinkRecord](b).ToPort)
		})
		table.Data = slices.Concat(rows...)
	}
	return table, err
}

func (q query) portMatcher() func(*mad.PortInfoRecord) bool {
	template := decode[mad.PortInfoRecord](q.template)
	q.take(template, "Options")
	var wanted mad.CapMask
	if q.modifier&mad.ModifierHasCapabilities != 0 && q.take(template, "PortInfo.CapabilityMask") {
		wanted = template.PortInfo.CapabilityMask
	}
	matches := matcher[mad.PortInfoRecord](q, "LID")
	return func(r *mad.PortInfoRecord) bool { return r.PortInfo.CapabilityMask.Has(wanted) && matches(r) }
}

func (q query) memberMatcher() func(*mad.MCMemberRecord) bool {
	t := decode[mad.MCMemberRecord](q.template)
	mtu := q.takeBound(t, "MTU", t.MTUSelector, float64(t.MTU))
	rate := q.takeBound(t, "Rate", t.RateSelector, t.Rate.Payload())
	life := q.takeBound(t, "PacketLifetime", t.PacketLifetimeSelector, float64(t.PacketLifetime))
	matches := matcher[mad.MCMemberRecord](q)
	return func(r *mad.MCMemberRecord) bool {
		return mtu.admits(float64(r.MTU)) && rate.admits(r.Rate.Payload()) && life.admits(float64(r.PacketLifetime)) && matches(r)
	}
}

// bound is what a query demands of an MTU, rate or lifetime.
type bound struct {
	selector mad.Selector
	value    float64
}

// takeBound takes a field and its selector. Unless the mask has both, the bound admits everything.
func (q *query) takeBound(record any, name string, selector mad.Selector, value float64) bound {
	if field, how := q.take(record, name), q.take(record, name+"Selector"); !field || !how {
		selector = mad.SelectBest
	}
	return bound{selector, value}
}

func (b bound) admits(value float64) bool {
	switch b.selector {
	case mad.SelectGreater:
		return value > b.value
	case mad.SelectLess:
		return value < b.value
	case mad.SelectExactly:
		return value == b.value
	}
	return true
}

// settingsKnown is false for a graph whose attributes hold stand-ins.
func (c *Capture) settingsKnown() bool { return !c.Fabric.Unknown.Has(fabric.UnknownSettings) }
