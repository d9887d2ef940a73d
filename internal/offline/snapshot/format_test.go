package snapshot

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"ibkit/internal/fabrictest"
	"ibkit/internal/fault"
	"ibkit/internal/hosttest"
	"ibkit/internal/offline/replay"
	"ibkit/umad/mad"
)

// randomCapture has answers of every sort, on an untidy graph.
func randomCapture(t testing.TB, seed uint64) *replay.Capture {
	r := rand.New(rand.NewPCG(seed, 1))
	noise := func(size int) (data []byte) {
		for range size {
			data = append(data, byte(r.Uint32()))
		}
		return data
	}
	c := replay.New(fabrictest.Random(seed))
	c.Time, c.Anonymous = time.Unix(r.Int64N(1<<32), r.Int64N(1e9)).UTC(), seed%2 == 0
	kinds := []mad.Attribute{mad.PortCounters{}, mad.PKeyTable{}, mad.LinearForwardingTable{}, mad.MulticastForwardingTable{}, mad.GUIDInfo{}}
	for p := range c.Fabric.EndPorts() {
		for range r.IntN(6) {
			answers := []replay.Answer{{Data: noise(r.IntN(65))}, {Silent: true}, {Status: mad.Status(1 + r.IntN(0x7fff))}}
			a, kind := answers[r.IntN(len(answers))], kinds[r.IntN(len(kinds))].Kind()
			if kind.Class == mad.ClassPerformance {
				a.After = time.Duration(r.Int64N(1e10)) * time.Microsecond
			}
			c.Put(p.Node, replay.KeyOf(p, kind, r.Uint32()>>r.IntN(33), noise(2), r.IntN(2)), a)
		}
	}
	c.Tables = map[mad.AttributeID]replay.Table{mad.ClassPortInfoID: {Answer: replay.Answer{Silent: seed%5 == 0}}}
	for range r.IntN(4) {
		stride := 8 * (1 + r.IntN(20))
		c.Tables[mad.AttributeID(0x11+r.IntN(40))] = replay.Table{Answer: replay.Answer{Data: noise(stride * r.IntN(4))}, Stride: stride, Cut: r.IntN(2) == 0}
	}
	if seed%3 == 2 {
		var err error
		if c.Machine, err = takeMachine(hosttest.Mixed()); err != nil {
			t.Fatal(err)
		}
	}
	return c
}

