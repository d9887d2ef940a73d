package sysfs

import (
	"errors"
	"io/fs"
	"strconv"

	"ibkit/umad/mad"
)

// Port is one port of a Device.
type Port struct {
	Dir
	Device Device
	Number int // wider than mad.PortNum: an Ethernet device with representors can have more than 255
}

func (p Port) String() string { return p.Device.Name + " port " + strconv.Itoa(p.Number) }

// State reads state.
func (p Port) State() (mad.PortState, error) { return number[mad.PortState](p.Dir, "state") }

// PhysState reads phys_state.
func (p Port) PhysState() (mad.PhysState, error) { return number[mad.PhysState](p.Dir, "phys_state") }

// LID reads lid.
func (p Port) LID() (mad.LID, error) { return number[mad.LID](p.Dir, "lid") }

// LMC reads lid_mask_count.
func (p Port) LMC() (mad.LMC, error) { return number[mad.LMC](p.Dir, "lid_mask_count") }

// SMLID reads sm_lid, which is 0 until a subnet manager has configured the port.
func (p Port) SMLID() (mad.LID, error) { return number[mad.LID](p.Dir, "sm_lid") }

// SMSL reads sm_sl.
func (p Port) SMSL() (mad.SL, error) { return number[mad.SL](p.Dir, "sm_sl") }

// CapabilityMask reads cap_mask.
func (p Port) CapabilityMask() (mad.CapMask, error) { return number[mad.CapMask](p.Dir, "cap_mask") }

// GID reads one slot of the GID table. Slot 0 ends in the port's GUID.
func (p Port) GID(index int) (mad.GID, error) {
	return parsed(p.Dir, "gids/"+strconv.Itoa(index), mad.ParseGID)
}

// PKey reads one slot of the partition table.
func (p Port) PKey(index int) (mad.PKey, error) {
	return number[mad.PKey](p.Dir, "pkeys/"+strconv.Itoa(index))
}

// LinkLayer is what a port is cabled to, in the kernel's words.
type LinkLayer string

// The link layers. Omni-Path ports call themselves InfiniBand; see [Device.OmniPath].
const (
	InfiniBand   LinkLayer = "InfiniBand"
	Ethernet     LinkLayer = "Ethernet"
	UnknownLayer LinkLayer = "Unknown" // as on EFA
)

// LinkLayer reads link_layer. A tree without that file predates RoCE or comes from ibsim, so its
// ports are InfiniBand.
func (p Port) LinkLayer() (LinkLayer, error) {
	text, err := p.Text("link_layer")
	if errors.Is(err, fs.ErrNotExist) {
		return InfiniBand, nil
	}
	return LinkLayer(text), err
}
