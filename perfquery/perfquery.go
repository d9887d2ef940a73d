// Package perfquery reads the counters of one node's ports from its performance agent.
//
// [Read] takes one reading, and [Watch] reports how the counters rise; neither changes anything. Only
// [Clear] does. At most four requests are in flight at a time, and a port that fails hides no other.
package perfquery

import (
	"cmp"
	"context"
	"slices"
	"time"

	"ibkit/internal/fault"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// Query says which counters of which ports are meant.
type Query struct {
	To        umad.Address // by LID; a switch answers for all its ports at its own
	Attribute Attribute
	// Ports lists the ports; none means every port of the node. Some adapters take 0 for the port that is
	// addressed. [mad.AllPorts] asks the agent for its own sum, and fails if it keeps none.
	Ports []mad.PortNum
	// Sum adds the ports up. Like the counters, a sum stops at the largest value that its field can hold.
	Sum bool
}

// Agent describes the agent that was asked.
type Agent struct {
	// LID is the LID to which the requests were sent.
	LID mad.LID
	// GID is the GID in the global route header, or nil if the requests had none.
	GID *mad.GID
	// Attribute is the set of counters, such as "PortCountersExtended".
	Attribute Attribute
	// CapabilityMask is the capability mask of the performance management agent, as a number.
	CapabilityMask uint16
	// CapabilityMask2 is the second capability mask of the agent, as a number.
	CapabilityMask2 uint32
}

// Caps returns what the agent can do.
func (a Agent) Caps() mad.PerfCaps {
	return mad.ClassPortInfo{CapabilityMask: a.CapabilityMask, CapabilityMask2: a.CapabilityMask2}.PerfCaps()
}

// Result is one reading, or the outcome of clearing.
type Result struct {
	Agent
	// Ports lists the ports in the order in which they were asked for. After a sum come the ports that failed.
	Ports []Port
	// Warnings has a failure for each counter that was not cleared, and for each port that could not be read again after clearing. It
	// is left out if there is none.
	Warnings []error `json:",omitempty"`
}

// Port is what was learnt about one port, or about several added up.
type Port struct {
	// Number is the number of the port; 255 means a sum over several ports.
	Number mad.PortNum `json:"port"`
	// SumOf lists the ports in a sum. It is empty if the node itself made the sum.
	SumOf []mad.PortNum
	// Time is when the answer arrived.
	Time time.Time

	// Layout points to the attribute as read, such as a *mad.PortCounters, and is nil if it was not read.
	// In a sum only Counters holds the totals.
	Layout mad.Attribute `json:"-"`
	// Counters has each counter under its name, such as `symbol_error_counter` or `xmt_data_sl0`. It is empty if the port was not
	// read.
	Counters mad.Counters
	// SamplesControl is the settings of timed sampling. It is present only with -c.
	SamplesControl *mad.PortSamplesControl `json:",omitempty"`
	// LinkQuality is the quality of the link, from 5 (the best) down to 0. It is present only on Omni-Path.
	LinkQuality *uint8 `json:",omitempty"`

	// Cleared is what was cleared, or nil if nothing was.
	Cleared *Cleared
	// Err says why the port was not read or cleared, and is nil otherwise.
	Err error `json:"error"`

	warnings []error // for the Result, since a sum has no place for them
}

// Read reads the counters. If only some ports fail, the error is [umad.ErrIncomplete] and comes with a
// result that says why for each.
func Read(ctx context.Context, client *umad.Client, q Query) (Result, error) {
	s, err := open(ctx, client, q)
	if err != nil {
		return Result{}, err
	}
	return s.result(eachPort(s.ports, func(n mad.PortNum) Port { return s.read(ctx, n) }))
}

func (s *session) result(ports []Port) (Result, error) {
	var failures []error
	for _, p := range ports {
		if p.Err != nil {
			failures = append(failures, p.Err)
		}
	}
	if len(ports) == 1 && ports[0].Layout == nil && len(failures) == 1 {
		return Result{}, failures[0]
	}
	result := Result{Agent: s.agent, Ports: ports}
	if s.sum {
		result.Ports = sum(ports)
	}
	if len(failures) > 0 {
		return result, fault.New(fault.Incomplete, "%d of %d ports failed", len(failures), len(ports))
	}
	return result, nil
}

// sum adds up the ports that were read, once for each layout among them, and then lists those that failed.
func sum(ports []Port) []Port {
	var sums, rest []Port
	for _, p := range ports {
		if p.Layout == nil || p.Err != nil {
			rest = append(rest, Port{Number: p.Number, Cleared: p.Cleared, Err: p.Err})
		}
		if p.Layout == nil {
			continue
		}
		i := slices.IndexFunc(sums, func(total Port) bool { return mad.NameOf(total.Layout) == mad.NameOf(p.Layout) })
		if i < 0 {
			i, sums = len(sums), append(sums, Port{})
		}
		sums[i].add(p)
	}
	return append(sums, rest...)
}

// add makes total include p, which it takes over.
func (total *Port) add(p Port) {
	for i, c := range total.Counters {
		p.Counters[i] = c.Plus(p.Counters[i].Value)
	}
	selectPort(p.Layout, mad.AllPorts)
	*total = Port{
		Number: mad.AllPorts, SumOf: append(total.SumOf, p.Number), Time: p.Time,
		Layout: p.Layout, Counters: p.Counters, Cleared: cmp.Or(p.Cleared, total.Cleared),
	}
}
