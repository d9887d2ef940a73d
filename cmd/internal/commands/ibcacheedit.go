package commands

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"ibkit/cmd/internal/app"
	"ibkit/internal/fault"
	"ibkit/internal/guard/replace"
	"ibkit/internal/offline/ibcache"
	"ibkit/internal/offline/source"
	"ibkit/umad/mad"
)

func init() { register(ibcacheeditCommand) }

// ibcacheeditResult is what was changed in the cache file.
type ibcacheeditResult struct {
	// Edits lists the replacements of GUIDs.
	Edits []ibcacheeditOutcome
	// Written is true if the new cache file was written.
	Written bool
}

type ibcacheeditOutcome struct {
	ibcache.Edit
	// Nodes is how many nodes the edit changed.
	Nodes int
}

func ibcacheeditCommand() *app.Command {
	var edits []ibcache.Edit
	var dryRun bool
	option := func(field ibcache.Field, form, help string) app.Option {
		return app.Option{Name: string(field), Arg: form, Help: help, Set: func(text string) error {
			edit, err := ibcacheeditParse(field, form, text)
			edits = append(edits, edit)
			return err
		}}
	}
	return &app.Command{
		Name:     "ibcacheedit",
		Group:    app.GroupFabric,
		Summary:  "replace GUIDs in a cache file",
		Synopsis: []string{"OLD-CACHE NEW-CACHE"},
		Description: `Copies a cache file of ibnetdiscover with some GUIDs replaced, so that --diff still matches after hardware
has been swapped. It does not touch the fabric. The two files may be the same; nothing is written unless every edit can be
made. A NEW-CACHE that exists must be a cache file.

Each option may be repeated. Switch GUIDs are replaced first, then those of adapters, system images and ports, so
--portguid takes the new GUID of its node. A switch's node GUID and port GUID change together.`,
		Examples: []app.Example{
			{Args: "--switchguid 0x0002c903000000d0:0x0002c90300000ad0 good.cache good.cache", Text: "Record that a switch was replaced."},
		},
		SeeAlso: []string{"ibnetdiscover", "iblinkinfo"},
		Common:  "zY",
		Traits:  app.Classic,
		Options: []app.Option{
			option(ibcache.SwitchGUID, "BEFORE:AFTER", "replace the GUID of a switch"),
			option(ibcache.CAGUID, "BEFORE:AFTER", "replace the node GUID of an adapter"),
			option(ibcache.SystemGUID, "BEFORE:AFTER", "replace a system image GUID, in every node that has it"),
			option(ibcache.PortGUID, "NODE:BEFORE:AFTER", "replace the GUID of a port of the node with the GUID NODE"),
			{Name: "dry-run", Extra: true, Set: app.Flag(&dryRun), Help: "show what would change, and write nothing"},
		},
		Results: []any{ibcacheeditResult{}},
		Run: func(_ context.Context, env *app.Env, operands []string) error {
			if err := app.Operands(operands, 2, 2); err != nil {
				return app.ExitWith(255, err)
			}
			if err := env.CheckOutput(operands[1], replace.Cache); err != nil {
				return err
			}
			result, err := ibcacheeditCopy(operands[0], operands[1], edits, dryRun)
			if err != nil {
				return err
			}
			return env.Print(result, app.View{Text: result.writeText})
		},
	}
}

func ibcacheeditParse(field ibcache.Field, form, text string) (ibcache.Edit, error) {
	parts := strings.Split(text, ":")
	if len(parts) != strings.Count(form, ":")+1 || slices.Contains(parts, "") {
		return ibcache.Edit{}, app.Usagef("%q is not of the form %s", text, form)
	}
	guids := make([]mad.GUID, len(parts))
	for i, part := range parts {
		var err error
		if guids[i], err = mad.ParseGUID(part); err != nil {
			return ibcache.Edit{}, err
		}
	}
	edit := ibcache.Edit{Field: field, Before: guids[len(guids)-2], After: guids[len(guids)-1]}
	if field == ibcache.PortGUID {
		edit.Node = &guids[0]
	}
	return edit, nil
}

func ibcacheeditCopy(from, to string, edits []ibcache.Edit, dryRun bool) (ibcacheeditResult, error) {
	result := ibcacheeditResult{Written: !dryRun}
	file, err := source.Load(from)
	if err != nil {
		return result, err
	}
	if file.Kind != source.Cache {
		return result, fault.New(fault.BadInput, "%s is not a cache file", from).Advise("make one with 'ibnetdiscover --cache FILE'")
	}
	f := file.Fabric
	order := []ibcache.Field{ibcache.SwitchGUID, ibcache.CAGUID, ibcache.SystemGUID, ibcache.PortGUID}
	slices.SortStableFunc(edits, func(a, b ibcache.Edit) int { return slices.Index(order, a.Field) - slices.Index(order, b.Field) })
	for _, edit := range edits {
		nodes, err := edit.Apply(f)
		if err != nil {
			return result, err
		}
		result.Edits = append(result.Edits, ibcacheeditOutcome{edit, nodes})
	}
	if dryRun {
		return result, nil
	}
	return result, ibcache.Save(to, f)
}

func (r ibcacheeditResult) writeText(w io.Writer) {
	if r.Written {
		return
	}
	for _, e := range r.Edits {
		fmt.Fprintf(w, "would replace %s %s by %s in %d node(s)\n", e.Field, e.Before, e.After, e.Nodes)
	}
}
