package engine

import (
	"bytes"
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"net"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"ibkit/internal/classic/pingpong"
	"ibkit/internal/fault"
	"ibkit/umad/mad"
	"ibkit/umad/sysfs"
)

// mirror is queues whose other end returns each message at once, as rdma-core's server does.
type mirror struct {
	layout         Layout
	buffer         []byte
	posted         []int // slots, in order
	ready, polled  []Completion
	sends          int
	status         uint32                               // of the third send
	deliver        func(send int, slot, message []byte) // nil copies it
	withoutReceive int                                  // the sends whose answer found none
}

func (m *mirror) Numbers() []uint32       { return []uint32{100, 101, 102} }
func (m *mirror) Buffer() []byte          { return m.buffer }
func (m *mirror) Connect(int, Path) error { return nil }
func (m *mirror) Sleep() error            { return nil }
func (m *mirror) Load(int, int) error     { return nil }
func (m *mirror) Store(int, int) error    { return nil }

func (m *mirror) Receive(slot int) error {
	m.posted = append(m.posted, slot)
	return nil
}

func (m *mirror) Send(pair int) error {
	m.sends++
	if m.sends == 3 && m.status != 0 {
		m.ready = append(m.ready, Completion{IsSend: true, Index: pair, Status: m.status, VendorError: 0x81})
		return nil
	}
	m.ready = append(m.ready, Completion{IsSend: true, Index: pair})
	if len(m.posted) == 0 {
		m.withoutReceive++
		return nil
	}
	slot := m.posted[0]
	m.posted = slices.Delete(m.posted, 0, 1)
	into, message := m.buffer[m.layout.Slot(slot)+m.layout.Header:][:m.layout.Size], m.buffer[:m.layout.Size]
	if m.deliver == nil {
		copy(into, message)
	} else {
		m.deliver(m.sends, into, message)
	}
	m.ready = append(m.ready, Completion{Index: slot, QPN: uint32(100 + pair), Length: uint32(m.layout.Header + m.layout.Size)})
	return nil
}

func (m *mirror) Poll() ([]Completion, error) {
	m.ready, m.polled = m.polled[:0], m.ready
	return m.polled, nil
}

// playAgainst runs a client on a mirror.
func playAgainst(t testing.TB, m *mirror, o pingpong.Options) (pingpong.Result, error) {
	o.Server = "server"
	m.layout = newLayout(o, math.MaxUint64)
	m.buffer = make([]byte, m.layout.Bytes())
	r, err := newRally(o, m, m.layout)
	if err != nil {
		t.Fatal(err)
	}
	e := &end{Options: o, result: pingpong.Result{Local: []pingpong.Address{{LID: 3}}, Remote: []pingpong.Address{{LID: 7}}}}
	err = r.play(context.Background(), int(o.QueuePairs))
	r.report(&e.result)
	return e.result, e.explain(err)
}

func TestEveryDepthHasAReceiveReady(t *testing.T) {
	for _, kind := range []pingpong.Kind{pingpong.UD, pingpong.SRQ} {
		for _, size := range []uint32{0, 1, 1000} {
			for spare := range uint32(5) {
				o := pingpong.Defaults(kind)
				o.QueuePairs = min(o.QueuePairs, 3)
				o.Size, o.Depth, o.Iterations = size, o.QueuePairs+spare, 20
				m := new(mirror)
				result, err := playAgainst(t, m, o)
				if err != nil || m.withoutReceive != 0 || m.sends != 20 || result.Verified != 20 || result.RoundTrip.Samples != 20 {
					t.Errorf("%+v: %v after %d sends, of which %d found no receive", o, err, m.sends, m.withoutReceive)
				}
			}
		}
	}
}

func TestAMessageAllocatesNothing(t *testing.T) {
	allocations := func(iterations uint32) float64 {
		o := pingpong.Defaults(pingpong.RC)
		o.Iterations, o.Depth, o.Size = iterations, 4, 64
		return testing.AllocsPerRun(1, func() { _, _ = playAgainst(t, new(mirror), o) })
	}
	if few, many := allocations(10), allocations(5000); many > few+100 {
		t.Errorf("%v allocations for 10 messages, and %v for 5000", few, many)
	}
}

