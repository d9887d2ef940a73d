package app

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"ibkit/internal/guard"
	"ibkit/internal/names/namemap"
	"ibkit/internal/names/resolve"
	"ibkit/internal/offline/replay"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// System is the world outside the program. Tests supply their own.
type System struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	Root           string    // where etc/ is
	LiveHost       umad.Host // use Env.Host
	OwnProcess     bool      // nothing else runs in this process, so the command may tune the runtime
}

// Env is what a running command has: the system, the shared options, and ways to reach the fabric and
// to print.
type Env struct {
	System
	Config     umad.Config
	Addressing resolve.Mode
	// AdapterPort, unless it is 0, tells Resolve which port of an adapter a name means.
	AdapterPort mad.PortNum

	JSON, Table    bool
	DryRun, Force  bool
	ShowKeys       bool
	Verbose, Debug int
	SkipFDR10      bool // MLX_EPI=false

	command       *Command
	help, version bool
	showErrors    bool
	nameMapFile   string
	names         namemap.Map
	namesFailed   bool // some or all of the map could not be read
	namesRead     bool
	client        *umad.Client
	origin        origin
	keys          keySource
	typedPort     bool                   // -C or -P was given
	subnet        atomic.Pointer[string] // the name of the one that OnSubnet works on

	window   uint32
	strict   bool
	gaps     int // reported so far
	progress progressLine

	out      *bufio.Writer
	printed  atomic.Bool // a JSON document is out, so a failure must not add a second
	stderrMu sync.Mutex

	changesFabric atomic.Bool // Config.Writable, for another goroutine
	interrupted   func() bool // nil while the command is not running
}

// Client returns a client that sends only queries. It is closed when the command ends.
func (e *Env) Client() (*umad.Client, error) {
	if e.client != nil {
		return e.client, nil
	}
	var err error
	e.client, err = e.Open()
	return e.client, err
}

// Open returns a new client, which the caller closes. It is for commands that outlive an adapter.
func (e *Env) Open() (*umad.Client, error) { return e.open(e.Config) }

func (e *Env) open(config umad.Config) (*umad.Client, error) {
	host, err := e.Host()
	if err != nil {
		return nil, err
	}
	config, err = e.withKeys(config)
	if err != nil {
		return nil, err
	}
	if file := e.origin.file; file != nil {
		config = file.Configure(config)
	}
	config.OmniPath = e.command.Is(OmniPath)
	if e.showErrors || e.Debug > 0 {
		config.Trace = e.trace
	}
	return umad.Open(host, config)
}

// AllowWrites comes before Client in a command that has been asked to change something. It refuses to
// guess between subnets. Under --dry-run the client still sends only queries.
func (e *Env) AllowWrites(ctx context.Context) error {
	if e.client != nil {
		panic("app: AllowWrites comes before Client")
	}
	if e.Offline() && !e.DryRun {
		return replay.ReadOnly()
	}
	e.Config.Writable = !e.DryRun
	e.changesFabric.Store(!e.DryRun)
	if e.Config.Device != "" || e.Force || e.Offline() {
		return nil
	}
	host, err := e.Host()
	if err != nil {
		return err
	}
	config, err := e.withKeys(e.Config)
	if err != nil {
		return err
	}
	return e.Refuse(guard.OneSubnet(ctx, host, config))
}

// Refuse passes on a guard's verdict, except that --force overrides a refusal and --dry-run only
// reports it.
func (e *Env) Refuse(verdict error) error {
	switch {
	case !errors.Is(verdict, umad.ErrRefused):
		return verdict
	case e.Force:
		return nil
	case e.DryRun:
		e.Warn(fmt.Errorf("this would be refused: %w", verdict))
		return nil
	}
	return verdict
}

// Resolve opens the client and returns it with the address that text means under -L, -D or -G.
// Check the other operands first, so that nothing is sent for a bad command line.
func (e *Env) Resolve(ctx context.Context, text string) (*umad.Client, umad.Address, error) {
	target, err := resolve.Parse(text, e.Addressing)
	if err != nil {
		return nil, umad.Address{}, err
	}
	client, err := e.Client()
	if err != nil {
		return nil, umad.Address{}, err
	}
	address, err := resolve.Resolver{Client: client, Names: e.Names, Port: e.AdapterPort}.Resolve(ctx, target)
	return client, address, err
}

// ResolveToWrite is AllowWrites and then Resolve, but sends nothing if the address is malformed.
func (e *Env) ResolveToWrite(ctx context.Context, text string) (*umad.Client, umad.Address, error) {
	_, err := resolve.Parse(text, e.Addressing)
	if err == nil {
		err = e.AllowWrites(ctx)
	}
	if err != nil {
		return nil, umad.Address{}, err
	}
	return e.Resolve(ctx, text)
}

func (e *Env) trace(r umad.Request, took time.Duration, err error) {
	took = took.Round(time.Microsecond)
	switch {
	case err != nil:
		e.Notef("%s, modifier %#x: %v after %s", r, r.Modifier, err, took)
	case e.Debug > 0:
		e.Notef("%s, modifier %#x: answered in %s", r, r.Modifier, took)
	}
}
