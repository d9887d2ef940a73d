package umad_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"ibkit/umad"
	"ibkit/umad/mad"
)

var local = umad.LocalPort{Device: "hca0", Number: 1, SMIDevice: "hca0", SMINumber: 1, State: mad.PortActive, LID: 5, SMLID: 1, PKeyIndex: 3}

// reply answers a request with data, after edit has had its way with the header.
func reply(request umad.Packet, data []byte, edit func(*mad.Header)) []umad.Packet {
	h, _ := mad.Decode[mad.Header](request.MAD)
	h.Method = h.Method.Response()
	datagram := slices.Concat(request.MAD[:h.Class.DataOffset()], data)
	if edit != nil {
		edit(&h)
	}
	mad.Patch(datagram, &h)
	return []umad.Packet{{MAD: datagram}}
}

func withStatus(s mad.Status) func(*mad.Header) { return func(h *mad.Header) { h.Status = s } }

func connect(t *testing.T, config umad.Config, answer func(attempt int, p umad.Packet) []umad.Packet) (*umad.Client, *atomic.Int32) {
	attempts := new(atomic.Int32)
	c := umad.NewClient(umad.TransportFunc(func(p umad.Packet) []umad.Packet { return answer(int(attempts.Add(1)), p) }), local, config)
	t.Cleanup(func() { _ = c.Close() })
	return c, attempts
}

func TestOutcomes(t *testing.T) {
	info := mad.Encode(mad.NodeInfo{NodeGUID: 7})
	always := func(data []byte, edit func(*mad.Header)) func(int, umad.Packet) []umad.Packet {
		return func(_ int, p umad.Packet) []umad.Packet { return reply(p, data, edit) }
	}
	onThird := func(before func(int, umad.Packet) []umad.Packet) func(int, umad.Packet) []umad.Packet {
		return func(attempt int, p umad.Packet) []umad.Packet {
			if attempt < 3 {
				return before(attempt, p)
			}
			return reply(p, info, nil)
		}
	}
	silent := func(int, umad.Packet) []umad.Packet { return nil }
	for name, c := range map[string]struct {
		answer   func(int, umad.Packet) []umad.Packet
		attempts int32
		failure  string
	}{
		"answered":        {always(info, withStatus(mad.StatusReturning)), 1, ""},
		"lost twice":      {onThird(silent), 3, ""},
		"busy twice":      {onThird(always(nil, withStatus(mad.StatusBusy))), 3, ""},
		"silent":          {silent, 3, "no answer after 3 attempts"},
		"always busy":     {always(nil, withStatus(mad.StatusBusy)), 7, "busy"},
		"refused":         {always(nil, withStatus(mad.StatusBadAttribute)), 1, "attribute not supported"},
		"other attribute": {always(info, func(h *mad.Header) { h.Attribute++ }), 1, "attribute 0x12"},
		"other modifier":  {always(info, func(h *mad.Header) { h.Modifier++ }), 1, "modifier 0x1"},
		"other class":     {always(info, func(h *mad.Header) { h.Class = mad.ClassSA }), 1, "class 0x3"},
		"other request":   {always(info, func(h *mad.Header) { h.TransactionID += 100 }), 3, "no answer"},
		"short":           {always(info[:10], nil), 1, "needs 40 bytes"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				client, attempts := connect(t, umad.Config{}, c.answer)
				got, err := umad.Get[mad.NodeInfo](t.Context(), client, umad.ByPath("\x01"), 0)
				if c.failure == "" && (err != nil || got.NodeGUID != 7) || c.failure != "" && !strings.Contains(fmt.Sprint(err), c.failure) {
					t.Errorf("got %v, %v; want failure %q", got.NodeGUID, err, c.failure)
				}
				if attempts.Load() != c.attempts {
					t.Errorf("sent %d times, want %d", attempts.Load(), c.attempts)
				}
			})
		})
	}
}

func TestRedirection(t *testing.T) {
	elsewhere := mad.Encode(mad.ClassPortInfo{RedirectLID: 9, RedirectQP: 77, RedirectSL: 2})
	client, _ := connect(t, umad.Config{}, func(_ int, p umad.Packet) []umad.Packet {
		if p.LID == 9 && p.QP == 77 && p.SL == 2 && p.PKeyIndex == local.PKeyIndex {
			return reply(p, mad.Encode(mad.PortCounters{VL15Dropped: 4}), nil)
		}
		return reply(p, elsewhere, withStatus(mad.StatusRedirect))
	})
	if got, err := umad.Get[mad.PortCounters](t.Context(), client, umad.ByLID(2), 0); err != nil || got.VL15Dropped != 4 {
		t.Errorf("got %+v, %v", got, err)
	}

	client, attempts := connect(t, umad.Config{}, func(_ int, p umad.Packet) []umad.Packet { return reply(p, elsewhere, withStatus(mad.StatusRedirect)) })
	if _, err := umad.Get[mad.PortCounters](t.Context(), client, umad.ByLID(2), 0); err == nil || attempts.Load() != 5 {
		t.Errorf("a redirection loop ended with %v after %d attempts", err, attempts.Load())
	}
}

