package sysfs

import (
	"strconv"
	"strings"

	"ibkit/internal/fault"
	"ibkit/umad/mad"
)

// Rate is a link's nominal rate. It means nothing while the port is down, and on Ethernet the kernel
// forces the speed into InfiniBand's terms.
type Rate struct {
	// Gbps is the nominal rate, in Gb/s.
	Gbps float64
	// Width is the width, such as "4x". It is not set if sysfs does not name one.
	Width mad.Width
	// Speed is the speed, such as "NDR". It is not set if sysfs does not name one.
	Speed mad.Speed
}

// Link names the width and the speed, as in "4x NDR", as far as they are known.
func (r Rate) Link() string {
	switch {
	case r.Width == 0:
		return "unknown"
	case r.Speed == 0:
		return r.Width.String()
	}
	return r.Width.String() + " " + r.Speed.String()
}

// Rate reads rate.
func (p Port) Rate() (Rate, error) { return parsed(p.Dir, "rate", parseRate) }

// parseRate reads "100 Gb/sec (4X EDR)", the older "10 Gb/sec (4X)", or a bare "0 GB/sec".
func parseRate(text string) (Rate, error) {
	words := strings.FieldsFunc(text, func(r rune) bool { return r == ' ' || r == '(' || r == ')' })
	if len(words) == 0 || strings.Trim(words[0], "0123456789.") != "" {
		return Rate{}, fault.BadInput
	}
	gbps, err := strconv.ParseFloat(words[0], 64)
	rate := Rate{Gbps: gbps}
	if len(words) > 2 {
		lanes, _ := strconv.Atoi(strings.TrimSuffix(words[2], "X")) // 0 lanes is no width
		rate.Width = mad.WidthOf(lanes)
	}
	switch {
	case len(words) > 3:
		rate.Speed = mad.SpeedNamed(words[3])
	case rate.Width != 0 && gbps == float64(rate.Width.Lanes())*mad.SDR.NominalGbps():
		rate.Speed = mad.SDR
	}
	return rate, err
}
