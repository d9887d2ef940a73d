package sysfs

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"ibkit/internal/fault"
	"ibkit/umad/mad"
)

// Status is the condition of a port. A value that could not be read is nil.
type Status struct {
	State          *mad.PortState
	PhysState      *mad.PhysState
	Rate           *Rate
	LID            *mad.LID
	LMC            *mad.LMC
	SMLID          *mad.LID `json:"sm_lid"`
	SMSL           *mad.SL  `json:"sm_sl"`
	CapabilityMask *mad.CapMask
	LinkLayer      *LinkLayer
}

// Status reads all of a port's status, noting in gaps what it could not.
func (p Port) Status(gaps *Gaps) Status {
	return Status{
		State: Try(gaps, p.State), PhysState: Try(gaps, p.PhysState), Rate: Try(gaps, p.Rate),
		LID: Try(gaps, p.LID), LMC: Try(gaps, p.LMC), SMLID: Try(gaps, p.SMLID), SMSL: Try(gaps, p.SMSL),
		CapabilityMask: Try(gaps, p.CapabilityMask), LinkLayer: Try(gaps, p.LinkLayer),
	}
}

// Gaps collects the failures of several reads, so that each costs only its own value.
type Gaps struct {
	missing, failed []string
}

// Try returns what read gives, or nil after noting its failure in gaps.
func Try[T any](gaps *Gaps, read func() (T, error)) *T {
	value, err := read()
	if err != nil {
		gaps.Note(err)
		return nil
	}
	return &value
}

// Note adds a failure, unless it is nil.
func (g *Gaps) Note(err error) {
	file, isFile := errors.AsType[*fs.PathError](err)
	switch {
	case isFile && errors.Is(err, fs.ErrNotExist):
		g.missing = append(g.missing, path.Base(file.Path))
	case err != nil:
		g.failed = append(g.failed, err.Error())
	}
}

// Err returns one error that names every gap, or nil.
func (g *Gaps) Err() error {
	var parts []string
	if len(g.missing) > 0 {
		parts = append(parts, fmt.Sprintf("sysfs has no %s", strings.Join(g.missing, ", ")))
	}
	if parts = append(parts, g.failed...); len(parts) == 0 {
		return nil
	}
	return fault.New(fault.Incomplete, "%s", strings.Join(parts, "; "))
}
