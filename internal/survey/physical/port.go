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
	// Period is the time since the firmware's counters were cleared, in seconds. The other values cover this time.
	Period time.Duration
	// RawBER is the bit error ratio before error correction. It is 0 if there were no errors, and nil if it is not known.
	RawBER *register.BER
	// EffectiveBER is the bit error ratio after error correction. It is 0 if there were no errors, and nil if it is not known.
	EffectiveBER *register.BER
	// SymbolBER is the bit error ratio after error correction and retransmission. It is 0 if there were no errors, and nil if it is
	// not known.
	SymbolBER *register.BER
	// RawErrors has the number of errors before error correction, for each lane of the link.
	RawErrors []uint64
	// EffectiveErrors is the number of errors that error correction could not repair.
	EffectiveErrors uint64
	// SymbolErrors is the number of errors that remained after retransmission.
	SymbolErrors uint64
}

// Details is what helps with one cable, and is not needed to find the bad ones.
type Details struct {
	// State is the firmware's state of the physical layer, such as "active", "polling" or "disabled", or nil if it was not read.
	State *register.PhyState
	// FEC is the forward error correction in use, such as "RS(544,514)". It is nil while the link is down.
	FEC *register.FEC
	// Advice is what the firmware says about the port's condition, or nil if it says nothing.
	Advice *Advice
	// LastDown is the last time that the link went down, or nil if the firmware does not know of one.
	LastDown *LinkDown
	// LinkDowns is how often the link went down, or nil if it was not read. The firmware counts this itself, and clearing the port's
	// counters does not clear it.
	LinkDowns *uint32
	// Histogram counts the received codewords by their number of wrong symbols. It is nil if it was not read.
	Histogram *Histogram
}

// Advice is the firmware's own word on a port.
type Advice struct {
	// Code is the firmware's status code.
	Code uint16
	// Message is the firmware's text for that code.
	Message string
}

// LinkDown is the last loss of a link, as one end saw it.
type LinkDown struct {
	// Blame is the end that caused it, as this port reports: "local", "remote" or "unknown".
	Blame register.Blame
	// Intended is true if the link was taken down on purpose, and nil if that is not known.
	Intended *bool
	// LocalReason is the reason at this end, such as "high BER", or "none".
	LocalReason register.DownReason
	// RemoteReason is the reason at the other end, such as "high BER", or "none".
	RemoteReason register.DownReason
}

// Histogram counts the codewords received by how many of their symbols were wrong.
type Histogram struct {
	// Corrects is how many wrong symbols in a codeword can be corrected, or 0 if that is not known.
	Corrects int
	// Bins has one entry for each range of wrong symbols.
	Bins []Bin
}

// Bin counts the codewords that had from Fewest to Most wrong symbols.
type Bin struct {
	// Fewest is the lowest number of wrong symbols that this bin counts.
	Fewest int
	// Most is the highest number of wrong symbols that this bin counts.
	Most int
	// Codewords is how many codewords were received with that many wrong symbols.
	Codewords uint64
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
