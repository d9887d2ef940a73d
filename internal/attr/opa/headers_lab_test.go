//go:build lab

package opa

import (
	"fmt"
	"math/bits"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"ibkit/umad/mad"
)

// The two headers need only these of the rest of the kernel.
const prelude = `
#include <stddef.h>
#include <stdint.h>
#define IB_MAD_H
#define IB_SMI_H
#define IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE 0x81
#define __packed __attribute__((packed))
typedef uint8_t u8; typedef uint16_t __be16; typedef uint32_t u32, __be32; typedef uint64_t __be64;
struct ib_smp;
u8 ib_get_smp_direction(struct ib_smp *);
#include <rdma/opa_port_info.h>
`

// Each field's member in the kernel's structure, and its mask if it shares a byte. A mask in hex has no name there.
const (
	nodeInfoMembers = `BaseVersion base_version, ClassVersion class_version, NodeType node_type, NumPorts num_ports,
		SystemImageGUID system_image_guid, NodeGUID node_guid, PortGUID port_guid, PartitionCap partition_cap, DeviceID device_id,
		Revision revision, LocalPortNum local_port_num, VendorID vendor_id`
	routeMembers    = `SLID route.dr.dr_slid, DLID route.dr.dr_dlid, InitialPath route.dr.initial_path`
	portInfoMembers = `MKey mkey, GIDPrefix subnet_prefix, LID lid, MasterSMLID sm_lid, MasterSMSL smsl SMSL, LMC mkeyprotect_lmc LMC,
		CapabilityMask ib_cap_mask, OPACapabilityMask opa_cap_mask, LocalPortNum local_port_num, PortType port_phys_conf PORT_PHYSICAL_CONF,
		PortState port_states.portphysstate_portstate PORT_STATE, PhysState port_states.portphysstate_portstate PORT_PHYSICAL_STATE,
		OfflineReason port_states.ledenable_offlinereason OFFLINE_REASON, LEDEnabled port_states.ledenable_offlinereason LED_ENABLE,
		SMConfigurationStarted port_states.ledenable_offlinereason 0x20, NeighborNormal port_states.ledenable_offlinereason 0x10,
		LinkDownReason link_down_reason, NeighborLinkDownReason neigh_link_down_reason,
		LinkWidthSupported link_width.supported, LinkWidthEnabled link_width.enabled, LinkWidthActive link_width.active,
		LinkWidthDowngradeSupported link_width_downgrade.supported, LinkWidthDowngradeEnabled link_width_downgrade.enabled,
		LinkWidthDowngradeTxActive link_width_downgrade.tx_active, LinkWidthDowngradeRxActive link_width_downgrade.rx_active,
		LinkSpeedSupported link_speed.supported, LinkSpeedEnabled link_speed.enabled, LinkSpeedActive link_speed.active,
		VLCap vl.cap VL_CAP, OperationalVLs operational_vls OPERATIONAL_VL, MTUCap mtucap MTU_CAP, NeighborMTUs neigh_mtu,
		NeighborNodeGUID neigh_node_guid, NeighborPortNum neigh_port_num, NeighborNodeType port_neigh_mode NEIGH_NODE_TYPE,
		NeighborAuthBypassed port_neigh_mode NEIGH_FW_AUTH_BYPASS, ManagementAllowed port_neigh_mode NEIGH_MGMT_ALLOWED,
		MKeyLeasePeriod mkey_lease_period, MKeyProtectBits mkeyprotect_lmc MKEY_PROT_BIT,
		MKeyViolations mkey_violations, PKeyViolations pkey_violations, QKeyViolations qkey_violations,
		ClientReregister clientrereg_subnettimeout CLIENT_REREGISTER, SubnetTimeout clientrereg_subnettimeout SUBNET_TIMEOUT,
		RespTimeValue resptimevalue RESPONSE_TIME_VALUE, DiagCode diag_code`
)

// claims returns, as C expressions, where each field of a layout lies in the kernel's structure.
func claims(t *testing.T, layout any, structure, members string) (list []string) {
	places := map[string][]string{}
	for entry := range strings.SplitSeq(members, ",") {
		words := strings.Fields(entry)
		places[words[0]] = words[1:]
	}
	for _, f := range mad.Fields(layout) {
		place := places[f.Name]
		if place == nil {
			t.Fatalf("%s has no member of %s", f.Name, structure)
		}
		list = append(list,
			fmt.Sprintf("offsetof(struct %s, %s) == %d", structure, place[0], f.Offset/8),
			fmt.Sprintf("sizeof(((struct %s *)0)->%s) == %d", structure, place[0], (f.Bits+7)/8))
		if f.Bits%8 != 0 || f.Offset%8 != 0 || len(place) > 1 {
			mask := place[1]
			if !strings.HasPrefix(mask, "0x") {
				mask = "OPA_PI_MASK_" + mask
			}
			list = append(list, fmt.Sprintf("%s == %#x", mask, (1<<f.Bits-1)<<(8-f.Offset%8-f.Bits)))
		}
	}
	return list
}

func TestLabLayoutsAreTheKernels(t *testing.T) {
	found, _ := filepath.Glob("/usr/src/linux-headers-*/include/rdma/opa_port_info.h")
	if len(found) == 0 {
		t.Fatal("no kernel headers: run 'lab/setup kernel'")
	}
	list := claims(t, NodeInfo{}, "opa_node_info", nodeInfoMembers)
	list = append(list, claims(t, PortInfo{}, "opa_port_info", portInfoMembers)...)
	list = append(list, claims(t, routeHeader{}, "opa_smp", routeMembers)...)
	list = append(list,
		fmt.Sprint("offsetof(struct opa_smp, route.lid.data) == ", dataOffset(mad.ClassSubnet)),
		fmt.Sprint("offsetof(struct opa_smp, route.dr.data) == ", dataOffset(mad.ClassSubnetDirected)),
		fmt.Sprint("offsetof(struct opa_smp, mkey) == ", mad.FieldNamed(mad.KeyHeader{}, "Key").Offset/8))
	for w := Width(1); bits.Len16(uint16(w)) <= 4; w <<= 1 {
		list = append(list, fmt.Sprintf("OPA_LINK_WIDTH_%s == %d", strings.ToUpper(w.String()), w))
	}
	for s := Speed(1); s <= 2; s++ {
		list = append(list, fmt.Sprintf("OPA_LINK_SPEED_%s == %d", strings.ReplaceAll(s.String(), ".", "_"), s))
	}
	for bit, name := range CapMask(0).BitNames() {
		if name != "" {
			list = append(list, fmt.Sprintf("OPA_CAP_MASK3_%s == 1 << %d", name, bit))
		}
	}

	var source strings.Builder
	source.WriteString(prelude)
	for _, claim := range list {
		fmt.Fprintf(&source, "_Static_assert(%s, %[1]q);\n", claim)
	}
	gcc := exec.CommandContext(t.Context(), "gcc", "-fsyntax-only", "-xc", "-idirafter", filepath.Dir(filepath.Dir(found[0])), "-")
	gcc.Stdin = strings.NewReader(source.String())
	if out, err := gcc.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
	t.Logf("%d claims", len(list))
}
