package commands

import (
	"context"
	"io"
	"slices"
	"strings"
	"time"

	"ibkit/cmd/internal/app"
	"ibkit/fabric"
	"ibkit/internal/classic/cachediff"
	"ibkit/internal/classic/ibnetdiscover"
	"ibkit/internal/classic/nodeview"
	"ibkit/internal/guard/replace"
	"ibkit/internal/offline/ibcache"
	"ibkit/umad/mad"
)

func init() { register(ibnetdiscoverCommand) }

type ibnetdiscoverRun struct {
	cacheFiles
	style               ibnetdiscover.Style
	list                []mad.NodeType
	ports, walk, effort bool
	cache               string
}

func ibnetdiscoverCommand() *app.Command {
	r := new(ibnetdiscoverRun)
	list := func(types ...mad.NodeType) func(string) error { return app.Assign(&r.list, types) }
	return &app.Command{
		Name:     "ibnetdiscover",
		Group:    app.GroupFabric,
		Summary:  "list every node and cable of the fabric",
		Synopsis: []string{"[OUTPUT-FILE]"},
		Description: `Walks the fabric along directed routes, which needs no subnet manager, and prints a block for each node
with a line for each of its cables. Switches come first, then adapters, then routers, each in order of GUID, so two
listings can be compared with diff. OUTPUT-FILE, if given, takes the place of standard output; it is replaced only once
the sweep is done.

A line such as [7] "S-0002c903000000d0"[3] # "leaf01" lid 17 4xHDR says that port 7 is cabled to port 3 of the switch
leaf01, which has LID 17, by a link of four HDR lanes. A port GUID follows a port number in parentheses.

A node that does not answer is left out, and named on standard error by the switch port that it is connected to. The exit
status is still 0, unless --strict is given.

OUTPUT-FILE and the file of --cache replace only an earlier file of their kind. Without --force, that file is kept if it
would lose more than a tenth of its nodes or cables, or any cable while part of the fabric does not answer.

--ports overrides -l, -H, -S and -R, and these override --diff. In the output of --diff, < marks a line from the cache
file, and > marks a line from the current fabric. Cache files have rdma-core's format; they hold no keys, and show an
FDR10 link as QDR.`,
		Examples: []app.Example{
			{Args: "fabric.topo", Text: "Save the topology, which --from reads again."},
			{Args: "--ports --table", Text: "A row for each port."},
			{Args: "--cache good.cache >/dev/null", Text: "Keep the state of a healthy fabric."},
			{Args: "--diff good.cache", Text: "The nodes and cables that have changed since then."},
		},
		SeeAlso: []string{"iblinkinfo", "ibswitches", "ibhosts", "ibcacheedit"},
		Common:  app.CommonBut("DGKLs") + "o",
		Traits:  app.Classic | app.Reads | app.Sweeps | app.Names | app.Tabular | app.Records,
		Options: append([]app.Option{
			{Name: "full", Short: 'f', Set: app.Flag(&r.style.Full), Help: "add the numeric codes of each port's speed, width and virtual lanes"},
			{Name: "show", Short: 's', Set: app.Flag(&r.walk), Help: "first print the directed route across each cable"},
			{Name: "list", Short: 'l', Set: list(mad.NodeCA, mad.NodeSwitch, mad.NodeRouter), Help: "print a line for each node"},
			{
				Name: "grouping", Short: 'g', Set: app.Flag(&r.style.Grouped),
				Help: "group the nodes that share a chassis, and show slots and sockets",
			},
			{Name: "Hca_list", Short: 'H', Set: list(mad.NodeCA), Help: "print a line for each adapter"},
			{Name: "Switch_list", Short: 'S', Set: list(mad.NodeSwitch), Help: "print a line for each switch"},
			{Name: "Router_list", Short: 'R', Set: list(mad.NodeRouter), Help: "print a line for each router"},
			{Name: "ports", Short: 'p', Set: app.Flag(&r.ports), Help: "print a line for each port, cabled or not"},
			{Name: "max_hops", Short: 'm', Set: app.Flag(&r.effort), Help: "say how many hops and requests the sweep took"},
			{Name: "cache", Arg: "FILE", Set: app.Text(&r.cache), Help: "also save the fabric in this cache file"},
		}, r.options([]diffKey{
			{word: "sw", ofType: mad.NodeSwitch}, {word: "ca", ofType: mad.NodeCA}, {word: "router", ofType: mad.NodeRouter},
			{word: "port", check: cachediff.Cables}, {word: "lid", check: cachediff.LIDs},
			{word: "nodedesc", check: cachediff.Descriptions},
		}, "sw,ca,router,port")...),
		Results: []any{ibnetdiscover.Map{}, ibnetdiscover.Roster{}, cachediff.Diff{}},
		Run:     r.run,
	}
}

