package commands

import (
	"context"
	"errors"
	"io"

	"ibkit/cmd/internal/app"
	"ibkit/fabric"
	"ibkit/internal/classic/ibportstate"
	"ibkit/internal/classic/ibroute"
	"ibkit/internal/text/cnum"
	"ibkit/umad/mad"
)

func init() { register(ibportstateCommand) }

func ibportstateCommand() *app.Command {
	return &app.Command{
		Name:     "ibportstate",
		Group:    app.GroupChange,
		Summary:  "show, enable, disable or configure a port",
		Synopsis: []string{"ADDRESS PORT [OPERATION] [SETTING N]..."},
		Description: `Without an operation or a setting, only shows the port. For an active port of a switch, it also shows the
other end of the link. It warns if the link runs below the best width or speed that both ends have enabled.

To make a change, it reads the port's settings, changes those that you asked for, and writes them back once. A new width
or speed takes effect the next time that the link trains; use reset to make it train now. A subnet manager may later
restore its own values.

Without --force, it refuses three kinds of change. The first is a change that you could not undo from this host: disabling
the only port through which a node can be reached, or leaving that port with no width or speed in common with its peer.
The message names the near end of the cable, and the command to use for that end.

The second is a change that cuts the fabric off from its only subnet manager: taking down a link that the subnet manager
depends on, even to train it again, or changing its LID or M_Key. The third is a lid or lmc that covers a LID of another
port. If the ports of this host are on different subnets, you must also give -C.

These checks need a sweep of the fabric. There is no sweep for a link that is down, or for the near end of an ordinary
host's cable. If there is another path to a switch, disable uses that path, so that the answer can come back. After
disable, standard error shows the command that enables the port again.

--dry-run shows each old and new value. With disable, it always sweeps the fabric. It then also shows the hosts that would
be cut off, the uplinks that would remain, and the command that enables the port again.`,
		Sections: ibportstateSections(),
		Examples: []app.Example{
			{Args: "leaf03 17", Text: "Port 17 of a switch, and the other end of its link."},
			{Args: "--dry-run leaf03 17 disable", Text: "Show what would happen if that link were disabled."},
			{Args: "3 1 espeed 4 reset", Text: "Allow only HDR of the extended speeds, and train the link again."},
			{Args: "-D 0 1 enable", Text: "Enable the local adapter's port 1."},
		},
		Exits:   []app.Exit{{Status: 255, Text: "Failure, or a change was refused. After a timeout the change may still have been made."}},
		SeeAlso: []string{"iblinkinfo", "smpquery", "check"},
		Common:  app.CommonLetters,
		Traits:  app.Classic | app.Reads | app.Writes,
		Results: []any{ibportstate.Result{}},
		Run:     ibportstateRun,
	}
}

func ibportstateSections() []app.Section {
	actions, settings := app.Section{Title: "Operations", Keywords: true}, app.Section{Title: "Settings", Keywords: true}
	for _, a := range ibportstate.Actions() {
		actions.Terms = append(actions.Terms, app.Term{Name: a.Word, Text: a.Help})
	}
	for _, s := range ibportstate.Settings() {
		settings.Terms = append(settings.Terms, app.Term{Name: s.Word + " N", Text: s.Help})
	}
	return []app.Section{actions, settings}
}

func ibportstateOperands(operands []string) (mad.PortNum, ibportstate.Change, error) {
	if err := app.Operands(operands, 2, len(operands)); err != nil {
		return 0, ibportstate.Change{}, err
	}
	number, err := cnum.Parse[mad.PortNum]("port", operands[1])
	if err != nil {
		return 0, ibportstate.Change{}, err
	}
	change, err := ibportstate.Parse(operands[2:], func(text string) (key mad.Key, err error) {
		err = app.Key(&key, "new M_Key")(text)
		return key, err
	})
	return number, change, err
}

func ibportstateRun(ctx context.Context, env *app.Env, operands []string) error {
	operands, err := classicPlace(ctx, env, operands, 0)
	if err != nil {
		return err
	}
	number, change, err := ibportstateOperands(operands)
	if err != nil {
		return err
	}
	resolve := env.Resolve
	if change.Writes() {
		resolve = env.ResolveToWrite
	}
	client, to, err := resolve(ctx, operands[0])
	if err == nil {
		to, err = ibroute.ForSMPs(ctx, client, to)
	}
	if err != nil {
		return err
	}
	reader := ibportstate.Reader{Client: client, SkipFDR10: env.SkipFDR10}
	port, err := reader.Read(ctx, to, number)
	if err != nil {
		return err
	}
	var result ibportstate.Result
	if !change.Writes() {
		result = reader.Query(ctx, port)
	} else if result, err = ibportstateChange(ctx, env, port, change); err != nil {
		return err
	}
	err = env.Print(result, app.View{Text: func(w io.Writer) { result.WriteText(w, env.Classic()) }})
	for _, p := range []*ibportstate.Port{port, result.Peer} {
		if p != nil && p.VendorError != nil {
			env.Warn(p.VendorError)
		}
	}
	for _, warning := range result.Warnings {
		env.Warn(errors.New(warning))
	}
	if undo := result.Undo(); undo != "" {
		env.Notef("%s", undo)
	}
	if err != nil {
		return err
	}
	return result.Error
}

func ibportstateChange(ctx context.Context, env *app.Env, port *ibportstate.Port, change ibportstate.Change) (ibportstate.Result, error) {
	result, err := port.Plan(ctx, change)
	if err != nil {
		return result, err
	}
	result.DryRun = env.DryRun
	forced := env.Force && !env.DryRun
	verdict := result.Judge(ctx, ibportstate.Survey{
		Names:    env.Names,
		Discover: func(ctx context.Context) (*fabric.Fabric, error) { return env.Discover(ctx, fabric.DiscoverOptions{}) },
		Forced:   forced,
	})
	if forced {
		verdict = ctx.Err() // not even a sweep that fails stands in its way
	}
	if err := env.Refuse(verdict); err != nil || env.DryRun {
		return result, err
	}
	result.Apply(ctx)
	return result, nil
}