func encode(t testing.TB, c *replay.Capture) []byte {
	t.Helper()
	var file bytes.Buffer
	if err := Encode(&file, c); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func decode(t testing.TB, file []byte) *replay.Capture {
	t.Helper()
	c, err := Decode(bytes.NewReader(file))
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func bodyOf(t testing.TB, file []byte) []byte {
	t.Helper()
	unpacked, err := gzip.NewReader(bytes.NewReader(file[HeaderSize:]))
	if err == nil {
		file, err = io.ReadAll(unpacked)
	}
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func pack(version uint32, size uint64, body []byte) []byte {
	file := bytes.NewBuffer(binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint32([]byte(magic), version), size))
	packer := gzip.NewWriter(file)
	_, _ = packer.Write(body)
	_ = packer.Close()
	return file.Bytes()
}

// contents describes a capture without the help of Encode.
func contents(c *replay.Capture) string {
	var text strings.Builder
	fmt.Fprintln(&text, c.Time, c.Anonymous, c.Samples, c.Tables, c.Fabric.Unknown, fabrictest.Outline(c.Fabric))
	for _, n := range c.Fabric.Nodes {
		for key, a := range c.Answers(n) {
			a.Data = bytes.TrimRight(a.Data, "\x00")
			fmt.Fprintln(&text, n, key, a)
		}
	}
	return text.String()
}

func TestRoundTrip(t *testing.T) {
	for seed := range uint64(100) {
		c := randomCapture(t, seed)
		file := encode(t, c)
		again := decode(t, file)
		got, want := strings.Split(contents(again), "\n"), strings.Split(contents(c), "\n")
		for i := range want {
			if i >= len(got) || got[i] != want[i] || len(got) != len(want) {
				t.Fatalf("seed %d: %d lines, want %d with\n%s", seed, len(got), len(want), want[i])
			}
		}
		if c.Machine != nil && !reflect.DeepEqual(again.Machine.Files, c.Machine.Files) || !bytes.Equal(encode(t, again), file) {
			t.Fatalf("seed %d: the second file differs", seed)
		}
	}
}

func TestDamageIsNeverMissed(t *testing.T) {
	c := fabrictest.FatTree(fabrictest.Options{Hosts: 2, Radix: 4, Samples: 1}).Capture
	file, want := encode(t, c), contents(decode(t, encode(t, c)))
	for at := range file {
		if _, err := Decode(bytes.NewReader(file[:at])); !errors.Is(err, fault.BadInput) || !strings.Contains(err.Error(), "cut short") {
			t.Fatalf("cut at %d: %v", at, err)
		}
		flipped := slices.Clone(file)
		flipped[at] ^= 1 << (at % 8)
		if got, err := Decode(bytes.NewReader(flipped)); err == nil && contents(got) != want || err != nil && fault.AdviceOf(err) == "" {
			t.Fatalf("a bit flipped at %d: %v", at, err)
		}
	}
}

// meter counts what is taken from a reader.
type meter struct {
	io.Reader
	taken int
}

func (m *meter) Read(p []byte) (int, error) {
	n, err := m.Reader.Read(p)
	m.taken += n
	return n, err
}

// endless repeats its bytes.
type endless struct {
	data []byte
	at   int
}

func (e *endless) Read(p []byte) (int, error) {
	n := copy(p, e.data[e.at:])
	e.at = (e.at + n) % len(e.data)
	return n, nil
}

func TestLimitsAreRefusedBeforeTheDataIsRead(t *testing.T) {
	numbers := func(text string, values ...uint64) []byte {
		body := append(binary.AppendUvarint(nil, uint64(len(text))), text...)
		for _, v := range values {
			body = binary.AppendUvarint(body, v)
		}
		return body
	}
	good := bodyOf(t, encode(t, randomCapture(t, 1)))
	zeros, nothing := pack(0, 0, make([]byte, 1<<20))[HeaderSize:], pack(0, 0, nil)[HeaderSize:]
	for want, c := range map[string]struct{ start, filler []byte }{
		"above the limit of 2048 MiB":         {pack(Version, maxBody+1, nil), zeros},
		"format version 3":                    {pack(Version+1, 0, nil), zeros},
		"no format version":                   {pack(0, 0, nil), zeros},
		"copy it again as binary":             {bytes.Replace(pack(Version, 0, nil), []byte("\n"), []byte("\r\n"), 1), zeros},
		"JSON":                                {pack(Version, maxBody, nil), zeros},
		"the manifest's size is 67108865":     {pack(Version, maxBody, binary.AppendUvarint(nil, maxManifest+1)), zeros},
		"the number of answers is 32000001":   {pack(Version, maxBody, numbers(`{"answers":32000001}`)), zeros},
		"the number of nodes is 100001":       {pack(Version, maxBody, numbers("{}", maxNodes+1)), zeros},
		"an answer's size is 536870913":       {pack(Version, maxBody, numbers("{}", 0, 0, 1, 0x11, 8, 0, 0, 0, maxTable+1)), zeros},
		"is no path in sysfs":                 {pack(Version, maxBody, numbers(`{"machine":{"sysfs":{"a\u001b":{}}}}`)), zeros},
		"something follows its end":           {pack(Version, maxBody, good), zeros},
		"its size is not the one in its head": {pack(Version, uint64(len(good)/2), good), zeros},
		"cut short":                           {pack(Version, 1000, nil), nothing},
	} {
		file := &meter{Reader: io.MultiReader(bytes.NewReader(c.start), &endless{data: c.filler})}
		_, err := Decode(file)
		if err == nil || !strings.Contains(err.Error()+fault.AdviceOf(err), want) || file.taken > 32<<10 {
			t.Errorf("after %d bytes: %v, want %q", file.taken, err, want)
		}
	}
}

// The body is fuzzed bare, since no mutation would get past gzip's checksum.
func FuzzDecode(f *testing.F) {
	f.Add(bodyOf(f, encode(f, fabrictest.FatTree(fabrictest.Options{Hosts: 2, Radix: 4, Samples: 2}).Capture)))
	f.Add(bodyOf(f, encode(f, randomCapture(f, 1))))
	f.Add(bodyOf(f, encode(f, randomCapture(f, 2))))
	f.Fuzz(func(t *testing.T, body []byte) {
		c, err := decodeBody(bytes.NewReader(body), Version)
		if err != nil {
			return
		}
		Anonymize(c)
		if again := decode(t, encode(t, c)); c.Fabric != nil && len(again.Fabric.Nodes) != len(c.Fabric.Nodes) {
			t.Errorf("%d nodes became %d", len(c.Fabric.Nodes), len(again.Fabric.Nodes))
		}
	})
}

func BenchmarkDecode(b *testing.B) {
	file := encode(b, fabrictest.FatTree(fabrictest.Options{Hosts: 4400, Radix: 40, Samples: 2}).Capture)
	for b.Loop() {
		decode(b, file)
	}
}
