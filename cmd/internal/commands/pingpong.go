package commands

import (
	"context"
	"errors"
	"io"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"

	"ibkit/cmd/internal/app"
	"ibkit/internal/classic/pingpong"
	"ibkit/internal/fault"
	"ibkit/internal/text/cnum"
	"ibkit/umad/mad"
)

func init() {
	register(
		pingpongCommand(pingpong.RC, "pdismrnlegoOPtcjNU", "test RDMA between two hosts, over a reliable connection"),
		pingpongCommand(pingpong.UC, "pdismrnlegc", "test RDMA between two hosts, over an unreliable connection"),
		pingpongCommand(pingpong.UD, "pdisrnlegc", "test RDMA between two hosts, with datagrams"),
		pingpongCommand(pingpong.SRQ, "pdismqrnlegoc", "test RDMA between two hosts, with a shared receive queue"),
	)
}

// pingpongCommand declares one of the four. letters are the options that rdma-core gives it.
func pingpongCommand(kind pingpong.Kind, letters, summary string) func() *app.Command {
	return func() *app.Command {
		options := pingpong.Defaults(kind)
		var text pingpong.Text
		siblings := []string{"ibv_rc_pingpong", "ibv_uc_pingpong", "ibv_ud_pingpong", "ibv_srq_pingpong"}
		return &app.Command{
			Name:     kind.Command(),
			Group:    app.GroupDiagnose,
			Summary:  summary,
			Synopsis: []string{"", "HOST"},
			Description: `Sends messages back and forth between two hosts, checks every byte of each, and prints the speed. Start
the server first, without HOST; it serves one client and ends. The two meet over TCP, and either may be rdma-core's.
Give both the same size, MTU and number of exchanges.

On RoCE a GID is chosen, unless -g names one. If the other end stops answering or the adapter reports a failure, the
test ends with the cause and the next step.

It needs the host's libibverbs with the adapter's provider, and the program ibkit-verbs in the same folder as ibkit.
It was tested on Soft-RoCE, and not on real hardware.`,
			Examples: []app.Example{
				{Args: "-d mlx5_0", Text: "Wait for a client."},
				{Args: "-d mlx5_0 --latency node07", Text: "Test against the server on node07, and show the spread of the round trips."},
			},
			Exits: []app.Exit{
				{Status: 0, Text: "Every message arrived whole."},
				{Status: 1, Text: "The test failed or could not start, the command line is wrong, or --help was given."},
			},
			SeeAlso:  append(slices.DeleteFunc(siblings, func(name string) bool { return name == kind.Command() }), "gids", "ibping"),
			Traits:   app.Classic,
			Statuses: &app.Statuses{Help: 1, Usage: 1, Failure: 1},
			Options: slices.DeleteFunc(pingpongOptions(&options, &text), func(o app.Option) bool {
				return !o.Extra && strings.IndexByte(letters, o.Short) < 0
			}),
			Results: []any{pingpong.Result{}},
			Run: func(ctx context.Context, env *app.Env, operands []string) error {
				if err := app.Operands(operands, 0, 1); err != nil {
					return err
				}
				if len(operands) == 1 {
					if operands[0] == "" {
						return app.Usagef("the name of the host is empty")
					}
					options.Server = operands[0]
				}
				return runPingpong(ctx, env, options, &text)
			},
		}
	}
}

