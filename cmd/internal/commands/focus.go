package commands

import (
	"context"

	"ibkit/cmd/internal/app"
	"ibkit/fabric"
	"ibkit/internal/classic/ibroute"
	"ibkit/internal/fault"
	"ibkit/internal/names/resolve"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// focus is the one node that -G or -D chooses in iblinkinfo and ibqueryerrors.
type focus struct {
	guid mad.GUID
	path *mad.Path
}

func (c *focus) chosen() bool { return c.guid != 0 || c.path != nil }

// allowCache fails if the node cannot be found in the named cache file, which holds no routes.
func (c *focus) allowCache(file string) error {
	if c.path != nil && file != "" {
		return fault.New(fault.BadInput, "-D and --load-cache cannot be used together").Advise("name the node by a port GUID, with -G")
	}
	return nil
}

// discoverAround reads the nodes within hops of the chosen one. If that cannot be reached it sweeps the
// whole fabric, provided that this can help: to find a GUID, or because the neighbours are wanted too.
func (c *focus) discoverAround(ctx context.Context, env *app.Env, hops int, neighbours bool) (*fabric.Fabric, error) {
	client, err := env.Client()
	if err != nil {
		return nil, err
	}
	var f *fabric.Fabric
	from, err := c.start(ctx, env, client)
	if err == nil {
		f, err = env.Discover(ctx, fabric.DiscoverOptions{From: from, MaxHops: hops})
	}
	if err == nil || ctx.Err() != nil || c.path != nil && !neighbours {
		return f, err
	}
	env.Notef("warning: sweeping the whole fabric, since the node cannot be reached directly: %v", err)
	return env.Discover(ctx, fabric.DiscoverOptions{})
}

func (c *focus) start(ctx context.Context, env *app.Env, client *umad.Client) (umad.Address, error) {
	if c.path != nil {
		return umad.ByPath(*c.path), nil
	}
	if capture, _ := env.Capture(); capture != nil && capture.Fabric.Unknown != 0 { // it has no tables to follow
		if p := capture.Fabric.PortByGUID(c.guid); p != nil {
			return p.Route(), nil
		}
	}
	target, err := resolve.Parse(c.guid.String(), resolve.ByGUID)
	if err != nil {
		return umad.Address{}, err
	}
	address, err := resolve.Resolver{Client: client}.Resolve(ctx, target)
	if err != nil {
		return address, err
	}
	return (&ibroute.Tracer{Client: client}).RouteTo(ctx, address.LID)
}

// port returns the chosen port in a graph from discoverAround or from a cache file.
func (c *focus) port(f *fabric.Fabric) (*fabric.Port, error) {
	if c.guid == 0 {
		return f.Start, nil
	}
	if p := f.PortByGUID(c.guid); p != nil {
		return p, nil
	}
	return nil, fault.New(fault.NotFound, "no port has the GUID %s", c.guid).Advise("'ibnetdiscover --ports' lists the port GUIDs")
}
