package snapshot

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"math"
	"strings"
	"time"
	"unicode"

	"ibkit/fabric"
	"ibkit/internal/fault"
	"ibkit/internal/offline/replay"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// Decode reads a snapshot. It gives all of it or fails; an error does not name the file.
func Decode(r io.Reader) (*replay.Capture, error) {
	var h header
	if err := binary.Read(r, binary.BigEndian, &h); err != nil {
		return nil, damaged(err)
	}
	switch {
	case string(h.Magic[:]) != magic:
		return nil, fault.New(fault.BadInput, "it does not start as a snapshot does").Advise("copy it again as binary, not as text")
	case h.Version == 0:
		return nil, damaged(errors.New("it has no format version"))
	case h.Version > Version:
		return nil, fault.New(fault.Unsupported, "the snapshot has format version %d, and this ibkit reads up to %d", h.Version, Version).
			Advise("use a newer ibkit")
	case h.BodySize > maxBody:
		return nil, fault.New(fault.BadInput, "the snapshot unpacks to %d MiB, above the limit of %d MiB", h.BodySize>>20, maxBody>>20).
			Advise("no subnet is that large; check that it is the right file")
	}
	// Deflate adds little to what it cannot compress, so more than this is padding that costs only time.
	unpacked, err := gzip.NewReader(io.LimitReader(r, int64(h.BodySize+h.BodySize/64+1024)))
	if err != nil {
		return nil, damaged(err)
	}
	body := &io.LimitedReader{R: unpacked, N: int64(h.BodySize) + 1}
	ahead := newReadAhead(body)
	c, err := decodeBody(ahead, h.Version)
	ahead.stop()
	if body.N == 0 || err == nil && body.N != 1 {
		err = errors.New("its size is not the one in its header")
	}
	if err != nil {
		return nil, damaged(err)
	}
	return c, nil
}

func damaged(err error) error {
	if _, ofFile := errors.AsType[*fs.PathError](err); ofFile {
		return err
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return fault.New(fault.BadInput, "the snapshot is cut short").Advise("copy the whole file again")
	}
	return fault.New(fault.BadInput, "the snapshot is damaged: %w", err).Advise("copy the file again, as binary")
}

type decoder struct {
	reader
	version uint32
	capture replay.Capture
	fabric  fabric.Fabric
}

func decodeBody(body io.Reader, version uint32) (*replay.Capture, error) {
	d := &decoder{reader: newReader(body), version: version}
	m := d.manifest()
	d.graph()
	left := int(m.Answers)
	for _, n := range d.fabric.Nodes {
		left -= d.answers(n, left)
	}
	d.tables()
	d.end() // reaching it also makes gzip verify its checksum
	if d.err != nil {
		return nil, d.err
	}
	c := &d.capture
	c.Time, c.Anonymous, c.Machine, d.fabric.Unknown = m.Time, m.Anonymous, m.Machine, m.Unknown
	switch {
	case len(d.fabric.Nodes) > 0:
		c.Fabric = &d.fabric
		c.Fabric.Index()
	case c.Machine == nil:
		return nil, errors.New("it holds neither nodes nor adapters")
	}
	return c, nil
}

func (d *decoder) manifest() (m manifest) {
	if text := d.bytes("the manifest's size", maxManifest); d.err == nil {
		d.err = json.Unmarshal(text, &m)
	}
	if m.Answers > maxAnswers {
		d.fail("the number of answers is %d, above the limit of %d", m.Answers, maxAnswers)
	}
	if m.Machine != nil {
		for name := range m.Machine.Files {
			if !fs.ValidPath(name) || strings.ContainsFunc(name, unicode.IsControl) {
				d.fail("%.80q is no path in sysfs", name)
			}
		}
	}
	return m
}

func (d *decoder) graph() {
	ports := 0
	for i := number(&d.reader, "the number of nodes", maxNodes); i > 0 && d.err == nil; i-- {
		ports += d.node()
		if ports > fabric.MaxPorts {
			d.fail("it has more ports than the limit of %d", fabric.MaxPorts)
		}
	}
	for i := number(&d.reader, "the number of cables", ports); i > 0 && d.err == nil; i-- {
		switch a, b := d.port(), d.port(); {
		case d.err != nil:
		case a.Peer != nil || b.Peer != nil || a.Number == 0 || b.Number == 0:
			d.fail("%s cannot be cabled to %s", a, b)
		default:
			fabric.Connect(a, b)
		}
	}
	if len(d.fabric.Nodes) == 0 {
		return
	}
	if start := d.port(); start != nil {
		d.fabric.Start, start.Node.Route = start.Base(), umad.ByPath("")
	}
}

