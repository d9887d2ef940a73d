// Package pingpong is ibv_rc_pingpong and its three siblings, as ibkit sees them: the options, the result and its
// text. Moving data needs the host's libibverbs, which a static program cannot load. So Run hands the test to the
// companion program ibkit-verbs, where package engine carries it out.
package pingpong

import (
	"strings"
	"time"

	"ibkit/internal/fault"
	"ibkit/umad/mad"
)

// Kind is one of the four tests: "rc" for a reliable connection, "uc" for an unreliable one, "ud" for unreliable
// datagrams, and "srq" for several reliable connections that share a receive queue.
type Kind string

// The kinds.
const (
	RC  Kind = "rc"
	UC  Kind = "uc"
	UD  Kind = "ud"
	SRQ Kind = "srq"
)

// Command returns the name of the command that runs the test.
func (k Kind) Command() string { return "ibv_" + string(k) + "_pingpong" }

// Reliable reports whether the adapter sends a lost packet again.
func (k Kind) Reliable() bool { return k == RC || k == SRQ }

// MaxQueuePairs is the most that the SRQ test can use.
const MaxQueuePairs = 255

// Options describes one end of a test.
type Options struct {
	Kind    Kind
	Server  string // "" at the server itself
	TCPPort uint16

	Device   string // "" means the first
	Port     uint8
	GIDIndex *uint8 // nil means that one is chosen, if the port needs one
	MTU      mad.MTU
	SL       mad.SL

	Size       uint32
	Iterations uint32
	QueuePairs uint32
	Depth      uint32 // of the receive queue

	Events       bool
	OnDemand     bool
	Implicit     bool // on-demand paging of the whole address space
	Prefetch     bool
	Timestamps   bool
	DeviceMemory bool
	NewSend      bool
	Unprotected  bool // memory that a confidential guest shares with its host

	Timeout time.Duration // 0 means the default
	Wait    time.Duration // for a client; 0 means for ever
}

// Defaults returns rdma-core's defaults for a test.
func Defaults(kind Kind) Options {
	o := Options{Kind: kind, TCPPort: 18515, Port: 1, MTU: mad.MTU1024, Size: 4096, Iterations: 1000, QueuePairs: 1, Depth: 500}
	switch kind {
	case UD:
		o.Size = 1024
	case SRQ:
		o.QueuePairs = 16
	}
	return o
}

// Check refuses options that do not go together, and a server that is written as for other programs.
func (o Options) Check() error {
	switch {
	case o.OnDemand && o.DeviceMemory:
		return fault.New(fault.Usage, "device memory (-j) cannot be paged on demand (-o, -O)")
	case o.Unprotected && (o.OnDemand || o.DeviceMemory):
		return fault.New(fault.Usage, "unprotected memory (-U) cannot be used with -o, -O or -j")
	case o.Prefetch && !o.OnDemand:
		return fault.New(fault.Usage, "-P needs -o or -O")
	case o.QueuePairs > o.Depth:
		return fault.New(fault.Usage, "%d queue pairs need at least as many receives, and -r is %d", o.QueuePairs, o.Depth).
			Advise("raise -r, or lower -q")
	case o.Wait != 0 && o.IsClient():
		return fault.New(fault.Usage, "--wait is only for the server")
	case strings.Count(o.Server, ":") == 1, strings.HasPrefix(o.Server, "["):
		return fault.New(fault.Usage, "%q is not a host's name or address", o.Server).
			Advise("give the TCP port with -p, and an IPv6 address without brackets")
	}
	return nil
}

// IsClient reports whether this end connects to the other and sends first.
func (o Options) IsClient() bool { return o.Server != "" }

// Patience returns how long the other end may be silent. The default leaves large messages the time to cross a
// link that carries only 10 MB a second.
func (o Options) Patience() time.Duration {
	if o.Timeout != 0 {
		return o.Timeout
	}
	inFlight := uint64(o.Size) * uint64(o.QueuePairs)
	return time.Duration(10+inFlight/10e6) * time.Second
}
