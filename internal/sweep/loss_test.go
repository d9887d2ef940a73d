package sweep

import (
	"math/rand/v2"
	"testing"
	"time"

	"ibkit/umad/mad"
)

func TestHeavyLossSilencesNoNode(t *testing.T) {
	onBench(t, 0, func(t *testing.T, b *bench) {
		random := rand.New(rand.NewPCG(1, 0))
		b.fate = func(mad.LID, int) (mad.Status, bool) { return 0, random.Float64() < 0.3 }
		b.ask(200, 10, pma())
		b.run(t)
		if b.answers != 2000 || b.Loss() < 0.25 || b.Loss() > 0.35 {
			t.Errorf("%d of 2000 answers, at a loss of %.2f", b.answers, b.Loss())
		}
	})
}

func TestSilenceAmidLossIsBounded(t *testing.T) {
	onBench(t, 0, func(t *testing.T, b *bench) {
		b.fate = func(mad.LID, int) (mad.Status, bool) { return 0, true }
		b.Expect(0.9)
		began := time.Now()
		b.ask(1, 1, pma())
		b.run(t)
		if took := time.Since(began); b.sent[1] != mostAttempts || took > 9*b.client.Timeout() {
			t.Errorf("sent %d times in %v", b.sent[1], took)
		}
	})
}
