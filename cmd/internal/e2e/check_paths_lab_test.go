//go:build lab

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"ibkit/cmd/internal/labtest"
	"ibkit/fabric"
	"ibkit/internal/attr/inquiry"
	"ibkit/internal/lists"
	"ibkit/internal/survey"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// The first four hosts are in a partition of their own. Only the subnet manager's is a full member of the default one.
const oneLeftOut = `Default=0x7fff, ipoib : ALL=limited, SELF=full;
compute=0x0001, ipoib : 0x0002c90300000011=full, 0x0002c90300000021=full, 0x0002c90300000031=full, 0x0002c90300000041=full;
`

func nodeNamed(l *labtest.Lab, f *fabric.Fabric, name string) *fabric.Node {
	i := slices.IndexFunc(f.Nodes, func(n *fabric.Node) bool { return strings.HasPrefix(n.Name(), name) })
	if i < 0 {
		l.T.Fatalf("no node is named %s", name)
	}
	return f.Nodes[i]
}

// overwrite changes a table behind the subnet manager's back.
func overwrite[T mad.Attribute](l *labtest.Lab, client *umad.Client, n *fabric.Node, modifier uint32, change func(*T)) (undo func()) {
	old, err := umad.Get[T](l.T.Context(), client, n.Route, modifier)
	if err != nil {
		l.T.Fatal(err)
	}
	set := func(table T) {
		if _, err := umad.Set(l.T.Context(), client, n.Route, modifier, table); err != nil {
			l.T.Fatal(err)
		}
	}
	changed := old
	change(&changed)
	set(changed)
	return func() { set(old) }
}

func TestLabCheckPartitions(t *testing.T) {
	// ibsim does not keep the bits that say that a port enforces partitions.
	options := labtest.Options{Wire: "-patch 01:0015:43:4c", Flags: []string{"--opensm", "-s 0 -P " + tempText(t, oneLeftOut)}}
	labtest.Run(t, options, func(l *labtest.Lab) {
		wantOneFault(l, "--hosts 'node[0003-0005]'", "no_shared_partition", "error", "node0005", "0x7fff (limited)")
		sameFromSnapshot(l, "--hosts 'node[0003-0005]'")

		// The local port is a limited member, so only it and the subnet manager's can give their counters.
		l.Trace()
		out := l.Expect("check --interval 1ms --hosts 'node[0001-0004]'", 3, "limited member").Stdout
		asked := lists.Filter(l.Trace(), func(r labtest.Traced) bool { return r.Class == "04" || r.Class == "0a" })
		if to := lists.Distinct(lists.Map(asked, func(r labtest.Traced) string { return r.To })); len(to) != 2 {
			t.Errorf("asked %v", to)
		}
		if strings.Count(out, "is a limited member") != 1 {
			t.Errorf("it should be said once:\n%s", out)
		}

		client, f := labFabric(l)
		overwrite(l, client, nodeNamed(l, f, "leaf001"), 3<<16, func(table *mad.PKeyTable) { table.PKeys = [32]mad.PKey{0x7fff} })
		wantOneFault(l, "", "partition_mismatch", "error", "leaf001[3] - node0003", "0x0001 (full)")
		sameFromSnapshot(l, "")
	})
}

func TestLabCheckServiceLevels(t *testing.T) {
	t.Run("all dropped", func(t *testing.T) {
		settings := tempText(t, "qos TRUE\nqos_sl2vl 15,15,15,15,15,15,15,15,15,15,15,15,15,15,15,15\n")
		labtest.Run(t, labtest.Options{Direct: true, Flags: []string{"--opensm", "-F " + settings}}, func(l *labtest.Lab) {
			wantOneFault(l, "", "sl_dropped", "error", "SL 0", "VL15")
			sameFromSnapshot(l, "")
		})
	})
	t.Run("that of the partition", func(t *testing.T) {
		settings := tempText(t, "qos TRUE\nqos_sl2vl 0,1,15,3,4,5,6,7,0,1,2,3,4,5,6,7\n")
		flags := []string{"--opensm", "-F " + settings + " -P " + tempText(t, "Default=0x7fff, sl=2 : ALL=full;\n")}
		labtest.Run(t, labtest.Options{Direct: true, Flags: flags}, func(l *labtest.Lab) {
			wantOneFault(l, "", "sl_dropped", "SL 2", "VL15")
			sameFromSnapshot(l, "")
		})
	})
	t.Run("one table", func(t *testing.T) {
		partitions := tempText(t, "Default=0x7fff, sl=2 : ALL=full;\n")
		labtest.Run(t, labtest.Options{Direct: true, Flags: []string{"--opensm", "-s 0 -Q -P " + partitions}}, func(l *labtest.Lab) {
			client, f := labFabric(l)
			leaf := nodeNamed(l, f, "leaf002")
			overwrite(l, client, leaf, 2<<8|3, func(table *mad.SLToVLTable) { table.VLs[5] = 15 })
			l.Expect("check --interval 1ms", 0)
			overwrite(l, client, leaf, 2<<8|3, func(table *mad.SLToVLTable) { table.VLs[2] = 9 })
			wantOneFault(l, "", "sl_dropped", "leaf002[3]", "SL 2", "VL9")
			sameFromSnapshot(l, "")
		})
	})
}

