package perfquery_test

import (
	"context"
	"errors"
	"math"
	"strings"
	"testing"
	"time"

	"ibkit/format"
	"ibkit/perfquery"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// script is a transport that takes a step at each wait, as a recording moves to its next sample.
type script struct {
	umad.Transport
	steps []func()
}

func (s *script) Wait(context.Context, time.Duration) error {
	if len(s.steps) == 0 {
		return umad.ErrNotCaptured
	}
	s.steps[0]()
	s.steps = s.steps[1:]
	return nil
}

// watch returns the text and the JSON of the interval that ends after each step.
func watch(t *testing.T, a *agent, q perfquery.Query, steps ...func()) (shown []string) {
	client := umad.NewClient(&script{umad.TransportFunc(a.answer), steps}, umad.LocalPort{}, umad.Config{})
	defer client.Close()
	for interval, err := range perfquery.Watch(t.Context(), client, q, time.Hour) {
		if errors.Is(err, umad.ErrNotCaptured) {
			break
		}
		var text strings.Builder
		interval.WriteText(&text)
		if err := errors.Join(err, format.JSON{Compact: true}.Write(&text, interval)); err != nil {
			t.Fatal(err)
		}
		shown = append(shown, text.String())
	}
	return shown
}

func TestWatchPrefersWideCountersAndTimesByReplies(t *testing.T) {
	a := &agent{
		caps:     mad.PerfExtendedNoCasts,
		basic:    map[mad.PortNum]mad.PortCounters{1: {PortXmitData: math.MaxUint32, PortRcvErrors: 9, LinkDownedCounter: 250}},
		extended: map[mad.PortNum]mad.PortCountersExtended{1: {PortXmitData: 1 << 40}},
	}
	shown := watch(t, a, query(1), func() {
		a.seconds = 2
		a.basic[1] = mad.PortCounters{PortXmitData: math.MaxUint32, PortRcvErrors: 4, LinkDownedCounter: 255}
		a.extended[1] = mad.PortCountersExtended{PortXmitData: 1<<40 + 25e9}
	})
	wantIn(t, shown[0], "(2.000 s to ",
		"PortXmitData:....................25000000000 (400.00 Gb/s)\n",
		"PortRcvErrors:...................4 (>=2.0/s, cleared)\n",
		"LinkDownedCounter:...............5 (>=2.5/s, saturated)\n",
		`"port_xmit_data":{"delta":25000000000,"per_second":12500000000,"bytes_per_second":50000000000,"reset":false,"saturated":false}`,
		`"port_unicast_rcv_pkts":null`)
}

func TestWatchedSumSurvivesAPortThatComesAndGoes(t *testing.T) {
	a, q := &agent{basic: map[mad.PortNum]mad.PortCounters{1: {PortRcvPkts: 100}, 2: {PortRcvPkts: 5000}}}, query(1, 2)
	q.Sum = true
	shown := watch(t, a, q,
		func() { a.seconds, a.basic = 1, map[mad.PortNum]mad.PortCounters{1: {PortRcvPkts: 110}} },
		func() {
			a.seconds, a.basic = 2, map[mad.PortNum]mad.PortCounters{1: {PortRcvPkts: 120}, 2: {PortRcvPkts: 5060}}
		})
	wantIn(t, shown[0], "PortRcvPkts:.....................10 (10.0/s)\n", `"sum_of":[1]`, `"kind":"mad_status"`)
	wantIn(t, shown[1], "PortRcvPkts:.....................70 (40.0/s)\n", `"sum_of":[1,2]`)
}
