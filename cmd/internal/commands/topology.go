package commands

import (
	"context"
	"io"
	"strings"

	"ibkit/cmd/internal/app"
	"ibkit/fabric"
	"ibkit/internal/fault"
	"ibkit/internal/guard/replace"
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
			inside switches are left out, and what is down or silent at the time is missing.

			Without --force, --output writes nothing if part of the fabric or of the node name map could not be read, or if
			the old file would lose more than a tenth of its hosts or cables. It replaces only a file of the same format.`,
		Sections: []app.Section{{Title: "Formats", Terms: []app.Term{
			{Name: "slurm", Text: `topology.conf for the topology/tree plugin. A host is the first word of its adapter's name, and appears
				once, under the switch of its first adapter. Switches with no host below them are left out.`},
			{Name: "dot", Text: "A graph for Graphviz, with a column for each tier."},
			{Name: "csv", Text: "A row for each cable, as check --plan reads it."},
		}}},
		Examples: []app.Example{
			{Args: "--output /etc/slurm/topology.conf", Text: "Replace Slurm's topology, unless part of the fabric is silent or gone."},
			{Args: "--format dot | dot -Tsvg >fabric.svg", Text: "Draw a small fabric."},
			{Args: "--format csv --output plan.csv", Text: "Keep today's cabling as the plan."},
		},
		SeeAlso: []string{"check", "ibnetdiscover"},
		Common:  "zCPtyd",
		Traits:  app.Reads | app.Sweeps | app.Names | app.Records,
		Options: []app.Option{
			{Name: "format", Short: 'f', Arg: "FORMAT", Set: app.Text(&form), Help: "slurm (the default), dot or csv"},
			{
				Name: "output", Arg: "FILE", Set: app.Parsed(&output, fileName),
				Help: "replace FILE, whole or not at all, instead of printing",
			},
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

type topologyFormat struct {
	kind  replace.Kind
	write func(topology.Result, io.Writer)
}

func exportTopology(ctx context.Context, env *app.Env, form, output string) error {
	format, known := map[string]topologyFormat{
		"slurm": {replace.Slurm, topology.Result.WriteSlurm},
		"dot":   {replace.DOT, topology.Result.WriteDOT},
		"csv":   {replace.CSV, topology.Result.WriteCSV},
	}[form]
	if !known {
		return app.Usagef("the format is slurm, dot or csv, not %q", form)
	}
	if env.JSON {
		format.kind = replace.Cabling
	}
	if err := env.CheckOutput(output, format.kind); err != nil {
		return err
	}
	f, err := env.Discover(ctx, fabric.DiscoverOptions{})
	if err != nil {
		return err
	}
	if err := env.LocalPortDown(f); err != nil {
		return err
	}
	result := topology.Of(f, env.Names())
	if form == "slurm" && !env.JSON {
		if err := checkSlurmHosts(env, result); err != nil {
			return err
		}
	}
	if err := env.AllowWhole(output, format.kind, replace.Contents{Fabric: f, Names: env.Names(), Hosts: result.Hosts()}); err != nil {
		return err
	}
	return env.PrintTo(output, result, app.View{Text: func(w io.Writer) { format.write(result, w) }})
}

func checkSlurmHosts(env *app.Env, result topology.Result) error {
	const advice = "have each host set its description, as rdma-ndd does, or name it in the node name map"
	if len(result.Slurm) == 0 {
		return fault.New(fault.NotFound, "no adapter on a switch names its host").Advise(advice)
	}
	if n := len(result.Unnamed); n > 0 {
		env.Warn(fault.New(fault.Incomplete, "left out %d adapter(s) that name no host, such as %s", n, result.Unnamed[0]).Advise(advice))
	}
	for _, hosts := range result.Namesakes {
		env.Warn(fault.New(fault.Ambiguous, "%s differ only in their domain, so each keeps it", strings.Join(hosts, " and ")).
			Advise("if Slurm calls them something else, or they are one host, name their adapters in the node name map"))
	}
	return nil
}