// joinBroadcast has the SA add ports to the broadcast group, as their hosts' IPoIB drivers would.
func joinBroadcast(l *labtest.Lab, client *umad.Client, p *fabric.Port) error {
	sa, err := client.SA()
	if err != nil {
		l.T.Fatal(err)
	}
	member := mad.MCMemberRecord{MGID: inquiry.BroadcastGID(mad.DefaultPKey), PortGID: survey.GIDOf(p), JoinState: 1}
	request := umad.NewSet(sa, member, 0)
	request.Mask = mad.Components(member, "MGID", "PortGID", "JoinState")
	_, err = client.Do(l.T.Context(), request)
	return err
}

func TestLabCheckMulticast(t *testing.T) {
	labtest.Run(t, labtest.Options{Direct: true, Flags: []string{"--opensm", "-s 0"}}, func(l *labtest.Lab) {
		client, f := labFabric(l)
		for i := 1; i <= 11; i++ { // the last host has no IPoIB
			if err := joinBroadcast(l, client, nodeNamed(l, f, fmt.Sprintf("node%04d", i)).Port(1)); err != nil {
				t.Fatal(err)
			}
		}
		leaf := nodeNamed(l, f, "leaf003")
		trace := fmt.Sprintf("ibtracert -m 0xc000 1 %d", nodeNamed(l, f, "node0011").Port(1).LID())
		await(t, func() string { return fmt.Sprint(l.Ours(trace).Status) }, "^0$")
		settlesOn(l, "", "")

		const hosts, uplinks = 0x1e, 0x1e0
		for name, c := range map[string]struct {
			without uint16
			texts   []string
		}{
			"a member": {1 << 3, []string{"leaf003[3]", "node0011", "1 of 11"}},
			"a leaf":   {uplinks, []string{"leaf003", "3 of 11"}},
		} {
			t.Log(name, "is left out")
			undo := overwrite(l, client, leaf, 0, func(table *mad.MulticastForwardingTable) { table.PortMasks[0] &^= c.without })
			wantOneFault(l, "", "multicast_unreachable", c.texts...)
			sameFromSnapshot(l, "")
			undo()
		}

		for _, n := range f.Switches() {
			links := uint16(hosts | uplinks)
			overwrite(l, client, n, 0, func(table *mad.MulticastForwardingTable) { table.PortMasks[0] = links })
		}
		wantOneFault(l, "", "multicast_loop", "0xc000")
	})
}

// A port is reported exactly if OpenSM refuses to let it join.
func TestLabCheckBroadcastGroup(t *testing.T) {
	for name, c := range map[string]struct{ group, text string }{
		"fits": {"rate=16, mtu=4", ""},
		"rate": {"rate=16, mtu=4", "100 Gb/s"},
		"MTU":  {"mtu=5", "4096"},
	} {
		t.Run(name, func(t *testing.T) {
			listing := "Hca 1 \"a\"\n[1] \"leaf\"[1] # 4xHDR\n\nHca 1 \"b\"\n[1] \"leaf\"[2] # 4xHDR\n\nHca 1 \"c\"\n[1] \"leaf\"[3] # RATE\n\n" +
				"Switch 4 \"leaf\"\n[1] \"a\"[1] # 4xHDR\n[2] \"b\"[1] # 4xHDR\n[3] \"c\"[1] # RATE\n"
			rate := map[bool]string{true: "4xFDR", false: "4xHDR"}[name == "rate"]
			listing = strings.NewReplacer("# RATE", `# "x" lid 0 `+rate, "# 4x", `# "x" lid 0 4x`).Replace(listing)
			partitions := tempText(t, "Default=0x7fff, ipoib, "+c.group+" : ALL=full;\n")
			flags := []string{"--topology", tempText(t, listing), "--opensm", "-P " + partitions}
			labtest.Run(t, labtest.Options{Direct: true, Flags: flags}, func(l *labtest.Lab) {
				client, f := labFabric(l)
				refused := joinBroadcast(l, client, nodeNamed(l, f, "c").Port(1)) != nil
				out := l.Ours("check --interval 1ms").Stdout
				reported := strings.Contains(out, "cannot join") && strings.Contains(out, c.text)
				if refused != reported || refused != (c.text != "") {
					t.Errorf("OpenSM refuses: %v\n%s", refused, out)
				}
			})
		})
	}
}

func TestLabCheckRequests(t *testing.T) {
	// Half again as many as a check takes that reads no partitions, lanes or multicast tables.
	const budget = 16388 * 3 / 2
	labtest.Run(t, labtest.Options{Flags: []string{"--fattree", "-hosts 648 -radix 36"}}, func(l *labtest.Lab) {
		l.Expect("check --interval 1ms", 0)
		requests := l.Trace()
		t.Log(len(requests), lists.CensusOf(lists.Map(requests, func(r labtest.Traced) string { return r.Class + ":" + r.Attribute })))
		if len(requests) > budget {
			t.Errorf("%d requests, where %d are allowed", len(requests), budget)
		}
	})
}
