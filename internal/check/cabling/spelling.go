package cabling

import (
	"slices"
	"strings"

	"ibkit/fabric"
)

func foldName(name string) string { return strings.ToLower(strings.Join(strings.Fields(name), " ")) }

// namesOf returns what a plan may call a node.
func (a *Analysis) namesOf(n *fabric.Node) []string {
	host, adapter := n.Host()
	names := []string{a.Names.Short(n), n.ShortName(), n.Name(), host, host + " " + adapter}
	if host != "" {
		withDomain, _, _ := strings.Cut(n.ShortName(), " ")
		names = append(names, withDomain)
	}
	return names
}

// named returns the nodes that a name in the plan may mean.
func (d *directory) named(name string) []*fabric.Node {
	nodes, done := d.meant[name]
	if !done {
		nodes = d.lookUp(foldName(name))
		d.meant[name] = nodes
	}
	return nodes
}

func (d *directory) lookUp(name string) []*fabric.Node {
	if nodes := d.byName[name]; nodes != nil {
		return nodes
	}
	host, adapter, hasAdapter := strings.Cut(name, " ")
	host = d.withoutDomain(host)
	if !hasAdapter {
		return d.byName[host]
	}
	// ibdiagnet calls HCA-1 U1.
	if number, isUnit := strings.CutPrefix(adapter, "u"); isUnit && isNumber(number) && d.byName[host+" "+adapter] == nil {
		adapter = "hca-" + number
	}
	if nodes := d.byName[host+" "+adapter]; nodes != nil {
		return nodes
	}
	// Nothing tells which mlx5_N is HCA-2. If the host names its adapters in another way than the plan, any of them will do.
	style := adapterStyle(adapter)
	rulesOut := func(n *fabric.Node) bool {
		_, own := n.Host()
		return !n.IsHost() || adapterStyle(strings.ToLower(own)) == style
	}
	if style == "" || slices.ContainsFunc(d.byName[host], rulesOut) {
		return nil
	}
	return d.byName[host]
}

// withoutDomain drops the domain of a host that has none in the fabric. One that has another there is another host.
func (d *directory) withoutDomain(host string) string {
	short, _, hasDomain := strings.Cut(host, ".")
	hasOwnDomain := func(n *fabric.Node) bool { return strings.HasPrefix(foldName(n.Name()), short+".") }
	if !hasDomain || isNumber(short) || d.byName[host] != nil {
		return host
	}
	if slices.ContainsFunc(d.byName[short], hasOwnDomain) {
		return host
	}
	return short
}

func isNumber(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

// adapterStyle returns how an adapter's name begins, if that is one of the usual ways.
func adapterStyle(adapter string) string {
	for _, style := range []string{"hca-", "mlx", "ib"} {
		if strings.HasPrefix(adapter, style) {
			return style
		}
	}
	return ""
}

// isBackplane knows the links inside a director by the names of its chips, such as "core1/L01/U1" and "core1/S02/U1".
// A listing may lack the system image GUID that [fabric.Port.Internal] goes by.
func isBackplane(p *fabric.Port) bool {
	box, slot, _ := strings.Cut(p.Node.ShortName(), "/")
	otherBox, otherSlot, _ := strings.Cut(p.Peer.Node.ShortName(), "/")
	leafToSpine := strings.HasPrefix(min(slot, otherSlot), "L") && strings.HasPrefix(max(slot, otherSlot), "S")
	return box == otherBox && leafToSpine
}
