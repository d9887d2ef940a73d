package fabric

import (
	"maps"
	"slices"
	"strings"
)

// Host splits an adapter's description, such as "gpu017 mlx5_3", into the name of its host, without any
// domain, and its own name. Both are empty for other nodes, and for an adapter that its host has not
// named, which bears its maker's text or "localhost". Hosts of different domains may thus get the same name.
func (n *Node) Host() (host, adapter string) {
	if !n.IsHost() {
		return "", ""
	}
	return HostOf(n.Name())
}

// HostOf is [Node.Host] for the description of an adapter.
func HostOf(description string) (host, adapter string) {
	name := strings.TrimSpace(description)
	if strings.Contains(name, "Mellanox Technologies") || strings.HasPrefix(name, "QLogic ") {
		return "", ""
	}
	host, adapter, _ = strings.Cut(name, " ")
	if host = WithoutDomain(host); host == "" || host == "localhost" || host == "(none)" {
		return "", ""
	}
	return host, strings.TrimSpace(adapter)
}

// WithoutDomain returns a host's name up to its first dot, unless it is an IP address.
func WithoutDomain(host string) string {
	if isAddress := strings.Trim(host, "0123456789.") == ""; !isAddress {
		host, _, _ = strings.Cut(host, ".")
	}
	return host
}

// CutOff returns the host adapters that would lose the rest of the fabric if p's cable were taken out, in
// the order of [Fabric.Nodes]. If the fabric would fall in two, they are those of the part with fewer.
func (p *Port) CutOff() []*Node {
	if p.Peer == nil {
		return nil
	}
	if p.Peer.Node.IsSwitch() && !p.Node.IsSwitch() {
		p = p.Peer
	}
	near, far := reachWithout(p), reachWithout(p.Peer)
	if near[p.Peer.Node] {
		return nil
	}
	lost, kept := hostsOnlyIn(far, near), hostsOnlyIn(near, far)
	if p.Peer.Node.IsSwitch() && len(kept) < len(lost) {
		return kept
	}
	return lost
}

// reachWithout returns the nodes that p's node reaches through switches, without p's cable.
func reachWithout(p *Port) map[*Node]bool {
	seen := map[*Node]bool{p.Node: true}
	for queue := []*Node{p.Node}; len(queue) > 0; queue = queue[1:] {
		for q := range queue[0].Ports() {
			takenOut := q == p || q == p.Peer
			if q.Node.IsSwitch() && q.Peer != nil && !takenOut && !seen[q.Peer.Node] {
				seen[q.Peer.Node] = true
				queue = append(queue, q.Peer.Node)
			}
		}
	}
	return seen
}

func hostsOnlyIn(part, other map[*Node]bool) []*Node {
	return slices.DeleteFunc(slices.SortedFunc(maps.Keys(part), compareNodes), func(n *Node) bool { return !n.IsHost() || other[n] })
}
