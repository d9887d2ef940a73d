package namemap

import (
	"cmp"
	"strings"

	"ibkit/fabric"
)

// Of is Name for a node of a graph. It is "" if the node is not mapped and its description was not read.
func (m Map) Of(n *fabric.Node) string {
	if name, ok := m[n.GUID()]; ok {
		return name
	}
	return n.Name()
}

// Short returns the mapped name of a node, or else its short description, or else its GUID.
func (m Map) Short(n *fabric.Node) string {
	return cmp.Or(m[n.GUID()], n.ShortName(), n.GUID().String())
}

// Host is [fabric.Node.Host], but takes the first word of an adapter's mapped name for its host.
func (m Map) Host(n *fabric.Node) (host, adapter string) {
	name, mapped := m[n.GUID()]
	if !mapped || !n.IsHost() {
		return n.Host()
	}
	host, adapter, _ = strings.Cut(name, " ")
	return host, adapter
}
