package ibroute

import (
	"context"

	"ibkit/umad"
)

// ForSMPs returns an address at which subnet management packets reach the same port as to. A fabric of planes need
// not deliver them by LID, so from a multi-plane adapter it follows the forwarding tables to make a directed route.
// Anywhere else it returns to, and sends nothing.
func ForSMPs(ctx context.Context, client *umad.Client, to umad.Address) (umad.Address, error) {
	if !client.Port().HasPlanes() || to.LID == 0 {
		return to, nil
	}
	route, err := (&Tracer{Client: client}).RouteTo(ctx, to.LID)
	route.Path += to.Path
	return route, err
}
