package exporter

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"hash/crc32"
	"io"
	"time"
)

// Page is the metrics of one sweep. It never changes, so any number of scrapes may share it.
type Page struct {
	summary []byte // the text of all but the ports
	ports   []portRow
	swept   []lastSweep // of each fabric that has had a successful one

	// packed is the start of a gzip stream, which each scrape ends with its own age.
	packed      []byte
	crc, length uint32
}

// lastSweep says when the last successful sweep of a fabric ended.
type lastSweep struct {
	labels string
	ended  time.Time
}

// WriteText writes the page without its age, which a file could not keep up to date.
func (p *Page) WriteText(w io.Writer) {
	_, _ = w.Write(p.summary) // w keeps its first error
	e := &encoder{w: w}
	writePorts(e, p.ports)
	writePhysicalPorts(e, p.ports)
}

func (p *Page) age(now time.Time) []byte {
	var text bytes.Buffer
	e := &encoder{w: &text}
	for _, s := range p.swept {
		e.real(sweepAge, s.labels, seconds(now.Sub(s.ended)))
	}
	return text.Bytes()
}

func (p *Page) writePlain(w io.Writer, now time.Time) {
	p.WriteText(w)
	_, _ = w.Write(p.age(now)) // w keeps its first error
}

// pack compresses the page once, which takes longer than all the rest of a scrape.
func (p *Page) pack() {
	var packed bytes.Buffer
	compressor, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed) // the level is valid
	w := bufio.NewWriterSize(io.MultiWriter(compressor, (*tally)(p)), 64<<10)
	p.WriteText(w)
	_, _ = w.Flush(), compressor.Flush() // memory does not fail
	p.packed = packed.Bytes()
}

// tally keeps what the end of a gzip stream says of the text.
type tally Page

func (t *tally) Write(text []byte) (int, error) {
	t.crc, t.length = crc32.Update(t.crc, crc32.IEEETable, text), t.length+uint32(len(text))
	return len(text), nil
}

// writeGzip ends the packed stream with a stored block (RFC 1951, 3.2.4) and the trailer (RFC 1952).
func (p *Page) writeGzip(w io.Writer, now time.Time) {
	const lastStoredBlock = 1
	age, order := p.age(now), binary.LittleEndian
	end := order.AppendUint16(order.AppendUint16([]byte{lastStoredBlock}, uint16(len(age))), ^uint16(len(age)))
	end = order.AppendUint32(append(end, age...), crc32.Update(p.crc, crc32.IEEETable, age))
	_, _ = w.Write(p.packed) // w keeps its first error
	_, _ = w.Write(order.AppendUint32(end, p.length+uint32(len(age))))
}

// seconds rounds to microseconds, which keeps the text short.
func seconds(d time.Duration) float64 { return float64(d.Microseconds()) / 1e6 }

func unixTime(t time.Time) float64 { return float64(t.UnixMilli()) / 1e3 }
