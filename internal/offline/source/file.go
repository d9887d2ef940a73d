package source

import (
	"context"
	"errors"
	"slices"

	"ibkit/fabric"
	"ibkit/internal/fault"
	"ibkit/internal/offline/demo"
	"ibkit/internal/offline/ibcache"
	"ibkit/internal/offline/replay"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// Kind is the format of a file.
type Kind uint8

// The kinds.
const (
	Snapshot Kind = iota + 1
	Listing       // a text of any [listing.Kind]; from a folder of OpenSM's dumps, with routes
	Cache         // of ibnetdiscover --cache
)

// File is an opened file that stands in for a fabric. It is a [umad.Host].
type File struct {
	*replay.Capture
	Name string // for messages
	Kind Kind
}

// Demo returns the built-in snapshot.
func Demo() (*File, error) {
	capture, err := demo.Load()
	if err != nil {
		return nil, err
	}
	return &File{Capture: capture, Name: "the demonstration", Kind: Snapshot}, nil
}

// Unknown returns what the file does not say of its fabric.
func (f *File) Unknown() fabric.Unknown {
	if f.Fabric == nil {
		return 0
	}
	return f.Fabric.Unknown
}

// HasRoutes reports whether the file holds the unicast table of any switch.
func (f *File) HasRoutes() bool {
	return f.Fabric != nil && slices.ContainsFunc(f.Fabric.Nodes, hasTable)
}

func hasTable(n *fabric.Node) bool { return n.Unicast != nil }

// Warnings words the stand-ins that a sweep of this file cannot do without.
func (f *File) Warnings() (warnings []string) {
	switch {
	case f.Unknown().Has(fabric.UnknownGUIDs):
		warnings = append(warnings, "this file has no GUIDs; those that are shown are made from the names of its nodes")
	case f.Unknown().Has(fabric.UnknownIdentity):
		warnings = append(warnings, "this listing has no node GUIDs; where a node needs one, its lowest port GUID stands in")
	}
	if !f.Unknown().Has(fabric.UnknownFDR10) {
		return warnings
	}
	for a, b := range f.Fabric.Links() {
		if a.Link().Speed == mad.QDR && a.Node.Info.HasMlnxExtPortInfo() && b.Node.Info.HasMlnxExtPortInfo() {
			return append(warnings, "a cache file does not tell QDR from FDR10, and shows both as QDR")
		}
	}
	return warnings
}

// Discover is [fabric.Discover] for a client that was opened on the file. The result also says what a listing or
// cache file does not hold.
func (f *File) Discover(ctx context.Context, client *umad.Client, scope fabric.DiscoverOptions) (*fabric.Fabric, error) {
	if f.Unknown() == 0 {
		return fabric.Discover(ctx, client, scope)
	}
	fromStart := scope.From == umad.Address{} || scope.From == umad.ByPath("")
	if fromStart && scope.MaxHops == 0 {
		return f.asListed(), nil
	}
	part, err := fabric.Discover(ctx, client, scope)
	if err != nil {
		return nil, err
	}
	part.Unknown = f.Unknown()
	for p := range part.Ports() { // discovery asks for FDR10 only of models that it knows to have it
		if listed := f.Fabric.PortByGUID(p.GUID); listed != nil && listed.Node.Port(p.Number) != nil {
			p.Vendor = listed.Node.Port(p.Number).Vendor
		}
	}
	part.Gaps = slices.DeleteFunc(part.Gaps, func(g fabric.Gap) bool { return g.Node != nil && g.NotCaptured() })
	return part, nil
}

// asListed returns the graph of a listing or cache file, which needs no discovery.
func (f *File) asListed() *fabric.Fabric {
	f.Fabric.Gaps = ibcache.Gaps(f.Fabric) // a file that was packed as a snapshot has lost them
	return f.Fabric
}

// Graph returns the file's whole fabric, with its gaps.
func (f *File) Graph(ctx context.Context, skipFDR10 bool) (*fabric.Fabric, error) {
	if f.Unknown() != 0 {
		return f.asListed(), nil
	}
	graph, client, err := f.AtLastSample(ctx, skipFDR10)
	if err != nil {
		return nil, err
	}
	return graph, client.Close()
}

// AtLastSample returns the file's whole fabric, and a client that answers as the fabric did when the counters were last
// read. The caller closes the client.
func (f *File) AtLastSample(ctx context.Context, skipFDR10 bool) (*fabric.Fabric, *umad.Client, error) {
	client, err := f.Open()
	if err != nil {
		return nil, nil, err
	}
	graph, err := f.Discover(ctx, client, fabric.DiscoverOptions{SkipFDR10: skipFDR10})
	for sample := 1; sample < f.Samples && err == nil; sample++ {
		err = client.Wait(ctx, 0)
	}
	if err != nil {
		return nil, nil, errors.Join(err, client.Close())
	}
	return graph, client, nil
}

// LastCounters returns the file's whole fabric, and the counters with which the file ends.
func (f *File) LastCounters(ctx context.Context, skipFDR10 bool) (*fabric.Fabric, *fabric.Reading, error) {
	if f.Samples == 0 || f.Fabric == nil {
		return nil, nil, fault.New(fault.NotCaptured, "%s holds no counters", f.Name).
			Advise("--since needs a file from 'ibkit snapshot'; --plan compares the cables of any file")
	}
	graph, client, err := f.AtLastSample(ctx, skipFDR10)
	if err != nil {
		return nil, nil, err
	}
	defer client.Close()
	reading, err := new(fabric.CounterReader).Read(ctx, client, graph.CounterPorts())
	return graph, reading, err
}

// Routed returns the file's whole fabric, with the forwarding tables and the last counters if it has them.
func (f *File) Routed(ctx context.Context, skipFDR10 bool) (*fabric.Fabric, *fabric.Reading, error) {
	if f.Samples == 0 {
		graph, err := f.Graph(ctx, skipFDR10)
		return graph, nil, err
	}
	graph, counters, err := f.LastCounters(ctx, skipFDR10)
	if err != nil {
		return nil, nil, err
	}
	client, err := f.Open()
	if err != nil {
		return nil, nil, err
	}
	defer client.Close()
	_, err = fabric.ReadUnicast(ctx, client, graph.Switches(), fabric.TableOptions{})
	return graph, counters, err
}
