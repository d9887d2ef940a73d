package blame

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"ibkit/fabric"
	"ibkit/internal/lists"
	"ibkit/internal/names/namemap"
	"ibkit/internal/tool/blame/joblog"
	"ibkit/umad/mad"
)

// Reason is why a line could not be placed in the fabric.
type Reason string

// The reasons.
const (
	noEnd          Reason = "incomplete"
	overEthernet   Reason = "ethernet"
	unknownAddress Reason = "unknown_address"
	unknownHost    Reason = "unknown_host"
	unknownPort    Reason = "unknown_port"
	samePort       Reason = "same_port"
	noResult       Reason = "no_result"
)

// problem is a reason, and the name that it applies to.
type problem struct {
	reason Reason
	name   string
}

// locator finds the ports that an end may be: in the fabric or, if they have gone, in its earlier state.
type locator struct {
	graphs    []*fabric.Fabric
	names     namemap.Map
	known     *namemap.Hosts
	addresses Addresses
	hosts     map[string][]*fabric.Port
	found     map[joblog.End]location
	byName    map[string][]*fabric.Port // what portsOf has found
}

type location struct {
	ports []*fabric.Port
	problem
}

func newLocator(s Scene) *locator {
	l := &locator{
		graphs: []*fabric.Fabric{s.Fabric}, names: s.Names, known: s.Names.Hosts(s.Fabric, s.Before), addresses: s.Addresses,
		hosts: map[string][]*fabric.Port{}, found: map[joblog.End]location{}, byName: map[string][]*fabric.Port{},
	}
	if s.Before != nil {
		l.graphs = append(l.graphs, s.Before)
	}
	for _, f := range l.graphs {
		for p := range f.EndPorts() {
			if !isCabledHost(p) || l.byGUID(p.GUID) != p {
				continue
			}
			for _, key := range s.Names.HostKeys(p.Node) {
				replaced := func(q *fabric.Port) bool {
					return f != s.Fabric && l.railOf(q) == l.railOf(p) && l.known.Means(l.known.Name(p.Node), q.Node)
				}
				if !slices.ContainsFunc(l.hosts[key], replaced) {
					l.hosts[key] = append(l.hosts[key], p)
				}
			}
		}
	}
	return l
}

func isCabledHost(p *fabric.Port) bool { return p != nil && p.Node.IsHost() && p.Peer != nil }

func (l *locator) first(find func(*fabric.Fabric) *fabric.Port) *fabric.Port {
	for _, f := range l.graphs {
		if p := find(f); isCabledHost(p) {
			return p
		}
	}
	return nil
}

func (l *locator) byGUID(guid mad.GUID) *fabric.Port {
	return l.first(func(f *fabric.Fabric) *fabric.Port { return f.PortByGUID(guid) })
}

// rail is the same for the ports that correspond on different hosts.
type rail struct {
	adapter string
	port    mad.PortNum
}

func (l *locator) railOf(p *fabric.Port) rail {
	_, adapter := l.names.Host(p.Node)
	return rail{adapter, p.Number}
}

func (l *locator) locate(end joblog.End) location {
	at, known := l.found[end]
	if !known {
		at = l.search(end)
		l.found[end] = at
	}
	return at
}

func (l *locator) search(end joblog.End) location {
	if p := l.byGUID(end.GUID); end.GUID != 0 && p != nil {
		return location{ports: []*fabric.Port{p}}
	}
	if p := l.first(func(f *fabric.Fabric) *fabric.Port { return f.PortByLID(end.LID) }); p != nil {
		return location{ports: []*fabric.Port{p}}
	}
	switch {
	case end.Host != "":
		return l.onHost(end)
	case end.LID != 0:
		return location{problem: problem{unknownPort, fmt.Sprintf("LID %d", end.LID)}}
	case end.GUID != 0:
		return location{problem: problem{unknownPort, end.GUID.String()}}
	}
	return location{problem: problem{reason: noEnd}}
}

func (l *locator) onHost(end joblog.End) location {
	names := []string{end.Host}
	address, isAddress := parseAddress(end.Host)
	if isAddress {
		names = slices.Concat(l.addresses[address], names)
	}
	names = append(names, lists.Map(names, withoutInterface)...)
	i := slices.IndexFunc(names, func(name string) bool { return len(l.portsOf(name)) > 0 })
	switch {
	case i < 0 && isAddress && len(l.addresses[address]) == 0:
		return location{problem: problem{unknownAddress, end.Host}}
	case i < 0:
		return location{problem: problem{unknownHost, strings.TrimSuffix(names[0], ".")}}
	}
	ports := l.portsOf(names[i])
	named := lists.Filter(ports, func(p *fabric.Port) bool {
		return strings.EqualFold(l.railOf(p).adapter, end.Adapter) && cmp.Or(end.Port, p.Number) == p.Number
	})
	// A description such as "HCA-1" does not say which adapter the kernel calls mlx5_0.
	namedAlike := func(p *fabric.Port) bool { return family(l.railOf(p).adapter) == family(end.Adapter) }
	switch {
	case end.Adapter == "" || !slices.ContainsFunc(ports, namedAlike):
		return location{ports: ports}
	case len(named) == 0:
		return location{problem: problem{unknownPort, names[i] + " " + end.Adapter}}
	}
	return location{ports: named}
}

func (l *locator) portsOf(host string) []*fabric.Port {
	ports, known := l.byName[host]
	if !known {
		ports = lists.Filter(l.hosts[namemap.HostKey(host)], func(p *fabric.Port) bool { return l.known.Means(host, p.Node) })
		l.byName[host] = ports
	}
	return ports
}

func family(adapter string) string { return strings.ToLower(strings.TrimRight(adapter, "0123456789")) }

// withoutInterface turns "gpu001-ib0" into "gpu001".
func withoutInterface(name string) string {
	short := namemap.HostKey(name)
	domain := strings.TrimPrefix(strings.ToLower(name), short)
	for _, suffix := range []string{"-ib", "-ipoib", "-eth", "-bond", "-mgmt"} {
		if host, found := strings.CutSuffix(family(short), suffix); found {
			return host + domain
		}
	}
	return name
}

// endOf reads a cell of a table: a LID, a port's GUID, or a host with or without an adapter and its port.
func endOf(cell string) joblog.End {
	if lid, err := strconv.ParseUint(cell, 10, 16); err == nil {
		return joblog.End{LID: mad.LID(lid)}
	}
	if guid, err := mad.ParseGUID(cell); err == nil && strings.HasPrefix(cell, "0x") {
		return joblog.End{GUID: guid}
	}
	separators := " /:"
	if strings.Count(cell, ":") > 2 || strings.Contains(cell, "::") { // IPv6
		separators = " /"
	}
	parts := append(strings.FieldsFunc(cell, func(c rune) bool { return strings.ContainsRune(separators, c) }), "", "", "")
	port, _ := strconv.ParseUint(parts[2], 10, 8) // 0 stands for any port
	return joblog.End{Host: parts[0], Adapter: parts[1], Port: mad.PortNum(port)}
}
