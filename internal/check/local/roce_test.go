package local

import (
	"fmt"
	"testing"

	"ibkit/internal/hosttest"
	"ibkit/umad/mad"
)

const routable = "0000:0000:0000:0000:0000:ffff:c000:0201"

// addRoCE adds the device roceN on the interface ethN.
func addRoCE(h *hosttest.Host, n int) *hosttest.Host {
	name, netdev := fmt.Sprint("roce", n), fmt.Sprint("eth", n)
	return h.Adapter(name, mad.GUID(0x10000*(n+1)), 1).Put("class/net/"+netdev, "mtu=9000", "carrier_down_count=1").
		Set(name+"/ports/1", "link_layer=Ethernet", "gids/3="+routable, "gid_attrs/ndevs/0="+netdev, "gid_attrs/ndevs/3="+netdev,
			"hw_counters/local_ack_timeout_err=70", "hw_counters/packet_seq_err=900")
}

func threeRoCE(h *hosttest.Host) {
	clear(h.Files)
	for n := range 3 {
		addRoCE(h, n)
	}
}

func TestRoCEPorts(t *testing.T) {
	const port = "roce2/ports/1"
	with := func(changes ...func(*hosttest.Host)) func(*hosttest.Host) { return all(threeRoCE, all(changes...)) }
	mtu := func(n, bytes int) func(*hosttest.Host) {
		return put(fmt.Sprint("class/net/eth", n), fmt.Sprint("mtu=", bytes))
	}
	bonded := func(netdev, state string) func(*hosttest.Host) {
		return all(put("class/net/"+netdev, "bonding/slaves=p0 p1"), put("class/net/p0", "operstate=up"), put("class/net/p1", "operstate="+state))
	}
	noAddress, rise := setOn(port, "gids/3="+mad.GID{}.Expanded()), setOn(port+"/hw_counters", "local_ack_timeout_err=5000")
	alone := Scope{Device: "roce2"}
	play(t, map[string]scene{
		"sound, with old counts": {before: threeRoCE, want: "3/3"},
		"no address":             {before: with(noAddress), want: "warning no_usable_gid roce2[1]; 2/3"},
		"and not expected":       {expect: "2x400", before: with(noAddress), want: "2/2"},
		"no GID":                 {before: with(noAddress, setOn(port, "gids/0="+mad.GID{}.Expanded())), want: "error no_usable_gid roce2[1]; 2/3"},
		"unread GIDs":            {before: with(setOn(port, "gids/0", "gids/3")), want: "2/3 incomplete"},
		"iWARP needs none":       {before: with(noAddress, setOn("roce2", "node_type=4: RNIC")), want: "3/3"},
		"one small MTU":          {before: with(mtu(2, 4191)), want: "warning roce_small_mtu roce2[1]; 2/3"},
		"just enough":            {before: with(mtu(2, 4192)), want: "3/3"},
		"no jumbo frames":        {scope: alone, before: with(mtu(2, 1500)), want: "info roce_small_mtu roce2[1]; 1/1"},
		"which the site wants":   {scope: alone, settings: "threshold roce_mtu 4096", before: with(mtu(2, 1500)), want: "warning roce_small_mtu roce2[1]; 0/1"},
		"or does not":            {scope: alone, settings: "threshold roce_mtu 1024", before: with(mtu(2, 1500)), want: "1/1"},
		"a whole bond":           {before: with(bonded("eth2", "up")), want: "3/3"},
		"half a bond":            {before: with(bonded("eth2", "down")), want: "warning link_degraded roce2[1]; 2/3"},
		"below a VLAN":           {before: with(bonded("bond0", "down"), put("class/net/eth2", "lower_bond0=")), want: "warning link_degraded roce2[1]; 2/3"},
		"timeouts":               {before: threeRoCE, between: rise, want: "info roce_retransmits roce2[1]; 3/3"},
		"above the site's limit": {settings: "threshold roce_timeouts 100", before: threeRoCE, between: rise, want: "warning roce_retransmits roce2[1]; 2/3"},
		"sequence errors": {
			settings: "threshold roce_sequence_errors 0", before: threeRoCE, between: setOn(port, "hw_counters/packet_seq_err=901"),
			want: "warning roce_retransmits roce2[1]; 2/3",
		},
	})
}
