package local

import (
	"fmt"
	"regexp"
	"strconv"

	"ibkit/internal/fault"
	"ibkit/internal/lists"
)

// Expectation is the ports that a host should have.
type Expectation struct {
	Ports int
	Gbps  *float64 // the least rate of each; nil if any will do
}

// ParseExpectation reads "8x400", or "8" for any rate.
func ParseExpectation(text string) (Expectation, error) {
	m := regexp.MustCompile(`(?i)^\s*(\d{1,4})\s*(?:x\s*(\d{1,5}(?:\.\d{1,3})?)\s*(?:g|gb/s|gbps)?\s*)?$`).FindStringSubmatch(text)
	var e Expectation
	if m != nil {
		e.Ports, _ = strconv.Atoi(m[1])
		if gbps, err := strconv.ParseFloat(m[2], 64); err == nil {
			e.Gbps = &gbps
		}
	}
	if e.Ports == 0 || e.Gbps != nil && *e.Gbps == 0 {
		return Expectation{}, fault.New(fault.BadInput, "%.40q is no number of ports and rate", text).
			Advise("write 8x400 for eight ports of 400 Gb/s, or 8 for eight of any rate")
	}
	return e, nil
}

func (e Expectation) String() string {
	if e.Gbps == nil {
		return strconv.Itoa(e.Ports)
	}
	return fmt.Sprintf("%dx%g", e.Ports, *e.Gbps)
}

// metBy reports whether p is active at the rate, or may be for all that could be read.
func (e Expectation) metBy(p *Port) bool {
	tooSlow := e.Gbps != nil && p.Gbps != nil && *p.Gbps < *e.Gbps
	return (p.State == nil || p.active()) && !tooSlow
}

// choose returns the ports that the expectation is about, and how many more it takes. A host may have further
// ports, for storage or unused, so it blames no more of those that fall short than it must: first the models of
// the good ones that have or had a link, then the rest of those models, then all.
func (e Expectation) choose(ports []*Port) (chosen []*Port, lacking int) {
	models := map[string]bool{}
	for _, p := range lists.Filter(ports, e.metBy) {
		models[p.model] = true
	}
	for _, suspect := range []func(*Port) bool{
		func(*Port) bool { return false },
		func(p *Port) bool { return models[p.model] && p.used() },
		func(p *Port) bool { return models[p.model] },
		func(*Port) bool { return true },
	} {
		chosen = lists.Filter(ports, func(p *Port) bool { return e.metBy(p) || suspect(p) })
		if len(chosen) >= e.Ports {
			break
		}
	}
	return chosen, max(e.Ports-len(chosen), 0)
}
