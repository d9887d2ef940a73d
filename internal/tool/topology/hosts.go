package topology

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"ibkit/fabric"
	"ibkit/internal/lists"
	"ibkit/internal/names/namemap"
	"ibkit/internal/text/natural"
	"ibkit/umad/mad"
)

// placeHosts puts each host under one switch: that of its first adapter by name, so that hosts cabled rail
// by rail stay together.
func placeHosts(
	f *fabric.Fabric, tiers *fabric.Tiers, known *namemap.Hosts,
) (hosts map[*fabric.Node][]string, unnamed []mad.GUID) {
	type attachment struct {
		adapter string
		to      *fabric.Node
	}
	best := map[string]attachment{}
	for p := range f.EndPorts() {
		if !p.Node.IsHost() || p.Peer == nil || !p.Peer.Node.IsSwitch() {
			continue
		}
		host, adapter := known.Of(p.Node)
		if !isHostName(host) {
			unnamed = append(unnamed, p.Node.GUID())
			continue
		}
		other, seen := best[host]
		if !seen || cmp.Or(cmp.Compare(tiers.Of(p.Peer.Node), tiers.Of(other.to)), natural.Compare(adapter, other.adapter)) < 0 {
			best[host] = attachment{adapter, p.Peer.Node}
		}
	}
	hosts = map[*fabric.Node][]string{}
	for _, host := range slices.SortedFunc(maps.Keys(best), natural.Compare) {
		hosts[best[host].to] = append(hosts[best[host].to], host)
	}
	return hosts, slices.Compact(unnamed)
}

// clonedAdapters returns the names that several adapters have, as when a host was installed from the image of another.
func clonedAdapters(f *fabric.Fabric, known *namemap.Hosts) []string {
	names, adaptersOf := lists.GroupBy(lists.Filter(f.Nodes, (*fabric.Node).IsHost), func(n *fabric.Node) string {
		if host, adapter := known.Of(n); isHostName(host) && adapter != "" {
			return host + " " + adapter
		}
		return ""
	})
	return lists.Filter(names, func(name string) bool { return name != "" && len(adaptersOf[name]) > 1 })
}

func plain(r rune) bool {
	isLetter := 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z'
	isDigit := '0' <= r && r <= '9'
	return isLetter || isDigit || r == '-' || r == '_'
}

// isHostName keeps out what a scheduler would take for syntax or for an option. Any host can choose its description.
func isHostName(host string) bool {
	return host != "" && host[0] != '-' && !strings.ContainsFunc(host, func(r rune) bool { return !plain(r) && r != '.' })
}

// limitHosts keeps the hosts that are wanted, and spells them as they are there. It returns those that it did not find.
// Case does not matter, nor does a domain that the fabric's name lacks.
func limitHosts(hosts map[*fabric.Node][]string, wanted []string) (kept map[*fabric.Node][]string, missing []string) {
	switchOf := map[string]*fabric.Node{}
	for n, names := range hosts {
		for _, name := range names {
			// Of two hosts that differ only in case, the one in lower case has the better claim.
			if lower := strings.ToLower(name); switchOf[lower] == nil || lower == name {
				switchOf[lower] = n
			}
		}
	}
	for n, names := range hosts {
		for _, name := range names {
			switchOf[name] = n
		}
	}
	kept = map[*fabric.Node][]string{}
	for _, host := range slices.Compact(slices.SortedFunc(slices.Values(wanted), natural.Compare)) {
		short, _, _ := strings.Cut(strings.ToLower(host), ".")
		if n := cmp.Or(switchOf[host], switchOf[strings.ToLower(host)], switchOf[short]); n != nil && isHostName(host) {
			kept[n] = append(kept[n], host)
		} else {
			missing = append(missing, host)
		}
	}
	return kept, missing
}
