package fabric_test

import (
	"errors"
	"testing"

	"ibkit/fabric"
	"ibkit/internal/fault"
	"ibkit/umad/mad"
)

// garble makes the switches give a new GUID whenever wrong says so.
func garble(m *model, wrong func() bool) {
	truth := map[*fabric.Node]mad.GUID{}
	for _, n := range m.Nodes {
		truth[n] = n.GUID()
	}
	m.before = func(n *fabric.Node, h mad.Header) bool {
		n.Info.NodeGUID = truth[n]
		if n.IsSwitch() && h.Attribute == (mad.NodeInfo{}).Kind().ID && wrong() {
			n.Info.NodeGUID += mad.GUID(m.sent) << 32
		}
		return false
	}
}

func TestOneWrongGUIDDoesNotMultiplyTheFabric(t *testing.T) {
	for moment := 1; moment <= 14; moment++ {
		m, answers := fatTree(4, 3, 2), 0
		garble(m, func() bool { answers++; return answers == moment })
		f := m.discover(t, fabric.DiscoverOptions{})
		if len(f.Nodes) < len(m.Nodes) || len(f.Nodes) > len(m.Nodes)+1 || m.sent > 200 {
			t.Errorf("wrong in answer %d: %d nodes of %d in %d requests", moment, len(f.Nodes), len(m.Nodes), m.sent)
		}
	}
}

func TestEndlessWrongGUIDsEndTheSweep(t *testing.T) {
	m, answers := fatTree(8, 8, 2), 0
	garble(m, func() bool { answers++; return answers%3 == 0 })
	if _, err := fabric.Discover(t.Context(), m.client(t), fabric.DiscoverOptions{}); !errors.Is(err, fault.BadReply) || m.sent > 100_000 {
		t.Errorf("%d requests, then %v", m.sent, err)
	}
}
