package survey

import (
	"context"
	"slices"

	"ibkit/fabric"
	"ibkit/internal/attr/mlnx"
	"ibkit/umad"
)

// MellanoxPorts lists the [Addressable] ports whose chips may speak the vendor class of package mlnx.
func MellanoxPorts(f *fabric.Fabric) []*fabric.Port {
	return slices.DeleteFunc(Addressable(f), func(p *fabric.Port) bool {
		return p.Node.Info.VendorID != mlnx.VendorID || p.Node.IsAggregationNode()
	})
}

// Firmware asks the Mellanox chips of a fabric for their firmware, and returns the nodes that told it.
func Firmware(ctx context.Context, client *umad.Client, f *fabric.Fabric, options fabric.Options) (map[*fabric.Node]mlnx.Firmware, error) {
	found := map[*fabric.Node]mlnx.Firmware{}
	_, err := Survey{
		Task: "reading firmware versions", Ports: MellanoxPorts(f), TrialAttempts: 1,
		Probe: func(p *fabric.Port) umad.Request { return umad.NewRequest(umad.ByLID(p.LID()), mlnx.GeneralInfo{}, 0) },
		Answered: func(_ *fabric.Sweep, p *fabric.Port, reply umad.Reply) error {
			general, err := mlnx.DecodeGeneral(reply.Data)
			if err != nil {
				return err
			}
			if general.FirmwareVersion == (mlnx.Version{}) {
				return ErrUnsupported
			}
			found[p.Node] = mlnx.Firmware{Board: general.PSID, Version: general.FirmwareVersion}
			return nil
		},
	}.Run(ctx, client, options)
	return found, err
}
