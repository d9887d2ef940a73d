package listing

import (
	"slices"
	"strings"

	"ibkit/fabric"
	"ibkit/internal/offline/cables"
	"ibkit/umad/mad"
)

// parseSystems makes a graph of one of ibdiagnet's topology files.
func parseSystems(text string) (*fabric.Fabric, error) {
	list, err := cables.ParseTopo(text)
	if err != nil {
		return nil, err
	}
	highest := map[string]mad.PortNum{}
	for _, c := range list {
		for _, end := range []cables.End{c.A, c.B} {
			highest[end.Name] = max(highest[end.Name], end.Port)
		}
	}
	var b builder
	b.fabric.Unknown = fabric.UnknownSettings | fabric.UnknownIdentity | fabric.UnknownLMC | fabric.UnknownLIDs | fabric.UnknownGUIDs
	nodes := map[string]*fabric.Node{}
	for _, c := range list {
		var ports [2]*fabric.Port
		for i, end := range []cables.End{c.A, c.B} {
			if nodes[end.Name] == nil {
				nodes[end.Name] = b.addSystem(end.Name, c.Hosts[i], highest[end.Name], c.Line)
			}
			ports[i] = namedPort(nodes[end.Name], end.Port)
		}
		if slices.Contains(ports[:], nil) {
			return nil, damaged(c.Line, "a port is not given by its number, or there are %s", tooManyPorts)
		}
		if err := join(ports[0], ports[1], c.Line); err != nil {
			return nil, err
		}
		ports[0].SetLink(c.Width, c.Speed)
		ports[1].SetLink(c.Width, c.Speed)
	}
	return b.finishAnywhere(nil, strings.Count(text, "\n"))
}

func (b *builder) addSystem(name string, isHost bool, ports mad.PortNum, line int) *fabric.Node {
	info := mad.NodeInfo{NodeType: mad.NodeSwitch, NumPorts: ports, NodeGUID: guidFor(name), PortGUID: guidFor(name)}
	if isHost {
		info.NodeType = mad.NodeCA
	}
	return b.add(info, name, line)
}
