package app

import (
	"context"

	"ibkit/fabric"
	"ibkit/internal/fault"
	"ibkit/internal/offline/source"
	"ibkit/umad"
)

// origin is the file that a command reads in place of this machine and its fabric.
type origin struct {
	path *string
	demo bool
	file *source.File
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

// Demo reports whether the command reads the built-in snapshot.
func (e *Env) Demo() bool { return e.origin.demo }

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
	if file := e.origin.file; file != nil {
		return file.Unknown()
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

// Capture returns what --from or --demo names, or nil if the command reads the live fabric.
func (e *Env) Capture() (*source.File, error) {
	o := &e.origin
	if o.file != nil || !e.Offline() {
		return o.file, nil
	}
	var err error
	switch {
	case !o.demo:
		o.file, err = e.Load(*o.path)
	case o.path != nil:
		err = Usagef("--from and --demo cannot be used together")
	default:
		e.Notef("this is a demonstration: a simulated cluster with deliberate faults, not your fabric")
		o.file, err = source.Demo()
	}
	if err != nil {
		return nil, err
	}
	o.file.Exact = !e.command.Is(Sweeps)
	watched := IsTerminal(e.Stderr) || e.Verbose > 0
	if taken := o.file.Time; watched && !o.demo && !taken.IsZero() {
		e.Notef("reading a snapshot taken at %s", taken.UTC().Format("2006-01-02 15:04:05 MST"))
	}
	return o.file, nil
}

// Load opens any file that --from would take, for a command that compares two sources.
func (e *Env) Load(path string) (file *source.File, err error) {
	switch path {
	case "":
		return nil, Usagef("the name of the file is empty")
	case "-":
		file, err = source.Read(e.Stdin, "standard input")
	default:
		file, err = source.Load(path)
	}
	if err == nil && e.command.Is(Sweeps) {
		for _, warning := range file.Warnings() {
			e.Notef("warning: %s", warning)
		}
	}
	return file, err
}

// Host returns the machine whose adapters the command reads.
func (e *Env) Host() (umad.Host, error) {
	file, err := e.Capture()
	switch {
	case err != nil:
		return nil, err
	case file == nil:
		return e.LiveHost, nil
	case file.Machine == nil && e.command.Group == GroupHost:
		return nil, fault.New(fault.NotCaptured, "the local adapters were not captured in this file").Advise("'ibkit snapshot' keeps them")
	default:
		return file, nil
	}
}

// discover is fabric.Discover for a client of this command, whether that reads the live fabric or a file.
func (e *Env) discover(ctx context.Context, client *umad.Client, scope fabric.DiscoverOptions) (*fabric.Fabric, error) {
	if file := e.origin.file; file != nil {
		return file.Discover(ctx, client, scope)
	}
	return fabric.Discover(ctx, client, scope)
}
