package check

import (
	"context"
	"fmt"
	"slices"

	"ibkit/fabric"
	"ibkit/internal/vendstat"
	"ibkit/umad"
)

// Firmware is the version that a node runs, and the board that it was built for.
type Firmware struct {
	Board   string // the PSID
	Version vendstat.Version
}

// readFirmware asks Mellanox chips through their vendor class, once each. Many ignore it, so a few go first and
// the rest are spared if none of those answers. A subnet manager's port is left alone: under ibsim, OpenSM dies
// of a request in a class that it has not registered.
func (o *Observations) readFirmware(ctx context.Context, client *umad.Client, scope Scope) error {
	const mellanox, scouts = 0x2c9, 4
	o.Firmware = map[*fabric.Node]Firmware{}
	ports := filtered(slices.Collect(o.Fabric.EndPorts()), func(p *fabric.Port) bool {
		return p.Node.Info.VendorID == mellanox && !p.Node.IsAggregationNode() && p.LID().Unicast() && o.Fabric.PortByLID(p.LID()) == p && !runsSM(p)
	})
	models, portsOf := groupBy(ports, func(p *fabric.Port) model { return modelOf(p.Node) })
	var first, rest []*fabric.Port
	for _, m := range models {
		first = append(first, portsOf[m][:min(scouts, len(portsOf[m]))]...)
	}
	if err := o.askFirmware(ctx, client, scope, first); err != nil {
		return err
	}
	for _, m := range models {
		few := min(scouts, len(portsOf[m]))
		if slices.ContainsFunc(portsOf[m][:few], func(p *fabric.Port) bool { _, ok := o.Firmware[p.Node]; return ok }) {
			rest = append(rest, portsOf[m][few:]...)
		}
	}
	return o.askFirmware(ctx, client, scope, rest)
}

func (o *Observations) askFirmware(ctx context.Context, client *umad.Client, scope Scope, ports []*fabric.Port) error {
	sweep := fabric.NewSweep(client, "reading firmware versions", scope.Options)
	for _, p := range ports {
		request := umad.NewRequest(umad.Address{LID: p.LID()}, vendstat.GeneralInfo{}, 0)
		request.Attempts = 1
		sweep.Ask(p.Node, fabric.Question{Port: p, Request: request, Answer: func(reply umad.Reply) error {
			general, err := vendstat.DecodeGeneral(reply.Data)
			if err == nil && general.FirmwareVersion != (vendstat.Version{}) {
				o.Firmware[p.Node] = Firmware{general.PSID, general.FirmwareVersion}
			}
			return err
		}})
	}
	_, err := sweep.Run(ctx)
	return err
}

func compareVersions(a, b vendstat.Version) int { return slices.Compare(a[:], b[:]) }

// firmwareOutliers compares like boards only, and makes one finding of all that share an odd version.
func (j *judge) firmwareOutliers() {
	switch {
	case j.listing():
		j.skipOptional("firmware", notInListing)
		return
	case len(j.Firmware) == 0:
		j.skipOptional("firmware", "only live Mellanox devices tell their versions, and none did")
		return
	}
	type build struct {
		model
		Firmware
	}
	nodes := filtered(j.Fabric.Nodes, func(n *fabric.Node) bool { _, ok := j.Firmware[n]; return ok })
	if unread := len(filtered(j.Fabric.Nodes, func(n *fabric.Node) bool { return !n.IsAggregationNode() })) - len(nodes); unread > 0 {
		j.skipOptional("firmware", count(unread, "node did not tell its version", "nodes did not tell their versions"))
	}
	boardOf := func(b build) build { return build{b.model, Firmware{Board: b.Board}} }
	builds, nodesOf := groupBy(nodes, func(n *fabric.Node) build { return build{modelOf(n), j.Firmware[n]} })
	versions := censuses[build, vendstat.Version]{}
	for _, b := range builds {
		for range nodesOf[b] {
			versions.add(boardOf(b), b.Version)
		}
	}
	for _, b := range builds {
		seen := versions[boardOf(b)]
		usual := seen.commonest(compareVersions)
		if b.Version == usual || !seen.rare(b.Version, usual) {
			continue
		}
		f := Finding{
			Kind: FirmwareOutlier, Nodes: j.nodes(nodesOf[b]...), Subject: series(mapped(nodesOf[b], j.name)),
			Summary: fmt.Sprintf("firmware %s, where %d boards of the same type have %s", b.Version, seen[usual], usual),
			Advice:  "nothing, if an upgrade is under way",
		}
		if compareVersions(b.Version, usual) < 0 {
			f.Severity, f.Advice = Warning, fmt.Sprintf("install %s for the board %s", usual, b.Board)
		}
		j.add(f)
	}
}
