// Package sminfo asks a subnet manager for its state, and gives it orders.
package sminfo

import (
	"context"
	"errors"
	"fmt"
	"io"

	"ibkit/internal/fault"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// Order is what a Set of SMInfo tells a subnet manager to do. It is the Set's modifier.
type Order uint8

// The orders.
const (
	None Order = iota
	Handover
	Acknowledge
	Disable
	Standby
	Discover
)

func (o Order) String() string {
	return [...]string{"None", "Handover", "Acknowledge", "Disable", "Standby", "Discover"}[o]
}

// Sender is what a request says about the subnet manager that it poses as.
type Sender struct {
	// State is the sender's state: "NotActive", "Discovering", "Standby" or "Master".
	State mad.SMState
	// Priority is the sender's priority, from 0 to 15.
	Priority uint8
	// ActivityCount is the sender's activity count.
	ActivityCount uint32
}

// Result is a subnet manager's answer.
type Result struct {
	// LID is the LID of the subnet manager, or nil if it was reached by a directed route.
	LID *mad.LID
	mad.SMInfo
	// Order is the order that was given, if any: "Handover", "Acknowledge", "Disable", "Standby" or "Discover".
	Order Order `json:",omitempty"`
	// Sender is what the order says about its sender. It is left out without an order.
	Sender *Sender `json:",omitempty"`
	// DryRun is true if the order was not sent, and is left out otherwise.
	DryRun bool `json:",omitempty"`
}

// Request is a question, or with an Order a Set.
type Request struct {
	Order  Order
	Sender Sender
	DryRun bool
}

// Send puts the request to the subnet manager at to. The LID of the result is the caller's to set.
func (r Request) Send(ctx context.Context, client *umad.Client, to umad.Address) (Result, error) {
	var result Result
	if r.Order != None {
		result.Order, result.Sender, result.DryRun = r.Order, &r.Sender, r.DryRun
	}
	own := mad.SMInfo{ActivityCount: r.Sender.ActivityCount, Priority: r.Sender.Priority, State: r.Sender.State}
	var err error
	if r.Order == None || r.DryRun {
		result.SMInfo, err = umad.Query(ctx, client, to, 0, own)
	} else {
		result.SMInfo, err = umad.Set(ctx, client, to, uint32(r.Order), own)
	}
	if kind := fault.KindOf(err); errors.Is(kind, fault.Timeout) || errors.Is(kind, fault.Status) {
		err = fault.New(kind, "%w", err).
			Advise("no subnet manager runs there, or it needs an M_Key (-y, --keys); " +
				"'ibkit smpquery pi' shows IsSM for a port that has one")
	}
	return result, err
}

// WriteText prints the classic line, and after a dry run what would have been sent.
func (r Result) WriteText(w io.Writer) {
	var lid mad.LID
	if r.LID != nil {
		lid = *r.LID
	}
	state := "???"
	if names := [...]string{"NOTACT", "DISCOVER", "STANDBY", "MASTER"}; int(r.State) < len(names) {
		state = "SMINFO_" + names[r.State]
	}
	fmt.Fprintf(w, "sminfo: sm lid %d sm guid %#x, activity count %d priority %d state %d %s\n",
		lid, uint64(r.GUID), r.ActivityCount, r.Priority, r.State, state)
	if r.DryRun {
		fmt.Fprintf(w, "Dry run: would send the order %s (%d), as a subnet manager in state %s with priority %d and activity count %d\n",
			r.Order, r.Order, r.Sender.State, r.Sender.Priority, r.Sender.ActivityCount)
	}
}