// The slot still holds an earlier message, which is the same.
func TestAPartThatNeverArrivedIsNoticed(t *testing.T) {
	o := pingpong.Defaults(pingpong.RC)
	o.Depth = 2
	result, err := playAgainst(t, &mirror{deliver: func(send int, slot, message []byte) {
		if send == 9 {
			message = message[:len(message)-cacheLine]
		}
		copy(slot, message)
	}}, o)
	if err == nil || !strings.Contains(err.Error(), "message 9 arrived damaged") || result.Totals != nil || !slices.Equal(result.InvalidPages, []int{0}) {
		t.Errorf("%v: %+v", err, result)
	}
}

func TestAFailedCompletionIsExplained(t *testing.T) {
	result, err := playAgainst(t, &mirror{status: 12}, pingpong.Defaults(pingpong.RC))
	want := pingpong.FailedCompletion{Operation: "send", Status: 12, Name: "IBV_WC_RETRY_EXC_ERR", VendorError: 0x81}
	if !errors.Is(err, fault.Timeout) || !strings.Contains(err.Error(), "after 2 of 1000 exchanges with LID 7") || *result.FailedCompletion != want {
		t.Errorf("%v: %+v", err, result.FailedCompletion)
	}
	for status := uint32(1); status < 30; status++ {
		o := pingpong.Defaults(pingpong.RC)
		o.Size = 1
		if _, err := playAgainst(t, &mirror{status: status}, o); fault.AdviceOf(err) == "" {
			t.Errorf("status %d: no advice for %v", status, err)
		}
	}
}

// Soft-RoCE gives this status to both ends, if their MTUs differ.
func TestARefusedReceiveDoesNotBlameTheSender(t *testing.T) {
	e := &end{result: pingpong.Result{Remote: []pingpong.Address{{LID: 7}}, FailedCompletion: describe(Completion{Status: 9})}}
	if err := e.explain(fault.Failed); !strings.Contains(err.Error(), "a receive failed") || !strings.Contains(err.Error(), "the receiver refused") {
		t.Error(err)
	}
}

func TestTheServerKnowsEachClientsMessage(t *testing.T) {
	const size = 3*smallestPage + 5
	ours := make([]byte, size)
	writePattern(ours)
	checked := bytes.Repeat([]byte{0x7b}, size)
	checked[0], checked[2*smallestPage] = 0, 0 // -c on a host with larger pages
	for name, c := range map[string]struct {
		kind pingpong.Kind
		sent []byte
	}{
		"ours": {pingpong.RC, ours}, "ours for srq": {pingpong.SRQ, ours}, "theirs": {pingpong.UD, bytes.Repeat([]byte{0x7b}, size)},
		"theirs with -c": {pingpong.RC, checked}, "theirs for srq": {pingpong.SRQ, make([]byte, size)},
	} {
		for _, damaged := range []int{-1, 0, 77, size - 1} {
			got, want := slices.Clone(c.sent), slices.Clone(ours)
			var wrong damage
			if damaged >= 0 {
				got[damaged] ^= 0x40
				wrong = damage{1, damaged, []int{damaged / smallestPage}}
			}
			adoptFirst(want, got, c.kind)
			if d := compare(got, want, smallestPage); d.bytes != wrong.bytes || d.first != wrong.first || !slices.Equal(d.pages, wrong.pages) {
				t.Errorf("%s, damaged at %d: %+v", name, damaged, d)
			}
		}
	}
}

func TestPercentilesAreWithinOnePercent(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, n := range []int{1, 2, 10, 1000, 4321} {
		var h histogram
		var all []time.Duration
		for range n {
			d := time.Duration(math.Exp(random.Float64() * 30))
			all = append(all, d)
			h.add(d)
		}
		slices.Sort(all)
		for _, thousandths := range []int{500, 900, 990, 999} {
			got, want := h.percentile(uint64(thousandths)), all[(n*thousandths+999)/1000-1]
			if (got - want).Abs() > want/100 {
				t.Errorf("%d of 1000 in %d samples: got %s, want %s", thousandths, n, got, want)
			}
		}
		if s := h.summary(); s.Min != all[0] || s.Max != all[n-1] {
			t.Errorf("%d samples: %+v", n, s)
		}
	}
}

