// Package ibaddr finds the addresses of a port.
package ibaddr

import (
	"context"
	"fmt"
	"io"

	"ibkit/umad"
	"ibkit/umad/mad"
)

// Result is a port's addresses.
type Result struct {
	// GID is the GID of the port.
	GID mad.GID
	// PortGUID is the GUID of the port.
	PortGUID mad.GUID
	// FirstLID is the first LID of the port.
	FirstLID mad.LID
	// LastLID is the last LID of the port.
	LastLID mad.LID
	// LMC is the LID mask control: the port has 2 to the power of this number of LIDs.
	LMC mad.LMC
}

// Query asks the node at to about one of its ports; 0 is the one that the request enters by.
func Query(ctx context.Context, client *umad.Client, to umad.Address, port mad.PortNum) (Result, error) {
	node, err := umad.Get[mad.NodeInfo](ctx, client, to, 0)
	if err != nil {
		return Result{}, err
	}
	info, err := umad.Get[mad.PortInfo](ctx, client, to, uint32(port))
	if err != nil {
		return Result{}, err
	}
	return Result{
		GID: mad.MakeGID(info.GIDPrefix, node.PortGUID), PortGUID: node.PortGUID,
		FirstLID: info.LID, LastLID: mad.LID(min(int(info.LID)+info.LMC.Count()-1, int(mad.PermissiveLID))), LMC: info.LMC,
	}, nil
}

// Show chooses the parts of the text. With none chosen it has the GID and the LIDs.
type Show struct{ GID, LIDs, DecimalLIDs bool }

// WriteText prints the classic line.
func (r Result) WriteText(w io.Writer, show Show) {
	if show == (Show{}) {
		show = Show{GID: true, LIDs: true}
	}
	if show.GID {
		fmt.Fprintf(w, "GID %s ", r.GID)
	}
	switch {
	case show.DecimalLIDs:
		fmt.Fprintf(w, "LID start %d end %d", r.FirstLID, r.LastLID)
	case show.LIDs:
		fmt.Fprintf(w, "LID start %#x end %#x", r.FirstLID, r.LastLID)
	}
	fmt.Fprintln(w)
}
