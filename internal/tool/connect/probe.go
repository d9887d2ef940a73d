package connect

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"time"

	"ibkit/internal/fault"
	"ibkit/internal/lists"
	"ibkit/umad/rdmacm"
)

// DefaultTimeout lets the kernel repeat a lost request, which it does after four to six seconds.
const DefaultTimeout = 10 * time.Second

// disconnectWait is how long a peer has to confirm the end of a connection.
const disconnectWait = time.Second

// Query says what to test.
type Query struct {
	Target
	Source  netip.Addr    // the zero value leaves the choice to the IP routes
	Timeout time.Duration // for the name, and for each address
}

// Probe tries the addresses of a host in turn, until a listener answers.
func (h Host) Probe(ctx context.Context, q Query) (Result, error) {
	result := Result{Host: q.Host, Port: q.Port}
	if service, known := serviceAt(q.Port); known {
		result.Service = &service.Title
	}
	lookup, cancel := context.WithTimeout(ctx, q.Timeout)
	defer cancel()
	start := time.Now()
	addresses, err := h.addresses(lookup, q.Host, q.Source)
	if err != nil {
		return Result{}, err
	}
	if _, err := netip.ParseAddr(q.Host); err != nil {
		result.LookupTime = new(time.Since(start))
	}
	peers := lists.Filter(addresses, func(address netip.Addr) bool { return checkPeer(address) == nil })
	if len(peers) == 0 {
		return Result{}, checkPeer(addresses[0])
	}
	for _, address := range peers {
		attempt := h.try(ctx, q, netip.AddrPortFrom(address, q.Port))
		if err := ctx.Err(); err != nil {
			return Result{}, err
		}
		result.Attempts = append(result.Attempts, attempt)
		if result.Reached = attempt.Outcome.reached(); result.Reached {
			break
		}
	}
	return result, nil
}

func checkPeer(address netip.Addr) error {
	if address.IsUnspecified() || address.IsMulticast() {
		return fault.New(fault.BadInput, "%s is not the address of one host", address).Advise("give the address of the host's RoCE or IPoIB interface")
	}
	return needsZone(address)
}

// try tests one address. All tests from an adapter give the same queue pair number, so a peer that is busy with
// one calls another stale, and that one waits for its turn.
func (h Host) try(ctx context.Context, q Query, to netip.AddrPort) Attempt {
	ctx, cancel := context.WithTimeout(ctx, q.Timeout)
	defer cancel()
	deadline, _ := ctx.Deadline()
	for pause := 10 * time.Millisecond; ; pause = min(2*pause, time.Second) {
		p := probe{host: h, source: q.Source, to: to, timeout: q.Timeout, Attempt: Attempt{Address: to.Addr().String()}}
		p.Verdict = p.run(ctx)
		stale := p.Rejection != nil && rdmacm.Reason(p.Rejection.Code) == rdmacm.StaleConnection
		if !stale || time.Until(deadline) < 3*pause {
			if p.route != nil {
				p.Local, p.Path = h.describe(*p.route)
			}
			return p.Attempt
		}
		select {
		case <-ctx.Done():
		case <-time.After(pause + rand.N(pause)):
		}
	}
}

// probe is an attempt in progress.
type probe struct {
	Attempt
	host    Host
	source  netip.Addr
	to      netip.AddrPort
	timeout time.Duration
	id      rdmacm.ID
	route   *rdmacm.Route
}

func (p *probe) run(ctx context.Context) Verdict {
	var err error
	if p.id, err = p.host.Channel.NewID(); err != nil {
		return failed(err)
	}
	defer p.id.Destroy()
	if err := p.resolve(ctx, stepAddress, func() error { return p.id.ResolveAddress(p.source, p.to, p.timeout) }); err != nil {
		return p.addressFailed(err)
	}
	if err := p.resolve(ctx, stepRoute, func() error { return p.id.ResolveRoute(p.timeout) }); err != nil {
		return p.routeFailed(err)
	}
	if !p.route.HasPath {
		return p.onIWARP()
	}
	event, err := p.step(ctx, stepRequest, func() error { return p.id.Connect([]byte(greeting)) })
	switch {
	case err != nil:
		return p.requestFailed(err)
	case event.Kind == rdmacm.Rejected:
		return p.rejected(event)
	case event.Kind == rdmacm.ConnectResponse && p.isISER(event.Data):
		// Linux's target would wait 15 seconds for a login on a completed connection, and keep other clients waiting.
		return accepted(p.id.Reject(nil))
	case event.Kind == rdmacm.ConnectResponse:
		return accepted(p.hangUp(ctx))
	default:
		return failed(fmt.Errorf("the kernel answered the request with event %d", event.Kind))
	}
}

func (p *probe) isISER(reply []byte) bool {
	return p.to.Port() == iserPort || string(bytes.TrimRight(reply, "\x00")) == iserAcceptance
}

// resolve is a step after which the kernel knows more of the route.
func (p *probe) resolve(ctx context.Context, name StepName, start func() error) error {
	if _, err := p.step(ctx, name, start); err != nil {
		return err
	}
	route, err := p.id.Route()
	if err == nil {
		p.route = &route
	}
	return err
}

// hangUp completes the connection and ends it, as any client would. To reject the reply instead would make
// rping's server exit, and leave an NFS server with a connection that it never hears of again.
func (p *probe) hangUp(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), disconnectWait)
	defer cancel()
	_, err := p.step(ctx, stepDisconnect, func() error {
		if err := p.id.Establish(); err != nil {
			return err
		}
		return p.id.Disconnect()
	})
	return err
}

var errRemoved = errors.New("the adapter was removed")

// step starts something, and times the wait for the event that ends it.
func (p *probe) step(ctx context.Context, name StepName, start func() error) (rdmacm.Event, error) {
	began := time.Now()
	defer func() { p.Steps = append(p.Steps, Step{name, time.Since(began)}) }()
	if err := start(); err != nil {
		return rdmacm.Event{}, err
	}
	for {
		event, err := p.host.Channel.Next(ctx)
		switch {
		case err != nil:
			return event, err
		case event.Kind == rdmacm.DeviceRemoval:
			return event, errRemoved
		case event.Kind != rdmacm.AddressChange: // a bond changed its active port, and the step goes on
			return event, event.Err
		}
	}
}