func pingpongOptions(o *pingpong.Options, text *pingpong.Text) []app.Option {
	var smallest uint32
	if o.Kind == pingpong.SRQ {
		smallest = 1
	}
	options := []app.Option{
		{
			Name: "port", Short: 'p', Arg: "N", Set: app.Parsed(&o.TCPPort, app.Between[uint16](1, math.MaxUint16)),
			Help: "meet on this TCP port (default 18515)",
		},
		{Name: "ib-dev", Short: 'd', Arg: "DEVICE", Set: app.Text(&o.Device), Help: "use this device (default: the first)"},
		{
			Name: "ib-port", Short: 'i', Arg: "PORT", Set: app.Parsed(&o.Port, app.Between[uint8](1, math.MaxUint8)),
			Help: "use this port of the device (default 1)",
		},
		{
			Name: "size", Short: 's', Arg: "BYTES", Set: app.Parsed(&o.Size, app.Between(smallest, math.MaxInt32)),
			Help: "send messages of this length (default " + strconv.Itoa(int(o.Size)) + ")",
		},
		{Name: "mtu", Short: 'm', Arg: "BYTES", Set: app.Parsed(&o.MTU, parsePathMTU), Help: "use this path MTU (default 1024)"},
		{
			Name: "num-qp", Short: 'q', Arg: "N", Set: app.Parsed(&o.QueuePairs, app.Between[uint32](1, pingpong.MaxQueuePairs)),
			Help: "share the exchanges among N queue pairs (default 16)",
		},
		{
			Name: "rx-depth", Short: 'r', Arg: "N", Set: app.Parsed(&o.Depth, app.Between[uint32](1, 1<<24)),
			Help: "make the receive queue this deep (default 500)",
		},
		{
			Name: "iters", Short: 'n', Arg: "N", Set: app.Parsed(&o.Iterations, app.Between[uint32](1, math.MaxUint32)),
			Help: "make N exchanges (default 1000)",
		},
		{Name: "sl", Short: 'l', Arg: "SL", Set: app.Parsed(&o.SL, app.Between[mad.SL](0, 15)), Help: "use this service level (default 0)"},
		{Name: "events", Short: 'e', Set: app.Flag(&o.Events), Help: "sleep until each completion, instead of polling"},
		{
			Name: "gid-idx", Short: 'g', Arg: "INDEX", Set: app.Parsed(&o.GIDIndex, parseGIDIndex),
			Help: "use this local GID (default: none on InfiniBand, and a suitable one on RoCE)",
		},
		{Name: "odp", Short: 'o', Set: app.Flag(&o.OnDemand), Help: "page the buffer on demand"},
		{Name: "iodp", Short: 'O', Help: "page the whole address space on demand", Set: func(string) error {
			o.OnDemand, o.Implicit = true, true
			return nil
		}},
		{Name: "prefetch", Short: 'P', Set: app.Flag(&o.Prefetch), Help: "with -o or -O, fetch the buffer's pages first"},
		{Name: "ts", Short: 't', Set: app.Flag(&o.Timestamps), Help: "also time the receives on the adapter's clock"},
		{Name: "chk", Short: 'c', Set: app.Flag(new(bool)), Help: "check the data, which is always done"},
		{Name: "dm", Short: 'j', Set: app.Flag(&o.DeviceMemory), Help: "keep the buffer in the adapter's own memory"},
		{Name: "new_send", Short: 'N', Set: app.Flag(&o.NewSend), Help: "send through the ibv_wr interface of libibverbs"},
		{
			Name: "allow-cc-unprotected", Short: 'U', Set: app.Flag(&o.Unprotected),
			Help: "in a confidential guest, allow memory that is shared with the host",
		},
		{Name: "latency", Extra: true, Set: app.Flag(&text.Latency), Help: "add the percentiles of the round trip, which --json always has"},
		{
			Name: "timeout", Arg: "TIME", Extra: true, Set: app.Duration(&o.Timeout),
			Help: "fail if the other end is silent this long (default 10s, and 1s more for each 10 MB in flight)",
		},
		{
			Name: "wait", Arg: "TIME", Extra: true, Set: app.Duration(&o.Wait),
			Help: "as the server, fail if no client comes in this time (default: wait for ever)",
		},
	}
	for i, option := range options { // a bad value has the status of any other failure, unlike in infiniband-diags
		options[i].Set = func(value string) error {
			if err := option.Set(value); err != nil {
				return app.ExitWith(1, err)
			}
			return nil
		}
	}
	return options
}

func parsePathMTU(text string) (mad.MTU, error) {
	size, err := cnum.Parse[uint16]("MTU", text)
	for mtu := mad.MTU256; err == nil && mtu <= mad.MTU4096; mtu++ {
		if mtu.Bytes() == int(size) {
			return mtu, nil
		}
	}
	return 0, fault.New(fault.BadInput, "%q is not an MTU", text).Advise("give 256, 512, 1024, 2048 or 4096")
}

// parseGIDIndex takes -1 for no index, as rdma-core does.
func parseGIDIndex(text string) (*uint8, error) {
	if text == "-1" {
		return nil, nil
	}
	index, err := app.Between[uint8](0, math.MaxUint8)(text)
	return &index, err
}

func runPingpong(ctx context.Context, env *app.Env, options pingpong.Options, text *pingpong.Text) error {
	if err := options.Check(); err != nil {
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	companion, err := pingpong.FindCompanion(self)
	if err != nil {
		return err
	}
	result := pingpong.Run(ctx, companion, options, pingpong.Observer{
		Note: func(note string) { env.Notef("%s", note) },
		Addresses: func(r pingpong.Result) {
			if !env.JSON { // the last Print meets any error again
				_ = env.Stream(r, app.View{Text: func(w io.Writer) { text.WriteAddresses(w, r) }})
			}
		},
	}, env.Stderr)
	failure := result.Err
	if errors.Is(failure, fault.Interrupted) {
		failure = app.ExitWith(130, failure)
	}
	if result.Local == nil { // it did not begin
		return failure
	}
	return env.PrintPartial(result, app.View{Text: func(w io.Writer) { text.WriteRest(w, result) }}, failure)
}
