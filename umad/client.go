package umad

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"ibkit/internal/fault"
	"ibkit/umad/mad"
)

// Defaults of a Config.
const (
	DefaultTimeout  = time.Second
	DefaultAttempts = 3
)

// maxInFlight leaves half of the adapter's receive ring to other users of the port.
const maxInFlight = 256

// Config chooses a port and says how to use it. The zero value reads from the default port.
type Config struct {
	Device    string      // "" means any
	Port      mad.PortNum // 0 means any
	PKeyIndex *uint16     // nil means the slot of the default partition
	SM        mad.LID     // where the SA is; 0 means where the port says
	SMGID     mad.GID     // if not zero, requests to the SA carry a global route header to this GID

	MKey, SMKey, CCKey mad.Key

	Timeout  time.Duration // for each attempt
	Attempts int
	Writable bool // allows requests that change the fabric
	OmniPath bool // allows an Omni-Path port, which answers few InfiniBand requests

	// Gate, if set, is called once with the port that was chosen.
	Gate func(LocalPort) Gate

	// Trace, if set, is told of each attempt as it ends. It is called concurrently.
	Trace func(r Request, took time.Duration, err error)
}

// Client sends requests through one local port. It is safe for concurrent use.
type Client struct {
	config    Config
	port      LocalPort
	transport Transport
	responder Responder // the transport, if it is one
	gate      Gate
	opened    time.Time
	received  chan struct{} // closed when the receiving goroutine has ended

	broken atomic.Pointer[error] // set under mu

	mu      sync.Mutex
	lastID  uint32
	pending map[uint32]*call
	waiting []*call       // those that did not fit in maxInFlight
	alarm   *time.Timer   // one for all that are pending, since few of them expire
	alarmAt time.Duration // 0 if it is not set
	served  chan Packet   // requests for Serve; nil until it is called
}

// Open connects to the port of host that config chooses.
func Open(host Host, config Config) (*Client, error) {
	port, err := ChoosePort(host, config.Device, config.Port)
	if err != nil {
		return nil, err
	}
	if port.OmniPath && !config.OmniPath {
		return nil, fault.New(fault.NotInfiniBand, "%s is Omni-Path, which this command does not support", port).
			Advise("smpquery and perfquery can read the local port; for the fabric, use Omni-Path's own tools")
	}
	transport, err := host.Connect(port)
	if err != nil {
		return nil, err
	}
	return NewClient(transport, port, config), nil
}

// NewClient builds a client on a transport that is already connected to port, and takes it over.
func NewClient(transport Transport, port LocalPort, config Config) *Client {
	config.Attempts = cmp.Or(config.Attempts, DefaultAttempts)
	config.Timeout = cmp.Or(config.Timeout, DefaultTimeout)
	if config.PKeyIndex != nil {
		port.PKeyIndex = *config.PKeyIndex
	}
	c := &Client{
		config: config, port: port, transport: transport, received: make(chan struct{}),
		lastID: rand.Uint32(), pending: map[uint32]*call{}, gate: openGate{}, opened: time.Now(),
	}
	c.responder, _ = transport.(Responder)
	if config.Gate != nil {
		c.gate = config.Gate(port)
	}
	go c.receive()
	return c
}

// Port returns the local port as it was when the client was opened.
func (c *Client) Port() LocalPort { return c.port }

// Timeout returns how long an attempt waits, unless its request says otherwise.
func (c *Client) Timeout() time.Duration { return c.config.Timeout }

// Attempts returns how often a request is sent, unless it says otherwise.
func (c *Client) Attempts() int { return c.config.Attempts }

// Close fails the requests in flight and releases the port. Those and any later ones fail with
// [fs.ErrClosed].
func (c *Client) Close() error {
	c.breakDown(closedError{})
	err := c.transport.Close()
	<-c.received
	return err
}

// Do sends a request and waits for its answer. It repeats a request that is lost or meets a busy
// agent, and follows redirection. A reply with a failure status comes with a *StatusError.
func (c *Client) Do(ctx context.Context, r Request) (Reply, error) {
	if err := ctx.Err(); err != nil {
		return Reply{}, err
	}
	type outcome struct {
		reply Reply
		err   error
	}
	done := make(chan outcome, 1)
	cancel := c.Start(r, func(reply Reply, err error) { done <- outcome{reply, err} })
	select {
	case o := <-done:
		return o.reply, o.err
	case <-ctx.Done():
		cancel()
		return Reply{}, ctx.Err()
	}
}