func TestChooseGID(t *testing.T) {
	gid := func(ip string) mad.GID { return netip.MustParseAddr(ip).As16() }
	var table []sysfs.GIDEntry // as mlx5 fills it
	for _, ip := range []string{"fe80::1", "192.0.2.1", "2001:db8::1", "198.51.100.1"} {
		for _, version := range []sysfs.GIDType{sysfs.GIDRoCEv1, sysfs.GIDRoCEv2} {
			table = append(table, sysfs.GIDEntry{Index: len(table), GID: gid(ip), Type: version})
		}
	}
	for _, c := range []struct {
		local, peer string
		want        int
	}{
		{"203.0.113.1", "::", 3}, // TCP went over another network
		{"::ffff:198.51.100.1", "::", 7},
		{"2001:db8::1", "::", 5},
		{"192.0.2.1", "198.51.100.9", 7},
		{"192.0.2.1", "2001:db8::9", 5},
		{"192.0.2.1", "fe80::9", 1},
	} {
		if got := chooseGID(table, hints{netip.MustParseAddr(c.local), gid(c.peer)}); got.Index != c.want {
			t.Errorf("%+v: got %d", c, got.Index)
		}
	}
}

const soundAddress = "0007:00012a:abcdef:fe800000000000000002c90300000011\x00"

// receiveFrom reads addresses from a peer that sends those bytes one at a time, and then leaves.
func receiveFrom(sent string, kind pingpong.Kind) ([]pingpong.Address, error) {
	ours, theirs := net.Pipe()
	defer ours.Close()
	go func() {
		defer theirs.Close()
		for i := range len(sent) {
			if _, err := theirs.Write([]byte{sent[i]}); err != nil {
				return
			}
		}
	}()
	return wire{likeASocket{ours}, pingpong.Defaults(kind)}.receiveAddresses()
}

// likeASocket is a pipe that takes a deadline even after its peer has left.
type likeASocket struct{ net.Conn }

func (likeASocket) SetDeadline(time.Time) error { return nil }

func TestAddressesFromThePeer(t *testing.T) {
	want := pingpong.Address{LID: 7, QPN: 0x12a, PSN: 0xabcdef, GID: mad.MakeGID(mad.DefaultPrefix, 0x0002c90300000011)}
	if got, err := receiveFrom(soundAddress, pingpong.RC); err != nil || !slices.Equal(got, []pingpong.Address{want}) {
		t.Errorf("%+v, %v", got, err)
	}
	for _, sent := range []string{
		"", soundAddress[:51], strings.Repeat("\x1b[2J", 20), "-" + soundAddress[1:], strings.Replace(soundAddress, "00012a", "000000", 1),
	} {
		if _, err := receiveFrom(sent, pingpong.RC); err == nil || fault.AdviceOf(err) == "" || strings.Contains(err.Error(), "\x1b") {
			t.Errorf("%q: %v", sent, err)
		}
	}
}

func TestASilentPeerTimesOut(t *testing.T) {
	ours, theirs := net.Pipe()
	defer ours.Close()
	defer theirs.Close()
	if _, err := (wire{ours, pingpong.Options{Timeout: time.Millisecond}}).receiveAddresses(); !errors.Is(err, fault.Timeout) {
		t.Error(err)
	}
}

func TestLayoutKeepsPinnedMemorySmall(t *testing.T) {
	for _, c := range []struct {
		kind     pingpong.Kind
		size     uint32
		lockable uint64
		slots    int
	}{
		{pingpong.RC, 4096, math.MaxUint64, 500}, {pingpong.RC, 4096, 64 << 10, 4}, {pingpong.RC, 1 << 30, math.MaxUint64, 2},
		{pingpong.SRQ, 1 << 20, math.MaxUint64, 32}, {pingpong.SRQ, 1 << 30, math.MaxUint64, 2},
	} {
		o := pingpong.Defaults(c.kind)
		o.Size = c.size
		if got := newLayout(o, c.lockable).Slots; got != c.slots {
			t.Errorf("%+v: got %d slots", c, got)
		}
	}
}

// BenchmarkExchange is the engine's own share of an exchange of 4 KB, and one copy in place of the adapter.
func BenchmarkExchange(b *testing.B) {
	o := pingpong.Defaults(pingpong.RC)
	o.Iterations = uint32(b.N)
	b.ReportAllocs()
	if _, err := playAgainst(b, new(mirror), o); err != nil {
		b.Fatal(err)
	}
}
