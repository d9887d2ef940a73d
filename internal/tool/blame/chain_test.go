package blame

import (
	"strings"
	"testing"
)

func TestErrorsThatLeadBackToOneHost(t *testing.T) {
	tree := newTree()
	scene := sceneOf(t, tree)
	// explain takes pairs of a reporter and its peer.
	explain := func(hosts ...int) *Result {
		var log strings.Builder
		for i := 0; i < len(hosts); i += 2 {
			log.WriteString(ucx(tree.Hosts[hosts[i]], tree.Hosts[hosts[i+1]]))
		}
		return Explain(inputOf(t, log.String()), scene)
	}

	ring := explain(1, 5, 2, 1, 8, 2, 9, 8, 13, 9, 14, 13)
	want(t, ring, Innocent, "node0006")
	if ring.FollowOn != 5 || ring.Failed != 1 {
		t.Error(textOf(ring))
	}

	oneLeaf := explain(1, 5, 2, 5, 0, 1, 3, 2)
	want(t, oneLeaf, Suspected, "node0006")
	if oneLeaf.Suspects[1].Subject != "leaf001" || oneLeaf.Suspects[1].Rank != 1 {
		t.Error(textOf(oneLeaf))
	}

	// A bad cable at the middle host gives the same two errors.
	short := explain(1, 5, 2, 1)
	want(t, short, Suspected, "leaf001[2] - node0002 HCA-1[1]")
	if short.Suspects[1].Subject != "node0006" {
		t.Error(textOf(short))
	}

	if twoStarts := explain(1, 5, 2, 1, 8, 13, 9, 8); twoStarts.FollowOn != 0 || twoStarts.Failed != 4 {
		t.Error(textOf(twoStarts))
	}
}

func TestACompressedLogIsNotOneWithoutErrors(t *testing.T) {
	err := new(Input).Read(t.Context(), strings.NewReader("\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\x03"), "job.log.gz")
	if err == nil || !strings.Contains(err.Error(), "compressed") {
		t.Errorf("got %v", err)
	}
}
