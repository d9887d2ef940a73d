package manual

import "ibkit/cmd/internal/app"

const description = `ibkit examines InfiniBand adapters and fabrics. It holds the commands of infiniband-diags and ibv_devinfo,
with their command lines and their output, and others that find faults, take snapshots and feed monitoring.

Each command has a page of its own, named ibkit-COMMAND, and 'ibkit help COMMAND' gives its short form. A command also
runs through a link of its name, which 'ibkit links' makes. Options may follow operands, and a long option may be cut to
any prefix that is unique.

Results go to standard output, and errors, warnings and progress to standard error. Every command takes --json. A query
never changes the fabric; a command that does takes --dry-run. Commands that read the fabric usually need root. With
--from FILE they read a snapshot or a saved listing instead, on any machine, and with --demo a built-in example.`

var sections = []app.Section{
	{Title: "Addresses", Terms: []app.Term{
		{Name: "LID", Text: "A number from 1 to 49151: decimal, hex after 0x, or octal after 0."},
		{
			Name: "NAME",
			Text: "A name from the node name map, a node's description or its first word, or a managed switch's host name. " +
				"If several ports match, they are listed.",
		},
		{Name: "-G GUID", Text: "The GUID of a port. Like a name, it needs a subnet manager."},
		{
			Name: "-D ROUTE",
			Text: "A directed route such as 0,1,13: a 0, then the port by which each hop leaves. It needs no subnet manager.",
		},
	}},
	{Title: "Environment", Terms: []app.Term{
		{Name: "SYSFS_PATH", Text: "Read this directory in place of /sys."},
		{
			Name: "IBSIM_SOCKNAME, IBSIM_SERVER_NAME, IBSIM_SERVER_PORT",
			Text: "Talk to the simulator ibsim in place of an adapter. So does libumad2sim in LD_PRELOAD, as ibsim-run sets it.",
		},
		{Name: "SIM_HOST", Text: "The simulated node to run on."},
		{Name: "NO_COLOR", Text: "Use no colour."},
	}},
	{Title: "Files", Terms: []app.Term{
		{
			Name: "/etc/infiniband-diags/ibdiag.conf",
			Text: "Defaults, as lines of KEY=VALUE. The keys are CA, Port, timeout, m_key, keys, sa_key, MLX_EPI and nd_format.",
		},
		{Name: "/etc/rdma/ib-node-name-map", Text: `Names for nodes, as lines of GUID "NAME".`},
		{Name: "/etc/infiniband-diags/error_thresholds", Text: "The thresholds of ibqueryerrors."},
	}},
	{Title: "Exit status", Terms: []app.Term{
		{Name: "0", Text: "Success. Each command's page lists its other statuses."},
		{Name: "2", Text: "There is no such command."},
		{Name: "130", Text: "A signal interrupted the command."},
		{Name: "141", Text: "The reader of standard output went away."},
	}},
	{Title: "Examples", Terms: []app.Term{
		{Name: "ibkit check --demo", Text: "See what a report looks like, without a fabric."},
		{Name: "ibkit check --interval 30s", Text: "Find what is wrong with this fabric."},
		{Name: "ibkit snapshot today.ibsnap", Text: "Capture it, to examine later with --from or diff."},
	}},
}

func overview(program app.Program) string {
	p := begin("ibkit", "InfiniBand diagnostics")
	p.line(`\fBibkit\fR COMMAND [OPTION...] [OPERAND...]`)
	p.macro("SH", "DESCRIPTION")
	p.paragraphs(description)
	p.macro("SH", "COMMANDS")
	for _, group := range program.Groups() {
		p.macro("SS", group.Title)
		for _, term := range group.Terms {
			p.term(term.Name, term.Text)
		}
	}
	for _, section := range sections {
		p.section(section)
	}
	p.seeAlso([]string{"ibkit-check", "opensm"})
	return p.String()
}
