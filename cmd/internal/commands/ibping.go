package commands

import (
	"context"
	"io"
	"math"
	"time"

	"ibkit/cmd/internal/app"
	"ibkit/internal/classic/ibping"
	"ibkit/umad"
	"ibkit/umad/mad"
)

func init() { register(ibpingCommand) }

const ibpingUnanswered = 1

func ibpingCommand() *app.Command {
	var (
		role         = ibpingRole{oui: ibping.DefaultOUI}
		count uint64 = math.MaxUint64
		flood bool
	)
	return &app.Command{
		Name:     "ibping",
		Group:    app.GroupDiagnose,
		Summary:  "test that a host answers over InfiniBand, and how fast",
		Synopsis: []string{"ADDRESS", "-S"},
		Description: `Sends a probe each second to a server on another host, prints the time that each answer took, and ends
with a summary when the count is reached or it is interrupted. It needs no IP addresses.

Start the server first, with -S, on the port that is to answer; rdma-core's server and client work with these too. A probe
is a management packet that passes through both kernels, so its time is much longer than the fabric's latency. A lost
probe is not sent again.`,
		Examples: []app.Example{
			{Args: "-S -C mlx5_1", Text: "Serve on the second adapter."},
			{Args: "-c 3 node07", Text: "Three probes to a host, found by its description."},
			{Args: "-f -c 10000 12", Text: "Look for loss on the way to LID 12."},
		},
		Exits: []app.Exit{
			{Status: 0, Text: "At least one probe was answered, or the server was interrupted."},
			{Status: ibpingUnanswered, Text: "No probe was answered."},
		},
		SeeAlso: []string{"ibsysstat", "ibtracert"},
		Common:  app.CommonBut("DKy"),
		Traits:  app.Classic | app.Endless,
		Options: append([]app.Option{
			{Name: "count", Short: 'c', Arg: "N", Set: app.Number(&count), Help: "stop after N probes"},
			{
				Name: "flood", Short: 'f', Set: app.Flag(&flood),
				Help: "send each probe as soon as the last has ended, and print only the summary",
			},
		}, role.options()...),
		Results: []any{ibping.Probe{}, ibping.Statistics{}, ibping.Served{}},
		Run: func(ctx context.Context, env *app.Env, operands []string) error {
			if role.server {
				return role.serve(ctx, env, operands, ibping.ServePing)
			}
			if err := app.Operands(operands, 1, 1); err != nil {
				return err
			}
			target, err := role.target(ctx, env, operands[0])
			if err != nil {
				return err
			}
			return ibpingRun(ctx, env, target, count, flood)
		},
	}
}

func ibpingRun(ctx context.Context, env *app.Env, target ibping.Target, count uint64, flood bool) error {
	interval, report := time.Second, func(p ibping.Probe) error {
		if p.Error != nil {
			env.Notef("probe %d: %v", p.Sequence, p.Error)
		}
		return env.Stream(p, app.View{Text: func(w io.Writer) { p.WriteText(w, target.To) }})
	}
	if flood {
		interval, report = 0, func(ibping.Probe) error { return nil }
	}
	stats, err := target.Ping(ctx, count, interval, report)
	printErr := env.Stream(stats, app.View{Text: func(w io.Writer) { stats.WriteText(w, target.To) }})
	if err == nil {
		err = printErr
	}
	if err == nil && stats.Received == 0 && stats.Error != nil {
		return app.ExitWith(ibpingUnanswered, stats.Error)
	}
	return err
}

// ibpingRole is what ibping and ibsysstat share: being a client or a server, under an OUI.
type ibpingRole struct {
	server bool
	oui    mad.OUI
}

func (r *ibpingRole) options() []app.Option {
	return []app.Option{
		{
			Name: "oui", Short: 'o', Arg: "N", Set: app.Parsed(&r.oui, app.Between[mad.OUI](1, 1<<24-1)),
			Help: "use this vendor number, at both ends (default 0x001405)",
		},
		{Name: "Server", Short: 'S', Set: app.Flag(&r.server), Help: "be the server, until interrupted; -v or --json reports each request"},
	}
}

func (r *ibpingRole) target(ctx context.Context, env *app.Env, address string) (ibping.Target, error) {
	client, to, err := env.Resolve(ctx, address)
	return ibping.Target{Client: client, To: to, OUI: r.oui}, err
}

// ibpingServer is ibping.ServePing or ibping.ServeSysstat.
type ibpingServer func(context.Context, *umad.Client, mad.OUI, func(ibping.Served)) error

func (r *ibpingRole) serve(ctx context.Context, env *app.Env, operands []string, serve ibpingServer) error {
	if err := app.Operands(operands, 0, 0); err != nil {
		return err
	}
	client, err := env.Client()
	if err != nil {
		return err
	}
	err = serve(ctx, client, r.oui, func(s ibping.Served) {
		if env.Verbose > 0 {
			env.Notef("%s from LID %d", s.Operation, s.LID)
		}
		_ = env.Stream(s, app.View{}) // clients are served even when nobody reads the log
	})
	if ctx.Err() != nil {
		return nil // that is how a server ends
	}
	return err
}
