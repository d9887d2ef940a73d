package commands

import (
	"context"
	"fmt"
	"io"

	"ibkit/cmd/internal/app"
	"ibkit/internal/classic/ibroute"
	"ibkit/internal/names/resolve"
	"ibkit/umad/mad"
)

func init() { register(ibtracertCommand) }

type ibtracert struct {
	tracer    ibroute.Tracer
	brief     bool
	mlid      mad.LID
	pairsFile string
}

// ibtracertResult is the paths that were asked for.
type ibtracertResult struct {
	// Traces has one path for each pair of a source and a destination.
	Traces []ibroute.Trace
}

func ibtracertCommand() *app.Command {
	var c ibtracert
	return &app.Command{
		Name:     "ibtracert",
		Group:    app.GroupRoutes,
		Summary:  "show the path from one port to another",
		Synopsis: []string{"SOURCE DESTINATION", "--ports-file FILE"},
		Description: `Follows the forwarding tables from SOURCE to DESTINATION, and shows each cable on the way. Neither needs
to be the local port. It reads the tables and sends nothing along the path, and the way back may differ. A path that
breaks or loops is shown as far as it goes.

			Under adaptive routing this is one of the paths that a packet may take.`,
		Examples: []app.Example{
			{Args: "node01 node42", Text: "The path between two hosts."},
			{Args: "-f 4 16", Text: "Follow the tables towards LID 16, although it does not answer."},
			{Args: "-m 0xc000 4 16", Text: "The path that a multicast group's packets take between two members."},
		},
		SeeAlso: []string{"ibroute", "check"},
		Common:  app.CommonBut("DK"),
		Traits:  app.Classic | app.Reads | app.Names,
		Options: []app.Option{
			{Name: "force", Short: 'f', Set: app.Flag(&c.tracer.Force), Help: "continue even if an end does not answer at its LID"},
			{Name: "no_info", Short: 'n', Set: app.Flag(&c.brief), Help: "show only GUIDs and ports"},
			{
				Name: "mlid", Short: 'm', Arg: "MLID", Set: app.Parsed(&c.mlid, app.Between(mad.MinMulticastLID, mad.PermissiveLID-1)),
				Help: "follow this multicast group",
			},
			{
				Name: "ports-file", Arg: "FILE", Set: app.Text(&c.pairsFile),
				Help: "trace each pair in FILE: a source and a destination on each line",
			},
		},
		Results: []any{ibtracertResult{}},
		Run:     c.run,
	}
}

func (c *ibtracert) pairs(operands []string, mode resolve.Mode) ([]ibroute.Pair, error) {
	if c.pairsFile != "" {
		if err := app.Operands(operands, 0, 0); err != nil {
			return nil, err
		}
		return ibroute.LoadPairs(c.pairsFile, mode)
	}
	if err := app.Operands(operands, 2, 2); err != nil {
		return nil, err
	}
	pair, err := ibroute.ParsePair(operands[0], operands[1], mode)
	return []ibroute.Pair{pair}, err
}

func (c *ibtracert) run(ctx context.Context, env *app.Env, operands []string) error {
	pairs, err := c.pairs(operands, env.Addressing)
	if err != nil {
		return err
	}
	if c.tracer.Client, err = env.Client(); err != nil {
		return err
	}
	c.tracer.Names = env.Names()
	var result ibtracertResult
	var failed error
	for _, pair := range pairs {
		trace := c.trace(ctx, env, pair)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		result.Traces = append(result.Traces, trace)
		switch {
		case c.pairsFile == "":
			failed = trace.Error
		case trace.Error != nil:
			env.Warn(fmt.Errorf("%s line %d: %w", c.pairsFile, pair.Line, trace.Error))
			failed = fmt.Errorf("not every pair in %s has a path", c.pairsFile)
		}
	}
	if err := env.Print(result, app.View{Text: func(w io.Writer) {
		for _, trace := range result.Traces {
			trace.WriteText(w, c.brief, env.Verbose > 0)
		}
		if c.pairsFile != "" && failed == nil {
			fmt.Fprintf(w, "%d lid/guid pairs processed from %s\n", len(pairs), c.pairsFile)
		}
	}}); err != nil {
		return err
	}
	return failed
}

func (c *ibtracert) trace(ctx context.Context, env *app.Env, pair ibroute.Pair) ibroute.Trace {
	resolver := resolve.Resolver{Client: c.tracer.Client, Names: env.Names}
	from, err := resolver.Resolve(ctx, pair.From)
	if err != nil {
		return ibroute.Trace{Error: err}
	}
	to, err := resolver.Resolve(ctx, pair.To)
	switch {
	case err != nil:
		return ibroute.Trace{SourceLID: &from.LID, Error: err}
	case c.mlid != 0:
		return c.tracer.Multicast(ctx, c.mlid, from.LID, to.LID, env.Warn)
	}
	return c.tracer.Unicast(ctx, from.LID, to.LID)
}
