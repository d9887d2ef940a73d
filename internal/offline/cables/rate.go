package cables

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"ibkit/umad/mad"
)

var rateForm = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:(?:(1|2|4|8|12)x)?(fdr10|[a-z]dr))?(?:\(?(\d+(?:\.\d+)?)(?:g|gb|gb/s|gb/sec|gbps|gbit/s)?\)?)?$`)
})

// ParseRate returns the Gb/s that a link is listed under. It takes "400", "400G" and "400 Gb/s"; "NDR" for four lanes,
// "2x NDR" and "NDR200".
func ParseRate(text string) (gbps float64, err error) {
	const fastest = 100_000
	if m := rateForm().FindStringSubmatch(strings.ToLower(strings.Join(strings.Fields(text), ""))); m != nil {
		gbps, _ = strconv.ParseFloat(m[3], 64) // 0 if there is no number
		lanes, _ := strconv.Atoi(cmp.Or(m[1], "4"))
		for speed := mad.SDR; speed.Known() && gbps == 0; speed <<= 1 {
			if strings.EqualFold(speed.String(), m[2]) {
				gbps = float64(lanes) * speed.NominalGbps()
			}
		}
	}
	if gbps <= 0 || gbps > fastest {
		return 0, fmt.Errorf("%.40q is not a rate such as 400, NDR or 4x NDR", text)
	}
	return gbps, nil
}

// LaneSpeed returns the speed that OpenSM and ibdiagnet write as a lane's Gb/s, such as "50", or as "FDR10". It is 0
// for any other text.
func LaneSpeed(text string) mad.Speed {
	for speed := mad.SDR; speed.Known(); speed <<= 1 {
		if text == strconv.FormatFloat(speed.NominalGbps(), 'f', -1, 64) || text == speed.String() {
			return speed
		}
	}
	return 0
}
