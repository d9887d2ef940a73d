package namemap

import (
	"strings"

	"ibkit/fabric"
	"ibkit/internal/lists"
)

// HostKey is the same for all spellings of a host's name, whatever the case or the domain.
func HostKey(name string) string {
	if strings.Trim(name, "0123456789.") != "" {
		name, _, _ = strings.Cut(name, ".")
	}
	return strings.ToLower(name)
}

// HostKeys returns the keys of an adapter's host: by its description, and by its mapped name.
func (m Map) HostKeys(n *fabric.Node) []string {
	own, _ := n.Host()
	mapped, _ := m.Host(n)
	return lists.Filter(lists.Distinct([]string{HostKey(own), HostKey(mapped)}), func(key string) bool { return key != "" })
}
