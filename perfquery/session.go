package perfquery

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"ibkit/internal/fault"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// maxInFlight spares the agent, which is a small processor that serves one request at a time.
const maxInFlight = 4

// session is a query whose ports have been worked out.
type session struct {
	client *umad.Client
	to     umad.Address
	agent  Agent
	ports  []mad.PortNum
	sum    bool // the agent does not add the ports up, so it is done here

	knowsFEC func() (bool, error) // asks once, for all ports
}

func open(ctx context.Context, client *umad.Client, q Query) (*session, error) {
	if q.Attribute > SamplesControl {
		return nil, fault.New(fault.BadInput, "there is no attribute %d", uint8(q.Attribute))
	}
	if client.Port().OmniPath {
		return openOmniPath(ctx, client, q)
	}
	info, err := umad.Call[mad.ClassPortInfo](ctx, client, umad.ClassPortInfoRequest(q.To, mad.ClassPerformance))
	if err != nil {
		return nil, err
	}
	s := &session{client: client, to: q.To, ports: q.Ports, sum: q.Sum && q.Attribute != SamplesControl, agent: Agent{
		LID: q.To.LID, Attribute: q.Attribute, CapabilityMask: info.CapabilityMask, CapabilityMask2: info.CapabilityMask2,
	}}
	if q.To.GID != (mad.GID{}) {
		s.agent.GID = &q.To.GID
	}
	s.knowsFEC = sync.OnceValues(func() (bool, error) { return s.hasPortInfoExtended(ctx) })

	agentSums := s.agent.Caps().Any(mad.PerfAllPortSelect)
	switch {
	case slices.Contains(q.Ports, mad.AllPorts) && !agentSums:
		err = fault.New(fault.Unsupported, "%s keeps no sum over its ports (port 255)", q.To).Advise("-a reads each port and adds them up")
	case len(q.Ports) > 0:
	case q.Sum && agentSums && !s.layoutVaries():
		s.ports, s.sum = []mad.PortNum{mad.AllPorts}, false
	default:
		s.ports, err = s.everyPort(ctx)
	}
	return s, err
}

// onSubnet fails if the LID is only a router's, so that subnet management would describe the wrong node.
func (s *session) onSubnet() error {
	if gid := s.agent.GID; gid != nil && gid.Prefix() != s.client.Port().GID.Prefix() {
		return fault.New(fault.Unsupported, "%s is on another subnet, where its ports cannot be looked up", gid).
			Advise("list the ports, such as 1-40, and leave out -T")
	}
	return nil
}

// everyPort lists the node's ports. Port 0 of a switch has counters only if it is an enhanced one.
func (s *session) everyPort(ctx context.Context) ([]mad.PortNum, error) {
	if err := s.onSubnet(); err != nil {
		return nil, err
	}
	node, err := umad.Get[mad.NodeInfo](ctx, s.client, s.to, 0)
	if err != nil {
		return nil, err
	}
	if node.NumPorts == 0 || node.NumPorts == mad.AllPorts {
		return nil, fault.New(fault.BadReply, "%s claims to have %d ports", s.to, node.NumPorts).Advise("list the ports, such as 1-40")
	}
	if node.NodeType != mad.NodeSwitch {
		return portRange(1, node.NumPorts), nil
	}
	info, err := umad.Get[mad.SwitchInfo](ctx, s.client, s.to, 0)
	if info.EnhancedPort0 {
		return portRange(0, node.NumPorts), err
	}
	return portRange(1, node.NumPorts), err
}

// eachPort calls visit for each port, a few at a time, and returns the outcomes in order.
func eachPort(ports []mad.PortNum, visit func(mad.PortNum) Port) []Port {
	outcomes := make([]Port, len(ports))
	slots := make(chan struct{}, maxInFlight)
	var running sync.WaitGroup
	for i, port := range ports {
		slots <- struct{}{}
		running.Go(func() {
			outcomes[i] = visit(port)
			<-slots
		})
	}
	running.Wait()
	return outcomes
}

// read reads the session's attribute from one port.
func (s *session) read(ctx context.Context, port mad.PortNum) Port {
	if s.agent.Attribute == OmniPathStatus {
		return s.readOmniPath(ctx, port)
	}
	reedSolomon, err := s.usesReedSolomon(ctx, port)
	switch {
	case err != nil:
		return Port{Number: port, Err: fmt.Errorf("port %d: finding its error correction: %w", port, err)}
	case reedSolomon:
		return s.readInto(ctx, port, new(mad.PortReedSolomonCounters))
	}
	return s.readInto(ctx, port, s.agent.Attribute.blank())
}

func (s *session) readInto(ctx context.Context, port mad.PortNum, layout mad.Attribute) Port {
	selectPort(layout, port)
	reply, err := s.client.Do(ctx, umad.NewRequest(s.to, layout, 0))
	if err == nil {
		err = mad.Unmarshal(reply.Data, layout)
	}
	if err != nil {
		return Port{Number: port, Err: explain(port, err)}
	}
	p := Port{Number: port, Time: reply.Time, Layout: layout, Counters: countersOf(layout, s.agent.Caps())}
	p.SamplesControl, _ = layout.(*mad.PortSamplesControl)
	return p
}

// explain names the port in a failure, and says what an agent's refusal is likely to mean.
func explain(port mad.PortNum, err error) error {
	err = fmt.Errorf("port %d: %w", port, err)
	refusal, refused := errors.AsType[*umad.StatusError](err)
	switch {
	case !refused:
	case refusal.Status == mad.StatusBadField:
		return fault.New(fault.Status, "%w", err).Advise("give a port that the node has, after the address; ports count from 1")
	case refusal.Status == mad.StatusBadAttribute, refusal.Status == mad.StatusBadMethod:
		return fault.New(fault.Status, "%w", err).Advise("these counters are optional, and this device does not keep them")
	}
	return err
}

// layoutVaries reports whether the meaning of a reply depends on each port's error correction.
func (s *session) layoutVaries() bool {
	return s.agent.Attribute == ExtendedSpeeds && s.agent.Caps().Any(mad.PerfReedSolomon)
}

func (s *session) usesReedSolomon(ctx context.Context, port mad.PortNum) (bool, error) {
	const capFECMode = 1 << 0
	if !s.layoutVaries() {
		return false, nil
	}
	if known, err := s.knowsFEC(); !known {
		return false, err
	}
	info, err := umad.Get[mad.PortInfoExtended](ctx, s.client, s.to, uint32(port))
	mode := info.FECModeActive
	return info.CapabilityMask&capFECMode != 0 && (mode == mad.FECReedSolomon || mode == mad.FECReedSolomon544), err
}

// hasPortInfoExtended asks port 0, which holds a switch's capabilities and on an adapter is the one addressed.
func (s *session) hasPortInfoExtended(ctx context.Context) (bool, error) {
	if err := s.onSubnet(); err != nil {
		return false, err
	}
	info, err := umad.Get[mad.PortInfo](ctx, s.client, s.to, 0)
	return info.Capabilities2()&mad.Cap2PortInfoExtended != 0, err
}
