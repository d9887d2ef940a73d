package commands

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"

	"ibkit/cmd/internal/app"
	"ibkit/internal/fault"
	"ibkit/internal/tool/connect"
)

func init() { register(connectCommand) }

const (
	connectNotReached = 1
	connectUnsure     = 3
)

type connectOptions struct {
	connect.Query
	listen bool
	count  uint32
}

func connectCommand() *app.Command {
	var o connectOptions
	return &app.Command{
		Name:     "connect",
		Group:    app.GroupHost,
		Summary:  "test that an RDMA service can be reached, like nc -z",
		Synopsis: []string{"HOST:PORT", "--listen [ADDRESS:]PORT"},
		Description: `Asks the kernel's connection manager for a connection, as a client of NVMe-oF, NFS, Lustre or iSER would.
			It prints the device, the GID and the path, the time of each step, where it stopped, and what to do next. A service
			that refuses the request still counts as reached. It does not need root, and sends no data. It immediately closes
			a connection that is accepted.

			HOST is a name or an IP address on a RoCE or IPoIB network; write an IPv6 address in brackets. The addresses of a
			name are tried in turn until one reaches a listener. PORT is a number or one of the names below, and may also
			follow HOST after a space. iWARP cannot be tested, because it sends no request without a queue pair.

			With --listen it is the other end, and prints each request until it is interrupted. It has no queue pair, so
			clients other than ibkit see a refusal.`,
		Sections: []app.Section{connectPorts()},
		Examples: []app.Example{
			{Args: "storage01-ib:nvme", Text: "Can this host reach the NVMe-oF target?"},
			{Args: "--source 192.0.2.11 192.0.2.7:lustre", Text: "Test from one interface."},
			{Args: "--listen 7471", Text: "Answer tests on a host that has no service yet."},
		},
		Exits: []app.Exit{
			{Status: 0, Text: "A listener was reached. With --listen: the requests came, or it was interrupted."},
			{Status: connectNotReached, Text: "No listener was reached, or the test could not start. With --listen: the time ran out first."},
			{Status: connectUnsure, Text: "The result is not known: the refusal may come from the peer's kernel, or the device is iWARP."},
		},
		SeeAlso: []string{"gids", "resources", "reach"},
		Options: []app.Option{
			{Name: "source", Short: 's', Arg: "ADDRESS", Set: app.Parsed(&o.Source, connect.ParseSource), Help: "send from this local IP address, and so from its device"},
			{
				Name: "timeout", Short: 'w', Arg: "TIME", Set: app.Duration(&o.Timeout),
				Help: fmt.Sprintf("give up on an address after TIME (default %v); with --listen, stop after TIME", connect.DefaultTimeout),
			},
			{Name: "listen", Short: 'l', Set: app.Flag(&o.listen), Help: "answer requests, on every address unless one is given"},
			{Name: "count", Short: 'c', Arg: "N", Set: app.Parsed(&o.count, app.Between[uint32](1, math.MaxUint32)), Help: "with --listen, stop after N requests"},
		},
		Results: []any{connect.Result{}, connect.Request{}},
		Run:     o.run,
	}
}

func connectPorts() app.Section {
	section := app.Section{Title: "Ports"}
	for _, s := range connect.Services() {
		section.Terms = append(section.Terms, app.Term{Name: strings.Join(s.Names, ", "), Text: fmt.Sprintf("%d, for %s", s.Port, s.Title)})
	}
	return section
}

func (o *connectOptions) run(ctx context.Context, env *app.Env, operands []string) (err error) {
	if err := app.Operands(operands, 1, 2); err != nil {
		return err
	}
	if o.Target, err = connect.ParseTarget(operands); err != nil {
		return err
	}
	switch {
	case o.listen && o.Source.IsValid():
		return app.Usagef("--listen takes its address as ADDRESS:PORT, and no --source")
	case !o.listen && o.count > 0:
		return app.Usagef("--count needs --listen")
	case !o.listen && o.Host == "":
		return app.Usagef("%q names no host: write HOST:PORT, or add --listen", operands[0])
	}
	host, err := connect.Open(env.LiveHost)
	if err != nil {
		return err
	}
	defer host.Channel.Close()
	if o.listen {
		return o.answer(ctx, env, host)
	}
	return o.probe(ctx, env, host)
}

func (o *connectOptions) probe(ctx context.Context, env *app.Env, host connect.Host) error {
	if o.Timeout == 0 {
		o.Timeout = connect.DefaultTimeout
	}
	result, err := host.Probe(ctx, o.Query)
	if err != nil {
		return err
	}
	switch err := env.Print(result, app.View{Text: result.WriteText}); {
	case err != nil || result.Reached:
		return err
	case result.Unsure():
		return app.ExitWith(connectUnsure, nil)
	default:
		return app.ExitWith(connectNotReached, nil)
	}
}

func (o *connectOptions) answer(ctx context.Context, env *app.Env, host connect.Host) error {
	if o.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, o.Timeout)
		defer cancel()
	}
	listener, err := host.Listen(ctx, o.Target)
	if err != nil {
		return err
	}
	env.Notef("listening on %s", listener.Where)
	for came := uint32(0); o.count == 0 || came < o.count; came++ {
		request, err := listener.Answer(ctx)
		timeUp, wanted := errors.Is(err, context.DeadlineExceeded), max(o.count, 1)
		switch {
		case timeUp && came < wanted:
			return fault.New(fault.Timeout, "%d of %d requests came in %v", came, wanted, o.Timeout).
				Advise("'ibkit connect' on the other host says where its request stops")
		case timeUp, errors.Is(err, context.Canceled):
			return nil
		case err != nil:
			return err
		}
		if err := env.Stream(request, app.View{Text: request.WriteText}); err != nil {
			return err
		}
	}
	return nil
}