// Start is Do without the wait. It calls done exactly once, from any goroutine and perhaps before it
// returns. done may start other requests but must not block. cancel ends the request early.
func (c *Client) Start(r Request, done func(Reply, error)) (cancel func()) {
	k := spareCalls.Get().(*call)
	k.client, k.request, k.done = c, r, done
	turn := k.turn.Add(1)
	var err error
	if k.packet, k.header, err = c.packet(&k.request, k.datagram[:]); err != nil {
		k.finish(Reply{}, err)
	} else {
		k.send()
	}
	return func() { k.cancel(turn) }
}

// Wait lets d pass between two samples of the fabric. On a recording it moves to the next sample at
// once, or fails with ErrNotCaptured, so take the time between samples from [Reply.Time].
func (c *Client) Wait(ctx context.Context, d time.Duration) error {
	if w, ok := c.transport.(Waiter); ok {
		return w.Wait(ctx, d)
	}
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Recorded reports whether the answers come from a recording, so that a request costs the fabric nothing.
func (c *Client) Recorded() bool {
	_, recorded := c.transport.(Waiter)
	return recorded
}

// Err returns the failure that ended the client, such as ErrDeviceRemoved, or nil while it works.
func (c *Client) Err() error {
	if err := c.broken.Load(); err != nil {
		return *err
	}
	return nil
}

func (c *Client) receive() {
	defer close(c.received)
	for {
		p, err := c.transport.Receive()
		if err != nil {
			c.breakDown(err)
			return
		}
		c.deliver(p)
	}
}

func (c *Client) deliver(p Packet) {
	h, whole := mad.ReadHeader(p.MAD)
	if !whole {
		return
	}
	if p.Err == nil && !h.Method.IsResponse() {
		c.incoming(p)
	} else if k := c.retire(h.TransactionID); k != nil {
		k.answered(p, h)
	}
}

// clock returns how long the client has been open.
func (c *Client) clock() time.Duration { return time.Since(c.opened) }

// wakeBy makes sure that expire runs no later than deadline. The caller holds mu.
func (c *Client) wakeBy(deadline time.Duration) {
	if c.alarmAt != 0 && c.alarmAt <= deadline {
		return
	}
	c.alarmAt = deadline
	if c.alarm == nil {
		c.alarm = time.AfterFunc(deadline-c.clock(), c.expire)
	} else {
		c.alarm.Reset(deadline - c.clock())
	}
}

// expire ends the attempts that are past their deadline.
func (c *Client) expire() {
	var overdue []uint32
	c.mu.Lock()
	now := c.clock()
	c.alarmAt = 0
	for id, k := range c.pending {
		if k.deadline <= now {
			overdue = append(overdue, id)
		} else {
			c.wakeBy(k.deadline)
		}
	}
	c.mu.Unlock()
	slices.Sort(overdue)
	for _, id := range overdue {
		c.handBack(id, ErrTimeout)
	}
}

// retire ends the attempt with that transaction ID and gives its place to a waiting call. Only the
// caller that gets the call back may go on with it.
func (c *Client) retire(id uint32) *call {
	c.mu.Lock()
	defer c.mu.Unlock()
	k := c.pending[id]
	if k == nil {
		return nil
	}
	delete(c.pending, id)
	for len(c.waiting) > 0 {
		next := c.waiting[0]
		c.waiting = c.waiting[1:]
		if !next.finished() {
			go next.send()
			break
		}
	}
	return k
}

func (c *Client) breakDown(err error) {
	c.mu.Lock()
	c.broken.CompareAndSwap(nil, new(err))
	calls, err := c.waiting, c.Err()
	for _, k := range c.pending {
		calls = append(calls, k)
	}
	if c.alarm != nil {
		c.alarm.Stop()
	}
	c.waiting = nil
	clear(c.pending)
	c.mu.Unlock()
	for _, k := range calls {
		k.finish(Reply{}, err)
	}
}
