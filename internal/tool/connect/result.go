package connect

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"ibkit/format"
	"ibkit/umad/mad"
	"ibkit/umad/sysfs"
)

// Result is the test of one host and port.
type Result struct {
	// Host is the name or address that was given.
	Host string
	// Port is the number of the service's port.
	Port uint16
	// Service is the service that usually has this port, such as "NVMe-oF". It is nil for another port.
	Service *string
	// Reached is true if a listener answered at one of the addresses. The exit status is then 0.
	Reached bool
	// LookupTime is how long it took to find the host's addresses, in seconds. It is nil if an address was given.
	LookupTime *time.Duration
	// Attempts has one entry for each address that was tried, in order. The first that reaches a listener is the last.
	Attempts []Attempt
}

// Attempt is the test of one address.
type Attempt struct {
	// Address is the peer's IP address.
	Address string
	// Local is this host's end. It is nil if the address was not resolved.
	Local *Local
	// Path is the way to the peer. It is nil if the route was not resolved, and on iWARP.
	Path *Path
	// Steps lists the steps that were begun. The attempt stopped at the last one.
	Steps []Step
	Verdict
}

// Verdict is how an attempt ended.
type Verdict struct {
	Outcome Outcome
	// Message says what happened, for people.
	Message string
	// Advice is the next step, for people.
	Advice string
	// Rejection is what the peer said. It is nil unless the peer rejected the request.
	Rejection *Rejection
}

// Outcome is where an attempt stopped. A listener was reached if it is "accepted", "refused" (by the service) or
// "answered" (by ibkit's own listener). None was if it is "no_route", "no_answer", "not_listening", "rejected" (by the
// peer's connection manager, for another reason) or "failed" (on this host). That cannot be told if it is "unclear"
// (a refusal without data, on the port of a service that is known to answer in another way) or "unsupported" (iWARP).
type Outcome string

// The outcomes.
const (
	Accepted     Outcome = "accepted"
	Refused      Outcome = "refused"
	Answered     Outcome = "answered"
	NoRoute      Outcome = "no_route"
	NoAnswer     Outcome = "no_answer"
	NotListening Outcome = "not_listening"
	Rejected     Outcome = "rejected"
	Failed       Outcome = "failed"
	Unclear      Outcome = "unclear"
	Unsupported  Outcome = "unsupported"
)

func (o Outcome) reached() bool { return o == Accepted || o == Refused || o == Answered }

// Unsure reports whether an attempt left open that there is a listener.
func (r Result) Unsure() bool {
	return slices.ContainsFunc(r.Attempts, func(a Attempt) bool { return a.Outcome == Unclear || a.Outcome == Unsupported })
}

// Rejection is a peer's answer to a request that it did not accept.
type Rejection struct {
	// Code is the reason's number in the InfiniBand standard, as rping prints it.
	Code uint16
	// Reason is the reason's name, such as "invalid service ID".
	Reason string
	// Data is the private data that came with it, in hex and without the zeros at its end.
	Data string
}

// Step is one step of an attempt.
type Step struct {
	Name StepName
	// Time is how long the step took, or was waited for, in seconds.
	Time time.Duration
}

// StepName is "address" (find the local port and the peer's GID), "route" (find the path), "request" (ask for a
// connection) or "disconnect" (end one that was accepted).
type StepName string

const (
	stepAddress    StepName = "address"
	stepRoute      StepName = "route"
	stepRequest    StepName = "request"
	stepDisconnect StepName = "disconnect"
)

// Local is this host's end of a connection.
type Local struct {
	// Address is this host's IP address.
	Address string
	// Device is the RDMA device. It is nil if its name could not be found.
	Device *string
	// NodeGUID is the GUID of the device.
	NodeGUID mad.GUID
	// Port is the number of the device's port.
	Port int
	// GID is the source GID.
	GID mad.GID
	// GIDEntries lists the slots of the port's table that hold this GID. On RoCE there may be one for each version,
	// and the kernel does not tell which it took.
	GIDEntries []sysfs.GIDEntry `json:"gid_entries"`
}

// Path is the way to a peer.
type Path struct {
	// RemoteGID is the GID of the peer's port.
	RemoteGID mad.GID
	// LID is the local port's LID. It is nil on RoCE.
	LID *mad.LID
	// RemoteLID is the LID of the peer's port. It is nil on RoCE.
	RemoteLID *mad.LID
	// Rate is the path's rate in Gb/s. It is nil on RoCE.
	Rate *mad.Rate
	// MTU is the largest payload of a packet, in bytes. The request is smaller, and so does not test it.
	MTU mad.MTU
	// PKey is the key of the partition.
	PKey mad.PKey `json:"pkey"`
	// SL is the service level, which on RoCE stands for the Ethernet priority.
	SL mad.SL
	// TrafficClass is the traffic class, which on RoCE v2 is the IP type of service.
	TrafficClass uint8
	// HopLimit is how many routers a packet may cross.
	HopLimit uint8
}

// WriteText prints each attempt, which ends with its verdict and the next step.
func (r Result) WriteText(w io.Writer) {
	service := ""
	if r.Service != nil {
		service = " (" + *r.Service + ")"
	}
	if r.LookupTime != nil {
		fmt.Fprintf(w, "%s was looked up in %s\n", format.Printable(r.Host), milliseconds(*r.LookupTime))
	}
	for i, a := range r.Attempts {
		if i > 0 {
			fmt.Fprintln(w)
		}
		fmt.Fprintf(w, "%s port %d%s\n", format.Printable(a.Address), r.Port, service)
		row := func(label, text string) { fmt.Fprintf(w, "  %-8s%s\n", label, format.Printable(text)) }
		if a.Local != nil {
			row("device", a.Local.port()+", from "+a.Local.Address)
			row("GID", a.Local.gid())
		}
		if a.Path != nil {
			row("path", a.Path.text())
		}
		var steps []string
		for _, step := range a.Steps {
			steps = append(steps, string(step.Name)+" "+milliseconds(step.Time))
		}
		row("steps", strings.Join(steps, ", "))
		row("result", a.Message)
		row("next", a.Advice)
	}
}

func milliseconds(d time.Duration) string { return fmt.Sprintf("%.2f ms", d.Seconds()*1000) }

func (l Local) port() string {
	if l.Device == nil {
		return fmt.Sprintf("%s port %d", l.NodeGUID, l.Port)
	}
	return fmt.Sprintf("%s port %d", *l.Device, l.Port)
}

func (l Local) gid() string {
	var slots []string
	for _, e := range l.GIDEntries {
		slot := fmt.Sprintf("index %d, %s", e.Index, e.Type)
		if e.Netdev != nil {
			slot += " on " + *e.Netdev
		}
		slots = append(slots, slot)
	}
	if len(slots) == 0 {
		return l.GID.String()
	}
	return fmt.Sprintf("%s (%s)", l.GID, strings.Join(slots, "; or "))
}

func (p Path) text() string {
	if p.RemoteLID == nil {
		return fmt.Sprintf("to GID %s, MTU %s, traffic class %d, hop limit %d", p.RemoteGID, format.MTU(p.MTU), p.TrafficClass, p.HopLimit)
	}
	return fmt.Sprintf("to GID %s, LID %d to %d, SL %d, P_Key %s, MTU %s, %s",
		p.RemoteGID, *p.LID, *p.RemoteLID, p.SL, p.PKey, format.MTU(p.MTU), format.Rate(*p.Rate))
}
