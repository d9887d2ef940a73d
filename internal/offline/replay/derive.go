package replay

import (
	"cmp"
	"math/bits"
	"slices"

	"ibkit/fabric"
	"ibkit/umad/mad"
)

// deriver makes the SA's records for a port that has a LID, from the answers of its node. known is false if
// the capture lacks the answers to do so.
type deriver[T any] func(q query, p *fabric.Port) (records []T, known bool)

// derived builds a table that the SA keeps as a copy of what nodes say. Each such record starts with a LID.
func derived[T mad.Attribute](q query, derive deriver[T], matches func(*T) bool) (Table, error) {
	var table Table
	ports := q.addressed(func(p *fabric.Port) mad.GUID { return p.Node.GUID() })
	if q.mask&1 != 0 {
		ports = q.withLID(decode[mad.LinkRecord](q.template).FromLID)
	}
	for _, p := range ports {
		records, known := derive(q, p)
		if !known {
			return Table{}, q.notCaptured()
		}
		for i := range records {
			if !matches(&records[i]) {
				continue
			}
			if err := table.add(records[i]); err != nil {
				return Table{}, err
			}
		}
	}
	return table, nil
}

// addressed lists the ports that have a LID, in the order that OpenSM on a little-endian machine gives a GUID.
func (c *Capture) addressed(guid func(*fabric.Port) mad.GUID) []*fabric.Port {
	ports := slices.DeleteFunc(slices.Collect(c.Fabric.EndPorts()), func(p *fabric.Port) bool { return !p.LID().Unicast() })
	slices.SortStableFunc(ports, func(a, b *fabric.Port) int {
		return cmp.Compare(bits.ReverseBytes64(uint64(guid(a))), bits.ReverseBytes64(uint64(guid(b))))
	})
	return ports
}

func (c *Capture) withLID(lid mad.LID) []*fabric.Port {
	if p := c.Fabric.PortByLID(lid); p != nil {
		return []*fabric.Port{p}
	}
	return nil
}

// sharing lists the ports that go by the LID of p: all those of a switch.
func sharing(p *fabric.Port) []*fabric.Port {
	if p.Node.IsSwitch() {
		return slices.Collect(p.Node.Ports())
	}
	return []*fabric.Port{p}
}

func deriveNodes(_ query, p *fabric.Port) ([]mad.NodeRecord, bool) {
	return []mad.NodeRecord{{LID: p.LID(), NodeInfo: *nodeInfoAt(p), Description: *cmp.Or(p.Node.Description, new(mad.Text))}}, true
}

func derivePorts(q query, base *fabric.Port) (records []mad.PortInfoRecord, known bool) {
	for _, p := range sharing(base) {
		if p.Info != nil {
			records = append(records, mad.PortInfoRecord{LID: p.LID(), Port: p.Number, PortInfo: *p.Info})
		}
	}
	return records, q.settingsKnown()
}

func deriveLinks(_ query, base *fabric.Port) (records []mad.LinkRecord, known bool) {
	for _, p := range sharing(base) {
		if p.Peer != nil {
			records = append(records, mad.LinkRecord{FromLID: p.LID(), FromPort: p.Number, ToPort: p.Peer.Number, ToLID: p.Peer.LID()})
		}
	}
	return records, true
}

func deriveSwitches(q query, p *fabric.Port) ([]mad.SwitchInfoRecord, bool) {
	if p.Node.Switch == nil {
		return nil, !p.Node.IsSwitch()
	}
	return []mad.SwitchInfoRecord{{LID: p.LID(), SwitchInfo: *p.Node.Switch}}, q.settingsKnown()
}

// copies makes a record of each attribute A that the agent behind p gave.
func copies[A mad.Attribute, T any](q query, p *fabric.Port, record func(modifier uint32, attribute *A) T) (records []T) {
	var attribute A
	for key, a := range q.Answers(p.Node) {
		ofPort := key.Entry == p.Number && key.Sample == 0
		if key.Kind == attribute.Kind() && ofPort && a.OK() {
			records = append(records, record(key.Modifier, decode[A](a.Data)))
		}
	}
	return records
}

func deriveUnicast(q query, p *fabric.Port) ([]mad.LFTRecord, bool) {
	return copies(q, p, func(block uint32, t *mad.LinearForwardingTable) mad.LFTRecord {
		return mad.LFTRecord{LID: p.LID(), Block: uint16(block), Table: *t}
	}), !p.Node.IsSwitch() || p.Node.Unicast != nil
}

func deriveMulticast(q query, p *fabric.Port) ([]mad.MFTRecord, bool) {
	records := copies(q, p, func(modifier uint32, t *mad.MulticastForwardingTable) mad.MFTRecord {
		return mad.MFTRecord{LID: p.LID(), Position: uint8(modifier >> positionShift), Block: uint16(modifier), Table: *t}
	})
	// OpenSM lists the blocks up to the last one in use.
	inUse := -1
	for _, r := range records {
		if r.Table != (mad.MulticastForwardingTable{}) {
			inUse = max(inUse, int(r.Block))
		}
	}
	slices.SortStableFunc(records, func(a, b mad.MFTRecord) int { return cmp.Compare(a.Block, b.Block) })
	return slices.DeleteFunc(records, func(r mad.MFTRecord) bool { return int(r.Block) > inUse }), q.Machine != nil || len(records) > 0
}

func deriveGUIDs(q query, p *fabric.Port) ([]mad.GUIDInfoRecord, bool) {
	return copies(q, p, func(block uint32, t *mad.GUIDInfo) mad.GUIDInfoRecord {
		return mad.GUIDInfoRecord{LID: p.LID(), Block: uint8(block), GUIDInfo: *t}
	}), q.Machine != nil
}

func deriveManagers(q query, p *fabric.Port) ([]mad.SMInfoRecord, bool) {
	a, held := q.Get(p.Node, KeyOf(p, mad.SMInfo{}.Kind(), 0, nil, 0))
	if !held || !a.OK() {
		return nil, held || q.settingsKnown() && !p.RunsSM()
	}
	return []mad.SMInfoRecord{{LID: p.LID(), SMInfo: *decode[mad.SMInfo](a.Data)}}, true
}
