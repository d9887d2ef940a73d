// Package inventory lists the hardware of a fabric's nodes, and sums it by model and firmware.
package inventory

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"ibkit/fabric"
	"ibkit/internal/attr/mlnx"
	"ibkit/internal/lists"
	"ibkit/internal/names/namemap"
	"ibkit/internal/survey"
	"ibkit/internal/survey/physical"
	"ibkit/internal/text/natural"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// Result is the hardware of a fabric.
type Result struct {
	// Nodes lists the nodes: switches first, and then by name.
	Nodes []Node
	// Sums counts the nodes by type, model, PSID and firmware.
	Sums []Sum
	// Gaps lists the parts of the fabric that could not be read.
	Gaps []fabric.Gap
}

// Kind is what the nodes of one sum share. Whatever was not read is nil.
type Kind struct {
	// Type is one of "switch", "adapter" and "router".
	Type string
	// Model is the part number, or else the model of the chip. It is nil if it is not known.
	Model *string
	// PSID is the parameter set ID, which identifies the type of board, or nil if it is not known.
	PSID *string
	// Firmware is the version of the firmware, or nil if it is not known.
	Firmware *string
}

// Sum counts the nodes of one kind.
type Sum struct {
	Kind
	// Count is the number of such nodes.
	Count int
}

// Node is a switch's chip, an adapter or a router.
type Node struct {
	// Name is the node's name from the node name map, or else the short form of its description, such as "leaf01".
	Name string
	// NodeGUID is the GUID of the node.
	NodeGUID mad.GUID
	Kind
	// Product is what is printed on the device's label, or nil if it was not read.
	Product *physical.Product
	// Uptime is the time since the device started, in seconds, or nil if it was not read.
	Uptime *time.Duration
	// Temperature is the temperature of the chip, or nil if it was not read.
	Temperature *physical.Temperature
	// Fans lists the fans, or is nil if they were not read.
	Fans *[]physical.Fan
	// Supplies lists the slots for power supplies, or is nil if they were not read.
	Supplies *[]physical.Supply
	// NoRegisters says why the node has no data about its hardware, which is not a fault. It is nil otherwise.
	NoRegisters *physical.Reason

	shown string // for people: Name, with the GUID if other nodes have that name too
}

// Read asks each node for its hardware. It sends only queries, and fails only if ctx ends or the local adapter does.
func Read(ctx context.Context, client *umad.Client, f *fabric.Fabric, names namemap.Map, options fabric.Options) (*Result, error) {
	nodes := lists.Filter(f.Nodes, func(n *fabric.Node) bool { return !n.IsAggregationNode() })
	layer, versions, err := ask(ctx, client, f, nodes, options)
	if err != nil {
		return nil, err
	}
	skipped := layer.SkipReasons()
	namer := names.Namer(f)
	r := &Result{Gaps: fabric.Faults(slices.Concat(f.Gaps, layer.Gaps))}
	for _, n := range nodes {
		node := Node{Name: names.Short(n), NodeGUID: n.GUID(), Kind: Kind{Type: typeOf(n)}, shown: namer.Name(n)}
		if reason, isSkipped := skipped[n]; isSkipped {
			node.NoRegisters = &reason
		}
		if !f.Unknown.Has(fabric.UnknownIdentity) {
			node.Model = new(chipOf(n))
		}
		if firmware, told := versions[n]; told {
			node.PSID, node.Firmware = nonEmpty(firmware.Board), new(firmware.Version.Release())
		}
		node.take(layer.Node(n))
		r.Nodes = append(r.Nodes, node)
	}
	slices.SortStableFunc(r.Nodes, func(a, b Node) int { return cmp.Or(cmp.Compare(b.Type, a.Type), natural.Compare(a.Name, b.Name)) })
	r.Sums = sum(r.Nodes)
	return r, nil
}

// ask reads the registers and, if some nodes lack them, the firmware versions that older devices also tell.
func ask(
	ctx context.Context, client *umad.Client, f *fabric.Fabric, nodes []*fabric.Node, options fabric.Options,
) (*physical.Reading, map[*fabric.Node]mlnx.Firmware, error) {
	if f.Unknown != 0 {
		return &physical.Reading{Skipped: []physical.Skip{{Reason: physical.NotCaptured, Nodes: nodes}}}, nil, nil
	}
	layer, err := physical.Read(ctx, client, f, physical.Options{Options: options, Nodes: nodes})
	if err != nil {
		return nil, nil, err
	}
	mayTellVersion := func(s physical.Skip) bool { return s.Reason != physical.OtherVendor && s.Reason != physical.NoAddress }
	if !slices.ContainsFunc(layer.Skipped, mayTellVersion) {
		return layer, nil, nil
	}
	versions, err := survey.Firmware(ctx, client, f, options)
	return layer, versions, err
}

func (n *Node) take(hardware *physical.Node) {
	if hardware == nil {
		return
	}
	n.PSID, n.Firmware, n.Uptime = nonEmpty(hardware.PSID), &hardware.Firmware, &hardware.Uptime
	n.Product, n.Temperature, n.Fans, n.Supplies = hardware.Product, hardware.Temperature, hardware.Fans, hardware.Supplies
	if n.Product != nil && n.Product.Part != "" {
		n.Model = &n.Product.Part
	}
}

func nonEmpty(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}

func typeOf(n *fabric.Node) string {
	if n.IsHost() {
		return "adapter"
	}
	return strings.ToLower(n.Type().String())
}

// chipOf names NVIDIA's common chips, and gives any other as its vendor's and its device's ID.
func chipOf(n *fabric.Node) string {
	name := map[uint16]string{
		0x1003: "ConnectX-3", 0x1007: "ConnectX-3 Pro", 0x1011: "Connect-IB", 0x1013: "ConnectX-4", 0x1017: "ConnectX-5",
		0x1019: "ConnectX-5 Ex", 0x101b: "ConnectX-6", 0x1021: "ConnectX-7", 0x1023: "ConnectX-8",
		0xc738: "SwitchX", 0xcb20: "Switch-IB", 0xcf08: "Switch-IB 2", 0xd2f0: "Quantum", 0xd2f2: "Quantum-2", 0xd2f4: "Quantum-3",
	}[n.Info.DeviceID]
	if name == "" || n.Info.VendorID != mlnx.VendorID {
		return fmt.Sprintf("vendor %#x device %#x", n.Info.VendorID, n.Info.DeviceID)
	}
	return name
}

// sum keeps the versions of one model together.
func sum(nodes []Node) []Sum {
	keys, nodesOf := lists.GroupBy(nodes, func(n Node) [4]string { return [4]string(n.cells()) })
	slices.SortFunc(keys, func(a, b [4]string) int {
		return cmp.Or(cmp.Compare(b[0], a[0]), slices.CompareFunc(a[:], b[:], natural.Compare))
	})
	return lists.Map(keys, func(key [4]string) Sum { return Sum{nodesOf[key][0].Kind, len(nodesOf[key])} })
}
