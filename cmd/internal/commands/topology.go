package commands

import (
	"context"
	"io"

	"ibkit/cmd/internal/app"
	"ibkit/fabric"
	"ibkit/internal/atomicfile"
	"ibkit/internal/fault"
	"ibkit/internal/tool/topology"
)

func init() { register(topologyCommand) }

func topologyCommand() *app.Command {
	form, output := "slurm", ""
	return &app.Command{
		Name:    "topology",
		Group:   app.GroupMonitor,
		Summary: "export the cabling for Slurm, Graphviz or a spreadsheet",
		Description: `Discovers the fabric and prints its cabling in a form that another program reads. The aggregation nodes
			inside switches are left out. What is down or silent at the time is missing, so add --strict where the result goes
			into a configuration.`,
		Sections: []app.Section{{Title: "Formats", Terms: []app.Term{
			{Name: "slurm", Text: `topology.conf for the topology/tree plugin. A host is the first word of its adapter's name, and appears
				once, under the switch of its first adapter. Switches with no host below them are left out.`},
			{Name: "dot", Text: "A graph for Graphviz, with a column for each tier."},
			{Name: "csv", Text: "A row for each cable, as check --plan reads it."},
		}}},
		Examples: []app.Example{
			{Args: "--strict --output /etc/slurm/topology.conf", Text: "Replace Slurm's topology, unless part of the fabric is silent."},
			{Args: "--format dot | dot -Tsvg >fabric.svg", Text: "Draw a small fabric."},
			{Args: "--format csv --output plan.csv", Text: "Keep today's cabling as the plan."},
		},
		SeeAlso: []string{"check", "ibnetdiscover"},
		Common:  "zCPtyd",
		Traits:  app.Reads | app.Sweeps | app.Names,
		Options: []app.Option{
			{Name: "format", Short: 'f', Arg: "FORMAT", Set: app.Text(&form), Help: "slurm (the default), dot or csv"},
			{Name: "output", Arg: "FILE", Set: app.Parsed(&output, fileName), Help: "replace FILE, whole or not at all, instead of printing"},
		},
		Results: []any{topology.Result{}},
		Run: func(ctx context.Context, env *app.Env, operands []string) error {
			if err := app.Operands(operands, 0, 0); err != nil {
				return err
			}
			return exportTopology(ctx, env, form, output)
		},
	}
}

func exportTopology(ctx context.Context, env *app.Env, form, output string) error {
	write := map[string]func(topology.Result, io.Writer){
		"slurm": topology.Result.WriteSlurm, "dot": topology.Result.WriteDOT, "csv": topology.Result.WriteCSV,
	}[form]
	if write == nil {
		return app.Usagef("the format is slurm, dot or csv, not %q", form)
	}
	if output != "" {
		if err := atomicfile.Check(output); err != nil {
			return err
		}
	}
	f, err := env.Discover(ctx, fabric.DiscoverOptions{})
	if err != nil {
		return err
	}
	if err := env.Strictly(); err != nil && output != "" {
		return err
	}
	result := topology.Of(f, env.Names())
	if form == "slurm" && !env.JSON {
		const advice = "have each host set its description, as rdma-ndd does, or name it in the node name map"
		if len(result.Slurm) == 0 {
			return fault.New(fault.NotFound, "no adapter on a switch names its host").Advise(advice)
		}
		if n := len(result.Unnamed); n > 0 {
			env.Warn(fault.New(fault.Incomplete, "left out %d adapter(s) that name no host, such as %s", n, result.Unnamed[0]).Advise(advice))
		}
	}
	return env.PrintTo(output, result, app.View{Text: func(w io.Writer) { write(result, w) }})
}
