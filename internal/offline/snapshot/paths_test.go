package snapshot_test

import (
	"testing"

	"ibkit/fabric"
	"ibkit/internal/fabrictest"
	"ibkit/internal/offline/replay"
	"ibkit/internal/offline/snapshot"
	"ibkit/internal/paths/lanes"
	"ibkit/internal/paths/multicast"
	"ibkit/umad"
	"ibkit/umad/mad"
)

func TestAnAnonymousSnapshotKeepsLevelsAndMembers(t *testing.T) {
	ring := fabrictest.Ring(5)
	ring.Manage()
	ring.SetLevel(func(from, _ *fabric.Port) mad.SL { return mad.SL(from.LID() % 2) })
	ring.Copy(ring.Hosts[3].Port(1).Peer, false)
	ring.Tables = map[mad.AttributeID]replay.Table{mad.ClassPortInfoID: {}}
	capture, _, err := snapshot.Take(t.Context(), ring, ring.Client(t), snapshot.Options{})
	if err != nil {
		t.Fatal(err)
	}
	snapshot.Anonymize(capture)
	client, err := umad.Open(capture, umad.Config{})
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()

	levels, err := lanes.Read(t.Context(), client, capture.Fabric, lanes.Options{})
	if err != nil || levels.InUse != 0b11 || levels.Credit.Loop != nil || levels.Credit.Doubt != lanes.NoDoubt || levels.Gaps != nil {
		t.Errorf("%+v, %v", levels, err)
	}
	groups, err := multicast.Read(t.Context(), client, capture.Fabric, multicast.Options{})
	if err != nil || len(groups.Broadcasts) != 1 || len(groups.Broadcasts[0].OffTree) != 1 {
		t.Errorf("%+v, %v", groups, err)
	}
}
