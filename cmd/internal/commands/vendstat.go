package commands

import (
	"context"

	"ibkit/cmd/internal/app"
	"ibkit/internal/attr/mlnx"
	"ibkit/internal/classic/vendstat"
	"ibkit/internal/fault"
	"ibkit/internal/names/resolve"
	"ibkit/internal/text/cnum"
	"ibkit/umad"
	"ibkit/umad/mad"
)

func init() { register(vendstatCommand) }

// vendstatRun is one command line of vendstat.
type vendstatRun struct {
	general, xmitWait, groups bool
	selection                 *vendstat.Selection
	reads, writes             []mlnx.ConfigWord
}

func vendstatCommand() *app.Command {
	v := new(vendstatRun)
	return &app.Command{
		Name:     "vendstat",
		Group:    app.GroupQuery,
		Summary:  "show a Mellanox chip's firmware, counter groups and registers",
		Synopsis: []string{"[ADDRESS [PORT]]"},
		Description: `Asks the Mellanox chip at ADDRESS, or the local adapter, in Mellanox's own management class. One run does
one of four things: -N and -w; -i; -c; or -R and then -W. PORT matters only to -i and -c.

-R and -W take hex numbers, and each may be given up to 18 times. -W writes to the chip's registers with no check at all,
which can stop a switch until it is power-cycled, so it needs --force.`,
		Examples: []app.Example{
			{Args: "-N leaf01", Text: "The firmware version, PSID and uptime of a switch."},
			{Args: "-i 6 12", Text: "What the counter groups of port 12 can count."},
			{Args: "-c 0,1 6 12", Text: "Make them count data sent by service level, for perfquery -X; 2,8 is for perfquery -S."},
			{Args: "-R f0014,ffff 6", Text: "The low half of one register."},
		},
		SeeAlso: []string{"perfquery", "smpquery"},
		Common:  app.CommonBut("DKy"),
		Traits:  app.Classic | app.Reads | app.Writes,
		Options: []app.Option{
			{Name: "N", Short: 'N', Set: app.Flag(&v.general), Help: "show the chip and its firmware"},
			{Name: "w", Short: 'w', Set: app.Flag(&v.xmitWait), Help: "show the PortXmitWait counters of an InfiniScale III"},
			{Name: "i", Short: 'i', Set: app.Flag(&v.groups), Help: "show a port's counter groups"},
			{
				Name: "c", Short: 'c', Arg: "N,N", Set: app.Given(&v.selection, vendstat.ParseSelection),
				Help: "choose what a port's two counter groups count",
			},
			{Name: "Read", Short: 'R', Arg: "ADDR[,MASK]", Set: vendstatRegisters(&v.reads, vendstat.ParseRead), Help: "read a register"},
			{
				Name: "Write", Short: 'W', Arg: "ADDR,VALUE[,MASK]", Set: vendstatRegisters(&v.writes, vendstat.ParseWrite),
				Help: "write a register; needs --force",
			},
		},
		Results: []any{vendstat.Result{}},
		Run:     v.run,
	}
}

func vendstatRegisters(list *[]mlnx.ConfigWord, parse func(string) (mlnx.ConfigWord, error)) func(string) error {
	return func(text string) error {
		register, err := parse(text)
		*list = append(*list, register)
		if len(*list) > mlnx.MaxConfigWords {
			return app.Usagef("at most %d registers fit in one run", mlnx.MaxConfigWords)
		}
		return err
	}
}

// vendstatPort checks the operands, and returns the port among them, or 0.
func vendstatPort(env *app.Env, operands []string) (mad.PortNum, error) {
	if err := app.Operands(operands, 0, 2); err != nil {
		return 0, err
	}
	if len(operands) > 0 {
		if _, err := resolve.Parse(operands[0], env.Addressing); err != nil {
			return 0, err
		}
	}
	if len(operands) < 2 {
		return 0, nil
	}
	return cnum.Parse[mad.PortNum]("port", operands[1])
}

func (v *vendstatRun) run(ctx context.Context, env *app.Env, operands []string) error {
	operands, err := classicPlace(ctx, env, operands, 0)
	if err != nil {
		return err
	}
	port, err := vendstatPort(env, operands)
	if err != nil {
		return err
	}
	if err := v.checkTask(); err != nil {
		return err
	}
	if err := v.allowWrites(ctx, env); err != nil {
		return err
	}
	client, err := env.Client()
	if err != nil {
		return err
	}
	to := umad.ByLID(client.Port().LID)
	if len(operands) == 0 {
		port = client.Port().Number
	} else if _, to, err = env.Resolve(ctx, operands[0]); err != nil {
		return err
	}
	result := vendstat.Result{LID: to.LID, DryRun: env.DryRun}
	if err := v.ask(ctx, client, to, port, &result); err != nil {
		return err
	}
	return env.PrintPartial(result, app.View{Text: result.WriteText}, result.Err)
}

func (v *vendstatRun) checkTask() error {
	tasks := 0
	for _, asked := range []bool{v.general || v.xmitWait, v.groups, v.selection != nil, len(v.reads)+len(v.writes) > 0} {
		if asked {
			tasks++
		}
	}
	if tasks != 1 {
		return fault.New(fault.BadInput, "vendstat does one task at a time, and %d were asked for", tasks).
			Advise("give -N and -w, or -i, or -c, or -R and -W")
	}
	return nil
}

func (v *vendstatRun) allowWrites(ctx context.Context, env *app.Env) error {
	if len(v.writes) > 0 {
		unsafe := fault.New(fault.Refused, "-W writes raw chip registers, which can take the device down").
			Advise("check with --dry-run, then add --force")
		if err := env.Refuse(unsafe); err != nil {
			return err
		}
	}
	if len(v.writes) == 0 && v.selection == nil {
		return nil
	}
	return env.AllowWrites(ctx)
}

// ask fills in r. It fails if there is nothing to show, and otherwise leaves a later failure in r.Err.
func (v *vendstatRun) ask(ctx context.Context, client *umad.Client, to umad.Address, port mad.PortNum, r *vendstat.Result) (err error) {
	switch {
	case v.groups:
		r.CounterGroups, err = vendstat.ReadCounterGroups(ctx, client, to, port)
	case v.selection != nil:
		r.Selection, v.selection.Port = v.selection, port
		if !r.DryRun {
			err = v.selection.Apply(ctx, client, to)
		}
	case v.general || v.xmitWait:
		if r.General, err = vendstat.ReadGeneral(ctx, client, to); err == nil && v.xmitWait {
			r.XmitWaits, r.Err = vendstat.ReadXmitWaits(ctx, client, to, r.General)
		}
		if !v.general {
			r.General = nil
		}
	default:
		r.Written = v.writes
		if r.Read, err = vendstat.ReadRegisters(ctx, client, to, v.reads); err == nil && !r.DryRun {
			r.Written, r.Err = vendstat.WriteRegisters(ctx, client, to, v.writes)
		}
	}
	return err
}
