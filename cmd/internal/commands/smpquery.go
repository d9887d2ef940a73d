package commands

import (
	"context"
	"io"
	"strings"

	"ibkit/cmd/internal/app"
	"ibkit/internal/classic/smpquery"
	"ibkit/internal/names/resolve"
	"ibkit/internal/text/cnum"
	"ibkit/umad/mad"
)

func init() { register(smpqueryCommand) }

func smpqueryCommand() *app.Command {
	var combined, extended bool
	return &app.Command{
		Name:     "smpquery",
		Group:    app.GroupQuery,
		Summary:  "read a subnet management attribute from a node",
		Synopsis: []string{"OPERATION ADDRESS [PORT]", "-c OPERATION LID ROUTE [PORT]"},
		Description: `Asks the node itself, not the subnet manager, so it shows the settings that are really in use. With a
directed route (-D) it needs no subnet manager at all.

PORT is 0 unless given. On an adapter that means the port by which the request arrives, and on a switch its management
port, which holds the LID, M_Key and capability masks of all the others.

On an Omni-Path port, NodeInfo, NodeDesc and PortInfo use Omni-Path's own layouts. This has not been tested on Omni-Path
hardware.`,
		Sections: []app.Section{smpqueryOperations()},
		Examples: []app.Example{
			{Args: "portinfo 3 1", Text: "The state, width and speed of port 1 of the node with LID 3."},
			{Args: "-D nodedesc 0,1", Text: "The name of the switch that local port 1 is cabled to."},
			{Args: "-c nodeinfo 6 0,12", Text: "The node behind port 12 of the switch with LID 6."},
			{Args: "pkeys node07", Text: "The partitions of a host, found by its name."},
		},
		SeeAlso: []string{"ibportstate", "saquery", "smpdump"},
		Common:  app.CommonLetters,
		Traits:  app.Classic | app.Reads | app.Names | app.OmniPath,
		Options: []app.Option{
			{Name: "combined", Short: 'c', Set: app.Flag(&combined), Help: "the address is a LID, then a directed route from there"},
			{Name: "extended", Short: 'x', Set: app.Flag(&extended), Help: "tell the port that extended speeds are understood"},
		},
		Results: smpquery.Results(),
		Run: func(ctx context.Context, env *app.Env, operands []string) error {
			if combined && len(operands) > 2 {
				operands = append([]string{operands[0], strings.Join(operands[1:3], ",")}, operands[3:]...)
			}
			if combined {
				env.Addressing = resolve.ByLIDThenPath
			}
			return smpqueryRun(ctx, env, operands, smpquery.Query{ExtendedSpeeds: extended, MKey: env.Config.MKey, Names: env.Names})
		},
	}
}

func smpqueryOperations() app.Section {
	section := app.Section{Title: "Operations, in upper or lower case", Keywords: true}
	for _, op := range smpquery.Operations() {
		name := op.Name + ", " + op.Alias
		if op.PerPort {
			name += " [PORT]"
		}
		section.Terms = append(section.Terms, app.Term{Name: name, Text: op.Summary})
	}
	return section
}

func smpqueryRun(ctx context.Context, env *app.Env, operands []string, q smpquery.Query) error {
	operands, err := classicPlace(ctx, env, operands, 1)
	if err != nil {
		return err
	}
	if err := app.Operands(operands, 2, 3); err != nil {
		return err
	}
	op, err := smpquery.Find(operands[0])
	if err == nil && len(operands) == 3 {
		q.Port, err = cnum.Parse[mad.PortNum]("port", operands[2])
	}
	if err != nil {
		return err
	}
	if q.Client, q.To, err = resolveForSMPs(ctx, env, operands[1]); err != nil {
		return err
	}
	result, err := op.Run(ctx, q)
	if result == nil {
		return err
	}
	return env.PrintPartial(result, app.View{Text: func(w io.Writer) { result.WriteText(w, env.Classic()) }}, err)
}
