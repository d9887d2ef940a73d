package saquery

import (
	"fmt"

	"ibkit/format"
	"ibkit/umad/mad"
)

// The classic text of paths, multicast groups, services and subscriptions.

func (d *dump) path(r *mad.PathRecord) {
	d.title("PathRecord dump:", 24)
	d.line("service_id", d.serviceID(r.ServiceID))
	d.line("dgid", r.DGID)
	d.line("sgid", r.SGID)
	d.line("dlid", r.DLID)
	d.line("slid", r.SLID)
	d.line("hop_flow_raw", upperHex(d.packed(r, 4, "HopLimit")))
	d.line("tclass", upperHex(r.TrafficClass))
	d.line("num_path_revers", upperHex(d.packed(r, 1, "NumPaths")))
	d.line("pkey", upperHex(r.PKey))
	d.line("qos_class", upperHex(r.QoSClass))
	d.line("sl", upperHex(r.SL))
	d.line("mtu", upperHex(withSelector(r.MTUSelector, r.MTU)))
	d.line("rate", upperHex(withSelector(r.RateSelector, r.Rate)))
	d.line("pkt_life", upperHex(withSelector(r.PacketLifetimeSelector, r.PacketLifetime)))
	d.line("preference", upperHex(r.Preference))
	d.line("resv2", paddedHex(r.Reserved, 12))
}

func (d *dump) membership(r *mad.MCMemberRecord) {
	d.title("MCMember Record dump:", 24)
	d.line("MGID", r.MGID)
	d.line("PortGid", r.PortGID)
	d.line("qkey", lowerHex(r.QKey))
	d.line("mlid", lowerHex(r.MLID))
	d.line("mtu", lowerHex(withSelector(r.MTUSelector, r.MTU)))
	d.line("TClass", lowerHex(r.TrafficClass))
	d.line("pkey", lowerHex(r.PKey))
	d.line("rate", lowerHex(withSelector(r.RateSelector, r.Rate)))
	d.line("pkt_life", lowerHex(withSelector(r.PacketLifetimeSelector, r.PacketLifetime)))
	d.line("SL", lowerHex(r.SL))
	d.line("FlowLabel", lowerHex(r.FlowLabel))
	d.line("HopLimit", lowerHex(r.HopLimit))
	d.line("Scope", lowerHex(r.Scope))
	d.line("JoinState", lowerHex(r.JoinState))
	d.line("ProxyJoin", lowerHex(bit(r.ProxyJoin)))
}

func (d *dump) group(r *mad.MCMemberRecord) {
	d.title("MCMemberRecord group dump:", 24)
	d.line("MGID", r.MGID)
	d.line("Mlid", upperHex(r.MLID))
	d.line("Mtu", upperHex(withSelector(r.MTUSelector, r.MTU)))
	d.line("pkey", upperHex(r.PKey))
	d.line("Rate", upperHex(withSelector(r.RateSelector, r.Rate)))
	d.line("SL", upperHex(r.SL))
}

func (d *dump) member(m *Member) {
	d.title("MCMemberRecord member dump:", 24)
	d.line("MGID", m.MGID)
	d.line("Mlid", upperHex(m.MLID))
	d.line("PortGid", m.PortGID)
	d.line("ScopeState", upperHex(d.packed(&m.MCMemberRecord, 1, "JoinState")))
	d.line("ProxyJoin", upperHex(bit(m.ProxyJoin)))
	d.line("NodeDescription", m.NodeName())
}

// NodeName returns Name, safe to print, or "<unknown>".
func (m Member) NodeName() string {
	if m.Name == nil {
		return "<unknown>"
	}
	return format.Printable(*m.Name)
}

func (d *dump) service(r *mad.ServiceRecord) {
	d.title("ServiceRecord dump:", 24)
	d.line("ServiceID", d.serviceID(r.ServiceID))
	d.line("ServiceGID", r.GID)
	d.line("ServiceP_Key", upperHex(r.PKey))
	d.line("ServiceLease", upperHex(r.Lease))
	d.line("ServiceKey", d.secret(fmt.Sprintf("0x%x", r.Key)))
	d.line("ServiceName", r.Name)
	serviceData(d, 8, r.Data8[:], upperHex)
	serviceData(d, 16, r.Data16[:], upperHex)
	serviceData(d, 32, r.Data32[:], upperHex)
	serviceData(d, 64, r.Data64[:], hex64)
}

func serviceData[T any](d *dump, bits int, values []T, spell func(T) string) {
	for i, value := range values {
		d.line(fmt.Sprintf("ServiceData%d.%d", bits, i+1), spell(value))
	}
}

func (d *dump) informInfo(r *mad.InformInfoRecord) {
	info := &r.InformInfo
	d.title("InformInfoRecord dump:\n\t\tRID", 24)
	d.line("SubscriberGID", r.SubscriberGID)
	d.line("SubscriberEnum", upperHex(r.Enum))
	d.printf("InformInfo dump:")
	d.line("gid", info.GID)
	d.line("lid_range_begin", info.LIDRangeBegin)
	d.line("lid_range_end", info.LIDRangeEnd)
	d.line("is_generic", upperHex(info.IsGeneric))
	d.line("subscribe", upperHex(info.Subscribe))
	d.line("trap_type", upperHex(info.Type))
	producer := "vendor_id"
	if info.IsGeneric != 0 {
		producer = "node_type"
		d.line("trap_num", info.TrapNumber)
	} else {
		d.line("dev_id", upperHex(info.TrapNumber))
	}
	d.line("qpn", d.secret(paddedHex(info.QPN, 6)))
	d.line("resp_time_val", upperHex(info.RespTimeValue))
	d.line(producer, paddedHex(info.ProducerType, 6))
}
