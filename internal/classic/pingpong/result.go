package pingpong

import (
	"fmt"
	"io"
	"time"

	"ibkit/umad/mad"
)

// Result is what one end of a ping-pong saw.
type Result struct {
	Test Kind
	// Role is "client" or "server".
	Role string
	// Device is the name of the local RDMA device.
	Device string
	// Port is the number of the device's port.
	Port uint8
	// GIDIndex is the slot of the local GID. It is null if no GID is used, as is usual on InfiniBand.
	GIDIndex *uint8 `json:"gid_index"`
	// Peer is the other end's IP address and TCP port. It is null if there was no connection.
	Peer *string
	// Local has the address of each local queue pair.
	Local []Address
	// Remote has the address of each queue pair of the other end. It is empty if none was received.
	Remote []Address
	// Size is the length of each message in bytes.
	Size uint32
	// Iterations is the number of exchanges that were asked for.
	Iterations uint32
	// Verified is the number of exchanges in which a message arrived and had the right contents.
	Verified uint32
	// Totals is the speed of the whole test. It is null if the test did not finish.
	Totals *Totals
	// RoundTrip is the time from sending a message to receiving the next on that queue pair. It is null if there was none.
	RoundTrip *Latency
	// ClockCycles is the adapter's own count of the time between two receives. It is null without -t.
	ClockCycles *Cycles
	// InvalidPages lists the pages that differed in a damaged message, from 0, and at most the first 1,000.
	InvalidPages []int
	// FailedCompletion is the work request that the adapter reported as failed. It is null if there was none.
	FailedCompletion *FailedCompletion
	// Err says why the test failed. It is null if it passed.
	Err error `json:"error"`
}

// Address is what the two ends tell each other about a queue pair.
type Address struct {
	// LID is the port's LID. It is 0 on RoCE.
	LID mad.LID
	// QPN is the number of the queue pair.
	QPN uint32
	// PSN is the sequence number of its first packet.
	PSN uint32
	// GID is the port's GID. It is "::" if none is used.
	GID mad.GID
}

// Totals is the speed of a test, as rdma-core counts it.
type Totals struct {
	// Bytes is the payload of both directions together.
	Bytes uint64
	// Elapsed is the time in seconds from the end of the set-up to the last completion.
	Elapsed time.Duration
	// MbitPerSecond is the payload of both directions in Mbit/s.
	MbitPerSecond float64
	// PerIteration is the elapsed time divided by the number of exchanges, in seconds.
	PerIteration time.Duration
}

// Latency sums up many round trips. Each percentile is within 1% of the true one.
type Latency struct {
	// Samples is the number of round trips.
	Samples uint64
	// Min is the shortest, in seconds.
	Min time.Duration
	// Mean is the average, in seconds.
	Mean time.Duration
	// P50 is the median, in seconds.
	P50 time.Duration `json:"p50"`
	// P90 is the 90th percentile, in seconds.
	P90 time.Duration `json:"p90"`
	// P99 is the 99th percentile, in seconds.
	P99 time.Duration `json:"p99"`
	// P999 is the 99.9th percentile, in seconds.
	P999 time.Duration `json:"p99_9"`
	// Max is the longest, in seconds.
	Max time.Duration
}

// Cycles sums up intervals on the adapter's clock.
type Cycles struct {
	// Min is the shortest, in cycles.
	Min uint64
	// Mean is the average, in cycles.
	Mean float64
	// Max is the longest, in cycles.
	Max uint64
}

// FailedCompletion is the adapter's report of a send or a receive that failed.
type FailedCompletion struct {
	// Operation is "send" or "receive".
	Operation string
	// Status is the number of the status in libibverbs, such as 12.
	Status uint32
	// Name is the name of the status in libibverbs, such as "IBV_WC_RETRY_EXC_ERR".
	Name string
	// VendorError is a further code, whose meaning depends on the adapter.
	VendorError uint32
}

// Text writes rdma-core's lines for a test that is still going on, each as soon as it is known.
type Text struct {
	Latency       bool // add a line with the percentiles
	local, remote int  // the addresses written so far
}

// WriteAddresses writes those that are new since the last call.
func (t *Text) WriteAddresses(w io.Writer, r Result) {
	beforeGID := ","
	if r.Test == UD {
		beforeGID = ":"
	}
	for ; t.local < len(r.Local); t.local++ {
		r.Local[t.local].write(w, "local address: ", beforeGID)
	}
	for ; t.remote < len(r.Remote); t.remote++ {
		r.Remote[t.remote].write(w, "remote address:", ",")
	}
}

func (a Address) write(w io.Writer, label, beforeGID string) {
	fmt.Fprintf(w, "  %s LID 0x%04x, QPN 0x%06x, PSN 0x%06x%s GID %s\n", label, uint16(a.LID), a.QPN, a.PSN, beforeGID, a.GID)
}

// WriteRest writes all that remains when the test has ended.
func (t *Text) WriteRest(w io.Writer, r Result) {
	t.WriteAddresses(w, r)
	if s := r.Totals; s != nil {
		seconds := s.Elapsed.Seconds()
		fmt.Fprintf(w, "%d bytes in %.2f seconds = %.2f Mbit/sec\n", s.Bytes, seconds, s.MbitPerSecond)
		fmt.Fprintf(w, "%d iters in %.2f seconds = %.2f usec/iter\n", r.Iterations, seconds, usec(s.Elapsed)/float64(r.Iterations))
	}
	if c := r.ClockCycles; c != nil {
		fmt.Fprintf(w, "Max receive completion clock cycles = %d\n", c.Max)
		fmt.Fprintf(w, "Min receive completion clock cycles = %d\n", c.Min)
		fmt.Fprintf(w, "Average receive completion clock cycles = %f\n", c.Mean)
	}
	for _, page := range r.InvalidPages {
		fmt.Fprintf(w, "invalid data in page %d\n", page)
	}
	if l := r.RoundTrip; l != nil && t.Latency {
		fmt.Fprintf(w, "round trip in usec: min %.2f, median %.2f, 90%% %.2f, 99%% %.2f, 99.9%% %.2f, max %.2f\n",
			usec(l.Min), usec(l.P50), usec(l.P90), usec(l.P99), usec(l.P999), usec(l.Max))
	}
}

func usec(d time.Duration) float64 { return float64(d) / float64(time.Microsecond) }
