package check

import (
	"slices"
	"testing"

	"ibkit/fabric"
	"ibkit/internal/attr/mlnx"
	"ibkit/internal/check/report"
	"ibkit/umad/mad"
)

func eachPort(r *rig, change func(*mad.PortInfo)) {
	for p := range r.Fabric.Ports() {
		change(p.Info)
	}
}

func TestLinkFaults(t *testing.T) {
	const upToEDR = 3
	plantEach(t, []planted{
		{"narrow", 0, func(r *rig) { setRate(r.Leaves[2].Port(6), mad.Width2x, mad.HDR) },
			report.Warning, "link_degraded", "leaf003[6] - spine002[3]: runs at 2x HDR, though both ends have 4x HDR enabled"},
		{"slow and narrow", 0, func(r *rig) { setRate(r.Hosts[5].Port(1), mad.Width1x, mad.FDR) }, report.Warning, "link_degraded", "leaf002[2] - node0006 HCA-1[1]: runs at 1x FDR"},
		{"held below its like", 0, func(r *rig) {
			setRate(r.Hosts[5].Port(1), mad.Width4x, mad.EDR)
			r.Hosts[5].Port(1).Info.LinkSpeedExtEnabled = upToEDR
		}, report.Warning, "link_degraded", "node0006 HCA-1[1] supports 4x HDR but has it turned off"},
		{name: "an adapter that can do no better", plant: func(r *rig) {
			setRate(r.Hosts[5].Port(1), mad.Width4x, mad.EDR)
			r.Hosts[5].Port(1).Info.LinkSpeedExtSupported = upToEDR
		}},
		{name: "12x enabled everywhere", plant: func(r *rig) {
			eachPort(r, func(p *mad.PortInfo) { p.LinkWidthEnabled, p.LinkWidthSupported = 31, 31 })
		}},
		{"EDR cables everywhere", 0, func(r *rig) {
			for a := range r.Fabric.Links() {
				setRate(a, mad.Width4x, mad.EDR)
			}
		}, report.Info, "link_degraded", "32 between switches run at 4x EDR of a possible 4x HDR"},
		{"most links of a switch", 0, func(r *rig) {
			for n := range mad.PortNum(7) {
				setRate(r.Spines[1].Port(n+1), mad.Width4x, mad.EDR)
			}
		}, report.Warning, "link_degraded", "spine002: 7 of its 8 links run below their rate"},
		{"armed", 0, func(r *rig) { r.Spines[0].Port(4).Info.PortState = mad.PortArmed }, report.Error, "link_stuck", "leaf004[5] - spine001[4]: the link is up but stuck in Armed"},
		{"in Init without a LID", 0, func(r *rig) {
			holdInInit(r.Hosts[9].Port(1))
			r.Hosts[9].Port(1).Info.LID = 0
		}, report.Error, "missing_lid", "also: the link is up but stuck in Init"},
		{"MTU", 0, func(r *rig) { r.Hosts[3].Port(1).Info.NeighborMTU = mad.MTU1024 }, report.Warning, "link_mismatch", "the MTU (4096 against 1024)"},
		{"VLs", 0, func(r *rig) { r.Spines[3].Port(2).Info.OperationalVLs = 1 }, report.Warning, "link_mismatch", "VLs (4 against 1)"},
		{"a disabled uplink", 0, func(r *rig) { r.disable(r.Leaves[1].Port(7)) }, report.Warning, "port_disabled", "leaf002 is left with 3 of 4 uplinks"},
		{"disabled at the spine", 0, func(r *rig) { r.disable(r.Spines[1].Port(7)) }, report.Warning, "port_disabled", "leaf007 is left with 3 of 4 uplinks"},
		{"disabled, with the far end still up", 0, func(r *rig) {
			p := r.Leaves[1].Port(7)
			p.Info.PhysState, p.Peer.Peer, p.Peer = mad.PhysDisabled, nil, nil
		}, report.Warning, "port_disabled", "spine003[2] seems to be the other end"},
		{"a disabled host", 0, func(r *rig) { r.disable(r.Leaves[1].Port(2)) }, report.Warning, "port_disabled", "'ibportstate 34 2 enable'"},
		{"disabled empty cages", 33, func(r *rig) {
			for _, n := range []mad.PortNum{2, 3, 4} {
				r.Leaves[8].Port(n).Info.PhysState = mad.PhysDisabled
			}
		}, report.Info, "port_disabled", "3 ports: disabled"},
		{"the local port", 0, func(r *rig) { r.Unplug(r.Fabric.Start) }, report.Error, "local_port_down", "node0001 HCA-1[1]"},
	})
}

