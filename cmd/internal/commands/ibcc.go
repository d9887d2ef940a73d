package commands

import (
	"context"
	"io"
	"math"

	"ibkit/cmd/internal/app"
	"ibkit/internal/classic/ibcc"
	"ibkit/internal/names/resolve"
	"ibkit/internal/text/cnum"
	"ibkit/umad/mad"
)

func init() { register(ibccqueryCommand, ibccconfigCommand) }

// ibccKeys holds the options that both congestion control commands have.
type ibccKeys struct {
	key  mad.Key
	show bool
}

func (k *ibccKeys) options() []app.Option {
	return []app.Option{
		{
			Name: "cckey", Short: 'c', Arg: "KEY", Set: app.Key(&k.key, "CC_Key"),
			Help: "send this CC_Key; give a word such as ask to type it on the terminal",
		},
		{Name: "show_keys", Short: 'K', Extra: true, Set: app.Flag(&k.show), Help: "show the CC_Key instead of hiding it"},
	}
}

func (k *ibccKeys) before(run func(context.Context, *app.Env, []string) error) func(context.Context, *app.Env, []string) error {
	return func(ctx context.Context, env *app.Env, operands []string) error {
		env.Config.CCKey, env.ShowKeys = k.key, k.show
		env.HideKeys()
		if err := app.Operands(operands, 2, math.MaxInt); err != nil {
			return err
		}
		return run(ctx, env, operands)
	}
}

func ibccSection(operations []ibcc.Operation, describe func(ibcc.Operation) string) []app.Section {
	section := app.Section{Title: "Operations", Keywords: true}
	for _, op := range operations {
		section.Terms = append(section.Terms, app.Term{Name: op.Name + ", " + op.Alias, Text: describe(op)})
	}
	return []app.Section{section}
}

func ibccqueryCommand() *app.Command {
	keys := new(ibccKeys)
	return &app.Command{
		Name:     "ibccquery",
		Group:    app.GroupQuery,
		Summary:  "show a node's congestion control settings and log",
		Synopsis: []string{"OPERATION ADDRESS", "SwitchPortCongestionSetting ADDRESS [PORT]"},
		Description: `Reads one attribute from the congestion control agent of a node. OPERATION is a name or its alias, in any
case. Without a PORT, or with port 0, SwitchPortCongestionSetting shows every port.

			A node that has no congestion control, or that is sent a wrong CC_Key, may not answer at all.`,
		Sections: ibccSection(ibcc.Operations(), func(op ibcc.Operation) string { return op.Summary }),
		Examples: []app.Example{
			{Args: "CongestionInfo 3", Text: "What congestion control the node at LID 3 has."},
			{Args: "SP leaf01 12", Text: "The setting of one port of a switch."},
			{Args: "-c ask -K CK 3", Text: "Ask for the key on the terminal, and show it with its protection."},
		},
		SeeAlso: []string{"ibccconfig", "perfquery"},
		Common:  app.CommonBut("DK"),
		Traits:  app.Classic | app.Reads,
		Options: keys.options(),
		Results: []any{ibcc.Result{}},
		Run:     keys.before(ibccquery),
	}
}

func ibccquery(ctx context.Context, env *app.Env, operands []string) error {
	op, err := ibcc.Find(ibcc.Operations(), operands[0])
	if err == nil && op.TakesPort {
		operands, err = classicPlace(ctx, env, operands, 1)
	}
	var port mad.PortNum
	switch {
	case err != nil:
	case op.TakesPort && len(operands) == 3:
		port, err = cnum.Parse[mad.PortNum]("port", operands[2])
	case op.TakesPort:
		err = app.Operands(operands, 2, 3)
	default:
		err = app.Operands(operands, 2, 2)
	}
	if err != nil {
		return err
	}
	client, to, err := env.Resolve(ctx, operands[1])
	if err != nil {
		return err
	}
	result, err := op.Read(ctx, client, to, port)
	if err != nil {
		return err
	}
	return env.PrintPartial(result, app.View{Text: func(w io.Writer) { result.WriteText(w, env.Classic()) }}, result.Err)
}

func ibccconfigCommand() *app.Command {
	keys := new(ibccKeys)
	return &app.Command{
		Name:     "ibccconfig",
		Group:    app.GroupChange,
		Summary:  "change a node's congestion control settings",
		Synopsis: []string{"OPERATION ADDRESS VALUE..."},
		Description: `Sets one attribute of the congestion control agent of a node, and prints nothing if that succeeds. Wrong
settings can throttle a whole fabric, and a subnet manager that manages congestion control will overwrite them. Look first
with --dry-run.

Every value must fit its field. The two masks are up to 64 hex digits, with port 0 in the lowest bit. CS_RETURN_DELAY and
each DELAY are SHIFT:MULTIPLIER. VIOLATIONS 0 clears the count, and any other value leaves it. CACongestionSetting applies
its last four values to the service levels in CONTROL_MAP. A BLOCK of the table holds 64 delays, and LIMIT is the index of
the last one given, or 0.`,
		Sections: ibccSection(ibcc.Settable(), func(op ibcc.Operation) string { return op.Summary + " Values: " + op.Operands + "." }),
		Examples: []app.Example{
			{Args: "--dry-run SS 2 0x1f 0x1fffffffff 0 15 8 0 0:0 1", Text: "Show what would be sent to turn on marking in a switch."},
			{Args: "CS 7 0 0x3 150 1 0 0", Text: "Make an adapter react on service levels 0 and 1."},
			{Args: "CT 7 3 0 0:0 0:8 0:16 0:32", Text: "Give an adapter a table of four delays."},
		},
		SeeAlso: []string{"ibccquery"},
		Common:  app.CommonBut("DK"),
		Traits:  app.Classic | app.Writes,
		Options: keys.options(),
		Results: []any{ibcc.Change{}},
		Run:     keys.before(ibccconfig),
	}
}

func ibccconfig(ctx context.Context, env *app.Env, operands []string) error {
	op, err := ibcc.Find(ibcc.Settable(), operands[0])
	if err != nil {
		return err
	}
	if _, err := resolve.Parse(operands[1], env.Addressing); err != nil {
		return err
	}
	change, err := op.Parse(operands[2:])
	if err != nil {
		return err
	}
	if err := env.AllowWrites(ctx); err != nil {
		return err
	}
	client, to, err := env.Resolve(ctx, operands[1])
	if err != nil {
		return err
	}
	change.DryRun = env.DryRun
	if err := change.Apply(ctx, client, to); err != nil {
		return err
	}
	return env.Print(change, app.View{Text: func(w io.Writer) { change.WriteText(w, env.Classic()) }})
}
