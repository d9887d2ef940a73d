package local

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"ibkit/internal/fault"
	"ibkit/internal/lists"
	"ibkit/umad/sysfs"
)

// Expectation is the ports that a host should have.
type Expectation struct {
	// Ports is the number of ports in all groups.
	Ports int
	// Gbps is the least rate that any group allows, in Gb/s. It is nil if any rate will do.
	Gbps *float64
	// Groups has the parts of --expect, the fastest first.
	Groups []Group
}

// Group is a number of like ports, such as those for compute or for storage.
type Group struct {
	// Ports is how many ports the group needs.
	Ports int
	// Gbps is the least rate of each port, in Gb/s. It is nil if any rate will do.
	Gbps *float64
	// LinkLayer is InfiniBand or Ethernet. It is nil if --expect names none.
	LinkLayer *sysfs.LinkLayer
}

// ParseExpectation reads "8x400", "8" for any rate, or several groups such as "8x400,2x200:roce".
func ParseExpectation(text string) (Expectation, error) {
	const maxGroups = 16
	if strings.Count(text, ",") >= maxGroups {
		return Expectation{}, fault.New(fault.BadInput, "--expect takes %d groups at most", maxGroups).Advise("join those of one rate")
	}
	var e Expectation
	for part := range strings.SplitSeq(text, ",") {
		g, ok := parseGroup(part)
		if !ok {
			return Expectation{}, fault.New(fault.BadInput, "%.40q is not a number of ports and a rate", part).
				Advise("write 8x400 for eight ports of 400 Gb/s, 8 for eight of any rate, or 8x400,2x200:roce for two groups")
		}
		e.Groups = append(e.Groups, g)
		e.Ports += g.Ports
	}
	slices.SortStableFunc(e.Groups, func(a, b Group) int { return cmp.Compare(b.least(), a.least()) })
	e.Gbps = e.Groups[len(e.Groups)-1].Gbps
	return e, nil
}

func parseGroup(text string) (g Group, ok bool) {
	const pattern = `^\s*(\d{1,4})\s*(?:x\s*(\d{1,5}(?:\.\d{1,3})?)\s*(?:g|gb/s|gbps)?\s*)?(?::\s*(ib|roce)\s*)?$`
	m := regexp.MustCompile(pattern).FindStringSubmatch(strings.ToLower(text))
	if m == nil {
		return g, false
	}
	g.Ports, _ = strconv.Atoi(m[1])
	if gbps, err := strconv.ParseFloat(m[2], 64); err == nil {
		g.Gbps = &gbps
	}
	switch m[3] {
	case "ib":
		g.LinkLayer = new(sysfs.InfiniBand)
	case "roce":
		g.LinkLayer = new(sysfs.Ethernet)
	}
	return g, g.Ports > 0 && (g.Gbps == nil || *g.Gbps > 0)
}

func (e Expectation) String() string { return strings.Join(lists.Map(e.Groups, Group.String), ",") }

func (g Group) String() string {
	text := strconv.Itoa(g.Ports)
	if g.Gbps != nil {
		text += fmt.Sprintf("x%g", *g.Gbps)
	}
	switch {
	case g.LinkLayer == nil:
		return text
	case *g.LinkLayer == sysfs.InfiniBand:
		return text + ":ib"
	}
	return text + ":roce"
}

func (g Group) least() float64 { return *cmp.Or(g.Gbps, new(0.0)) }

func (g Group) tooSlow(p *Port) bool { return p.Gbps != nil && *p.Gbps < g.least() }

// metBy reports whether p can carry a job at the rate, or may for all that could be read.
func (g Group) metBy(p *Port) bool { return p.usable() && !g.tooSlow(p) }
