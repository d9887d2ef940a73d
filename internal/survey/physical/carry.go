package physical

import (
	"ibkit/fabric"
	"ibkit/internal/lists"
)

// CarriedTo returns the reading for a later discovery of the same fabric. It leaves out the ports that are now cabled
// otherwise, the nodes that share their GUID, and Gaps.
func (r *Reading) CarriedTo(f *fabric.Fabric) *Reading {
	shared := lists.Set(lists.FlatMap(f.Duplicates(), func(d fabric.Duplicate) []*fabric.Node { return d.Nodes }))
	sameNode := func(old *fabric.Node) *fabric.Node {
		if n := f.Node(old.GUID()); !shared[n] {
			return n
		}
		return nil
	}
	samePort := func(old *fabric.Port) *fabric.Port {
		n := sameNode(old.Node)
		if n == nil || n.Port(old.Number) == nil || !sameLink(old, n.Port(old.Number)) {
			return nil
		}
		return n.Port(old.Number)
	}
	carried := &Reading{Ports: carry(r.Ports, samePort), Nodes: carry(r.Nodes, sameNode), Unread: stillThere(r.Unread, samePort)}
	for _, skip := range r.Skipped {
		skip.Nodes = stillThere(skip.Nodes, sameNode)
		carried.Skipped = append(carried.Skipped, skip)
	}
	return carried
}

func sameLink(a, b *fabric.Port) bool {
	if a.Peer == nil || b.Peer == nil {
		return a.Peer == b.Peer && a.Up() == b.Up()
	}
	return a.Peer.Node.GUID() == b.Peer.Node.GUID() && a.Peer.Number == b.Peer.Number
}

func carry[K, V any](old map[*K]V, same func(*K) *K) map[*K]V {
	carried := make(map[*K]V, len(old))
	for key, value := range old {
		if now := same(key); now != nil {
			carried[now] = value
		}
	}
	return carried
}

func stillThere[T any](old []*T, same func(*T) *T) []*T {
	return lists.Filter(lists.Map(old, same), func(now *T) bool { return now != nil })
}