func (r *ibnetdiscoverRun) run(ctx context.Context, env *app.Env, operands []string) error {
	if err := app.Operands(operands, 0, 1); err != nil {
		return err
	}
	path := strings.Join(operands, "")
	if err := r.checkOutputs(env, path); err != nil {
		return err
	}
	if err := r.allowFile(env); err != nil {
		return err
	}
	diff, err := r.baseline(ctx, env)
	if err != nil {
		return err
	}
	f, err := r.current(ctx, env, fabric.DiscoverOptions{})
	if err != nil {
		return err
	}
	result, view := r.result(env, nodeview.New(f, env.Names()), diff)
	if text := view.Text; r.walk && r.load == "" {
		view.Text = func(w io.Writer) { ibnetdiscover.WriteWalk(w, f); text(w) }
	}
	listed := replace.Contents{Names: env.Names()}
	if r.listsCables(env) {
		listed.Fabric = f
	}
	if err := env.AllowLoss(path, replace.Listing, listed); err != nil {
		return err
	}
	if err := env.PrintTo(path, result, view); err != nil || r.cache == "" {
		return err
	}
	if err := env.AllowLoss(r.cache, replace.Cache, replace.Contents{Fabric: f, Names: env.Names()}); err != nil {
		return err
	}
	return env.WriteFile(r.cache, func(w io.Writer) error { return ibcache.Write(w, f) })
}

// listsCables reports whether --from could read the output again.
func (r *ibnetdiscoverRun) listsCables(env *app.Env) bool {
	whole := r.list == nil && r.diff == ""
	return !env.JSON && !env.Table && (r.ports || whole)
}

// allowFile refuses to make a listing of a file that says less: read again, its stand-ins would pass for facts.
func (r *ibnetdiscoverRun) allowFile(env *app.Env) error {
	text, whole := !env.JSON && !env.Table, !r.ports && r.list == nil
	writesListing := text && (whole || r.walk)
	compares := whole && r.diff != ""
	if !writesListing && !compares {
		return nil
	}
	const advice = "--ports, --list, --table and --json show what it holds, and 'ibkit diff' compares it"
	if err := env.Require(fabric.UnknownIdentity, "node GUIDs, models and LMCs were", advice); err != nil {
		return err
	}
	return env.Require(fabric.UnknownLMC, "LMCs were", advice)
}

// checkOutputs lets --cache replace the file of --diff, which is how a baseline is kept up to date.
func (r *ibnetdiscoverRun) checkOutputs(env *app.Env, path string) error {
	if path != "" && slices.Contains([]string{r.load, r.diff, r.cache}, path) {
		return app.Usagef("the output would replace the cache file %s", path)
	}
	if err := env.CheckOutput(path, replace.Listing, r.load, r.diff, r.cache); err != nil {
		return err
	}
	return env.CheckOutput(r.cache, replace.Cache)
}

func (r *ibnetdiscoverRun) result(env *app.Env, s *nodeview.Scene, diff *cachediff.Diff) (any, app.View) {
	whole := ibnetdiscover.Map{Scene: s, Time: time.Now()}
	if capture, _ := env.Capture(); capture != nil && !capture.Time.IsZero() {
		whole.Time = capture.Time.Local()
	}
	switch {
	case r.ports:
		return whole, app.View{Text: whole.WritePorts, Table: whole.Table}
	case r.list != nil:
		roster := ibnetdiscover.Roster{Scene: s, Types: r.list}
		return roster, app.View{Text: roster.WriteDevices, Table: roster.Table}
	case diff != nil:
		diff.New, diff.Checks = s, diff.Checks|cachediff.AsListed
		for _, t := range ibnetdiscover.Order() {
			if slices.Contains(r.types, t) {
				diff.Compare(diff.Old.OfType(t), s.OfType(t))
			}
		}
		return *diff, app.View{Text: func(w io.Writer) { ibnetdiscover.WriteDiff(w, *diff, r.style.Full) }}
	}
	return whole, app.View{Text: func(w io.Writer) { whole.WriteTopology(w, r.style, r.effort) }, Table: whole.Table}
}
