package physical

import (
	"slices"
	"time"

	"ibkit/internal/attr/register"
)

// Port is one end of a cable.
type Port struct {
	Signal *Signal
	// Module is nil if nothing is plugged in too, and Empty is then set.
	Module *Module
	Empty  bool
	// Details is nil unless it was asked for.
	Details *Details
}

// Signal is what a port has received since the firmware's counters were cleared.
type Signal struct {
	Period time.Duration
	// RawBER is before error correction, EffectiveBER after it, and SymbolBER after retransmission too.
	RawBER, EffectiveBER, SymbolBER *register.BER
	// RawErrors has a count for each lane of the link.
	RawErrors                     []uint64
	EffectiveErrors, SymbolErrors uint64
}

// Details is what helps with one cable, and is not needed to find the bad ones.
type Details struct {
	State *register.PhyState
	FEC   *register.FEC // nil while the link is down
	// Advice is nil if the firmware has none.
	Advice *Advice
	// LastDown is nil if the firmware knows of no loss of the link.
	LastDown *LinkDown
	// LinkDowns is the firmware's own count, which clearing PortCounters leaves alone.
	LinkDowns *uint32
	Histogram *Histogram
}

// Advice is the firmware's own word on a port.
type Advice struct {
	Code    uint16
	Message string
}

// LinkDown is the last loss of a link, as one end saw it.
type LinkDown struct {
	Blame                     register.Blame
	Intended                  *bool
	LocalReason, RemoteReason register.DownReason
}

// Histogram counts the codewords received by how many of their symbols were wrong.
type Histogram struct {
	// Corrects is how many wrong symbols of a codeword can be corrected, or 0 if that is not known.
	Corrects int
	Bins     []Bin
}

// Bin counts the codewords that had from Fewest to Most wrong symbols.
type Bin struct {
	Fewest, Most int
	Codewords    uint64
}

func signalOf(s register.Statistics, lanes int) *Signal {
	const longest = uint64(1<<63-1) / uint64(time.Millisecond)
	return &Signal{
		Period: time.Duration(min(s.Milliseconds, longest)) * time.Millisecond,
		RawBER: s.RawBER.BER(), EffectiveBER: s.EffectiveBER.BER(), SymbolBER: s.SymbolBER.BER(),
		RawErrors:       slices.Clone(s.RawErrors[:min(lanes, len(s.RawErrors))]),
		EffectiveErrors: s.EffectiveErrors, SymbolErrors: s.SymbolErrors,
	}
}

func linkDownOf(down register.LinkDown) *LinkDown {
	const meant, notMeant = 1, 2
	if down == (register.LinkDown{}) {
		return nil
	}
	last := &LinkDown{Blame: down.Blame, LocalReason: down.LocalReason, RemoteReason: down.RemoteReason}
	if down.Intent == meant || down.Intent == notMeant {
		last.Intended = new(down.Intent == meant)
	}
	return last
}

func histogramOf(bins register.Bins, counts register.Histogram) *Histogram {
	h := &Histogram{Corrects: bins.Corrects(), Bins: make([]Bin, min(int(bins.Count), register.MostBins))}
	for i := range h.Bins {
		fewest, most := bins.Range(i)
		h.Bins[i] = Bin{fewest, most, counts.Codewords[i]}
	}
	return h
}
