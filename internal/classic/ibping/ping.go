package ibping

import (
	"context"
	"fmt"
	"io"
	"time"

	"ibkit/format"
	"ibkit/internal/names/portid"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// Probe is the line that is printed for each probe, unless -f is given.
type Probe struct {
	// Sequence is the number of the probe, starting at 1.
	Sequence uint64
	// Host is the name of the server's host, or nil if there was no answer.
	Host *string
	// RoundTrip is the time until the answer came, in seconds, or nil if there was no answer.
	RoundTrip *time.Duration
	// Error says why the probe failed, and is nil otherwise.
	Error error
}

// Statistics is the summary that follows the probes. If no probe was answered, a failure follows it as the last line.
type Statistics struct {
	// LID is the LID of the server.
	LID mad.LID
	// Host is the name of the server's host, from the first answer, or nil if there was no answer.
	Host *string
	// Transmitted is the number of probes that were sent.
	Transmitted uint64
	// Received is the number of probes that were answered.
	Received uint64
	// LossPercent is the percentage of probes that were not answered.
	LossPercent float64
	// Elapsed is the length of the whole run, in seconds.
	Elapsed time.Duration
	// MinRoundTrip is the shortest round trip, in seconds, or nil if there was no answer.
	MinRoundTrip *time.Duration
	// AvgRoundTrip is the average round trip, in seconds, or nil if there was no answer.
	AvgRoundTrip *time.Duration
	// MaxRoundTrip is the longest round trip, in seconds, or nil if there was no answer.
	MaxRoundTrip *time.Duration
	// Error is the most recent failure of a probe, or nil if none failed.
	Error error

	total time.Duration
}

// Ping sends count probes, one at a time and at most one in each interval, and passes each to report. It
// stops early if ctx ends, which is no error, or if the port or report fails.
func (t Target) Ping(ctx context.Context, count uint64, interval time.Duration, report func(Probe) error) (Statistics, error) {
	stats, start := Statistics{LID: t.To.LID}, time.Now()
	var err error
	for next := start; err == nil && stats.Transmitted < count; {
		if t.Client.Wait(ctx, time.Until(next)) != nil {
			break
		}
		next = time.Now().Add(interval)
		probe := t.probe(ctx, stats.Transmitted+1)
		if probe.Error != nil && ctx.Err() != nil {
			break // it was not given its time, so it is not counted as lost
		}
		stats.add(probe)
		if err = report(probe); err == nil {
			err = t.Client.Err()
		}
	}
	stats.Elapsed = time.Since(start)
	return stats, err
}

// probe asks once, since a retry would hide the loss that it is there to measure.
func (t Target) probe(ctx context.Context, sequence uint64) Probe {
	sent := time.Now()
	host, err := t.ask(ctx, "ibping", umad.Request{Kind: mad.Kind{Class: classPing}, Name: "a pong", Attempts: 1})
	if err != nil {
		return Probe{Sequence: sequence, Error: err}
	}
	return Probe{Sequence: sequence, Host: &host, RoundTrip: new(time.Since(sent))}
}

func (s *Statistics) add(p Probe) {
	s.Transmitted++
	if p.Error != nil {
		s.Error = p.Error
	} else {
		s.Received++
		if s.Received == 1 {
			s.Host, s.MinRoundTrip, s.MaxRoundTrip = p.Host, p.RoundTrip, p.RoundTrip
		}
		s.total += *p.RoundTrip
		s.MinRoundTrip = new(min(*s.MinRoundTrip, *p.RoundTrip))
		s.MaxRoundTrip = new(max(*s.MaxRoundTrip, *p.RoundTrip))
		s.AvgRoundTrip = new(s.total / time.Duration(s.Received))
	}
	s.LossPercent = 100 * float64(s.Transmitted-s.Received) / float64(s.Transmitted)
}

// WriteText prints the line of an answered probe.
func (p Probe) WriteText(w io.Writer, to umad.Address) {
	if p.Error == nil {
		fmt.Fprintf(w, "Pong from %s (%s): time %s ms\n", hostText(p.Host), portid.Of(to, 0), milliseconds(p.RoundTrip))
	}
}

// WriteText prints the closing lines.
func (s Statistics) WriteText(w io.Writer, to umad.Address) {
	fmt.Fprintf(w, "\n--- %s (%s) ibping statistics ---\n", hostText(s.Host), portid.Of(to, 0))
	fmt.Fprintf(w, "%d packets transmitted, %d received, %d%% packet loss, time %d ms\n",
		s.Transmitted, s.Received, int(s.LossPercent), s.Elapsed.Milliseconds())
	fmt.Fprintf(w, "rtt min/avg/max = %s/%s/%s ms\n",
		milliseconds(s.MinRoundTrip), milliseconds(s.AvgRoundTrip), milliseconds(s.MaxRoundTrip))
}

func hostText(host *string) string {
	if host == nil {
		return ""
	}
	return format.Printable(*host)
}

func milliseconds(d *time.Duration) string {
	if d == nil {
		return "0.000"
	}
	return fmt.Sprintf("%d.%03d", d.Milliseconds(), d.Microseconds()%1000)
}

// ServePing answers probes with this machine's name until ctx ends, and tells served of each.
func ServePing(ctx context.Context, c *umad.Client, oui mad.OUI, served func(Served)) error {
	name := terminated(hostName())
	return c.Serve(ctx, classPing, oui, func(from mad.LID, _ mad.Header) ([]byte, mad.Status) {
		served(Served{from, OpPing})
		return name, 0
	})
}
