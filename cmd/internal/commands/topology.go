package commands

import (
	"context"
	"io"
	"strings"

	"ibkit/cmd/internal/app"
	"ibkit/internal/fault"
	"ibkit/internal/guard/replace"
	"ibkit/internal/names/hostlist"
	"ibkit/internal/text/words"
	"ibkit/internal/tool/topology"
)

func init() { register(topologyCommand) }

type topologyRun struct {
	form, output string
	options      topology.Options
}

func topologyCommand() *app.Command {
	r := &topologyRun{form: "slurm"}
	return &app.Command{
		Name:    "topology",
		Group:   app.GroupMonitor,
		Summary: "export the cabling for Slurm, Kubernetes, Graphviz or a spreadsheet",
		Description: `Discovers the fabric and prints its cabling in a form that another program reads. The aggregation nodes
inside switches are left out, and so are links that are down and nodes that do not answer.

Without --force, --output writes nothing if part of the fabric or of the node name map could not be read, or if the old
file would lose more than a tenth of its hosts or cables. It replaces only a file of the same format.`,
		Sections: []app.Section{{Title: "Formats", Terms: []app.Term{
			{Name: "slurm", Text: `topology.conf for the topology/tree plugin. A host is the first word of its adapter's name, and appears
				once, under the switch of its first adapter. Switches with no host below them are left out, and the first of the
				upper switches with the same children stands for all of them.`},
			{Name: "slurm-block", Text: "topology.conf for the topology/block plugin, with a block for each leaf."},
			{Name: "slurm-yaml", Text: "topology.yaml, with the tree as the default topology ib-tree, and the blocks as ib-block."},
			{Name: "kubernetes", Text: "A line for each host, with a label for each tier, as 'kubectl label node' takes it."},
			{Name: "dot", Text: "A graph for Graphviz, with a column for each tier."},
			{Name: "csv", Text: "A row for each cable, as check --plan reads it."},
		}}},
		Examples: []app.Example{
			{
				Args: `--hosts "$(sinfo -ho %N)" --output /etc/slurm/topology.conf`,
				Text: "Replace Slurm's topology, unless part of the fabric is missing or does not answer.",
			},
			{Args: "--format kubernetes | xargs -L1 kubectl label --overwrite node", Text: "Label the nodes of a Kubernetes cluster."},
			{Args: "--format dot | dot -Tsvg >fabric.svg", Text: "Draw a small fabric."},
			{Args: "--format csv --output plan.csv", Text: "Keep today's cabling as the plan."},
		},
		SeeAlso: []string{"check", "ibnetdiscover"},
		Common:  "zCPtyd",
		Traits:  app.Reads | app.Sweeps | app.Names | app.Records,
		Options: []app.Option{
			{Name: "format", Short: 'f', Arg: "FORMAT", Set: app.Text(&r.form), Help: topologyForms},
			{
				Name: "output", Arg: "FILE", Set: app.Parsed(&r.output, fileName),
				Help: "write to FILE instead of printing; it is replaced completely or not at all",
			},
			{Name: "hosts", Arg: "LIST", Set: addHosts(&r.options.Hosts), Help: "list only the scheduler's nodes, such as 'gpu[001-064]'"},
			{Name: "no-merge", Set: app.Flag(&r.options.NoMerge), Help: "list every upper switch, even if others have the same children"},
			{
				Name: "block-sizes", Arg: "LIST", Set: app.Parsed(&r.options.BlockSizes, topology.ParseBlockSizes),
				Help: "write Slurm's sizes of blocks, such as 16,64",
			},
		},
		Results: []any{topology.Result{}},
		Run:     r.run,
	}
}

// addHosts reads an option that lists hosts, and that may be given several times.
func addHosts(hosts *[]string) func(string) error {
	return func(list string) error {
		more, err := hostlist.Expand(list)
		if err == nil && len(more) == 0 {
			return fault.New(fault.BadInput, "the list names no host")
		}
		*hosts = append(*hosts, more...)
		return err
	}
}

const topologyForms = "slurm (the default), slurm-block, slurm-yaml, kubernetes, dot or csv"

type topologyFormat struct {
	kind                replace.Kind
	write               func(topology.Result, io.Writer)
	hasHosts, hasBlocks bool
}

