package saquery

import (
	"cmp"
	"fmt"

	"ibkit/format"
	"ibkit/umad/mad"
)

// Table returns a row for each record, with the fields that tell most and never a key. A block of a
// node's table is listed as INDEX:VALUE, without its unused entries.
func (r Result[T]) Table() format.Table {
	b := tableBuilder{bases: map[mad.LID]*mad.PortInfo{}, multicastTop: r.multicastTop}
	if ports, ok := any(r.Records).([]mad.PortInfoRecord); ok {
		for i, port := range ports {
			if port.Port == 0 {
				b.bases[port.LID] = &ports[i].PortInfo
			}
		}
	}
	b.record(new(T))
	table := format.Table{Header: b.header}
	for i := range r.Records {
		b.header, b.row = nil, nil
		b.record(&r.Records[i])
		table.Add(b.row...)
	}
	return table
}

// tableBuilder makes one row, and the header that goes with it.
type tableBuilder struct {
	header, row  []string
	bases        map[mad.LID]*mad.PortInfo // port 0 of each switch
	multicastTop bool
}

func (b *tableBuilder) cell(title string, value any) {
	b.header = append(b.header, title)
	b.row = append(b.row, cmp.Or(fmt.Sprint(value), format.Unread))
}

// when returns value if it is known, and otherwise an empty cell.
func when(known bool, value any) string {
	if !known {
		return ""
	}
	return fmt.Sprint(value)
}

func (b *tableBuilder) record(record any) {
	switch r := record.(type) {
	case *mad.ClassPortInfo:
		b.classPortInfo(r)
	case *mad.NodeRecord:
		b.node(r, r.Description.String())
	case *Node:
		b.node(&r.NodeRecord, r.Name)
	case *mad.PortInfoRecord:
		b.portInfo(r)
	case *Manager:
		b.portInfo(&r.PortInfoRecord)
		b.cell("SMDisabled", r.Disabled)
	case *mad.SwitchInfoRecord:
		b.switchInfo(r)
	case *mad.SMInfoRecord:
		b.smInfo(r)
	case *mad.LinkRecord:
		b.cell("FromLID", r.FromLID)
		b.cell("FromPort", r.FromPort)
		b.cell("ToLID", r.ToLID)
		b.cell("ToPort", r.ToPort)
	case *mad.PathRecord:
		b.path(r)
	case *mad.MCMemberRecord:
		b.group(r)
		b.member(r)
	case *Group:
		b.group(&r.MCMemberRecord)
	case *Member:
		b.cell("MLID", lowerHex(r.MLID))
		b.cell("MGID", r.MGID)
		b.member(&r.MCMemberRecord)
		b.cell("Name", format.Cell(r.Name))
	case *mad.ServiceRecord:
		b.service(r)
	case *mad.InformInfoRecord:
		b.informInfo(r)
	default:
		b.block(record)
	}
}

func (b *tableBuilder) classPortInfo(r *mad.ClassPortInfo) {
	b.cell("BaseVersion", r.BaseVersion)
	b.cell("ClassVersion", r.ClassVersion)
	b.cell("CapabilityMask", lowerHex(r.CapabilityMask))
	b.cell("CapabilityMask2", lowerHex(r.CapabilityMask2))
	b.cell("RespTimeValue", r.RespTimeValue)
	b.cell("RedirectLID", when(r.RedirectLID != 0, r.RedirectLID))
}

func (b *tableBuilder) node(r *mad.NodeRecord, name string) {
	b.cell("LID", r.LID)
	b.cell("Type", r.NodeInfo.NodeType)
	b.cell("NodeGUID", r.NodeInfo.NodeGUID)
	b.cell("PortGUID", r.NodeInfo.PortGUID)
	b.cell("Port", r.NodeInfo.LocalPortNum)
	b.cell("Ports", r.NodeInfo.NumPorts)
	b.cell("DeviceID", lowerHex(r.NodeInfo.DeviceID))
	b.cell("Name", name)
}

func (b *tableBuilder) portInfo(r *mad.PortInfoRecord) {
	info := &r.PortInfo
	base, found := b.bases[r.LID]
	if !found && info.CapabilityMask != 0 {
		base = info
	} else if !found {
		// Port 0 was not asked for. A switch without extended speeds leaves their fields zero.
		base = &mad.PortInfo{CapabilityMask: mad.CapExtendedSpeeds | mad.CapHasMask2, CapabilityMask2: mad.Cap2ExtendedSpeeds2}
	}
	link, up := mad.LinkOf(info, base, nil), info.PortState != mad.PortDown
	b.cell("LID", r.LID)
	b.cell("Port", r.Port)
	b.cell("State", info.PortState)
	b.cell("PhysState", info.PhysState)
	b.cell("Width", when(up, link.Width))
	b.cell("Speed", when(up, link.Speed))
	b.cell("MTU", when(up, format.MTU(info.NeighborMTU)))
}