func TestOnlyAWritableClientSendsASetAndOnlyOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for writable, want := range map[bool]struct {
			err      error
			attempts int32
		}{false: {umad.ErrRefused, 0}, true: {umad.ErrTimeout, 1}} {
			client, attempts := connect(t, umad.Config{Writable: writable}, func(int, umad.Packet) []umad.Packet { return nil })
			if _, err := umad.Set(t.Context(), client, umad.ByLID(2), 0, mad.PortCounters{}); !errors.Is(err, want.err) || attempts.Load() != want.attempts {
				t.Errorf("writable %t: %v after %d attempts", writable, err, attempts.Load())
			}
		}
	})
}

func TestTables(t *testing.T) {
	for name, c := range map[string]struct {
		records, stride, want int
		err                   error
	}{
		"empty": {0, 0, 0, nil}, "padded": {48000, 112, 48000, nil}, "wider": {3, 200, 3, nil}, "too narrow": {3, 104, 0, umad.ErrBadReply},
	} {
		client, _ := connect(t, umad.Config{}, func(_ int, p umad.Packet) []umad.Packet {
			data := make([]byte, c.records*c.stride)
			for i := range c.records {
				copy(data[i*c.stride:], mad.Encode(mad.NodeRecord{LID: mad.LID(i + 1)})[:2])
			}
			mad.Patch(p.MAD, &mad.SAHeader{AttributeOffset: uint16(c.stride / 8)})
			return reply(p, data, nil)
		})
		got, err := umad.Records(t.Context(), client, mad.NodeRecord{}, 0)
		if !errors.Is(err, c.err) || len(got) != c.want || c.want > 0 && int(got[c.want-1].LID) != c.want {
			t.Errorf("%s: %d records, %v", name, len(got), err)
		}
	}
}

func TestConcurrentCallersGetTheirOwnReplies(t *testing.T) {
	var mu sync.Mutex
	var held []umad.Packet
	client, _ := connect(t, umad.Config{Timeout: time.Minute}, func(_ int, p umad.Packet) []umad.Packet {
		mu.Lock()
		defer mu.Unlock()
		if held = append(reply(p, mad.Encode(mad.PortInfo{LID: p.LID}), nil), held...); len(held) < 100 {
			return nil
		}
		backwards := held
		held = nil
		return backwards
	})
	var callers sync.WaitGroup
	for lid := mad.LID(1); lid <= 2000; lid++ {
		callers.Go(func() {
			if got, err := umad.Get[mad.PortInfo](t.Context(), client, umad.ByLID(lid), 0); err != nil || got.LID != lid {
				t.Errorf("LID %d got %d, %v", lid, got.LID, err)
			}
		})
	}
	callers.Wait()
}

func TestCancellationAndRemovalEndWaitingCalls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, attempts := connect(t, umad.Config{Timeout: time.Hour}, func(_ int, p umad.Packet) []umad.Packet {
			if p.Err = umad.ErrDeviceRemoved; p.LID == 9 {
				return []umad.Packet{p}
			}
			return nil
		})
		get := func(ctx context.Context, lid mad.LID, want error) {
			if _, err := umad.Get[mad.NodeInfo](ctx, client, umad.ByLID(lid), 0); !errors.Is(err, want) {
				t.Errorf("LID %d: %v, want %v", lid, err, want)
			}
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		get(ctx, 2, context.DeadlineExceeded)
		time.Sleep(24 * time.Hour)
		if attempts.Load() != 1 {
			t.Errorf("a cancelled request was sent %d times", attempts.Load())
		}

		go get(t.Context(), 3, umad.ErrDeviceRemoved)
		synctest.Wait()
		get(t.Context(), 9, umad.ErrDeviceRemoved)
		get(t.Context(), 4, umad.ErrDeviceRemoved)
		synctest.Wait()
	})
}

func FuzzReply(f *testing.F) {
	f.Add(append([]byte{1, 3, 2, 0x92, 0, 0, 0, 0, 16: 0, 0x11, 44: 0, 14}, make([]byte, 300)...))
	f.Add([]byte{1, 3, 2, 0x92, 0, 2, 100: 1})
	f.Fuzz(func(t *testing.T, datagram []byte) {
		synctest.Test(t, func(t *testing.T) {
			client, _ := connect(t, umad.Config{}, func(_ int, p umad.Packet) []umad.Packet {
				answer := slices.Clone(datagram)
				if len(answer) >= mad.HeaderSize {
					copy(answer[8:16], p.MAD[8:])
				}
				return []umad.Packet{{MAD: answer}}
			})
			if records, _ := umad.Records(t.Context(), client, mad.NodeRecord{}, 0); len(records)*mad.Size(mad.NodeRecord{}) > len(datagram) {
				t.Fatalf("%d records from %d bytes", len(records), len(datagram))
			}
		})
	})
}

func TestRequestAfterClose(t *testing.T) {
	client := umad.NewClient(umad.TransportFunc(func(umad.Packet) []umad.Packet { return nil }), umad.LocalPort{}, umad.Config{})
	if err := client.Close(); err != nil {
		t.Fatal(err)
	}
	if _, err := umad.Get[mad.NodeInfo](t.Context(), client, umad.ByLID(1), 0); !errors.Is(err, fs.ErrClosed) {
		t.Errorf("got %v, want fs.ErrClosed", err)
	}
}
