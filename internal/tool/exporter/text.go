package exporter

import (
	"io"
	"strconv"
	"strings"

	"ibkit/format"
)

// ContentType names the form of a page.
const ContentType = "text/plain; version=0.0.4; charset=utf-8"

const prefix = "infiniband_"

// family is a metric. One whose name ends in _total is a counter, and any other a gauge.
type family struct{ name, help string }

// encoder writes Prometheus's text format. A family's samples must be adjacent.
type encoder struct {
	w       io.Writer
	current string // the family whose header was written last
	line    []byte
}

func (e *encoder) start(f family, labels string) {
	e.line = e.line[:0]
	if e.current != f.name {
		e.current = f.name
		kind := "gauge"
		if strings.HasSuffix(f.name, "_total") {
			kind = "counter"
		}
		e.line = append(e.line, "# HELP "+prefix+f.name+" "+f.help+"\n# TYPE "+prefix+f.name+" "+kind+"\n"...)
	}
	e.line = append(append(e.line, prefix...), f.name...)
	if labels != "" {
		e.line = append(append(append(e.line, '{'), labels...), '}')
	}
	e.line = append(e.line, ' ')
}

func (e *encoder) end() {
	e.line = append(e.line, '\n')
	_, _ = e.w.Write(e.line) // w keeps its first error
}

func (e *encoder) count(f family, labels string, value uint64) {
	e.start(f, labels)
	e.line = strconv.AppendUint(e.line, value, 10)
	e.end()
}

func (e *encoder) real(f family, labels string, value float64) {
	e.start(f, labels)
	e.line = strconv.AppendFloat(e.line, value, 'g', -1, 64)
	e.end()
}

func (e *encoder) truth(f family, value bool) {
	var n uint64
	if value {
		n = 1
	}
	e.count(f, "", n)
}

// labels spells pairs of a name and a value. It leaves out an empty value, which means none to Prometheus.
func labels(pairs ...string) string {
	var text []byte
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i+1] == "" {
			continue
		}
		if len(text) > 0 {
			text = append(text, ',')
		}
		text = append(append(text, pairs[i]...), '=', '"')
		for _, b := range []byte(format.Printable(pairs[i+1])) {
			if b == '"' || b == '\\' {
				text = append(text, '\\')
			}
			text = append(text, b)
		}
		text = append(text, '"')
	}
	return string(text)
}
