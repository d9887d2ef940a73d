// Package ibping has the clients and servers of ibping and ibsysstat. Each is a vendor's class whose
// replies are text that ends in a NUL.
package ibping

import (
	"bytes"
	"context"
	"errors"

	"ibkit/internal/fault"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// DefaultOUI is that of the OpenIB Alliance.
const DefaultOUI mad.OUI = 0x001405

const (
	classPing    mad.Class = 0x32
	classSysstat mad.Class = 0x33
)

// Target is a server.
type Target struct {
	Client *umad.Client
	To     umad.Address
	OUI    mad.OUI
}

// ask sends r to the server that the named command starts.
func (t Target) ask(ctx context.Context, command string, r umad.Request) (string, error) {
	r.To, r.OUI = t.To, t.OUI
	reply, err := t.Client.Do(ctx, r)
	const advice = "run '%s -S' on the far host, on that port and with the same OUI"
	switch status, refused := errors.AsType[*umad.StatusError](err); {
	case refused && status.Status == mad.StatusBadAttribute: // Linux's answer when nobody serves a class
		return "", fault.New(fault.Status, "%w", err).Advise(advice, command)
	case fault.KindOf(err) == fault.Timeout:
		return "", fault.New(fault.Timeout, "%w", err).Advise(advice+"; %s", command, fault.AdviceOf(err))
	case err != nil:
		return "", err
	}
	text, _, _ := bytes.Cut(reply.Data, []byte{0})
	return string(text), nil
}

// Served is the line that a server prints for each request that it has answered.
type Served struct {
	// LID is the LID of the client.
	LID mad.LID
	// Operation is what the client asked for: "ping", "host" or "cpu".
	Operation Operation
}

func terminated(text string) []byte { return append([]byte(text), 0) }
