package fabric

import (
	"fmt"

	"ibkit/umad"
	"ibkit/umad/mad"
)

// Gap is something that a sweep could not read. A node that falls silent is one gap, however many
// questions were left for it.
type Gap struct {
	// Node is the node that was asked; nil if it never said who it is.
	Node *Node
	// Port is the port of Node that the question was about, if it was about one.
	Port *Port
	// Via is the neighbour's port that the node hangs from; nil for the node where discovery began.
	Via *Port

	To        umad.Address // where the request went
	Attribute string       // such as "NodeInfo"
	Kind      mad.Kind
	Modifier  uint32
	Err       error
}

// String says what is missing and where to look for it.
func (g Gap) String() string {
	switch {
	case g.Node == nil && g.Via == nil:
		return fmt.Sprintf("the node at %s: %v", g.To, g.Err)
	case g.Node == nil:
		return fmt.Sprintf("the node behind %s: %v", g.Via, g.Err)
	}
	subject := g.Node.String()
	if g.Port != nil {
		subject = g.Port.String()
	}
	if g.Via != nil {
		subject += ", behind " + g.Via.String()
	}
	return fmt.Sprintf("%s: %v", subject, g.Err)
}
