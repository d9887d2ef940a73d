package check

import (
	"cmp"

	"ibkit/internal/check/local"
	"ibkit/internal/fault"
	"ibkit/internal/offline/cables"
)

// Expectation is what every host and link of a fabric should have.
type Expectation struct {
	Ports int     // of each host; 0 if any number will do
	Gbps  float64 // the least rate of each link; 0 if any will do
}

// ParseExpectation reads a rate such as "400", "NDR" or "4xNDR"; ports and a rate such as "8x400"; or "8" for ports alone.
func ParseExpectation(text string) (Expectation, error) {
	const mostPorts = 32 // a bare number above it is a rate
	host, err := local.ParseExpectation(text)
	if err == nil && (len(host.Groups) > 1 || host.Groups[0].LinkLayer != nil) {
		return Expectation{}, fault.New(fault.BadInput, "%.40q names groups of ports or their link layer, which only --local takes", text).
			Advise("add --local, or give one number of ports and one rate, such as 10x200")
	}
	if err == nil && (host.Gbps != nil || host.Ports <= mostPorts) {
		return Expectation{Ports: host.Ports, Gbps: *cmp.Or(host.Gbps, new(0.0))}, nil
	}
	gbps, err := cables.ParseRate(text)
	if err != nil {
		return Expectation{}, fault.New(fault.BadInput, "%w", err).
			Advise("write 400 or NDR for the rate of every link, or 8x400 if each host has eight such ports")
	}
	return Expectation{Gbps: gbps}, nil
}
