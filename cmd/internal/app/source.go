package app

import (
	"context"
	"errors"
	"slices"

	"ibkit/fabric"
	"ibkit/internal/fault"
	"ibkit/internal/offline/demo"
	"ibkit/internal/offline/ibcache"
	"ibkit/internal/offline/replay"
	"ibkit/internal/offline/source"
	"ibkit/umad"
	"ibkit/umad/mad"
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

// HideKeys keeps the zeros that a file has in place of keys from being shown as keys. Only a command that sets
// ShowKeys itself need call it.
func (e *Env) HideKeys() {
	if e.ShowKeys && e.Offline() {
		e.ShowKeys = false
		e.Notef("warning: no keys are read from a file, so none can be shown")
	}
}

// Unknown comes after Client, and returns what the file of --from does not say.
func (e *Env) Unknown() fabric.Unknown {
	if c := e.origin.capture; c != nil && c.Fabric != nil {
		return c.Fabric.Unknown
	}
	return 0
}

// Require fails if the command reads a file in which any of the things is unknown. lack begins the message,
// as in "the routes were".
func (e *Env) Require(things fabric.Unknown, lack, advice string) error {
	if _, err := e.Capture(); err != nil || !e.Unknown().Has(things) {
		return err
	}
	return fault.New(fault.NotCaptured, "%s not captured in this file", lack).Advise("%s", advice)
}

// noteStandIns warns of the two stand-ins that a sweep cannot do without.
func (e *Env) noteStandIns(f *fabric.Fabric) {
	if f.Unknown.Has(fabric.UnknownIdentity) {
		e.Notef("warning: a --ports report has no node GUIDs; where a node needs one, its lowest port GUID stands in")
	}
	if !f.Unknown.Has(fabric.UnknownFDR10) {
		return
	}
	for a, b := range f.Links() {
		if a.Link().Speed == mad.QDR && a.Node.Info.HasMlnxExtPortInfo() && b.Node.Info.HasMlnxExtPortInfo() {
			e.Notef("warning: a cache file does not tell QDR from FDR10, and shows both as QDR")
			return
		}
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
func (e *Env) Load(path string) (capture *replay.Capture, err error) {
	switch path {
	case "":
		return nil, Usagef("the name of the file is empty")
	case "-":
		capture, err = source.Read(e.Stdin, "standard input")
	default:
		capture, err = source.Load(path)
	}
	if err == nil && capture.Fabric != nil && e.command.Is(Sweeps) {
		e.noteStandIns(capture.Fabric)
	}
	return capture, err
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
		capture.Fabric.Gaps = ibcache.Gaps(capture.Fabric) // a file that was packed as a snapshot has lost them
		return capture.Fabric, nil
	}
	f, err := fabric.Discover(ctx, client, scope)
	if err != nil {
		return nil, err
	}
	f.Unknown = capture.Fabric.Unknown
	for p := range f.Ports() { // discovery asks for FDR10 only of models that it knows to have it
		if listed := capture.Fabric.PortByGUID(p.GUID); listed != nil && listed.Node.Port(p.Number) != nil {
			p.Vendor = listed.Node.Port(p.Number).Vendor
		}
	}
	f.Gaps = slices.DeleteFunc(f.Gaps, func(g fabric.Gap) bool { return g.Node != nil && errors.Is(g.Err, umad.ErrNotCaptured) })
	return f, nil
}
