package sysfs

import (
	"fmt"
	"strconv"
	"strings"

	"ibkit/internal/fault"
)

// PCIeLink is the speed and width of a PCI Express link.
type PCIeLink struct {
	// GTps is the speed of each lane, in gigatransfers per second.
	GTps float64 `json:"gtps"`
	// Lanes is the number of lanes.
	Lanes int
}

// Gbps is what the link carries in one direction after line coding.
func (l PCIeLink) Gbps() float64 {
	coding := 128.0 / 130
	switch {
	case l.GTps < 8:
		coding = 8.0 / 10
	case l.GTps > 32:
		coding = 1
	}
	return l.GTps * coding * float64(l.Lanes)
}

// Within returns the lower speed and the lower width of two links.
func (l PCIeLink) Within(other PCIeLink) PCIeLink {
	return PCIeLink{min(l.GTps, other.GTps), min(l.Lanes, other.Lanes)}
}

func (l PCIeLink) String() string { return fmt.Sprintf("%g GT/s x%d", l.GTps, l.Lanes) }

// PCIeLink reads the link as it was trained. Virtual functions and software devices have none.
func (d Device) PCIeLink() (PCIeLink, error) { return d.pcieLink("device/current_link_") }

// MaxPCIeLink reads the best link that the adapter can train, whatever its slot offers.
func (d Device) MaxPCIeLink() (PCIeLink, error) { return d.pcieLink("device/max_link_") }

func (d Dir) pcieLink(prefix string) (PCIeLink, error) {
	speed, err := parsed(d, prefix+"speed", parsePCIeSpeed)
	if err != nil {
		return PCIeLink{}, err
	}
	lanes, err := parsed(d, prefix+"width", func(text string) (int, error) {
		n, err := strconv.Atoi(text)
		if n < 1 || n > 32 { // 0, 63 and 255 stand for "unknown"
			return 0, fault.BadInput
		}
		return n, err
	})
	if err != nil {
		return PCIeLink{}, err
	}
	return PCIeLink{speed, lanes}, nil
}

// parsePCIeSpeed reads "16.0 GT/s PCIe" or the older "8 GT/s".
func parsePCIeSpeed(text string) (float64, error) {
	digits, _, found := strings.Cut(text, " GT/s")
	if !found || strings.Trim(digits, "0123456789.") != "" {
		return 0, fault.BadInput
	}
	return strconv.ParseFloat(digits, 64)
}
