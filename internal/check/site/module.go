package site

import (
	"fmt"
	"strings"

	"ibkit/fabric"
)

// Cage is a socket on a switch's front panel, with the module in it. It may have several ports.
type Cage struct {
	Node   *fabric.Node
	Number int // 0 if it is not known
}

// CageOf returns the cage of p.
func (s *Site) CageOf(p *fabric.Port) Cage { return Cage{p.Node, s.Physical.Label(p).Cage} }

// CageName tells where a person finds the plug of p: "cage 17 of leaf02", or else "gpu001 mlx5_0[1]".
func (s *Site) CageName(p *fabric.Port) string {
	if cage := s.CageOf(p); cage.Number > 0 {
		return fmt.Sprintf("cage %d of %s", cage.Number, s.Name(p.Node))
	}
	return s.Label(p)
}

// StartWith starts the line of evidence that names the plug to work on first.
const StartWith = "start with "

// Plug is CageName with what is plugged in, if that was read: "cage 17 of leaf02 (transceiver MMA4Z00-NS, serial MT2303FT01)".
func (s *Site) Plug(p *fabric.Port) string {
	m := s.Physical.Module(p)
	if m == nil {
		return s.CageName(p)
	}
	module := strings.TrimSpace(m.Type.String() + " " + m.Part)
	if m.Serial != "" {
		module += ", serial " + m.Serial
	}
	return s.CageName(p) + " (" + module + ")"
}
