package exporter

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"ibkit/fabric"
	"ibkit/internal/names/namemap"
	"ibkit/internal/survey/physical"
	"ibkit/internal/survey/stall"
	"ibkit/internal/survey/watch"
	"ibkit/umad/mad"
)

// portRow is all that a page says of a port, in a tenth of the room of its text.
type portRow struct {
	key, info string // labels; info starts with key
	state     mad.PortState
	rate      float64 // bytes a second; 0 if not known
	tick      float64 // seconds; 0 if not known

	values [len(portCounters)]uint64
	flags  [len(portCounters)]counterFlags

	physical *physical.Port // nil if it was not read
	module   string         // labels; "" if no module was seen
	lanes    int
}

// counterFlags says what is known of one counter of a port.
type counterFlags uint8

const (
	present   counterFlags = 1 << iota // it has a value to export
	inWords                            // the value counts words of four bytes
	saturated                          // it has stopped at its largest value
)

func (f counterFlags) has(flag counterFlags) bool { return f&flag != 0 }

func (row *portRow) hasCounters() bool {
	return slices.ContainsFunc(row.flags[:], func(f counterFlags) bool { return f.has(present) })
}

// portRows leaves out ports that share their GUID and number, since their series would be one. It also counts
// the rows that have counters.
func portRows(round *watch.Round, names namemap.Map, ticks *stall.Ticks, layer *physical.Reading) (rows []portRow, read int) {
	rows = make([]portRow, len(round.Ports))
	uses := make(map[string]int, len(rows))
	samples, hosts := round.Reading.Samples, names.Hosts(round.Fabric)
	for i, p := range round.Ports {
		row := &rows[i]
		row.describe(p, names, hosts)
		row.takePhysical(p, layer)
		uses[row.key]++
		if len(samples) > 0 && samples[0].Port == p {
			row.take(&samples[0])
			row.tick, samples = ticks.Seconds(p), samples[1:]
		}
	}
	rows = slices.DeleteFunc(rows, func(row portRow) bool { return uses[row.key] > 1 })
	for i := range rows {
		if rows[i].hasCounters() {
			read++
		}
	}
	return rows, read
}

func (row *portRow) describe(p *fabric.Port, names namemap.Map, hosts *namemap.Hosts) {
	key := labels("guid", p.Node.GUID().String(), "port", number(p.Number))
	pairs := []string{"name", names.Short(p.Node), "type", typeOf(p.Node), "host", hosts.Name(p.Node)}
	if link := p.Link(); link.DataGbps() > 0 {
		pairs = append(pairs, "width", link.Width.String(), "speed", link.Speed.String())
		row.rate = math.Round(link.DataGbps() * 1e9 / 8)
	}
	if q := p.Peer; q != nil {
		pairs = append(pairs, "peer_guid", q.Node.GUID().String(), "peer_port", number(q.Number))
		pairs = append(pairs, "peer_name", names.Short(q.Node), "peer_type", typeOf(q.Node))
	}
	row.info = key + "," + labels(pairs...)
	row.key = row.info[:len(key)]
	if p.Info != nil {
		row.state = p.Info.PortState
	}
}

func (row *portRow) take(s *fabric.Sample) {
	lostWide := s.Extended == nil && s.Caps.Any(mad.PerfExtended|mad.PerfExtendedNoCasts)
	for i, c := range s.Counters() {
		// If the wide traffic counters did not arrive, the narrow ones would pass for a reset and then a surge.
		standIn := lostWide && !c.Errors && c.Name != stall.Counter
		if c.Unsupported || standIn {
			continue
		}
		if c.Saturated() {
			row.flags[i] |= saturated
		}
		// A stopped count of traffic would pass for an idle port. One of errors stays, or its last rise would be lost.
		if !c.Saturated() || c.Errors {
			row.values[i] = c.Value
			row.flags[i] |= present
		}
		if c.Words {
			row.flags[i] |= inWords
		}
	}
}

func writePorts(e *encoder, rows []portRow) {
	each := func(write func(row *portRow)) {
		for i := range rows {
			write(&rows[i])
		}
	}
	known := func(f family, value func(*portRow) float64) {
		each(func(row *portRow) {
			if v := value(row); v > 0 {
				e.real(f, row.key, v)
			}
		})
	}
	each(func(row *portRow) { e.count(portInfo, row.info, 1) })
	known(portState, func(row *portRow) float64 { return float64(row.state) })
	known(portRate, func(row *portRow) float64 { return row.rate })
	known(portTick, func(row *portRow) float64 { return row.tick })
	for i, c := range portCounters {
		each(func(row *portRow) { row.writeCounter(e, c.family, i) })
	}
	for i, c := range portCounters {
		each(func(row *portRow) {
			if row.flags[i].has(saturated) {
				e.count(portSaturated, row.key+`,counter="`+c.label+`"`, 1)
			}
		})
	}
}

func (row *portRow) writeCounter(e *encoder, f family, i int) {
	const bytesPerWord = 4
	switch value := row.values[i]; {
	case !row.flags[i].has(present):
	case !row.flags[i].has(inWords):
		e.count(f, row.key, value)
	case value <= math.MaxUint64/bytesPerWord:
		e.count(f, row.key, value*bytesPerWord)
	default:
		e.real(f, row.key, float64(value)*bytesPerWord)
	}
}

func number(n mad.PortNum) string { return strconv.Itoa(int(n)) }

func typeOf(n *fabric.Node) string {
	switch {
	case n.IsAggregationNode():
		return "aggregation"
	case n.IsHost():
		return "adapter"
	}
	return strings.ToLower(n.Type().String())
}
