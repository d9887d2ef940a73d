package app

import (
	"context"

	"ibkit/fabric"
	"ibkit/internal/survey/watch"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// WatchSource returns the fabric, or the file in its place, for watch.Rounds. It shows no progress and
// reports no gaps: they are in each round.
func (e *Env) WatchSource() (watch.Source, error) {
	file, err := e.Capture()
	options := fabric.Options{Window: int(e.window)}
	return watch.Source{
		Open: e.Open, Recorded: file != nil, Options: options,
		Discover: func(ctx context.Context, client *umad.Client) (*fabric.Fabric, error) {
			// Once a port has worked, keep to it: another adapter may be on another subnet.
			if port := client.Port(); port.State == mad.PortActive {
				e.Config.Device, e.Config.Port = port.Device, port.Number
			}
			return e.discover(ctx, client, fabric.DiscoverOptions{Options: options, SkipFDR10: e.SkipFDR10})
		},
	}, err
}
