package sweep

import (
	"testing"
	"time"

	"ibkit/umad"
	"ibkit/umad/mad"
)

func TestARequestSetsItsOwnAttempts(t *testing.T) {
	for asked, want := range map[int]int{0: umad.DefaultAttempts, 1: 1, 2: 2, 7: 7} {
		onBench(t, 0, func(t *testing.T, b *bench) {
			b.fate = func(mad.LID, int) (mad.Status, bool) { return 0, true }
			request, began := pma(), time.Now()
			request.Attempts = asked
			b.ask(1, 1, request)
			b.run(t)
			if b.sent[1] != want {
				t.Errorf("Attempts %d: sent %d times, want %d", asked, b.sent[1], want)
			}
			if waited := time.Since(began); waited < b.client.Timeout() {
				t.Errorf("Attempts %d: gave up after %v, before the full timeout", asked, waited)
			}
		})
	}
}
