package multicast_test

import (
	"slices"
	"testing"

	"ibkit/fabric"
	"ibkit/internal/attr/inquiry"
	"ibkit/internal/fabrictest"
	"ibkit/internal/lists"
	"ibkit/internal/offline/replay"
	"ibkit/internal/paths/multicast"
	"ibkit/internal/survey"
	"ibkit/umad/mad"
)

// managed has three leaves with four hosts each. The tree of the broadcast group runs over port 5 of each.
func managed() *fabrictest.Tree {
	tree := fabrictest.FatTree(fabrictest.Options{})
	tree.Manage()
	return tree
}

func read(t *testing.T, tree *fabrictest.Tree) *multicast.Map {
	t.Helper()
	m, err := multicast.Read(t.Context(), tree.Client(t), tree.Fabric, multicast.Options{})
	if err != nil || m.SAError != nil || len(m.Broadcasts) != 1 {
		t.Fatalf("%+v, %v", m, err)
	}
	return m
}

func TestCuts(t *testing.T) {
	type ports = []*fabric.Port
	type cut struct {
		cutOff        int
		omitted, idle ports
	}
	var none cut
	for name, plant := range map[string]func(*fabrictest.Tree) cut{
		"sound": func(*fabrictest.Tree) cut { return none },
		"a leaf is not heard": func(tree *fabrictest.Tree) cut {
			return cut{cutOff: 4, omitted: ports{tree.CutMulticast(tree.Leaves[1])}}
		},
		"a leaf does not hear": func(tree *fabrictest.Tree) cut {
			tree.Copy(tree.Spines[0].Port(2), false)
			return cut{cutOff: 4, omitted: ports{tree.Spines[0].Port(2)}}
		},
		"a link is lost": func(tree *fabrictest.Tree) cut {
			tree.Unplug(tree.Leaves[1].Port(5))
			tree.Fabric.Index()
			return cut{cutOff: 4, idle: ports{tree.Leaves[1].Port(5)}}
		},
		"a member is left out": func(tree *fabrictest.Tree) cut {
			tree.Copy(tree.Leaves[1].Port(2), false)
			return cut{cutOff: 1, omitted: ports{tree.Leaves[1].Port(2)}}
		},
		"a host has not joined": func(tree *fabrictest.Tree) cut {
			tree.Copy(tree.Leaves[1].Port(2), false)
			question := inquiry.AskMembership(mad.DefaultPKey, survey.GIDOf(tree.Leaves[1].Port(2).Peer))
			tree.PutInquiry(question, replay.Answer{Status: mad.StatusSANoRecords})
			return none
		},
		"the root is silent": func(tree *fabrictest.Tree) cut {
			tree.Silence(tree.Spines[0])
			return none
		},
	} {
		t.Run(name, func(t *testing.T) {
			tree := managed()
			want := plant(tree)
			loops, cuts := read(t, tree).Inspect()
			if loops != nil || len(cuts) != min(want.cutOff, 1) {
				t.Fatalf("%+v, %+v", loops, cuts)
			}
			for _, got := range cuts {
				if got.Members != 12 || len(got.CutOff) != want.cutOff || !slices.Equal(got.Omitted, want.omitted) || !slices.Equal(got.Idle, want.idle) {
					t.Errorf("%+v", got)
				}
			}
		})
	}
}

func TestLoop(t *testing.T) {
	tree := managed()
	extra := tree.LoopMulticast(tree.Leaves[2])
	loops, cuts := read(t, tree).Inspect()
	if len(loops) != 1 || cuts != nil || len(loops[0].Exits) != 4 {
		t.Fatalf("%+v, %+v", loops, cuts)
	}
	if exits := loops[0].Exits; !slices.Contains(exits, extra) && !slices.Contains(exits, extra.Peer) {
		t.Errorf("%v lacks %v", exits, extra)
	}
}

func TestWhoCannotJoin(t *testing.T) {
	tree := managed()
	small, slow, enough := tree.Hosts[3].Port(1), tree.Hosts[4].Port(1), tree.Hosts[5].Port(1)
	tree.SetBroadcast(mad.MTU2048, mad.RateOf(100))
	fabrictest.SetMTU(small, mad.MTU1024)
	slow.Info.LinkWidthActive, enough.Info.LinkWidthActive = mad.Width1x, mad.Width2x
	b := read(t, tree).Broadcasts[0]
	if got := lists.Filter(b.Ports, b.Refuses); !slices.Equal(got, []*fabric.Port{small, slow}) || b.TooSlow(small) || b.TooSmall(slow) {
		t.Errorf("%v", got)
	}
}

func TestABroadcastGroupPastTheFirstOnesIsFollowed(t *testing.T) {
	const lid = mad.MinMulticastLID + 2*multicast.MaxGroups
	tree := managed()
	tree.PutInquiry(inquiry.AskGroup(mad.DefaultPKey), replay.Answer{}, mad.Encode(mad.MCMemberRecord{MLID: lid, PKey: mad.DefaultPKey}))
	for _, n := range tree.Fabric.Switches() {
		n.Switch.MulticastFDBTop = lid
		for block := range uint32(32) {
			tree.Set(n.Port(0), mad.MulticastForwardingTable{}, block)
		}
	}
	m := read(t, tree)
	if _, cuts := m.Inspect(); len(cuts) != 1 || cuts[0].LID != lid || len(cuts[0].CutOff) != 12 || !m.MoreLIDs || m.Gaps != nil {
		t.Errorf("%+v, %+v", m, cuts)
	}
}

func TestAnEmptyTreeWithMembersIsAskedAboutInFull(t *testing.T) {
	tree := fabrictest.FatTree(fabrictest.Options{Hosts: 100})
	tree.Manage()
	for _, n := range tree.Hosts {
		tree.Copy(n.Port(1).Peer, false)
	}
	if got := read(t, tree).Broadcasts[0].OffTree; len(got) != len(tree.Hosts) {
		t.Errorf("%d members are off the tree", len(got))
	}
}
