package app

import (
	"context"
	"fmt"
	"os"
	"strings"

	"ibkit/fabric"
	"ibkit/internal/fault"
	"ibkit/internal/sweep"
	"ibkit/umad"
)

func (e *Env) sweepOptions(c *Command) []Option {
	return []Option{
		{
			Name: "outstanding_smps", Short: 'o', Arg: "N", Extra: !strings.Contains(c.Common, "o"), Set: Number(&e.window),
			Help: fmt.Sprintf("keep up to N subnet management packets (SMPs) unanswered at a time; "+
				"N is at most %d (default: 8 to 16, and fewer if packets are lost)", sweep.MaxWindow),
		},
		{Name: "strict", Extra: true, Set: Flag(&e.strict), Help: "fail if any part of the fabric could not be read"},
	}
}

// SweepOptions returns the options for any sweep: the window of -o, and progress on a terminal. Pass the
// gaps of the sweep to ReportGaps.
func (e *Env) SweepOptions() fabric.Options {
	options := fabric.Options{Window: int(e.window)}
	if IsTerminal(e.Stderr) && os.Getenv("TERM") != "dumb" {
		options.Progress = e.showProgress
	}
	return options
}

// DiscoverQuietly is Discover for a command whose result tells of gaps and duplicate GUIDs itself.
func (e *Env) DiscoverQuietly(ctx context.Context, scope fabric.DiscoverOptions) (*fabric.Fabric, error) {
	client, err := e.Client()
	if err != nil {
		return nil, err
	}
	scope.Options, scope.SkipFDR10 = e.SweepOptions(), e.SkipFDR10
	return e.discover(ctx, client, scope)
}

// Discover opens the client and discovers the fabric, or the part that scope's From and MaxHops select. It
// reports gaps and duplicate GUIDs.
func (e *Env) Discover(ctx context.Context, scope fabric.DiscoverOptions) (*fabric.Fabric, error) {
	f, err := e.DiscoverQuietly(ctx, scope)
	if err != nil {
		return nil, err
	}
	// Monitors take the success of a classic command to mean that the fabric was seen.
	startsHere := scope.From == umad.Address{}
	if err := e.LocalPortDown(f); err != nil && startsHere && e.command.Is(Classic) {
		return nil, err
	}
	e.ReportGaps(f.Gaps)
	for _, duplicate := range f.Duplicates() {
		e.WarnOfFabric(fault.New(fault.Ambiguous, "%s", duplicate).
			Advise("give each device a GUID of its own; a subnet manager uses at most one of them"))
	}
	return f, nil
}

// DiscoverAll is Discover for a command that has nothing to show if the local port is down.
func (e *Env) DiscoverAll(ctx context.Context) (*fabric.Fabric, error) {
	f, err := e.Discover(ctx, fabric.DiscoverOptions{})
	if err != nil {
		return nil, err
	}
	return f, e.LocalPortDown(f)
}

// LocalPortDown fails if the port from which f was discovered has no link, so that f holds nothing of the fabric.
func (e *Env) LocalPortDown(f *fabric.Fabric) error { return f.StartIsDown(e.client.Port()) }
