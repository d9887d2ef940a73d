package commands

import (
	"context"

	"ibkit/cmd/internal/app"
	"ibkit/internal/classic/ibroute"
	"ibkit/internal/classic/sminfo"
	"ibkit/internal/text/cnum"
	"ibkit/umad"
	"ibkit/umad/mad"
)

func init() { register(sminfoCommand) }

func sminfoCommand() *app.Command {
	request := sminfo.Request{Sender: sminfo.Sender{State: mad.SMStandby}}
	sender := &request.Sender
	return &app.Command{
		Name:     "sminfo",
		Group:    app.GroupQuery,
		Summary:  "show a subnet manager's state",
		Synopsis: []string{"[ADDRESS [ORDER]]"},
		Description: `Asks a subnet manager for its GUID, priority, state and activity count. Without an ADDRESS it asks the one
that configured the local port. The count of a working master keeps rising.

With an ORDER other than 0 it acts as another subnet manager and sends a Set, which can make the subnet change its master.
The options -s, -p and -a describe the sender of that Set; without an ORDER they change nothing.`,
		Sections: []app.Section{{Title: "Orders", Terms: []app.Term{
			{Name: "1", Text: "handover: take over as master"},
			{Name: "2", Text: "acknowledge a handover"},
			{Name: "3", Text: "disable: go from standby to not active"},
			{Name: "4", Text: "standby: go from not active to standby"},
			{Name: "5", Text: "discover: go from standby to discovering"},
		}}},
		Examples: []app.Example{
			{Args: "", Text: "The master subnet manager."},
			{Args: "-D 0,1,5", Text: "The subnet manager at the end of a directed route."},
			{Args: "--dry-run 32 5", Text: "Show what would be sent to tell the standby at LID 32 to discover."},
		},
		SeeAlso: []string{"saquery", "smpquery"},
		Common:  app.CommonBut("sK"),
		Traits:  app.Classic | app.Reads | app.Writes,
		Options: []app.Option{
			{
				Name: "state", Short: 's', Arg: "N", Set: app.Parsed(&sender.State, app.Between(mad.SMNotActive, mad.SMMaster)),
				Help: "the sender's state: 0 not active, 1 discovering, 2 standby (the default), 3 master",
			},
			{
				Name: "priority", Short: 'p', Arg: "N", Set: app.Parsed(&sender.Priority, app.Between[uint8](0, 15)),
				Help: "the sender's priority, from 0 to 15",
			},
			{Name: "activity", Short: 'a', Arg: "N", Set: app.Number(&sender.ActivityCount), Help: "the sender's activity count"},
		},
		Results: []any{sminfo.Result{}},
		Run: func(ctx context.Context, env *app.Env, operands []string) (err error) {
			if err = app.Operands(operands, 0, 2); err == nil && len(operands) == 2 {
				request.Order, err = cnum.Between("order", operands[1], sminfo.None, sminfo.Discover)
			}
			if err != nil {
				return err
			}
			client, to, err := sminfoTarget(ctx, env, operands, request.Order)
			if err != nil {
				return err
			}
			route, err := ibroute.ForSMPs(ctx, client, to)
			if err != nil {
				return err
			}
			request.DryRun = env.DryRun
			result, err := request.Send(ctx, client, route)
			if err != nil {
				return err
			}
			if !to.Directed {
				result.LID = &to.LID
			}
			return env.Print(result, app.View{Text: result.WriteText})
		},
	}
}

func sminfoTarget(ctx context.Context, env *app.Env, operands []string, order sminfo.Order) (*umad.Client, umad.Address, error) {
	switch {
	case order != sminfo.None:
		return env.ResolveToWrite(ctx, operands[0])
	case len(operands) > 0:
		return env.Resolve(ctx, operands[0])
	}
	client, err := env.Client()
	if err != nil {
		return nil, umad.Address{}, err
	}
	to, err := client.SA()
	return client, to, err
}
