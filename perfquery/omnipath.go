package perfquery

import (
	"context"
	"slices"

	"ibkit/internal/attr/opa"
	"ibkit/internal/fault"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// openOmniPath is open for a client on an Omni-Path port. Its agents answer InfiniBand's attributes too, but
// with errors clamped and data in the wrong unit. Ports are never added up, since their link qualities cannot be.
func openOmniPath(ctx context.Context, client *umad.Client, q Query) (*session, error) {
	switch {
	case q.Attribute != Basic && q.Attribute != Extended:
		return nil, notOnOmniPath(client, q.Attribute.String())
	case slices.Contains(q.Ports, mad.AllPorts):
		return nil, notOnOmniPath(client, "port 255")
	}
	info, err := opa.Agent{Client: client, To: q.To}.PerfClassInfo(ctx)
	if err != nil {
		return nil, err
	}
	s := &session{client: client, to: q.To, ports: q.Ports, agent: Agent{
		LID: q.To.LID, Attribute: OmniPathStatus, CapabilityMask: info.CapabilityMask, CapabilityMask2: info.CapabilityMask2,
	}}
	if len(s.ports) == 0 {
		s.ports, err = s.everyPort(ctx)
	}
	return s, err
}

func notOnOmniPath(client *umad.Client, what string) error {
	return fault.New(fault.NotInfiniBand, "%s is Omni-Path, on which %s is not supported", client.Port(), what).
		Advise("the port status can be read, and watched with --interval; for the rest, use Omni-Path's own tools")
}

func (s *session) readOmniPath(ctx context.Context, port mad.PortNum) Port {
	status, when, err := opa.Agent{Client: s.client, To: s.to}.PortStatus(ctx, port)
	if err != nil {
		return Port{Number: port, Err: explain(port, err)}
	}
	return Port{Number: port, Time: when, Layout: &status, Counters: mad.CountersOf(&status), LinkQuality: &status.LinkQualityIndicator}
}
