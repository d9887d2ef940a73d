package physical

import (
	"context"

	"ibkit/fabric"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// Labels returns the known labels of a switch's ports. It asks the switch only if its model does not settle them.
func Labels(ctx context.Context, client *umad.Client, f *fabric.Fabric, n *fabric.Node) (map[mad.PortNum]string, error) {
	var r *Reading
	if first := n.Port(1); first != nil && chipOf(n, 0).cages == 0 {
		var err error
		r, err = Read(ctx, client, f, Options{Ports: []*fabric.Port{first}, Details: true})
		if err != nil {
			return nil, err
		}
	}
	labels := map[mad.PortNum]string{}
	for p := range n.Ports() {
		if label := r.Label(p).String(); label != "" {
			labels[p.Number] = label
		}
	}
	return labels, nil
}
