package keys

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"ibkit/internal/attr/mlnx"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// bench is a ring with a clock of its own, and a client whose requests are answered unless ignore says otherwise.
type bench struct {
	*testing.T
	client   *umad.Client
	clock    time.Time
	warnings []string
	sent     []mad.Key
	ignore   func(umad.Packet) bool
}

func newBench(t *testing.T, local mad.GUID, options Options, config umad.Config) *bench {
	b := &bench{T: t, clock: time.Now(), ignore: func(umad.Packet) bool { return false }}
	options.Warn = func(err error) { b.warnings = append(b.warnings, err.Error()) }
	ring, err := Open(options)
	if err != nil {
		t.Fatal(err)
	}
	ring.now, config.Gate = func() time.Time { return b.clock }, ring.Gate
	port := umad.LocalPort{Device: "mlx5_0", Number: 1, GID: mad.MakeGID(mad.DefaultPrefix, local), State: mad.PortActive, LID: 1}
	b.client = umad.NewClient(umad.TransportFunc(b.answer), port, config)
	t.Cleanup(func() { _ = b.client.Close() })
	return b
}

func (b *bench) answer(p umad.Packet) []umad.Packet {
	key, _ := mad.Decode[mad.KeyHeader](p.MAD)
	b.sent = append(b.sent, key.Key)
	if b.ignore(p) {
		p.Err = umad.ErrTimeout
	} else {
		p.MAD[3] = byte(mad.MethodGetResponse)
	}
	return []umad.Packet{p}
}

// ask returns the key of each attempt.
func (b *bench) ask(class mad.Class, to umad.Address) ([]mad.Key, error) {
	b.sent = nil
	reply, err := b.client.Do(b.Context(), umad.Request{To: to, Kind: mad.Kind{Class: class, ID: 0x11}})
	if key, _ := mad.Decode[mad.KeyHeader](reply.MAD); key.Key != 0 && len(b.warnings) == 0 {
		b.Error("the reply still holds the key")
	}
	return b.sent, err
}

func (b *bench) wantKey(class mad.Class, to umad.Address, want mad.Key) {
	b.Helper()
	if keys, err := b.ask(class, to); err != nil || !slices.Equal(keys, []mad.Key{want}) {
		b.Errorf("class %#x to %s: sent %x, want %x; %v", class, to, keys, uint64(want), err)
	}
}

func (b *bench) wantAttempts(class mad.Class, to umad.Address, want int) {
	b.Helper()
	_ = b.errorAfter(class, to, want)
}

// errorAfter returns what came of a request, which must take that many attempts.
func (b *bench) errorAfter(class mad.Class, to umad.Address, want int) error {
	b.Helper()
	keys, err := b.ask(class, to)
	if len(keys) != want {
		b.Errorf("class %#x to %s: %d attempts, want %d; %v", class, to, len(keys), want, err)
	}
	return err
}

func TestEachPortGetsItsKey(t *testing.T) {
	other := t.TempDir()
	write(t, other, "guid2pmkey", "0x77 0x1\n")
	write(t, other, "guid2lid", "0x77 0x4 0x4\n")
	b := newBench(t, 0x11, Options{Folders: []string{other, sampleFolder(t)}}, umad.Config{MKey: 7})
	for to, want := range map[umad.Address]mad.Key{
		umad.ByPath(""): 0x5ec011, umad.ByPath("\x01"): 0x5ec050, umad.ByPath("\x01\x0c"): 0x5ec021,
		umad.ByLID(2): 0x5ec050, umad.ByLID(4): 0x5ec021, umad.ByLID(5): 0x5ec021, umad.ByLID(7): 0x5ec021, umad.ByLID(2).Then(12): 0x5ec021,
		umad.ByLID(8): 7, umad.ByPath("\x01\x0d\x01"): 7,
	} {
		b.wantKey(mad.ClassSubnet, to, want)
	}
	b.wantKey(mlnx.Class, umad.ByLID(4), 0x5ec121)
	b.wantKey(mad.ClassPerformance, umad.ByLID(4), 0x5ec221)
	b.wantKey(mad.ClassCongestion, umad.ByLID(4), 0x5ec321)
	b.wantKey(mad.ClassPerformance, umad.ByLID(2), 0)
	b.wantKey(mad.ClassSA, umad.ByLID(4), 0)
}

func TestTypedKeysOutweighTheFiles(t *testing.T) {
	b := newBench(t, 0x11, Options{Folders: []string{sampleFolder(t)}, KeepMKey: true}, umad.Config{MKey: 7, CCKey: 8})
	b.wantKey(mad.ClassSubnet, umad.ByLID(4), 7)
	b.wantKey(mad.ClassCongestion, umad.ByLID(4), 8)
	b.wantKey(mad.ClassPerformance, umad.ByLID(4), 0x5ec221)
}

func TestNoKeyEntersAnotherSubnet(t *testing.T) {
	b := newBench(t, 0x77, Options{Folders: []string{sampleFolder(t)}}, umad.Config{})
	b.wantKey(mad.ClassSubnet, umad.ByLID(4), 0)
	b.wantKey(mad.ClassPerformance, umad.ByLID(4), 0)
	if len(b.warnings) != 1 || !strings.Contains(b.warnings[0], "no keys are sent through mlx5_0 port 1") {
		t.Errorf("warnings: %q", b.warnings)
	}
}