func (b *tableBuilder) switchInfo(r *mad.SwitchInfoRecord) {
	info := &r.SwitchInfo
	b.cell("LID", r.LID)
	b.cell("LinearFDBCap", info.LinearFDBCap)
	b.cell("LinearFDBTop", info.LinearFDBTop)
	b.cell("MulticastFDBCap", info.MulticastFDBCap)
	b.cell("MulticastFDBTop", when(b.multicastTop, lowerHex(info.MulticastFDBTop)))
	b.cell("LifeTimeValue", info.LifeTimeValue)
	b.cell("EnhancedPort0", info.EnhancedPort0)
}

func (b *tableBuilder) smInfo(r *mad.SMInfoRecord) {
	b.cell("LID", r.LID)
	b.cell("GUID", r.SMInfo.GUID)
	b.cell("State", r.SMInfo.State)
	b.cell("Priority", r.SMInfo.Priority)
	b.cell("ActivityCount", r.SMInfo.ActivityCount)
}

func (b *tableBuilder) serviceID(id mad.ServiceID) {
	b.cell("ServiceID", id)
	b.cell("ServicePort", servicePort(id))
}

func (b *tableBuilder) path(r *mad.PathRecord) {
	b.cell("SLID", r.SLID)
	b.cell("DLID", r.DLID)
	b.cell("SGID", r.SGID)
	b.cell("DGID", r.DGID)
	b.cell("PKey", r.PKey)
	b.cell("SL", r.SL)
	b.cell("MTU", format.MTU(r.MTU))
	b.cell("Rate", format.Rate(r.Rate))
	b.serviceID(r.ServiceID)
}

func (b *tableBuilder) group(r *mad.MCMemberRecord) {
	b.cell("MLID", lowerHex(r.MLID))
	b.cell("MGID", r.MGID)
	b.cell("PKey", r.PKey)
	b.cell("SL", r.SL)
	b.cell("MTU", format.MTU(r.MTU))
	b.cell("Rate", format.Rate(r.Rate))
}

func (b *tableBuilder) member(r *mad.MCMemberRecord) {
	told := r.PortGID != mad.GID{}
	b.cell("PortGID", when(told, r.PortGID))
	b.cell("JoinState", when(told, lowerHex(r.JoinState)))
}

func (b *tableBuilder) service(r *mad.ServiceRecord) {
	b.serviceID(r.ServiceID)
	b.cell("GID", r.GID)
	b.cell("PKey", r.PKey)
	b.cell("Lease", lowerHex(r.Lease))
	b.cell("Name", r.Name)
}

func (b *tableBuilder) informInfo(r *mad.InformInfoRecord) {
	info := &r.InformInfo
	b.cell("SubscriberGID", r.SubscriberGID)
	b.cell("Enum", r.Enum)
	b.cell("GID", info.GID)
	b.cell("LIDRangeBegin", info.LIDRangeBegin)
	b.cell("LIDRangeEnd", info.LIDRangeEnd)
	b.cell("Type", lowerHex(info.Type))
	b.cell("TrapNumber", when(info.IsGeneric != 0, info.TrapNumber))
	b.cell("DeviceID", when(info.IsGeneric == 0, lowerHex(info.TrapNumber)))
}

func (b *tableBuilder) block(record any) {
	entry := func(used bool, index, value any) string { return when(used, fmt.Sprintf("%v:%v", index, value)) }
	switch r := record.(type) {
	case *mad.SLToVLTableRecord:
		b.cell("LID", r.LID)
		b.cell("InPort", r.InPort)
		b.cell("OutPort", r.OutPort)
		b.cell("SL:VL", list(r.Table.VLs[:], func(sl int, vl uint8) string { return entry(true, sl, vl) }))
	case *mad.VLArbitrationTableRecord:
		b.cell("LID", r.LID)
		b.cell("Port", r.Port)
		b.cell("Block", r.Block)
		b.cell("VL:Weight", list(r.Table.Entries[:], func(_ int, e mad.VLWeight) string { return entry(e.Weight != 0, e.VL, e.Weight) }))
	case *mad.PKeyTableRecord:
		first := int(r.Block) * len(r.Table.PKeys)
		b.cell("LID", r.LID)
		b.cell("Port", r.Port)
		b.cell("Block", r.Block)
		b.cell("Index:PKey", list(r.Table.PKeys[:], func(i int, key mad.PKey) string { return entry(key != 0, first+i, key) }))
	case *mad.GUIDInfoRecord:
		first := int(r.Block) * len(r.GUIDInfo.GUIDs)
		b.cell("LID", r.LID)
		b.cell("Block", r.Block)
		b.cell("Index:GUID", list(r.GUIDInfo.GUIDs[:], func(i int, guid mad.GUID) string { return entry(guid != 0, first+i, guid) }))
	case *mad.LFTRecord:
		b.cell("LID", r.LID)
		b.cell("Block", r.Block)
		b.cell("DLID:Port", list(r.Table.Ports[:], func(i int, port mad.PortNum) string {
			return entry(port != mad.NoRoute, firstLID(r)+i, port)
		}))
	case *mad.MFTRecord:
		b.cell("LID", r.LID)
		b.cell("Position", r.Position)
		b.cell("Block", r.Block)
		b.cell("MLID:PortMask", list(r.Table.PortMasks[:], func(i int, mask uint16) string {
			return entry(mask != 0, lowerHex(uint(firstMLID(r)+i)), lowerHex(mask))
		}))
	}
}
