package check

import (
	"context"
	"fmt"

	"ibkit/fabric"
	"ibkit/internal/attr/mlnx"
	"ibkit/internal/survey"
	"ibkit/umad"
)

// Firmware is the version that a node runs, and the board that it was built for.
type Firmware = mlnx.Firmware

func (o *Observations) readFirmware(ctx context.Context, client *umad.Client, scope Scope) (err error) {
	o.Firmware, err = survey.Firmware(ctx, client, o.Fabric, scope.Options)
	return err
}

// firmwareOutliers compares like boards only, and makes one finding of all that share an odd version.
func (j *judge) firmwareOutliers() {
	switch {
	case j.partialFile():
		j.skipOptional(topicFirmware, j.notInFile())
		return
	case len(j.Firmware) == 0:
		j.skipOptional(topicFirmware, "only Mellanox devices tell their versions, and none did")
		return
	}
	type build struct {
		model
		Firmware
	}
	nodes := filtered(j.Fabric.Nodes, func(n *fabric.Node) bool { _, ok := j.Firmware[n]; return ok })
	if unread := len(filtered(j.Fabric.Nodes, func(n *fabric.Node) bool { return !n.IsAggregationNode() })) - len(nodes); unread > 0 {
		j.skipOptional(topicFirmware, count(unread, "node did not tell its version", "nodes did not tell their versions"))
	}
	boardOf := func(b build) build { return build{b.model, Firmware{Board: b.Board}} }
	builds, nodesOf := groupBy(nodes, func(n *fabric.Node) build { return build{modelOf(n), j.Firmware[n]} })
	versions := censuses[build, mlnx.Version]{}
	for _, b := range builds {
		for range nodesOf[b] {
			versions.add(boardOf(b), b.Version)
		}
	}
	for _, b := range builds {
		seen := versions[boardOf(b)]
		usual := seen.commonest(mlnx.Version.Compare)
		if b.Version == usual || !seen.rare(b.Version, usual) {
			continue
		}
		f := Finding{
			Kind: FirmwareOutlier, Nodes: j.nodes(nodesOf[b]...), Subject: series(mapped(nodesOf[b], j.name)),
			Summary: fmt.Sprintf("firmware %s, where %d boards of the same type have %s", b.Version, seen[usual], usual),
			Advice:  "nothing, if an upgrade is under way",
			Measures: mapped(nodesOf[b], func(n *fabric.Node) Measure {
				return comparedText(j.atNode(n), quantityFirmware, b.Version.String(), usual.String())
			}),
		}
		if b.Version.Compare(usual) < 0 {
			f.Severity, f.Advice = Warning, fmt.Sprintf("install %s for the board %s", usual, b.Board)
		}
		j.add(f)
	}
}
