package commands

import (
	"context"
	"errors"
	"strings"

	"ibkit/cmd/internal/app"
	"ibkit/internal/classic/saforms"
	"ibkit/internal/fault"
	"ibkit/internal/names/resolve"
	"ibkit/umad"
	"ibkit/umad/mad"
)

func init() { register(saqueryCommand) }

// rdma-core's saquery exits with Linux's numbers of these errors.
const (
	saqueryEIO       = 5
	saqueryEINVAL    = 22
	saqueryENONET    = 64
	saqueryETIMEDOUT = 110
)

type saqueryArgs struct {
	saforms.Line
	smKey *mad.Key
	saGID mad.GID
}

func saqueryCommand() *app.Command {
	args := new(saqueryArgs)
	return &app.Command{
		Name:     "saquery",
		Group:    app.GroupQuery,
		Summary:  "ask the subnet administrator for its records",
		Synopsis: []string{"[TYPE] [SELECTOR...]", "-N|-L|-l|-G NAME", "-O LID", "-U GUID", "-m [MLID]"},
		Description: `Prints what the subnet manager knows about nodes, ports, links, paths, multicast groups and tables. Only
the subnet administrator (SA) is asked, never the nodes themselves, so the answer is as old as its last sweep.

TYPE is one of the record types below, or its alias, in upper or lower case. A SELECTOR such as LID/PORT/BLOCK narrows the
query, and any of its parts may be left empty. A node's mapped name, description, or description's first word can stand
for a LID. Options narrow a query for paths, multicast groups or services. It is not a failure if no record matches.

Without the SM_Key, OpenSM shows only the ports that share a partition with this one, hides the members of multicast
groups, and refuses PKeyTableRecord. It does not answer a wrong key at all. Give the key with --smkey, or as sa_key in the
configuration file.

--mtu, --rate and --pkt_lifetime take a code plus a selector: 0 for greater than, 0x40 for less than, 0x80 for exactly,
and 0xc0 for the best available. So --mtu 0x85 is exactly 4096 bytes, and --mtu 4 is more than 2048.`,
		Sections: []app.Section{saqueryTypes()},
		Examples: []app.Example{
			{Args: "--table", Text: "Every addressable port, one to a line."},
			{Args: "PIR leaf01/7", Text: "Port 7 of a switch, found by its name."},
			{Args: "--src-to-dst node01:node07 --service_id tcp:4420", Text: "The path that NVMe over Fabrics would be given."},
			{Args: "-m 0xc000 --smkey ask", Text: "The members of a multicast group, asking for the SM_Key on the terminal."},
			{Args: "SMIR --json", Text: "The subnet managers, for a script."},
		},
		Exits: []app.Exit{
			{Status: 0, Text: "The SA answered, even if with no records, or with a table that ibsim cut short."},
			{Status: saqueryEIO, Text: "The SA refused the query, or its answer could not be read."},
			{Status: saqueryEINVAL, Text: "A selector or a filter is not valid, or a name matches several ports."},
			{Status: saqueryENONET, Text: "No node has that name."},
			{Status: saqueryETIMEDOUT, Text: "The SA did not answer; the SM_Key may be wrong."},
			{Status: 255, Text: "The local port cannot be opened, or has no subnet manager."},
		},
		SeeAlso: []string{"sminfo", "smpquery", "ibnetdiscover"},
		Common:  app.CommonBut("DGLsy"),
		Traits:  app.Classic | app.Reads | app.Tabular | app.Names,
		Options: append(args.questions(), args.filters()...),
		Results: saforms.Results(),
		Run: func(ctx context.Context, env *app.Env, operands []string) error {
			return saqueryStatus(args.run(ctx, env, operands))
		},
	}
}

func saqueryTypes() app.Section {
	section := app.Section{Title: "Record types", Keywords: true}
	for _, t := range saforms.Types() {
		section.Terms = append(section.Terms, app.Term{Name: strings.TrimSpace(t.Name + ", " + t.Alias + " " + t.Operands), Text: t.Help})
	}
	return section
}

func (a *saqueryArgs) run(ctx context.Context, env *app.Env, operands []string) error {
	a.Operands, a.Style.ShowKeys = operands, env.ShowKeys
	plan, err := a.Check()
	if err != nil {
		return err
	}
	if len(plan.Ignored) > 0 {
		env.Warn(fault.New(fault.Usage, "this query ignores %s", strings.Join(plan.Ignored, ", ")).
			Advise("name the record type to filter, such as PR or MCMR"))
	}
	if a.smKey != nil {
		env.Config.SMKey = *a.smKey
	}
	env.Config.SMGID = a.saGID
	client, err := env.Client()
	if err != nil {
		return err
	}
	answer, err := plan.Ask(ctx, resolve.Resolver{Client: client, Names: env.Names})
	switch {
	case errors.Is(err, umad.ErrIncomplete):
		env.Warn(err)
	case errors.Is(err, fault.Status) && env.Config.SMKey == 0 && fault.AdviceOf(err) == "":
		return fault.New(fault.Status, "%w", err).Advise("check the selector and the filters; some records need the SM_Key (--smkey)")
	case err != nil:
		return err
	}
	answer = answer.Without(env.Unknown())
	return env.Print(answer.Result, app.View{Text: answer.Text, Table: answer.Table})
}

func saqueryStatus(err error) error {
	if errors.Is(err, umad.ErrTimeout) {
		return app.ExitWith(saqueryETIMEDOUT, err)
	}
	switch fault.KindOf(err) {
	case fault.Status, fault.BadReply, fault.DeviceRemoved:
		return app.ExitWith(saqueryEIO, err)
	case fault.BadInput, fault.Ambiguous:
		return app.ExitWith(saqueryEINVAL, err)
	case fault.NotFound:
		return app.ExitWith(saqueryENONET, err)
	}
	return err
}
