package check

import (
	"slices"
	"time"

	"ibkit/fabric"
	"ibkit/umad/mad"
)

// Place is the node or port at which a figure was taken.
type Place struct {
	Name     string // of the node
	NodeGUID *mad.GUID
	Port     *mad.PortNum // nil for a node as a whole
}

// Count is an error counter that a finding rests on.
type Count struct {
	At        Place
	Counter   string
	Value     uint64 // in the later sample
	Saturated bool
	// Delta is the rise in Elapsed; both are nil without two samples. With Reset or Saturated it is a lower bound.
	Delta   *uint64
	Reset   bool
	Elapsed *time.Duration
	BER     *float64 `json:"ber"` // of symbol errors that rose on a link whose rate is known
}

// Measure is a figure that a finding rests on, beside what it was held to. What does not apply is nil.
type Measure struct {
	At                       *Place // nil for the fabric as a whole
	Quantity                 Quantity
	Actual, Expected         *float64
	ActualText, ExpectedText *string // the names, where values have them: "4x HDR"
}

// Quantity is what a Measure is of. A released value never changes; docs/json.md lists them.
type Quantity string

const (
	quantityRate         Quantity = "rate"
	quantityState        Quantity = "state"
	quantityMTU          Quantity = "mtu"
	quantityVLs          Quantity = "vls"
	quantityFirmware     Quantity = "firmware"
	quantityUplinks      Quantity = "uplinks"
	quantityCables       Quantity = "cables"
	quantityRail         Quantity = "rail"
	quantityPorts        Quantity = "ports"
	quantityTransmit     Quantity = "transmit_gbps"
	quantityStalled      Quantity = "stalled"
	quantityCutPairs     Quantity = "cut_pairs"
	quantityDestinations Quantity = "destinations"
	quantityPCIeLanes    Quantity = "pcie_lanes"
	quantityPCIeGTps     Quantity = "pcie_gtps"
)

func figure[T int | float64](at *Place, q Quantity, actual T) Measure {
	return Measure{At: at, Quantity: q, Actual: new(float64(actual))}
}

func compared[T int | float64](at *Place, q Quantity, actual, expected T) Measure {
	return Measure{At: at, Quantity: q, Actual: new(float64(actual)), Expected: new(float64(expected))}
}

func comparedText(at *Place, q Quantity, actual, expected string) Measure {
	return Measure{At: at, Quantity: q, ActualText: &actual, ExpectedText: &expected}
}

func (j *judge) atNode(n *fabric.Node) *Place {
	return &Place{Name: j.name(n), NodeGUID: new(n.GUID())}
}

func (j *judge) atPort(p *fabric.Port) *Place {
	return &Place{Name: j.name(p.Node), NodeGUID: new(p.Node.GUID()), Port: new(p.Number)}
}

// ber is the share of symbol errors in what a link of that data rate has received; 0 for other counters, or if
// the rate is not known.
func (t tally) ber(gbps float64) float64 {
	if bits := gbps * 1e9 * t.elapsed.Seconds(); t.name == symbolErrors && t.rose() && bits > 0 {
		return float64(t.Value) / bits
	}
	return 0
}

func (t tally) count(at *Place, gbps float64) Count {
	c := Count{At: *at, Counter: t.name, Value: t.counter.Value, Saturated: t.counter.Saturated()}
	if !t.Unknown && t.elapsed > 0 {
		c.Delta, c.Reset, c.Elapsed = new(t.Value), t.Reset, new(t.elapsed)
	}
	if ber := t.ber(gbps); ber > 0 {
		c.BER = &ber
	}
	return c
}

func (j *judge) counts(tallies []tally) []Count {
	return mapped(tallies, func(t tally) Count { return t.count(j.atPort(t.port), rateOf(t.port).gbps()) })
}

// countedOnce drops repeats: a counter that rose to its limit is in two findings on its cable.
func countedOnce(counts []Count) []Count {
	type key struct {
		node    mad.GUID
		port    mad.PortNum
		counter string
	}
	seen := census[key]{}
	return slices.DeleteFunc(counts, func(c Count) bool {
		k := key{*c.At.NodeGUID, *c.At.Port, c.Counter}
		seen[k]++
		return seen[k] > 1
	})
}
