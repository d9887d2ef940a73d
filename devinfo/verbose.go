package devinfo

import (
	"ibkit/umad/verbs"
)

// flagSet is a set of flags from package verbs.
type flagSet interface {
	~uint32 | ~uint64
	BitNames() []string
}

// writeBits writes a line for each bit that has a word, and returns the bits that have none.
func writeBits(p page, bits uint64, prefix string, words []string) uint64 {
	for bit, word := range words {
		if word != "" && bits>>bit&1 != 0 {
			page{p.w, valueStop}.line("%s%s", prefix, word)
			bits &^= 1 << bit
		}
	}
	return bits
}

func writeUnknown(p page, bits uint64) {
	if bits != 0 {
		page{p.w, valueStop}.line("Unknown flags: 0x%X", bits)
	}
}

func writeFlags[T flagSet](p page, flags T, prefix string) {
	writeUnknown(p, writeBits(p, uint64(flags), prefix, flags.BitNames()))
}

// writeQPTypes names only the types that the offload is defined for, in the order given.
func writeQPTypes(p page, set verbs.QPTypeSet, defined ...verbs.QPType) {
	p.line("supported_qp:")
	for _, kind := range defined {
		if set>>kind&1 != 0 {
			page{p.w, valueStop}.line("SUPPORT_%s", kind)
			set &^= 1 << kind
		}
	}
	writeUnknown(p, uint64(set))
}

// writeAttributes writes what -v adds to a device.
func writeAttributes(p page, a *verbs.Attributes) {
	const plainFlags = 1<<32 - 1
	p.field("max_mr_size", "0x%x", a.MaxMRSize)
	p.field("page_size_cap", "0x%x", a.PageSizeCap)
	p.field("max_qp", "%d", a.MaxQP)
	p.field("max_qp_wr", "%d", a.MaxQPWR)
	p.field("device_cap_flags", "0x%08x", a.CapFlags&plainFlags)
	writeFlags(p, a.CapFlags&plainFlags, "")
	writeLimits(p, a.Limits)
	if c := a.CompletionCounter; c != nil {
		p.field("max_comp_cntr", "%d", int32(c.MaxCounters))
		p.line("comp_cntr_caps:")
		writeBits(p, uint64(c.AttachOps), "QP_ATTACH_", c.AttachOps.BitNames())
	}
	p.field("local_ca_ack_delay", "%d", a.LocalCAAckDelay)
	writeODP(p, a.ODP)
	writeClock(p, a)
	if a.RawPacket != 0 {
		p.line("raw packet caps:")
		writeBits(p, uint64(a.RawPacket), "", []string{"C-VLAN stripping offload", "Scatter FCS offload", "IP csum offload", "Delay drop"})
	}
	p.field("device_cap_flags_ex", "0x%X", a.CapFlags)
	writeFlags(p, a.CapFlags&^plainFlags, "")
	writeOffloads(p, a)
	writeTagMatching(p, a.TagMatching)
	if m := a.CQModeration; m.MaxCount != 0 && m.MaxMicroseconds != 0 {
		page{w: p.w}.line("")
		p.line("cq moderation caps:")
		p.deeper().line("max_cq_count:\t%d", m.MaxCount)
		p.deeper().line("max_cq_period:\t%d us\n", m.MaxMicroseconds)
	}
	if a.DeviceMemoryBytes != 0 {
		p.line("maximum available device memory:\t%dBytes\n", a.DeviceMemoryBytes)
	}
	p.field("num_comp_vectors", "%d", int32(a.CompletionVectors))
}

