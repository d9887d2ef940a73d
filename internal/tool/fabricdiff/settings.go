package fabricdiff

import (
	"slices"

	"ibkit/internal/attr/mlnx"
	"ibkit/internal/paths/partition"
	"ibkit/internal/text/words"
)

// FirmwareChange is the firmware of a node on both sides.
type FirmwareChange struct {
	// OldVersion is the old version of the firmware.
	OldVersion string
	// NewVersion is the new version of the firmware.
	NewVersion string
	// OldPSID is the old parameter set ID, which identifies the type of board.
	OldPSID string `json:"old_psid"`
	// NewPSID is the new parameter set ID.
	NewPSID string `json:"new_psid"`
}

// PartitionChange is the P_Keys of a port on both sides.
type PartitionChange struct {
	// Old is the P_Keys that the port had.
	Old partition.Table
	// New is the P_Keys that the port has now.
	New partition.Table
}

func (c *comparison) firmware() {
	if len(c.old.Firmware) == 0 || len(c.now.Firmware) == 0 {
		c.NotCompared = append(c.NotCompared, "firmware versions, which one side does not hold")
		return
	}
	untold := 0
	for _, old := range c.old.Fabric.Nodes {
		now := c.match.Later(old)
		was, oldKnown := c.old.Firmware[old]
		is, newKnown := c.now.Firmware[now]
		switch {
		case now == nil || was == is:
		case !oldKnown || !newKnown:
			untold++
		default:
			text := func(f mlnx.Firmware) string {
				if was.Board == is.Board {
					return f.Version.Release()
				}
				return f.Version.Release() + " for " + f.Board
			}
			change := c.add(FirmwareChanged, c.node(old), c.node(now), "%s: %s -> %s", c.name(now), text(was), text(is))
			change.Firmware = &FirmwareChange{was.Version.Release(), is.Version.Release(), was.Board, is.Board}
		}
	}
	if untold > 0 {
		c.NotCompared = append(c.NotCompared, "the firmware of "+words.Count(untold, "node", "nodes")+", which only one side holds")
	}
}

func (c *comparison) partitions() {
	if len(c.old.Partitions) == 0 || len(c.now.Partitions) == 0 {
		c.NotCompared = append(c.NotCompared, "partitions, which one side does not hold")
		return
	}
	for _, pair := range c.endPorts() {
		old, now := pair[0], pair[1]
		was, oldKnown := c.old.Partitions[old.FirstPlane()]
		is, newKnown := c.now.Partitions[now.FirstPlane()]
		if !oldKnown || !newKnown || slices.Equal(was, is) {
			continue // a table that could not be read is a gap
		}
		change := c.add(PartitionsChanged, c.ports(old), c.ports(now), "%s: %s -> %s", c.label(now), was, is)
		change.Partitions = &PartitionChange{was, is}
	}
}
