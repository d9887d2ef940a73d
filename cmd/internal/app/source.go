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

// hideKeys keeps the zeros that a file has in place of keys from being shown as keys.
func (e *Env) hideKeys() {
	if e.ShowKeys && e.Offline() {
		e.ShowKeys = false
		e.Notef("warning: no keys are read from a file, so none can be shown")
	}
}

// NoteStandIns comes after Client in a command that prints node records. A listing must answer for those,
// since names are looked up in them.
func (e *Env) NoteStandIns() {
	switch c := e.origin.capture; {
	case c == nil:
	case c.Fabric.Unknown.Has(fabric.UnknownIdentity):
		e.Notef("warning: a --ports report has only LIDs, port GUIDs and descriptions; ignore the rest of a node's record")
	case c.Fabric.Unknown.Has(fabric.UnknownSettings):
		e.Notef("warning: a listing has no partition_cap or revision; ignore them in a node's record")
	}
}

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
	if err != nil {
		return nil, err
	}
	o.capture.Exact = !e.command.Is(Sweeps)
	if taken := o.capture.Time; !o.demo && !taken.IsZero() && (IsTerminal(e.Stderr) || e.Verbose > 0) {
		e.Notef("reading a snapshot taken at %s", taken.UTC().Format("2006-01-02 15:04:05 MST"))
	}
	return o.capture, nil
}

// Load opens any file that --from would take, for a command that compares two sources. The result is a
// umad.Host; DiscoverIn reads its fabric.
func (e *Env) Load(path string) (*replay.Capture, error) {
	switch path {
	case "":
		return nil, Usagef("the name of the file is empty")
	case "-":
		return source.Read(e.Stdin, "standard input")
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
