// Package vendstat speaks Mellanox's vendor class: chip and firmware details, counter groups and registers.
package vendstat

import (
	"context"
	"fmt"
	"io"

	"ibkit/internal/attr/mlnx"
	"ibkit/internal/fault"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// Result is what was asked for. The keys of other options are left out.
type Result struct {
	// LID is the LID of the node.
	LID mad.LID

	// General describes the chip and its firmware (-N).
	General *mlnx.General `json:",omitempty"`
	// XmitWaits has the PortXmitWait counter of each port (-w).
	XmitWaits []XmitWait `json:",omitempty"`
	// CounterGroups is what the counter groups of a port can count (-i).
	CounterGroups *CounterGroups `json:",omitempty"`
	// Selection is what the counter groups were set to count (-c).
	Selection *Selection `json:",omitempty"`
	// Read lists the registers that were read (-R).
	Read []mlnx.ConfigWord `json:",omitempty"`
	// Written lists the registers that were written (-W), as the chip answered, or in a dry run as they were asked for.
	Written []mlnx.ConfigWord `json:",omitempty"`

	// DryRun is true if nothing was changed, because of --dry-run.
	DryRun bool
	// Err says why a later part is missing, and is nil otherwise.
	Err error `json:"error"`
}

// WriteText prints the result as the classic vendstat does.
func (r Result) WriteText(w io.Writer) {
	if r.General != nil {
		writeGeneral(w, r.General)
	}
	for _, wait := range r.XmitWaits {
		if wait.PortXmitWait.Value != 0 {
			fmt.Fprintf(w, "Port %d: PortXmitWait %#x\n", wait.Port, wait.PortXmitWait.Value)
		}
	}
	if r.CounterGroups != nil {
		r.CounterGroups.writeText(w)
	}
	if s := r.Selection; s != nil && r.DryRun {
		fmt.Fprintf(w, "Would configure port %d: group0 %d group1 %d\n", s.Port, s.Group0, s.Group1)
	} else if s != nil {
		fmt.Fprintf(w, "counter_groups_config: configuring group0 %d group1 %d\n", s.Group0, s.Group1)
	}
	for _, register := range r.Read {
		writeRegister(w, register)
	}
	for _, register := range r.Written {
		if r.DryRun {
			fmt.Fprintf(w, "Would write config space record at %#x: %#x under mask %#x\n", register.Address, register.Data, register.Mask)
		} else {
			writeRegister(w, register)
		}
	}
}

// do sends a request and returns the attribute in its reply, or says what a failure is likely to mean.
func do(ctx context.Context, client *umad.Client, r umad.Request) ([]byte, error) {
	reply, err := client.Do(ctx, r)
	switch kind := fault.KindOf(err); {
	case kind == fault.Timeout && r.Method == mad.MethodSet:
		err = fault.New(kind, "%w", err).Advise("the change may still have been made")
	case kind == fault.Timeout:
		err = fault.New(kind, "%w", err).
			Advise("check the address; only Mellanox chips answer, and not all of them support every option; a secured fabric needs --keys")
	case kind == fault.Status:
		err = fault.New(kind, "%w", err).Advise("check the address; only Mellanox chips answer, and not each of them to every option")
	}
	return reply.Data, err
}

// call is do with the reply decoded.
func call[T any](ctx context.Context, client *umad.Client, r umad.Request) (value T, err error) {
	data, err := do(ctx, client, r)
	if err != nil {
		return value, err
	}
	return mad.Decode[T](data)
}