func TestNodeFaults(t *testing.T) {
	master := func(r *rig, p *fabric.Port, state mad.SMState) {
		p.Info.CapabilityMask |= mad.CapIsSM
		r.Set(p, mad.SMInfo{GUID: p.GUID, State: state, Priority: 3}, 0)
	}
	firmware := func(odd mlnx.Version) func(*rig) {
		return func(r *rig) {
			r.amend = func(o *Observations) {
				for i, n := range o.Fabric.Nodes {
					o.Firmware[n] = mlnx.Firmware{Board: "MT_1", Version: mlnx.Version{20, 39, uint32(n.Info.DeviceID)}}
					if i == 4 || i == 7 {
						o.Firmware[n] = mlnx.Firmware{Board: "MT_1", Version: odd}
					}
				}
			}
		}
	}
	plantEach(t, []planted{
		{"a silent host", 0, func(r *rig) { r.Silence(r.Hosts[6]) }, report.Error, "silent_node", "leaf002[3]: the link is up, but the node behind it"},
		{"a silent rack", 0, func(r *rig) {
			for _, n := range r.Hosts[8:12] {
				r.Silence(n)
			}
			r.Unplug(r.Leaves[2].Port(8))
			r.options.Settings = mustParse(t, "silence missing_uplinks")
		}, report.Error, "silent_node", "leaf003: 4 of its 7 links lead to nodes that do not answer"},
		{"a silent spine", 0, func(r *rig) { r.Silence(r.Spines[2]) }, report.Error, "silent_node", "these 8 links are up, but the switch"},
		{"drops towards a silent host", 0, func(r *rig) {
			r.Silence(r.Hosts[6])
			r.raise(func(c *counters) { c.PortXmitDiscards = 900 }, r.Leaves[1].Port(3))
		}, report.Error, "silent_node", "also: 900 discarded packets"},
		{"one GUID twice", 0, func(r *rig) {
			a, b := r.Hosts[5], r.Hosts[20]
			b.Info.NodeGUID, b.Info.PortGUID, b.Port(1).GUID, b.Port(1).Info.LID = a.GUID(), a.Port(1).GUID, a.Port(1).GUID, 0
			holdInInit(b.Port(1))
		}, report.Error, "duplicate_guid", "node0021 HCA-1 is connected to leaf006[1]"},
		{"one LID twice", 0, func(r *rig) { r.Hosts[20].Port(1).Info.LID = 6 }, report.Error, "duplicate_lid", "2 ports answer to LID 6"},
		{"overlapping LIDs", 0, func(r *rig) { r.Hosts[5].Port(1).Info.LMC = 1 }, report.Error, "duplicate_lid", "has LIDs 6 to 7"},
		{"LID 65535", 0, func(r *rig) { r.Hosts[20].Port(1).Info.LID = 65535 }, report.Error, "missing_lid", "it reports 65535"},
		{"a switch that is not set up", 0, func(r *rig) {
			for p := range r.Leaves[4].Ports() {
				if p.Info.LID = 0; p.Peer != nil {
					p.Info.PortState, p.Peer.Info.PortState, p.Peer.Info.LID = mad.PortInit, mad.PortInit, 0
				}
			}
		}, report.Error, "missing_lid", "8 of its links carry no data"},
		{"the master has gone", 0, func(r *rig) { r.Fabric.Start.Info.CapabilityMask &^= mad.CapIsSM }, report.Error, "no_master_sm", "the last one ran on node0001"},
		{"only a standby", 0, func(r *rig) { master(r, r.Fabric.Start, mad.SMStandby) }, report.Error, "no_master_sm", "is in the state Standby"},
		{"never a master", 0, func(r *rig) {
			eachPort(r, func(p *mad.PortInfo) {
				p.LID, p.MasterSMLID, p.PortState, p.CapabilityMask = 0, 0, mad.PortInit, p.CapabilityMask&^mad.CapIsSM
			})
		}, report.Error, "no_master_sm", "64 links wait"},
		{"two masters", 0, func(r *rig) { master(r, r.Spines[0].Port(0), mad.SMMaster) }, report.Error, "several_master_sms", "has priority 3"},
		{name: "a master and a standby", plant: func(r *rig) { master(r, r.Hosts[9].Port(1), mad.SMStandby) }},
		{"old firmware", 0, firmware(mlnx.Version{20, 31, 1014}), report.Warning, "firmware_outlier",
			"node0005 HCA-1 and node0008 HCA-1: has firmware 20.31.1014, but 30 boards"},
		{"new firmware", 0, firmware(mlnx.Version{20, 40, 1}), report.Info, "firmware_outlier", ""},
	})
}

func TestAnySilentSwitchIsOneFinding(t *testing.T) {
	for _, hosts := range []int{12, 48} {
		for i := range len(newRig(hosts).Fabric.Switches()) - 1 {
			r := newRig(hosts)
			r.Silence(slices.Concat(r.Leaves[1:], r.Spines, r.Cores)[i])
			wantOnly(t, r.check(t), report.Error, "silent_node", "the switch behind")
		}
	}
}

func TestHealthyTreesGiveNothing(t *testing.T) {
	for _, hosts := range []int{1, 2, 4, 5, 12, 32, 33, 40, 64, 100, 128} {
		rep := newRig(hosts).check(t)
		if wantNothing(t, rep); rep.Coverage.PortsRead != 2*rep.Coverage.Links || rep.Coverage.PortsKnown != rep.Coverage.PortsRead {
			t.Errorf("%d hosts: %+v", hosts, rep.Coverage)
		}
	}
}