func writeLimits(p page, l verbs.Limits) {
	limit := func(label string, value int32) { p.field(label, "%d", value) }
	limit("max_sge", l.MaxSGE)
	limit("max_sge_rd", l.MaxSGERd)
	limit("max_cq", l.MaxCQ)
	limit("max_cqe", l.MaxCQE)
	limit("max_mr", l.MaxMR)
	limit("max_pd", l.MaxPD)
	limit("max_qp_rd_atom", l.MaxQPRdAtom)
	limit("max_ee_rd_atom", l.MaxEERdAtom)
	limit("max_res_rd_atom", l.MaxResRdAtom)
	limit("max_qp_init_rd_atom", l.MaxQPInitRdAtom)
	limit("max_ee_init_rd_atom", l.MaxEEInitRdAtom)
	coded(p, "atomic_cap", l.AtomicCap, "invalid atomic capability", "ATOMIC_NONE", "ATOMIC_HCA", "ATOMIC_GLOB")
	limit("max_ee", l.MaxEE)
	limit("max_rdd", l.MaxRDD)
	limit("max_mw", l.MaxMW)
	limit("max_raw_ipv6_qp", l.MaxRawIPv6QP)
	limit("max_raw_ethy_qp", l.MaxRawEthyQP)
	limit("max_mcast_grp", l.MaxMcastGrp)
	limit("max_mcast_qp_attach", l.MaxMcastQPAttach)
	limit("max_total_mcast_qp_attach", l.MaxTotalMcastQPAttach)
	limit("max_ah", l.MaxAH)
	limit("max_fmr", l.MaxFMR)
	if l.MaxFMR != 0 {
		limit("max_map_per_fmr", l.MaxMapPerFMR)
	}
	limit("max_srq", l.MaxSRQ)
	if l.MaxSRQ != 0 {
		limit("max_srq_wr", l.MaxSRQWR)
		limit("max_srq_sge", l.MaxSRQSGE)
	}
	limit("max_pkeys", int32(l.MaxPKeys))
}

func writeODP(p page, odp verbs.ODPCaps) {
	p.line("general_odp_caps:")
	writeFlags(p, odp.General, "")
	transport := func(name string, ops verbs.ODPOps) {
		p.line("%s_odp_caps:", name)
		if ops == 0 {
			page{p.w, valueStop}.line("NO SUPPORT")
		}
		writeFlags(p, ops, "SUPPORT_")
	}
	transport("rc", odp.RC)
	transport("uc", odp.UC)
	transport("ud", odp.UD)
	transport("xrc", odp.XRC)
}

func writeClock(p page, a *verbs.Attributes) {
	if a.TimestampMask != 0 {
		p.line("completion timestamp_mask:\t\t\t0x%016x", a.TimestampMask)
	} else {
		p.line("completion_timestamp_mask not supported")
	}
	if a.CoreClockKHz != 0 {
		p.field("hca_core_clock", "%dkHZ", a.CoreClockKHz)
	} else {
		p.line("core clock not supported")
	}
}

func writeOffloads(p page, a *verbs.Attributes) {
	inner := p.deeper()
	p.line("tso_caps:")
	inner.line("max_tso:\t\t\t%d", a.TSO.MaxBytes)
	if a.TSO.MaxBytes != 0 {
		writeQPTypes(inner, a.TSO.QPTypes, verbs.QPRawPacket, verbs.QPDatagram)
	}
	p.line("rss_caps:")
	inner.line("max_rwq_indirection_tables:\t\t\t%d", a.RSS.MaxTables)
	inner.line("max_rwq_indirection_table_size:\t\t\t%d", a.RSS.MaxTableSize)
	inner.line("rx_hash_function:\t\t\t\t0x%x", a.RSS.HashFunctions)
	inner.line("rx_hash_fields_mask:\t\t\t\t0x%X", a.RSS.HashFields)
	if a.RSS.QPTypes != 0 {
		writeQPTypes(inner, a.RSS.QPTypes, verbs.QPRawPacket, verbs.QPDatagram)
	}
	p.field("max_wq_type_rq", "%d", a.MaxReceiveWQs)
	p.line("packet_pacing_caps:")
	inner.line("qp_rate_limit_min:\t%dkbps", a.PacketPacing.MinKbps)
	inner.line("qp_rate_limit_max:\t%dkbps", a.PacketPacing.MaxKbps)
	if a.PacketPacing.MaxKbps != 0 {
		writeQPTypes(inner, a.PacketPacing.QPTypes, verbs.QPRawPacket, verbs.QPDatagram, verbs.QPReliable)
	}
}

func writeTagMatching(p page, t verbs.TagCaps) {
	if t.MaxTags == 0 {
		p.line("tag matching not supported")
		return
	}
	p.field("max_rndv_hdr_size", "%d", t.MaxRendezvousHeader)
	p.field("max_num_tags", "%d", t.MaxTags)
	p.field("max_ops", "%d", t.MaxOps)
	p.field("max_sge", "%d", t.MaxSGE)
	p.line("flags:")
	writeBits(p, uint64(t.Flags), "IBV_TM_CAP_", t.Flags.BitNames())
}
