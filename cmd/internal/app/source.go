package app

import (
	"context"
	"errors"
	"slices"

	"ibkit/fabric"
	"ibkit/internal/demo"
	"ibkit/internal/fault"
	"ibkit/internal/replay"
	"ibkit/internal/source"
	"ibkit/umad"
)

// origin is the file that a command reads in place of this machine and its fabric.
type origin struct {
	path    *string
	demo    bool
	capture *replay.Capture
}

func (e *Env) sourceOptions() []Option {
	return []Option{
		{
			Name: "from", Arg: "FILE", Extra: true, Set: Given(&e.origin.path, func(path string) (string, error) { return path, nil }),
			Help: "read a snapshot, an ibnetdiscover listing or a cache file in place of the fabric",
		},
		{Name: "demo", Extra: true, Set: Flag(&e.origin.demo), Help: "read a built-in snapshot of a simulated cluster with a few faults"},
	}
}

// Offline reports whether the command reads a file, and so must not touch this machine's devices.
func (e *Env) Offline() bool { return e.origin.path != nil || e.origin.demo }

// Capture returns what --from or --demo names, or nil if the command reads the live fabric.
func (e *Env) Capture() (*replay.Capture, error) {
	o := &e.origin
	if o.capture != nil || !e.Offline() {
		return o.capture, nil
	}
	var err error
	switch {
	case !o.demo:
		o.capture, err = e.Load(*o.path)
	case o.path != nil:
		err = Usagef("--from and --demo do not go together")
	default:
		e.Notef("this is a demonstration: a simulated cluster with planted faults, not your fabric")
		o.capture, err = demo.Load()
	}
	return o.capture, err
}

// Load opens any file that --from would take, for a command that compares two sources. The result is a
// umad.Host; DiscoverIn reads its fabric.
func (e *Env) Load(path string) (*replay.Capture, error) {
	if path == "" {
		return nil, Usagef("the name of the file is empty")
	}
	return source.Load(path)
}

// Host returns the machine whose adapters the command reads.
func (e *Env) Host() (umad.Host, error) {
	switch capture, err := e.Capture(); {
	case err != nil:
		return nil, err
	case capture == nil:
		return e.LiveHost, nil
	case capture.Machine == nil && e.command.Group == GroupHost:
		return nil, fault.New(fault.NotCaptured, "the local adapters were not captured in this file").Advise("'ibkit snapshot' keeps them")
	default:
		return capture, nil
	}
}

// DiscoverIn discovers the whole fabric of a second source, and returns it with a client for its tables
// and counters, which the caller closes. Unlike Discover it reports nothing: the gaps are in the result.
func (e *Env) DiscoverIn(ctx context.Context, capture *replay.Capture) (*fabric.Fabric, *umad.Client, error) {
	client, err := capture.Open()
	if err != nil {
		return nil, nil, err
	}
	f, err := discover(ctx, client, capture, fabric.DiscoverOptions{SkipFDR10: e.SkipFDR10})
	if err != nil {
		return nil, nil, errors.Join(err, client.Close())
	}
	return f, client, nil
}

// discover is fabric.Discover, except that the result also says what a listing or cache file does not
// hold. capture is nil on a live fabric.
func discover(ctx context.Context, client *umad.Client, capture *replay.Capture, scope fabric.DiscoverOptions) (*fabric.Fabric, error) {
	if capture == nil || capture.Fabric.Unknown == 0 {
		return fabric.Discover(ctx, client, scope)
	}
	if scope.MaxHops == 0 && (scope.From == umad.Address{} || scope.From == umad.ByPath("")) {
		return capture.Fabric, nil
	}
	f, err := fabric.Discover(ctx, client, scope)
	if err != nil {
		return nil, err
	}
	f.Unknown = capture.Fabric.Unknown
	f.Gaps = slices.DeleteFunc(f.Gaps, func(g fabric.Gap) bool { return errors.Is(g.Err, umad.ErrNotCaptured) })
	return f, nil
}
