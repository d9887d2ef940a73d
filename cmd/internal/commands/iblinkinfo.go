package commands

import (
	"context"
	"errors"
	"io"

	"ibkit/cmd/internal/app"
	"ibkit/fabric"
	"ibkit/internal/classic/cachediff"
	"ibkit/internal/classic/iblinkinfo"
	"ibkit/internal/classic/nodeview"
	"ibkit/internal/fault"
	"ibkit/umad/mad"
)

func init() { register(iblinkinfoCommand) }

type iblinkinfoRun struct {
	cacheFiles
	focus
	all          bool
	hops         uint8
	only         []mad.NodeType
	filter       iblinkinfo.Filter
	style        iblinkinfo.Style
	baselineFile string
}

func iblinkinfoCommand() *app.Command {
	r := new(iblinkinfoRun)
	return &app.Command{
		Name:    "iblinkinfo",
		Group:   app.GroupFabric,
		Summary: "show the state, width and speed of every link",
		Description: `Prints a line for each port of each node, in order of GUID: its LID and number, the width, lane speed and
state of its link, and the LID, port and name at the other end. Square brackets hold a port's number on the front of a
chassis. "Could be" marks a link that runs below what both of its ends support. "Port not available" marks a link that is
up, but whose other end did not answer, or is beyond --hops.

With -G or -D only that node is shown, and only it and its neighbours are read. If the GUID cannot be looked up, as
without a subnet manager, the whole fabric is searched for it.

Links that are down, slow or different do not change the exit status, and neither do nodes that do not answer, unless
--strict is given. In the output of --diff, < marks a line from the cache file, and > marks a line from the current
fabric.`,
		Examples: []app.Example{
			{Args: "--line | grep 'Could be'", Text: "The links that are slower or narrower than they could be."},
			{Args: "--down --filterdownports good.cache", Text: "The ports that have gone down since 'ibnetdiscover --cache good.cache'."},
			{Args: "-G 0x0002c903000000d0 --table", Text: "The ports of one switch."},
		},
		Exits:    []app.Exit{{Status: 255, Text: "An option has a bad value, or the file of --diff or --filterdownports cannot be read."}},
		SeeAlso:  []string{"ibnetdiscover", "ibqueryerrors", "ibportstate"},
		Common:   app.CommonBut("DdGKL") + "o",
		Traits:   app.Classic | app.Reads | app.Sweeps | app.Names | app.Tabular,
		Statuses: &app.Statuses{Help: 2, Usage: 2, Failure: 1},
		Options: append([]app.Option{
			{Name: "switch", Short: 'S', Arg: "GUID", Set: app.Parsed(&r.guid, mad.ParseGUID), Help: "the same as -G"},
			{
				Name: "port-guid", Short: 'G', Arg: "GUID", Set: app.Parsed(&r.guid, mad.ParseGUID),
				Help: "show the node that has this port GUID",
			},
			{
				Name: "Direct", Short: 'D', Arg: "ROUTE", Set: app.Given(&r.path, mad.ParsePath),
				Help: "show the node at this directed route, such as 0,1,13",
			},
			{Name: "all", Short: 'a', Set: app.Flag(&r.all), Help: "with -G or -D, also show the nodes around that one"},
			{
				Name: "hops", Short: 'n', Arg: "N", Set: app.Number(&r.hops),
				Help: "read only the nodes within N cables (default: 1 with -G or -D, and otherwise all)",
			},
			{Name: "down", Short: 'd', Set: app.Flag(&r.filter.DownOnly), Help: "show only the ports that are down"},
			{Name: "line", Short: 'l', Set: app.Flag(&r.style.Lines), Help: "name both ends on each line, and print no headings"},
			{Name: "additional", Short: 'p', Set: app.Flag(&r.style.Settings), Help: "add each port's HOQLife and VLStallCount"},
			{
				Name: "filterdownports", Arg: "FILE", Set: app.Text(&r.baselineFile),
				Help: "hide the ports that were already down in this cache file",
			},
			{Name: "switches-only", Set: app.Assign(&r.only, []mad.NodeType{mad.NodeSwitch}), Help: "show only switches"},
			{Name: "cas-only", Set: app.Assign(&r.only, []mad.NodeType{mad.NodeCA}), Help: "show only adapters"},
		}, r.options([]diffKey{
			{word: "port", check: cachediff.Cables}, {word: "state", check: cachediff.States},
			{word: "lid", check: cachediff.LIDs}, {word: "nodedesc", check: cachediff.Descriptions},
		}, "port,state")...),
		Results: []any{iblinkinfo.Report{}, cachediff.Diff{}},
		Run:     r.run,
	}
}

