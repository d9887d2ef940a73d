package sysfs

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"ibkit/internal/fault"
	"ibkit/umad/mad"
)

// Status is the condition of a port. A value that could not be read is nil.
type Status struct {
	// State is the state of the port, such as "Down", "Init", "Armed" or "Active", or nil if it was not read.
	State *mad.PortState
	// PhysState is the physical state of the port, such as "Polling", "Disabled" or "LinkUp", or nil if it was not read.
	PhysState *mad.PhysState
	// Rate is the rate of the link, or nil if it was not read. It means nothing while the port is down. On Ethernet, only the number
	// of Gb/s has a meaning.
	Rate *Rate
	// LID is the base LID of the port, or nil if it is not known.
	LID *mad.LID
	// LMC is the LID mask control: the port has 2 to the power of this number of LIDs. It is nil if it was not read.
	LMC *mad.LMC
	// SMLID is the LID of the subnet manager, or nil if it was not read.
	SMLID *mad.LID `json:"sm_lid"`
	// SMSL is the service level on which the port reaches the subnet manager, or nil if it was not read.
	SMSL *mad.SL `json:"sm_sl"`
	// CapabilityMask is the capabilities of the port, or nil if they were not read.
	CapabilityMask *mad.CapMask
	// LinkLayer is one of "InfiniBand", "Ethernet" and "Unknown" (as on EFA), or nil if it was not read.
	LinkLayer *LinkLayer
}

// Status reads all of a port's status, noting in gaps what it could not.
func (p Port) Status(gaps *Gaps) Status {
	return Status{
		State: Try(gaps, p.State), PhysState: Try(gaps, p.PhysState), Rate: Try(gaps, p.Rate),
		LID: Try(gaps, p.LID), LMC: Try(gaps, p.LMC), SMLID: Try(gaps, p.SMLID), SMSL: Try(gaps, p.SMSL),
		CapabilityMask: Try(gaps, p.CapabilityMask), LinkLayer: Try(gaps, p.LinkLayer),
	}
}

// ActiveRate returns the rate, or nil while the port is down and its rate means nothing.
func (s Status) ActiveRate() *Rate {
	if s.State != nil && *s.State == mad.PortDown {
		return nil
	}
	return s.Rate
}

// Link names the width and speed, or is nil where they say nothing about the cable: on Ethernet, or
// while the port is down.
func (s Status) Link() *string {
	rate := s.ActiveRate()
	if rate == nil || rate.Width == 0 || s.LinkLayer != nil && *s.LinkLayer != InfiniBand {
		return nil
	}
	return new(rate.Link())
}

// Gbps returns the rate in Gb/s, or nil if ActiveRate does.
func (s Status) Gbps() *float64 {
	if rate := s.ActiveRate(); rate != nil {
		return &rate.Gbps
	}
	return nil
}

// Optional reads a file that only some drivers have or fill in. Without it there is no gap.
func (d Dir) Optional(gaps *Gaps, name string) *string {
	text, err := d.Text(name)
	if !errors.Is(err, fs.ErrNotExist) {
		gaps.Note(err)
	}
	if text == "" {
		return nil
	}
	return &text
}

// Gaps collects the failures of several reads, so that each costs only its own value.
type Gaps struct {
	missing []string
	failed  []error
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
	file, isFile := err.(*fs.PathError) //nolint:errorlint // one that is wrapped has more to say than its file's name
	switch {
	case isFile && errors.Is(err, fs.ErrNotExist):
		name := path.Base(file.Path)
		if path.Base(path.Dir(file.Path)) == "gids" {
			name = "gids/" + name
		}
		g.missing = append(g.missing, name)
	case err != nil:
		g.failed = append(g.failed, err)
	}
}

// Err returns one error that names the subject and its every gap, or nil. Its kind and advice are
// those of the first failure.
func (g *Gaps) Err(subject string) error {
	parts := slices.Clone(g.failed)
	if len(g.missing) > 0 {
		parts = append(parts, fault.New(fault.Incomplete, "sysfs has no %s", strings.Join(g.missing, ", ")))
	}
	if len(parts) == 0 {
		return nil
	}
	err := fmt.Errorf("%s: %w", subject, parts[0])
	for _, part := range parts[1:] {
		err = fmt.Errorf("%w; %s", err, part.Error())
	}
	return err
}
