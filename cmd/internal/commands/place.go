package commands

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"ibkit/cmd/internal/app"
	"ibkit/fabric"
	"ibkit/internal/classic/ibroute"
	"ibkit/internal/names/place"
	"ibkit/internal/names/resolve"
	"ibkit/internal/survey/physical"
	"ibkit/internal/text/cnum"
	"ibkit/umad/mad"
)

// placeSection explains PLACE in the help of a command that takes one.
func placeSection() app.Section {
	return app.Section{Title: "Ways to write a PLACE", Terms: []app.Term{
		{Name: "'leaf02[34]', leaf02 34", Text: "A node and the number of its port. The node is a name, a LID, a GUID or a GID."},
		{Name: "leaf02 17/2", Text: "A switch and the label on its front. A number without a slash is always a port's number."},
		{Name: "gpu017 mlx5_3, gpu017", Text: "An adapter, or all the adapters of a host."},
		{Name: "12, 0x0002c90300000011, fe80::2:c903:0:11", Text: "The port with that LID, GUID or GID."},
		{Name: "'NAME 0x0002c90300100010[7]'", Text: "A name that several nodes share, followed by the GUID, as check prints it."},
	}}
}

// placesIn returns what finds places in a graph that env has discovered.
func placesIn(ctx context.Context, env *app.Env, f *fabric.Fabric) place.Finder {
	return place.Finder{Fabric: f, Names: env.Names(), Labels: func(n *fabric.Node) (map[mad.PortNum]string, error) {
		client, err := env.Client()
		if err != nil {
			return nil, err
		}
		return physical.Labels(ctx, client, f, n)
	}}
}

// classicPlace lets a classic command take a place for its ADDRESS and PORT, which begin at operands[at]. It returns
// the operands in rdma-core's form. It sends nothing, unless a cage label has to be turned into a port's number.
func classicPlace(ctx context.Context, env *app.Env, operands []string, at int) ([]string, error) {
	operands = splitPlace(operands, at)
	if len(operands) < at+2 {
		return operands, nil
	}
	address, port := operands[at], operands[at+1]
	if place.IsLabel(port) {
		number, err := labelledPort(ctx, env, address, port)
		return slices.Concat(operands[:at+1], []string{strconv.Itoa(int(number))}, operands[at+2:]), err
	}
	env.AdapterPort, _ = cnum.Parse[mad.PortNum]("port", port) // the command reports a bad one
	return operands, nil
}

// splitPlace makes two operands of "leaf02[34]", and of a name of several words that ends so.
func splitPlace(operands []string, at int) []string {
	for end := at; end < len(operands); end++ {
		if node, port, found := place.CutPort(strings.Join(operands[at:end+1], " ")); found {
			return slices.Concat(operands[:at], []string{node, port}, operands[end+1:])
		}
		if resolve.Numeric(operands[end]) {
			break
		}
	}
	return operands
}

// labelledPort asks a switch which port has a label. It has a client of its own, since the command may yet need
// one that can write.
func labelledPort(ctx context.Context, env *app.Env, address, label string) (mad.PortNum, error) {
	target, err := resolve.Parse(address, env.Addressing)
	if err != nil {
		return 0, err
	}
	client, err := env.Open()
	if err != nil {
		return 0, err
	}
	defer client.Close()
	to, err := resolve.Resolver{Client: client, Names: env.Names}.Resolve(ctx, target)
	if err != nil {
		return 0, err
	}
	to, err = ibroute.ForSMPs(ctx, client, to)
	if err != nil {
		return 0, err
	}
	f, err := physical.GraphOfOne(ctx, client, to)
	if err != nil {
		return 0, err
	}
	finder := place.Finder{Fabric: f, Names: env.Names(), Labels: func(n *fabric.Node) (map[mad.PortNum]string, error) {
		return physical.Labels(ctx, client, f, n)
	}}
	return finder.Number(f.Nodes[0], label)
}
