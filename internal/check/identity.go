package check

import (
	"cmp"
	"fmt"
	"slices"

	"ibkit/fabric"
)

func (j *judge) duplicateGUIDs() {
	for _, d := range j.Fabric.Duplicates() {
		if !slices.ContainsFunc(d.Nodes, func(n *fabric.Node) bool { return j.shunned[n] == nil }) {
			continue // the same nodes share a port GUID too
		}
		f := Finding{
			Kind: DuplicateGUID, Severity: Error, Nodes: j.nodes(d.Nodes...), Subject: series(mapped(d.Nodes, j.name)),
			Summary: fmt.Sprintf("%d nodes have the GUID %s, and a subnet manager uses at most one", len(d.Nodes), d.GUID),
			Advice:  "give each device a GUID of its own; look for a cloned firmware image or virtual function",
		}
		for _, n := range d.Nodes {
			if p := n.Port(n.Info.LocalPortNum); p != nil && p.Peer != nil {
				f.Ports = append(f.Ports, j.cable(p)...)
				f.Evidence = append(f.Evidence, j.name(n)+" hangs from "+j.label(p.Peer))
			}
		}
		added := j.add(f)
		for _, n := range d.Nodes {
			j.shunned[n] = added
		}
	}
}

// duplicateLIDs allows for LMC: the ranges of two ports may overlap though their base LIDs differ.
func (j *judge) duplicateLIDs() {
	ports := filtered(slices.Collect(j.Fabric.EndPorts()), func(p *fabric.Port) bool { return p.LID().Unicast() })
	slices.SortStableFunc(ports, func(a, b *fabric.Port) int { return cmp.Compare(a.LID(), b.LID()) })
	for len(ports) > 0 {
		n := 0
		for end := int(ports[0].LID()) + 1; n < len(ports) && int(ports[n].LID()) < end; n++ {
			end = max(end, int(ports[n].LID())+ports[n].LMC().Count())
		}
		if n > 1 {
			j.sharedLID(ports[:n])
		}
		ports = ports[n:]
	}
}

func (j *judge) sharedLID(ports []*fabric.Port) {
	f := Finding{
		Kind: DuplicateLID, Severity: Error, Subject: series(mapped(ports, j.label)),
		Summary: fmt.Sprintf("%d ports answer to LID %d, and at most one gets its packets", len(ports), ports[1].LID()),
		Advice:  "check that only one subnet manager is master, and have it sweep; OpenSM's -r assigns all LIDs afresh",
	}
	for _, p := range ports {
		f.Ports, f.cause = append(f.Ports, j.cable(p)...), cmp.Or(f.cause, j.shunned[p.Node], j.rivalry)
		if p.LMC() > 0 {
			f.Evidence = append(f.Evidence, fmt.Sprintf("%s has LIDs %d to %d", j.label(p), p.LID(), int(p.LID())+p.LMC().Count()-1))
		}
	}
	if f.cause != nil {
		f.cause.Evidence = append(f.cause.Evidence, fmt.Sprintf("%s share LID %d", f.Subject, ports[1].LID()))
	}
	j.add(f)
}

func lacksLID(p *fabric.Port) bool {
	return p.Info != nil && !p.LID().Unicast() && (p.Node.IsSwitch() || p.Peer != nil)
}

func (j *judge) missingLIDs() {
	all := slices.Collect(j.Fabric.EndPorts())
	ports := filtered(all, lacksLID)
	if j.listing() && 2*len(ports) > len(all) {
		j.skip(topicLIDs, "the listing has hardly any, so it is a plan or no subnet manager ran")
		return
	}
	isSwitch := func(p *fabric.Port) bool { return p.Node.IsSwitch() }
	for _, p := range slices.Concat(filtered(ports, isSwitch), slices.DeleteFunc(ports, isSwitch)) {
		f := Finding{
			Kind: MissingLID, Severity: Error, cause: j.unconfiguredBecause(ends(p)...),
			Summary: fmt.Sprintf("%s has no LID (it reports %d), so nothing can address it", j.name(p.Node), p.LID()),
			Advice:  "if it is still so after the subnet manager's next sweep, look for GUID " + p.GUID.String() + " in its log",
		}
		if !p.Node.IsSwitch() {
			j.addOnCable(p, f)
			continue
		}
		f.Nodes, f.Summary = j.nodes(p.Node), fmt.Sprintf("the switch has no LID (it reports %d), so no subnet manager has set it up", p.LID())
		j.unconfiguredSwitch(p.Node, j.add(f))
	}
}

// unconfiguredSwitch lets a switch without a LID account for its idle links, and for the adapters behind it.
func (j *judge) unconfiguredSwitch(n *fabric.Node, f *Finding) {
	if f.cause != nil {
		return
	}
	j.shunned[n] = f
	for p := range n.Ports() {
		if p.Peer != nil && stuck(p) {
			f.Ports = append(f.Ports, j.cable(p)...)
		}
	}
	if idle := len(f.Ports) / 2; idle > 0 {
		f.Evidence = append(f.Evidence, count(idle, "link of it carries", "links of it carry")+" no data")
	}
}
