package snapshot

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/binary"
	"encoding/json"
	"io"
	"maps"
	"slices"

	"ibkit/fabric"
	"ibkit/internal/fault"
	"ibkit/internal/offline/replay"
	"ibkit/umad/mad"
)

// Encode writes a capture as a snapshot. It writes nothing if Decode would refuse the result as too large.
func Encode(w io.Writer, c *replay.Capture) error {
	f := cmp.Or(c.Fabric, new(fabric.Fabric))
	m := manifest{Time: c.Time, Anonymous: c.Anonymous, Unknown: f.Unknown, Machine: c.Machine}
	counts := make([]uint64, len(f.Nodes))
	for i, n := range f.Nodes {
		counts[i] = uint64(c.Count(n))
		m.Answers += counts[i]
	}
	text, err := json.Marshal(m)
	if err != nil {
		return err
	}
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	e := encoder{w: bufio.NewWriterSize(packer, 64<<10)}
	e.bytes(text)
	e.graph(f)
	for i, n := range f.Nodes {
		e.numbers(counts[i])
		for key, a := range c.Answers(n) {
			e.numbers(uint64(key.Kind.Class), uint64(key.Kind.ID), uint64(key.Sample), uint64(key.Entry))
			e.bytes(bytes.TrimRight(key.Index[:], "\x00"))
			e.numbers(uint64(key.Modifier))
			if key.Kind == (mad.PortInfo{}).Kind() { // a graph may come from a file that holds M_Keys
				a.Data = slices.Clone(a.Data)
				mad.Redact(a.Data, new(mad.PortInfo))
			}
			e.answer(a, bytes.TrimRight(a.Data, "\x00"))
		}
	}
	largest := e.tables(c.Tables)
	if err := e.w.Flush(); err != nil {
		return err
	}
	if err := packer.Close(); err != nil {
		return err
	}
	tooLong := e.size > maxBody || len(text) > maxManifest || largest > maxTable
	tooMany := len(f.Nodes) > maxNodes || m.Answers > maxAnswers
	if tooLong || tooMany {
		return fault.New(fault.BadInput, "the capture is larger than a snapshot may be").Advise("leave out --full")
	}
	if err := binary.Write(w, binary.BigEndian, header{[len(magic)]byte([]byte(magic)), Version, e.size}); err != nil {
		return err
	}
	_, err = packed.WriteTo(w)
	return err
}

// encoder leaves its errors to Flush.
type encoder struct {
	w    *bufio.Writer
	size uint64
}

func (e *encoder) write(data []byte) {
	e.size += uint64(len(data))
	_, _ = e.w.Write(data)
}

func (e *encoder) numbers(values ...uint64) {
	data := e.w.AvailableBuffer()
	for _, v := range values {
		data = binary.AppendUvarint(data, v)
	}
	e.write(data)
}

func (e *encoder) bytes(data []byte) {
	e.numbers(uint64(len(data)))
	e.write(data)
}

func (e *encoder) graph(f *fabric.Fabric) {
	index := make(map[*fabric.Node]uint64, len(f.Nodes))
	e.numbers(uint64(len(f.Nodes)))
	for i, n := range f.Nodes {
		index[n] = uint64(i)
		e.bytes(mad.Encode(&n.Info))
		ends := slices.DeleteFunc(slices.Collect(n.Ports()), func(p *fabric.Port) bool { return p.Base() != p })
		e.numbers(uint64(len(ends)))
		for _, p := range ends {
			e.numbers(uint64(p.Number), uint64(p.GUID))
		}
	}
	port := func(p *fabric.Port) { e.numbers(index[p.Node], uint64(p.Number)) }
	var cables uint64
	for range f.Links() {
		cables++
	}
	e.numbers(cables)
	for a, b := range f.Links() {
		port(a)
		port(b)
	}
	if len(f.Nodes) > 0 {
		port(f.Start)
	}
}

func (e *encoder) answer(a replay.Answer, data []byte) {
	outcome := uint64(a.Status)
	if a.Silent {
		outcome = silent
	}
	e.numbers(outcome, uint64(max(a.After.Microseconds(), 0)))
	e.bytes(data)
}

// tables returns the size of the largest.
func (e *encoder) tables(tables map[mad.AttributeID]replay.Table) (largest int) {
	e.numbers(uint64(len(tables)))
	for _, id := range slices.Sorted(maps.Keys(tables)) {
		t := tables[id]
		var cut uint64
		if t.Cut {
			cut = 1
		}
		e.numbers(uint64(id), uint64(t.Stride), cut)
		e.answer(t.Answer, t.Data)
		largest = max(largest, len(t.Data))
	}
	return largest
}
