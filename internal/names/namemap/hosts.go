package namemap

import (
	"maps"
	"slices"
	"strings"

	"ibkit/fabric"
	"ibkit/internal/lists"
	"ibkit/internal/text/natural"
)

// Hosts says which host an adapter is in. It leaves out a host's domain, unless nothing else tells that host from
// another. Whatever groups adapters by their host asks it, since [fabric.Node.Host] sees only one node.
type Hosts struct {
	names     Map
	namesakes map[string][]string // the full names, by the key that they share
}

// Hosts returns the hosts of some graphs, such as two states of one fabric. Two hosts are namesakes only if one graph
// has both, so a host whose domain was changed is still one host. A graph may be nil.
func (m Map) Hosts(graphs ...*fabric.Fabric) *Hosts {
	h := &Hosts{names: m, namesakes: map[string][]string{}}
	for _, f := range graphs {
		if f != nil {
			h.Note(lists.Map(f.Nodes, h.fullName))
		}
	}
	return h
}

// Note learns of the namesakes in a list of hosts, such as that of a job. Some of them may not be on the fabric.
func (h *Hosts) Note(hosts []string) {
	withDomain := lists.Filter(hosts, func(host string) bool { return fabric.WithoutDomain(host) != strings.TrimSuffix(host, ".") })
	keys, spellings := lists.GroupBy(withDomain, HostKey)
	for _, key := range keys {
		if distinct := lists.Distinct(lists.Map(spellings[key], fullKey)); len(distinct) > 1 {
			h.namesakes[key] = lists.Distinct(append(h.namesakes[key], distinct...))
		}
	}
}

// Of is [Map.Host], with the domain if the host has a namesake.
func (h *Hosts) Of(n *fabric.Node) (host, adapter string) {
	host, adapter = h.names.Host(n)
	if len(h.namesakes) > 0 && h.namesakes[HostKey(host)] != nil {
		host = h.fullName(n)
	}
	return host, adapter
}

// Name returns the host of [Hosts.Of].
func (h *Hosts) Name(n *fabric.Node) string {
	host, _ := h.Of(n)
	return host
}

// Key is the same for all spellings of a host's name, whatever the case. The domain matters only among namesakes.
func (h *Hosts) Key(host string) string {
	if h.namesakes[HostKey(host)] != nil {
		return fullKey(host)
	}
	return HostKey(host)
}

// MayBe reports whether two names may be of one host. Among namesakes, "gpu01.east" may be "gpu01.east.example",
// and "gpu01" may be any of them.
func (h *Hosts) MayBe(a, b string) bool {
	if HostKey(a) != HostKey(b) {
		return false
	}
	a, b = h.Key(a)+".", h.Key(b)+"."
	return strings.HasPrefix(a, b) || strings.HasPrefix(b, a)
}

// Means reports whether a name may be that of an adapter's host. One of the adapter's [Map.HostKeys] must be the name's.
func (h *Hosts) Means(host string, n *fabric.Node) bool {
	isRenamed := HostKey(h.Name(n)) != HostKey(host)
	return isRenamed || h.MayBe(h.Name(n), host)
}

// Namesakes returns the groups of hosts that differ only in their domain, in order.
func (h *Hosts) Namesakes() (groups [][]string) {
	for _, key := range slices.SortedFunc(maps.Keys(h.namesakes), natural.Compare) {
		groups = append(groups, slices.SortedFunc(slices.Values(h.namesakes[key]), natural.Compare))
	}
	return groups
}

// fullName returns the name of an adapter's host with any domain, or "" if no host is named.
func (h *Hosts) fullName(n *fabric.Node) string {
	host, _ := h.names.Host(n)
	if host == "" {
		return ""
	}
	word, _, _ := strings.Cut(strings.TrimSpace(h.names.Of(n)), " ")
	domain := strings.TrimPrefix(strings.TrimSuffix(word, "."), host)
	return host + strings.ToLower(domain)
}

// HostKey is the same for all spellings of a host's name, whatever the case or the domain.
func HostKey(host string) string { return strings.ToLower(fabric.WithoutDomain(host)) }

// HostKeys returns the keys of an adapter's host: by its description, and by its mapped name.
func (m Map) HostKeys(n *fabric.Node) []string {
	own, _ := n.Host()
	mapped, _ := m.Host(n)
	return lists.Filter(lists.Distinct([]string{HostKey(own), HostKey(mapped)}), func(key string) bool { return key != "" })
}

func fullKey(host string) string { return strings.ToLower(strings.TrimSuffix(host, ".")) }