func (r *topologyRun) format(env *app.Env) (topologyFormat, error) {
	format, known := map[string]topologyFormat{
		"slurm":       {kind: replace.Slurm, write: topology.Result.WriteSlurm, hasHosts: true},
		"slurm-block": {kind: replace.SlurmBlocks, write: topology.Result.WriteSlurmBlocks, hasHosts: true, hasBlocks: true},
		"slurm-yaml":  {kind: replace.SlurmYAML, write: topology.Result.WriteSlurmYAML, hasHosts: true, hasBlocks: true},
		"kubernetes":  {kind: replace.Labels, write: topology.Result.WriteLabels, hasHosts: true},
		"dot":         {kind: replace.DOT, write: topology.Result.WriteDOT},
		"csv":         {kind: replace.CSV, write: topology.Result.WriteCSV},
	}[r.form]
	switch {
	case !known:
		return format, app.Usagef("the format is %s, not %q", topologyForms, r.form)
	case r.options.Hosts != nil && !format.hasHosts:
		return format, app.Usagef("--hosts is for the formats of schedulers, and %s lists every cable", r.form)
	case r.options.BlockSizes != nil && !format.hasBlocks:
		return format, app.Usagef("--block-sizes is for the formats slurm-block and slurm-yaml")
	}
	if env.JSON {
		format.kind = replace.Cabling
	}
	return format, nil
}

func (r *topologyRun) run(ctx context.Context, env *app.Env, operands []string) error {
	if err := app.Operands(operands, 0, 0); err != nil {
		return err
	}
	if r.output == "-" {
		r.output = ""
	}
	format, err := r.format(env)
	if err != nil {
		return err
	}
	if err := env.CheckOutput(r.output, format.kind); err != nil {
		return err
	}
	f, err := env.DiscoverAll(ctx)
	if err != nil {
		return err
	}
	result := topology.Of(f, env.Names(), r.options)
	if format.hasHosts && !env.JSON {
		if err := r.checkHosts(env, result); err != nil {
			return err
		}
	}
	contents := replace.Contents{Fabric: f, Names: env.Names(), Hosts: result.Hosts()}
	if r.options.BlockSizes != nil {
		contents.Extras = []replace.Extra{replace.BlockSizes}
	}
	if err := env.AllowWhole(r.output, format.kind, contents); err != nil {
		return err
	}
	return env.PrintTo(r.output, result, app.View{Text: func(w io.Writer) { format.write(result, w) }})
}

func (r *topologyRun) checkHosts(env *app.Env, result topology.Result) error {
	const advice = "make each host set its description, as rdma-ndd does, or name it in the node name map"
	switch {
	case len(result.Slurm) == 0 && r.options.Hosts != nil:
		return fault.New(fault.NotFound, "no host of --hosts is in the fabric").Advise("'ibkit topology' without it shows their names")
	case len(result.Slurm) == 0:
		return fault.New(fault.NotFound, "no adapter on a switch names its host").Advise(advice)
	case r.options.Hosts != nil && len(result.Missing) == 0:
		return nil
	case len(result.Missing) > 0:
		count := words.Count(len(result.Missing), "host", "hosts")
		env.Warn(fault.New(fault.Incomplete, "left out %s that the fabric does not have: %s", count, hostlist.Compress(result.Missing)).
			Advise("if a host is off, run this command again when it is up"))
	}
	if n := len(result.Unnamed); n > 0 {
		env.Warn(fault.New(fault.Incomplete, "left out %d adapter(s) that name no host, such as %s", n, result.Unnamed[0]).Advise(advice))
	}
	if len(result.Cloned) > 0 {
		env.Warn(fault.New(fault.Ambiguous, "several adapters have one name, so a host may be missing: %s", words.Series(result.Cloned)).
			Advise("correct the name on the host that has it by mistake, or name its adapters in the node name map"))
	}
	for _, hosts := range result.Namesakes {
		env.Warn(fault.New(fault.Ambiguous, "%s differ only in their domain, so each keeps it", strings.Join(hosts, " and ")).
			Advise("if the scheduler calls them something else, or they are one host, name their adapters in the node name map"))
	}
	return nil
}
