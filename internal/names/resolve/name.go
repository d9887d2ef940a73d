package resolve

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"ibkit/internal/fault"
	"ibkit/internal/lists"
	"ibkit/internal/names/place"
	"ibkit/internal/text/cnum"
	"ibkit/umad"
	"ibkit/umad/mad"
)

func (r Resolver) byName(ctx context.Context, name string) (umad.Address, error) {
	found, err := r.Named(ctx, name)
	if err != nil {
		return umad.Address{}, err
	}
	return umad.ByLID(found.LID), nil
}

// Named returns the one port that name means. It tries a GUID, the name map, then whole descriptions, and only
// then fetches every node to compare first words, so that "node07" finds "node07 HCA-1", and "leaf14"
// finds "MF0;leaf14:MQM8700/U1". The name may be followed by a GUID and by a port in brackets, as check prints it.
func (r Resolver) Named(ctx context.Context, name string) (mad.NodeRecord, error) {
	found, err := r.search(ctx, name)
	if node, port, hasPort := place.CutPort(name); hasPort && len(found) == 0 {
		r.Port, _ = cnum.Parse[mad.PortNum]("port", port) // any other is a switch's, which has one address
		found, err = r.search(ctx, node)
	}
	if err != nil {
		return mad.NodeRecord{}, fmt.Errorf("looking for the node %q: %w", name, err)
	}
	onPort := lists.Filter(found, func(n mad.NodeRecord) bool { return n.NodeInfo.LocalPortNum == r.Port })
	isOneNode := lists.All(found, func(n mad.NodeRecord) bool { return n.NodeInfo.NodeGUID == found[0].NodeInfo.NodeGUID })
	if isOneNode && len(onPort) == 1 {
		found = onPort
	}
	switch len(found) {
	case 0:
		return mad.NodeRecord{}, fault.New(fault.NotFound, "no node is named %q", name).
			Advise("'ibkit ibnodes' lists the names; a LID, or a port's GUID after -G, also works")
	case 1:
		return found[0], nil
	}
	return mad.NodeRecord{}, r.ambiguous(name, found)
}

func (r Resolver) search(ctx context.Context, name string) ([]mad.NodeRecord, error) {
	if guid, isGUID := place.GUID(name); isGUID {
		return r.withGUID(ctx, guid)
	}
	for _, search := range []func(context.Context, string) ([]mad.NodeRecord, error){r.shared, r.mapped, r.described, r.byFirstWord} {
		found, err := search(ctx, name)
		// A table that was cut can still prove a name ambiguous.
		if err != nil && (len(found) < 2 || !errors.Is(err, umad.ErrIncomplete)) {
			return nil, err
		}
		if len(found) > 0 {
			return found, nil
		}
	}
	return nil, nil
}

// withGUID takes guid for a port's, and failing that for a node's.
func (r Resolver) withGUID(ctx context.Context, guid mad.GUID) ([]mad.NodeRecord, error) {
	template := mad.NodeRecord{NodeInfo: mad.NodeInfo{PortGUID: guid}}
	found, err := umad.Records(ctx, r.Client, template, mad.Components(template, "NodeInfo.PortGUID"))
	if err != nil || len(found) > 0 {
		return found, err
	}
	return r.ofNode(ctx, guid)
}

func (r Resolver) ofNode(ctx context.Context, guid mad.GUID) ([]mad.NodeRecord, error) {
	template := mad.NodeRecord{NodeInfo: mad.NodeInfo{NodeGUID: guid}}
	return umad.Records(ctx, r.Client, template, mad.Components(template, "NodeInfo.NodeGUID"))
}

// shared finds a name that is followed by its node's GUID.
func (r Resolver) shared(ctx context.Context, name string) ([]mad.NodeRecord, error) {
	if _, guid := place.CutGUID(name); guid != 0 {
		return r.ofNode(ctx, guid)
	}
	return nil, nil
}

func (r Resolver) mapped(ctx context.Context, name string) ([]mad.NodeRecord, error) {
	var found []mad.NodeRecord
	for guid, mapped := range r.Names() {
		if mapped != name {
			continue
		}
		records, err := r.ofNode(ctx, guid)
		found = append(found, records...)
		if err != nil {
			return found, err
		}
	}
	return found, nil
}

func (r Resolver) described(ctx context.Context, name string) ([]mad.NodeRecord, error) {
	template := mad.NodeRecord{Description: mad.MakeText(name)}
	if template.Description.Raw() != name {
		return nil, nil
	}
	return umad.Records(ctx, r.Client, template, mad.Components(template, "Description"))
}

func (r Resolver) byFirstWord(ctx context.Context, name string) ([]mad.NodeRecord, error) {
	all, err := umad.Records(ctx, r.Client, mad.NodeRecord{}, 0)
	if errors.Is(err, umad.ErrIncomplete) {
		err = fault.New(fault.Incomplete, "it is not a whole description, and first words cannot be matched: %w", err).
			Advise("ibsim cuts long tables, so give the whole description, as 'ibkit ibnodes' lists it")
	}
	return slices.DeleteFunc(all, func(n mad.NodeRecord) bool {
		description := strings.TrimSpace(n.Description.String())
		first, _, _ := strings.Cut(description, " ")
		return description != name && first != name && n.Description.Short() != name
	}), err
}

func (r Resolver) ambiguous(name string, found []mad.NodeRecord) error {
	slices.SortFunc(found, func(a, b mad.NodeRecord) int { return cmp.Compare(a.LID, b.LID) })
	lines := lists.Map(found, func(n mad.NodeRecord) string {
		return fmt.Sprintf("LID %d, port GUID %s, %q port %d",
			n.LID, n.NodeInfo.PortGUID, r.Names().Name(n.NodeInfo.NodeGUID, n.Description), n.NodeInfo.LocalPortNum)
	})
	return fault.New(fault.Ambiguous, "%q could be any of %d ports%s", name, len(found), place.Listed(lines)).
		Advise("use the LID, or -G and the port GUID")
}