func TestFilesAreReadAgain(t *testing.T) {
	dir, host := sampleFolder(t), umad.ByLID(4)
	b := newBench(t, 0x11, Options{Folders: []string{dir}}, umad.Config{})
	rewrite := func(text string) {
		write(t, dir, "guid2mkey", text)
		b.clock = b.clock.Add(lookEvery)
	}
	b.ignore = func(umad.Packet) bool { return b.sent[len(b.sent)-1] != 0xabc }
	b.wantAttempts(mad.ClassSubnet, host, 3)
	rewrite(sample["guid2mkey"] + "\n")
	b.wantAttempts(mad.ClassSubnet, host, 0)
	rewrite("0x21 0xabc\n")
	b.wantKey(mad.ClassSubnet, host, 0xabc)
	for _, spoilt := range []string{"0x21 0x", ""} {
		b.warnings = nil
		rewrite(spoilt)
		b.wantKey(mad.ClassSubnet, host, 0xabc)
		b.clock = b.clock.Add(lookEvery)
		b.wantKey(mad.ClassSubnet, host, 0xabc)
		if len(b.warnings) != 1 {
			t.Errorf("after %q: warnings: %q", spoilt, b.warnings)
		}
	}
}

func TestASilentPortIsAskedOnceAMinute(t *testing.T) {
	b, host := newBench(t, 0x11, Options{Folders: []string{sampleFolder(t)}}, umad.Config{}), umad.ByLID(4)
	b.ignore = func(umad.Packet) bool { return true }
	for _, attempts := range []int{3, 0} {
		if err := b.errorAfter(mad.ClassSubnet, host, attempts); !MayBeLocked(err) || !errors.Is(err, umad.ErrTimeout) {
			t.Errorf("got %v", err)
		}
	}
	b.clock = b.clock.Add(pause)
	b.wantAttempts(mad.ClassSubnet, host, 1)
	b.wantAttempts(mad.ClassSubnet, host, 0)
	b.clock, b.ignore = b.clock.Add(pause), func(umad.Packet) bool { return false }
	b.wantKey(mad.ClassSubnet, host, 0x5ec021)
	b.wantKey(mad.ClassSubnet, host, 0x5ec021)
}

func TestAClassThatNobodyAnswersIsClosed(t *testing.T) {
	for name, c := range map[string]struct {
		answering mad.LID
		attempts  int
	}{"only the local port answers": {1, 0}, "another port answers": {2, 1}} {
		b := newBench(t, 0x11, Options{Folders: []string{sampleFolder(t)}}, umad.Config{})
		b.ignore = func(p umad.Packet) bool { return p.LID != c.answering }
		b.wantAttempts(mad.ClassPerformance, umad.ByLID(c.answering), 1)
		for lid := range mad.LID(manySilent) {
			b.wantAttempts(mad.ClassPerformance, umad.ByLID(100+lid), 3)
		}
		if err := b.errorAfter(mad.ClassPerformance, umad.ByLID(200), c.attempts); !MayBeLocked(err) {
			t.Errorf("%s: got %v", name, err)
		}
		b.wantAttempts(mad.ClassSubnet, umad.ByLID(200), 3)
	}
}

func TestPortsTakeTurnsToOpenAClosedClass(t *testing.T) {
	b := newBench(t, 0x11, Options{Folders: []string{sampleFolder(t)}}, umad.Config{})
	b.ignore = func(umad.Packet) bool { return true }
	for lid := range mad.LID(manySilent) {
		b.wantAttempts(mad.ClassPerformance, umad.ByLID(100+lid), 3)
	}
	for _, sweep := range [][2]int{{1, 0}, {0, 1}, {0, 0}, {1, 0}} {
		b.clock = b.clock.Add(pause)
		b.wantAttempts(mad.ClassPerformance, umad.ByLID(100), sweep[0])
		b.wantAttempts(mad.ClassPerformance, umad.ByLID(101), sweep[1])
	}
}

func TestLossIsNotTakenForALock(t *testing.T) {
	b := newBench(t, 0x11, Options{Folders: []string{sampleFolder(t)}}, umad.Config{Attempts: 10})
	b.ignore = func(umad.Packet) bool { return len(b.sent) < 2 }
	b.wantAttempts(mad.ClassSubnet, umad.ByLID(2), 2)
	b.ignore = func(umad.Packet) bool { return len(b.sent) < 7 }
	if err := b.errorAfter(mad.ClassSubnet, umad.ByLID(4), 7); err != nil {
		t.Error(err)
	}
}

func TestAnOpenFabricIsAskedAsOftenAsWanted(t *testing.T) {
	b := newBench(t, 0x11, Options{}, umad.Config{})
	b.ignore = func(umad.Packet) bool { return true }
	for range 2 {
		if err := b.errorAfter(mad.ClassSubnet, umad.ByLID(4), 3); MayBeLocked(err) {
			t.Errorf("got %v", err)
		}
	}
	b.wantAttempts(mad.ClassSubnet, umad.ByPath(""), 3)
	b.wantAttempts(mad.ClassSubnet, umad.ByPath(""), 0)
}
