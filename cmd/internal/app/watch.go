package app

import (
	"context"
	"slices"

	"ibkit/fabric"
	"ibkit/internal/fault"
	"ibkit/internal/survey/subnets"
	"ibkit/internal/survey/watch"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// WatchSource returns the fabric, or the file in its place, for watch.Rounds. It shows no progress and
// reports no gaps: they are in each round. Once a port has worked it keeps to that port, since another may be on
// another subnet.
func (e *Env) WatchSource() (watch.Source, error) {
	file, err := e.Capture()
	if err == nil {
		err = e.ReadKeys()
	}
	var kept *umad.LocalPort
	source := e.sourceThrough(func() (*umad.Client, error) {
		if kept != nil {
			return e.reopen(*kept)
		}
		client, err := e.Open()
		if err == nil && client.Port().State == mad.PortActive {
			kept = new(client.Port())
		}
		return client, err
	})
	source.Recorded = file != nil
	return source, err
}

// reopen goes by the port's GUID unless its adapter was named, since a driver that is loaded again may deal out other names.
func (e *Env) reopen(port umad.LocalPort) (*umad.Client, error) {
	if e.Config.Device != "" || e.Offline() || port.GID.GUID() == 0 {
		return e.openPort(port)
	}
	return e.openBest(func(p umad.LocalPort) bool { return p.GID.GUID() == port.GID.GUID() }, port)
}

// openBest opens the best of the wanted ports, whatever they are called by now.
func (e *Env) openBest(wanted func(umad.LocalPort) bool, was umad.LocalPort) (*umad.Client, error) {
	ports, err := umad.Ports(e.LiveHost)
	if err != nil {
		return nil, err
	}
	best := slices.IndexFunc(ports, wanted)
	if best < 0 {
		return nil, fault.New(fault.NoAdapter, "%s, with GUID %s, is gone", was, was.GID.GUID()).
			Advise("check whether its driver is loaded; if the adapter was replaced, start the command again")
	}
	return e.openPort(ports[best])
}

func (e *Env) sourceThrough(open func() (*umad.Client, error)) watch.Source {
	options := fabric.Options{Window: int(e.window)}
	return watch.Source{
		Open: open, Options: options,
		Discover: func(ctx context.Context, client *umad.Client) (*fabric.Fabric, error) {
			return e.discover(ctx, client, fabric.DiscoverOptions{Options: options, SkipFDR10: e.SkipFDR10})
		},
	}
}

// WatchedSubnet is one fabric of this host, for a monitor.
type WatchedSubnet struct {
	subnets.Subnet
	Source watch.Source // through the best of the subnet's ports at the time
}

// WatchSubnets returns a function that returns the fabrics of this host that have come up since it was last called.
// Their sources may be used side by side.
func (e *Env) WatchSubnets() func(context.Context) ([]WatchedSubnet, error) {
	tracker := &subnets.Tracker{Host: e.LiveHost, Discover: e.discoverThrough}
	return func(ctx context.Context) ([]WatchedSubnet, error) {
		found, err := tracker.Update(ctx)
		var watched []WatchedSubnet
		for _, s := range found {
			leadsThere := func(p umad.LocalPort) bool { return tracker.NameOf(p) == s.Name }
			open := func() (*umad.Client, error) { return e.openBest(leadsThere, s.Ports[0]) }
			watched = append(watched, WatchedSubnet{s, e.sourceThrough(open)})
		}
		return watched, err
	}
}
