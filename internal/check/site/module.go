package site

import (
	"fmt"
	"strings"

	"ibkit/fabric"
	"ibkit/internal/lists"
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

// DescribeModule words the plug of p: "transceiver MMA4Z00-NS, serial MT2303FT01". It is "" if that was not read.
func (s *Site) DescribeModule(p *fabric.Port) string {
	m := s.Physical.Module(p)
	if m == nil {
		return ""
	}
	text := strings.TrimSpace(m.Type.String() + " " + m.Part)
	if m.Serial != "" {
		text += ", serial " + m.Serial
	}
	return text
}

// Plugs says where the ends of p's cable are and what is in them, with a line for each module or cable.
func (s *Site) Plugs(p *fabric.Port) (lines []string) {
	modules, endsOf := lists.GroupBy(Ends(s.NearEnd(p)), s.DescribeModule)
	for _, module := range modules {
		places := strings.Join(lists.Map(endsOf[module], s.CageName), " and ")
		if module != "" {
			lines = append(lines, "in "+places+": "+module)
		}
	}
	return lines
}
