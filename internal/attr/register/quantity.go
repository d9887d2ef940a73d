package register

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// BER is a bit error ratio. Zero means that no error was counted.
type BER float64

func (b BER) String() string {
	if b == 0 {
		return "0"
	}
	return strings.Replace(strconv.FormatFloat(float64(b), 'e', -1, 64), "e-0", "e-", 1)
}

// JSONView gives a number.
func (b BER) JSONView() any { return float64(b) }

// BERCode is a BER as firmware gives it: bits 3:0 times ten to the minus bits 15:8.
type BERCode uint16

// NoErrors is 15E-255, which firmware gives when it has counted none.
const NoErrors BERCode = 0xff0f

// MakeBERCode returns the code of coefficient × 10^-exponent.
func MakeBERCode(coefficient, exponent uint8) BERCode {
	return BERCode(exponent)<<8 | BERCode(coefficient&0xf)
}

// BER returns nil if the firmware has not worked it out, and leaves it all zero.
func (c BERCode) BER() *BER {
	coefficient, exponent := c&0xf, c>>8
	switch {
	case coefficient == 0 && exponent == 0:
		return nil
	case exponent == NoErrors>>8:
		return new(BER(0))
	}
	// Parsing gives the same number as a threshold that is written the same, which multiplying does not.
	value, _ := strconv.ParseFloat(fmt.Sprintf("%de-%d", coefficient, exponent), 64)
	return new(BER(value))
}

// Celsius is a temperature.
type Celsius float64

func (c Celsius) String() string { return fmt.Sprintf("%.0f C", float64(c)) }

// JSONView gives a number.
func (c Celsius) JSONView() any { return float64(c) }

// ModuleTemperature is signed, in 1/256 °C.
type ModuleTemperature uint16

// Celsius converts it.
func (t ModuleTemperature) Celsius() Celsius { return Celsius(int16(t)) / 256 }

// SensorTemperature is signed, in 1/8 °C.
type SensorTemperature uint16

// Celsius converts it.
func (t SensorTemperature) Celsius() Celsius { return Celsius(int16(t)) / 8 }

// DBm is optical power in decibels above 1 mW.
type DBm float64

// Dark stands for no light at all, as it does in NVIDIA's tools.
const Dark DBm = -40

// FromMicrowatts converts a power, to a thousandth of a decibel.
func FromMicrowatts(microwatts uint16) DBm {
	if microwatts == 0 {
		return Dark
	}
	return DBm(math.Round(10_000*math.Log10(float64(microwatts)/1000)) / 1000)
}

func (p DBm) String() string { return fmt.Sprintf("%.1f dBm", float64(p)) }

// JSONView gives a number.
func (p DBm) JSONView() any { return float64(p) }

// Volts is a supply voltage.
type Volts float64

// ModuleVolts converts a module's reading or limit.
func ModuleVolts(value uint16) Volts { return Volts(value) / 10_000 }

func (v Volts) String() string { return fmt.Sprintf("%.2f V", float64(v)) }

// JSONView gives a number.
func (v Volts) JSONView() any { return float64(v) }

// Milliamps is the bias current of a laser.
type Milliamps float64

func (a Milliamps) String() string { return fmt.Sprintf("%.1f mA", float64(a)) }

// JSONView gives a number.
func (a Milliamps) JSONView() any { return float64(a) }
