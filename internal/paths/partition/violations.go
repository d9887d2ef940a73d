package partition

import (
	"context"

	"ibkit/fabric"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// Violated reports whether p has dropped packets because their P_Key was not in its table.
func Violated(p *fabric.Port) bool { return p.Info != nil && p.Info.PKeyViolations > 0 }

// RecountViolations reads PKeyViolations again at the ports where discovery found any. A port that does not answer is
// left out. It fails only if ctx ends or the local adapter does.
func RecountViolations(
	ctx context.Context, client *umad.Client, f *fabric.Fabric, options fabric.Options,
) (map[*fabric.Port]uint16, error) {
	counts := map[*fabric.Port]uint16{}
	sweep := fabric.NewSweep(client, "reading P_Key violations", options)
	for p := range f.Ports() {
		if Violated(p) {
			keep := func(info *mad.PortInfo) { counts[p] = info.PKeyViolations }
			sweep.Ask(p.Node, fabric.NewQuestion(p, p.Route(), mad.PortInfo{}, uint32(p.Number), keep))
		}
	}
	_, err := sweep.Run(ctx)
	return counts, err
}
