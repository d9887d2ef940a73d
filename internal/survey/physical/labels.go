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

// GraphOfOne reads as much of a node as it takes to name it and to ask for its registers.
func GraphOfOne(ctx context.Context, client *umad.Client, to umad.Address) (*fabric.Fabric, error) {
	info, err := umad.Get[mad.NodeInfo](ctx, client, to, 0)
	if err != nil {
		return nil, err
	}
	f := new(fabric.Fabric)
	n := f.Add(info)
	if description, err := umad.Get[mad.NodeDescription](ctx, client, to, 0); err == nil {
		n.Description = &description.Text
	}
	if n.IsSwitch() {
		base, err := umad.Get[mad.PortInfo](ctx, client, to, 0)
		if err != nil {
			return nil, err
		}
		n.Port(0).Info = &base
	}
	f.Index()
	return f, nil
}
