package vendstat

import (
	"context"
	"slices"

	"ibkit/fabric"
	"ibkit/umad"
)

// Firmware is the version that a node runs, and the board that it was built for.
type Firmware struct {
	Board   string // the PSID
	Version Version
}

// Survey asks the Mellanox chips of a fabric for their firmware, once each. Many ignore the vendor's class, so a
// few of each model go first, and the rest are spared if none of those answers. A subnet manager's port is left
// alone: under ibsim, OpenSM dies of a request in a class that it has not registered.
func Survey(ctx context.Context, client *umad.Client, f *fabric.Fabric, options fabric.Options) (map[*fabric.Node]Firmware, error) {
	const mellanox, scouts = 0x2c9, 4
	var first, rest []*fabric.Port
	seen := map[uint16]int{}
	for p := range f.EndPorts() {
		n := p.Node
		if n.Info.VendorID != mellanox || n.IsAggregationNode() || !p.LID().Unicast() || f.PortByLID(p.LID()) != p || p.RunsSM() {
			continue
		}
		if seen[n.Info.DeviceID]++; seen[n.Info.DeviceID] <= scouts {
			first = append(first, p)
		} else {
			rest = append(rest, p)
		}
	}
	found := map[*fabric.Node]Firmware{}
	if err := askFirmware(ctx, client, options, first, found); err != nil {
		return nil, err
	}
	answering := map[uint16]bool{}
	for n := range found {
		answering[n.Info.DeviceID] = true
	}
	rest = slices.DeleteFunc(rest, func(p *fabric.Port) bool { return !answering[p.Node.Info.DeviceID] })
	return found, askFirmware(ctx, client, options, rest, found)
}

func askFirmware(ctx context.Context, client *umad.Client, options fabric.Options, ports []*fabric.Port, found map[*fabric.Node]Firmware) error {
	sweep := fabric.NewSweep(client, "reading firmware versions", options)
	for _, p := range ports {
		request := umad.NewRequest(umad.Address{LID: p.LID()}, GeneralInfo{}, 0)
		request.Attempts = 1
		sweep.Ask(p.Node, fabric.Question{Port: p, Request: request, Answer: func(reply umad.Reply) error {
			general, err := DecodeGeneral(reply.Data)
			if err == nil && general.FirmwareVersion != (Version{}) {
				found[p.Node] = Firmware{general.PSID, general.FirmwareVersion}
			}
			return err
		}})
	}
	_, err := sweep.Run(ctx)
	return err
}