// node reads a node, and returns how many ports it may have.
func (d *decoder) node() int {
	info, err := mad.Decode[mad.NodeInfo](d.bytes("the size of NodeInfo", mad.SMPDataSize))
	if err != nil || !info.NodeType.InfiniBand() || info.LocalPortNum > info.NumPorts {
		d.fail("node %d has no valid NodeInfo", len(d.fabric.Nodes))
		return 0
	}
	n := d.fabric.Add(info)
	for range number(&d.reader, "the number of a node's ports", int(info.NumPorts)+1) {
		p := n.AddPort(number(&d.reader, "a port", info.NumPorts))
		if p == nil {
			d.fail("adapter %s has a port 0", n)
			return 0
		}
		p.GUID = number[mad.GUID](&d.reader, "a GUID", math.MaxUint64)
	}
	return int(info.NumPorts) + 1
}

// port reads a reference to a port. It returns nil only after a failure.
func (d *decoder) port() *fabric.Port {
	index, port := number(&d.reader, "a node's index", len(d.fabric.Nodes)-1), number[mad.PortNum](&d.reader, "a port", math.MaxUint8)
	if d.err != nil {
		return nil
	}
	p := d.fabric.Nodes[index].Port(port)
	if p == nil {
		d.fail("%s has no port %d", d.fabric.Nodes[index], port)
	}
	return p
}

// answers reads those of one node, and returns their number.
func (d *decoder) answers(n *fabric.Node, limit int) int {
	r := &d.reader
	count := number(r, "the number of a node's answers", limit)
	d.capture.PutAll(n, func(yield func(*replay.Key, *replay.Answer) bool) {
		key, last, answer := new(replay.Key), new(replay.Key), new(replay.Answer)
		for range count {
			if d.key(key); key.Compare(last) <= 0 {
				d.fail("the answers of %s are out of order", n)
			}
			if d.answer(answer, mad.PacketSize); d.err != nil || !yield(key, answer) {
				return
			}
			key, last = last, key
		}
	})
	return count
}

func (d *decoder) key(key *replay.Key) {
	r := &d.reader
	key.Kind.Class = number[mad.Class](r, "a class", math.MaxUint8)
	key.Kind.ID = number[mad.AttributeID](r, "an attribute", math.MaxUint16)
	key.Sample = number[uint8](r, "a sample", math.MaxUint8)
	key.Entry = number[mad.PortNum](r, "a port", math.MaxUint8)
	if d.version == 1 { // its only index is a PortSelect
		key.Index[0] = number[uint8](r, "a port", math.MaxUint8)
	} else {
		clear(key.Index[copy(key.Index[:], r.bytes("an index's size", len(key.Index))):])
	}
	key.Modifier = number[uint32](r, "a modifier", math.MaxUint32)
}

func (d *decoder) answer(a *replay.Answer, limit int) {
	outcome := number(&d.reader, "a status", silent)
	a.Status, a.Silent = mad.Status(outcome), outcome == silent
	a.After = number(&d.reader, "a time", math.MaxInt64/time.Microsecond) * time.Microsecond
	a.Data = d.bytes("an answer's size", limit)
}

func (d *decoder) tables() {
	r := &d.reader
	for range number(r, "the number of tables", math.MaxUint8) {
		if d.capture.Tables == nil {
			d.capture.Tables = map[mad.AttributeID]replay.Table{}
		}
		id := number[mad.AttributeID](r, "an attribute", math.MaxUint16)
		t := replay.Table{Stride: number(r, "a record's size", maxStride-1), Cut: number(r, "a flag", 1) == 1}
		d.answer(&t.Answer, maxTable)
		if t.Stride%8 != 0 {
			d.fail("the records of attribute %#x are %d bytes apart", uint16(id), t.Stride)
		}
		t.Data = bytes.Clone(t.Data)
		d.capture.Tables[id] = t
	}
}