func (r *iblinkinfoRun) run(ctx context.Context, env *app.Env, operands []string) error {
	if err := app.Operands(operands, 0, 0); err != nil {
		return err
	}
	if err := r.allowCache(r.load); err != nil {
		return err
	}
	if r.filter.DownOnly || r.diff != "" {
		const advice = "a listing has only the links that were up; 'ibkit diff' compares those"
		if err := env.Require(fabric.UnknownSettings, "the states of ports were", advice); err != nil {
			return err
		}
	}
	diff, err := r.baseline(ctx, env)
	if err == nil && r.baselineFile != "" {
		r.filter.Baseline, err = loadCache(ctx, env, r.baselineFile)
	}
	if errors.Is(err, fault.Usage) {
		return err
	} else if err != nil {
		return app.ExitWith(255, err)
	}
	f, err := r.read(ctx, env)
	if err != nil {
		return err
	}
	report := iblinkinfo.Report{Scene: nodeview.New(f, env.Names()), Filter: r.filter}
	report.Nodes, report.Err = r.choose(report.Scene)
	if report.Err != nil {
		env.ReportMissing(report.Err)
	}
	if diff == nil {
		return env.Print(report, app.View{Text: func(w io.Writer) { report.WriteText(w, r.style) }, Table: report.Table})
	}
	diff.New = report.Scene
	diff.Compare(r.counterparts(diff.Old, report.Nodes), report.Nodes)
	return env.Print(*diff, app.View{Text: func(w io.Writer) { iblinkinfo.WriteDiff(w, *diff, r.filter, r.style) }})
}

// read sweeps as little as the options allow.
func (r *iblinkinfoRun) read(ctx context.Context, env *app.Env) (*fabric.Fabric, error) {
	if r.load != "" || !r.chosen() {
		return r.current(ctx, env, fabric.DiscoverOptions{MaxHops: int(r.hops)})
	}
	return r.discoverAround(ctx, env, max(int(r.hops), 1), r.all)
}

func (r *iblinkinfoRun) single() bool { return !r.all && r.chosen() }

func (r *iblinkinfoRun) choose(s *nodeview.Scene) ([]*fabric.Node, error) {
	if !r.single() {
		return s.OfType(r.only...), nil
	}
	p, err := r.port(s.Fabric)
	switch {
	case err != nil:
		return nil, err
	case r.only != nil && p.Node.Type() != r.only[0]:
		return nil, fault.New(fault.NotFound, "%s is not of the type %s", p.Node, r.only[0])
	}
	return []*fabric.Node{p.Node}, nil
}

// counterparts returns the nodes of the old fabric that are to be compared with the chosen ones.
func (r *iblinkinfoRun) counterparts(old *nodeview.Scene, chosen []*fabric.Node) []*fabric.Node {
	if !r.single() {
		return old.OfType(r.only...)
	}
	if p := old.PortByGUID(r.guid); p != nil && len(chosen) == 0 && r.only == nil {
		return []*fabric.Node{p.Node} // it has gone
	}
	if len(chosen) == 1 && old.Node(chosen[0].GUID()) != nil {
		return []*fabric.Node{old.Node(chosen[0].GUID())}
	}
	return nil
}
