package lanes

import (
	"context"

	"ibkit/fabric"
	"ibkit/internal/lists"
	"ibkit/internal/paths"
	"ibkit/umad"
)

// ReadRoute reads the tables of a sender and of the turns that its packets take. The map serves only for [Map.Drops].
// whole is false if a table could not be read.
func ReadRoute(
	ctx context.Context, client *umad.Client, from *fabric.Port, turns []paths.Turn, options fabric.Options,
) (m *Map, whole bool, err error) {
	r := newReader(client, Options{Options: options})
	r.exits = lists.Filter(append([]paths.Turn{{Out: from}}, turns...), func(t paths.Turn) bool { return HasTable(t.Out) })
	err = r.readTables(ctx, r.exits)
	return r.Map, len(r.Tables) == len(r.exits), err
}
