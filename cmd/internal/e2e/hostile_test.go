package e2e

import (
	"bytes"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"unicode"
	"unicode/utf8"

	"ibkit/cmd/internal/labtest"
	"ibkit/internal/offline/demo"
	"ibkit/internal/offline/replay"
	"ibkit/umad"
	"ibkit/umad/mad"
	"ibkit/umad/verbs"
)

var noiseSeeds = flag.Uint64("noise-seeds", 1, "how many seeds TestNoiseInEachAttribute tries")

// tampered is a host whose replies pass through a function, which one goroutine at a time calls.
type tampered struct {
	umad.Host
	tamper func(h mad.Header, payload []byte)
	mu     *sync.Mutex
}

func tamper(host umad.Host, f func(h mad.Header, payload []byte)) tampered {
	return tampered{host, f, new(sync.Mutex)}
}

func (h tampered) Verbs() verbs.Source { return umad.Verbs(h.Host) }

func (h tampered) Connect(port umad.LocalPort) (umad.Transport, error) {
	transport, err := h.Host.Connect(port)
	return tamperedTransport{transport, h}, err
}

type tamperedTransport struct {
	umad.Transport
	host tampered
}

func (t tamperedTransport) Receive() (umad.Packet, error) {
	p, err := t.Transport.Receive()
	if h, short := mad.Decode[mad.Header](p.MAD); err == nil && p.Err == nil && short == nil {
		t.host.mu.Lock()
		defer t.host.mu.Unlock()
		p.MAD = slices.Clone(p.MAD)
		t.host.tamper(h, h.Class.Payload(p.MAD))
	}
	return p, err
}

func demoHost(t *testing.T) *replay.Capture {
	t.Helper()
	capture, err := demo.Load()
	if err != nil {
		t.Fatal(err)
	}
	return capture
}

// holdToText checks that text is safe for a terminal.
func holdToText(t *testing.T, what, text string) {
	t.Helper()
	for line := range strings.Lines(text) {
		if !utf8.ValidString(line) || strings.ContainsFunc(line, func(r rune) bool {
			return r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r))
		}) {
			t.Errorf("%s: wrote %.300q", what, line)
			return
		}
	}
}

// survive runs a line as text and as JSON, each on a new host. It returns the text.
func survive(t *testing.T, what, line string, host func() umad.Host) string {
	t.Helper()
	defer func(failed bool) {
		if t.Failed() != failed {
			t.Logf("that was with %s", what)
		}
	}(t.Failed())
	text, json := labtest.InProcess(host(), line), labtest.InProcess(host(), withJSON(line))
	holdToText(t, line, text.Stdout+text.Stderr+json.Stdout+json.Stderr)
	holdToSchema(t, line, json)
	return text.Stdout
}

type attribute struct {
	Class mad.Class
	ID    mad.AttributeID
}

func (a attribute) String() string { return fmt.Sprintf("%02x:%04x", uint8(a.Class), uint16(a.ID)) }

// bytesRead returns how much of each attribute a line reads.
func bytesRead(host umad.Host, line string) map[attribute]int {
	read := map[attribute]int{}
	labtest.InProcess(tamper(host, func(h mad.Header, payload []byte) { read[attribute{h.Class, h.Attribute}] += len(payload) }), line)
	return read
}

// noise spoils each byte of an attribute with a chance of one in sparseness. Sparse noise gets a command
// past its first checks, to where it relies on what it has read.
func noise(host umad.Host, a attribute, seed uint64, sparseness int) umad.Host {
	random := rand.New(rand.NewPCG(seed, uint64(a.ID)))
	return tamper(host, func(h mad.Header, payload []byte) {
		for i := range payload {
			if (attribute{h.Class, h.Attribute}) == a && random.IntN(sparseness) == 0 {
				payload[i] = []byte{0, 0xff, byte(random.Uint32()), byte(random.Uint32())}[random.IntN(4)]
			}
		}
	})
}

// This spoils one attribute at a time. TestLabEveryCommandOnNoise has whole payloads of noise, and the attributes that the demonstration lacks.
func TestNoiseInEachAttribute(t *testing.T) {
	if testing.Short() {
		t.Skip("slow under emulation")
	}
	host, cases := demoHost(t), 0
	for _, line := range everyLine() {
		line = filled(line, t.TempDir(), demoSwitch)
		for a, size := range bytesRead(host, line) {
			for seed := range *noiseSeeds {
				cases++
				survive(t, fmt.Sprintf("noise in %s, seed %d", a, seed), line, func() umad.Host { return noise(host, a, seed, max(8, size/30)) })
			}
		}
	}
	if cases < len(everyLine()) {
		t.Errorf("only %d cases", cases)
	}
}

func TestHostileDescriptions(t *testing.T) {
	const mark = "EVIL"
	host := demoHost(t)
	for _, description := range []string{
		mark + "\x1b[2J\x1b]0;t\a\r\n\b\u009b\u202e\x7f", mark + `"'\ %s%n $(x) <script>,;{}=#`, mark + strings.Repeat("\xff\xc3", 30),
	} {
		// The descriptions of the demonstration start with these.
		rename := func(_ mad.Header, payload []byte) {
			for _, start := range []string{"MF0;", "gpu0", "login0", "sm01 ", "mds0", "oss0"} {
				for rest := payload; bytes.Contains(rest, []byte(start)); {
					rest = rest[bytes.Index(rest, []byte(start)):]
					copy(rest, description+"\x00"[:min(1, 64-len(description))])
				}
			}
		}
		for path := range host.Machine.Files {
			if filepath.Base(path) == "node_desc" {
				host.Machine.Files[path] = replay.File{Data: []byte(description)}
			}
		}
		shown := 0
		for _, line := range everyLine() {
			scratch := t.TempDir()
			text := survive(t, fmt.Sprintf("the description %q", description), filled(line, scratch, demoSwitch), func() umad.Host {
				return tamper(host, rename)
			})
			if strings.Contains(text, mark) {
				shown++
			}
			if page, err := os.ReadFile(filepath.Join(scratch, "page.html")); err == nil && bytes.Contains(page, []byte("<script>,")) {
				t.Errorf("%s: a description became markup", line)
			}
		}
		if shown < 20 {
			t.Errorf("only %d lines showed the description %q", shown, description)
		}
	}
}
