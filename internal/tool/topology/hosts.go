package topology

import (
	"maps"
	"slices"
	"strings"

	"ibkit/fabric"
	"ibkit/internal/names/namemap"
	"ibkit/internal/text/natural"
)

// hostName is what Slurm calls an adapter's host, and the adapter's own name.
type hostName struct{ host, adapter string }

// hostNames leaves out a host's domain, unless nothing else tells it from another host. It returns those hosts too.
func hostNames(f *fabric.Fabric, names namemap.Map) (hostOf map[*fabric.Node]hostName, namesakes [][]string) {
	hostOf = map[*fabric.Node]hostName{}
	fullNames := map[*fabric.Node]string{}
	byHost := map[string][]string{}
	for _, n := range f.Nodes {
		host, adapter := names.Host(n)
		hostOf[n] = hostName{host, adapter}
		word, _, _ := strings.Cut(strings.TrimSpace(names.Of(n)), " ")
		domain, hasDomain := strings.CutPrefix(strings.TrimSuffix(word, "."), host+".")
		if host == "" || !hasDomain {
			continue
		}
		fullNames[n] = host + "." + strings.ToLower(domain)
		if !slices.Contains(byHost[host], fullNames[n]) {
			byHost[host] = append(byHost[host], fullNames[n])
		}
	}
	for n, full := range fullNames {
		if name := hostOf[n]; len(byHost[name.host]) > 1 {
			hostOf[n] = hostName{full, name.adapter}
		}
	}
	for _, host := range slices.SortedFunc(maps.Keys(byHost), natural.Compare) {
		if len(byHost[host]) > 1 {
			namesakes = append(namesakes, slices.SortedFunc(slices.Values(byHost[host]), natural.Compare))
		}
	}
	return hostOf, namesakes
}
