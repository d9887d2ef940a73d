package sweep

import "math"

const (
	// extraAttempts are granted where silence is more likely to be loss.
	extraAttempts = 2
	// Where much is lost, a request is repeated until the chance that all of its attempts were lost is below
	// acceptedRisk, which suits a sweep of a million requests. mostAttempts bounds what that costs at a silent node.
	acceptedRisk = 1e-8
	mostAttempts = 16
)

// tally counts the attempts of the requests that were answered in the end. Only those tell loss from silence.
type tally struct{ sent, lost int }

func (t *tally) add(lost int) { t.sent, t.lost = t.sent+lost+1, t.lost+lost }

func (t tally) share() float64 { return float64(t.lost) / float64(max(t.sent, 1)) }

// Attempts returns how often a request must be sent before silence can be blamed on its node, if that share of
// all requests is lost. It is 1 if none is.
func Attempts(loss float64) int {
	if loss <= 0 {
		return 1
	}
	return int(min(math.Ceil(math.Log(acceptedRisk)/math.Log(min(loss, 0.99))), mostAttempts))
}

// Loss returns the share of attempts that were lost on the way to or from nodes that answer.
func (e *Engine) Loss() float64 { return e.attempts.share() }

// Expect tells the engine of the Loss of an earlier sweep. A short sweep cannot measure it in time.
func (e *Engine) Expect(loss float64) { e.expectedLoss = max(e.expectedLoss, loss) }
