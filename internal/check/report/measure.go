package report

import (
	"time"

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

// Measure is a figure that a finding rests on, beside what was expected. What does not apply is nil.
type Measure struct {
	At                       *Place // nil for the fabric as a whole
	Quantity                 Quantity
	Actual, Expected         *float64
	ActualText, ExpectedText *string // the names, where values have them: "4x HDR"
}

// Quantity is what a Measure is of. A released value never changes; docs/json.md lists them.
type Quantity string

// The quantities that several rules give. The others are declared beside their rules.
const (
	QuantityRate  Quantity = "rate"
	QuantityPorts Quantity = "ports"
)

// Figure is a measure that is compared with nothing.
func Figure[T int | float64](at *Place, q Quantity, actual T) Measure {
	return Measure{At: at, Quantity: q, Actual: new(float64(actual))}
}

// Compared is a measure of a number.
func Compared[T int | float64](at *Place, q Quantity, actual, expected T) Measure {
	return Measure{At: at, Quantity: q, Actual: new(float64(actual)), Expected: new(float64(expected))}
}

// ComparedText is a measure of something that has a name and no number.
func ComparedText(at *Place, q Quantity, actual, expected string) Measure {
	return Measure{At: at, Quantity: q, ActualText: &actual, ExpectedText: &expected}
}

// NotActive is the measure of a port that should be Active.
func NotActive(at *Place, state mad.PortState) Measure {
	return ComparedText(at, "state", state.String(), mad.PortActive.String())
}
