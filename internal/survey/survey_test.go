package survey_test

import (
	"sync"
	"testing"

	"ibkit/fabric"
	"ibkit/internal/attr/mlnx"
	"ibkit/internal/fabrictest"
	"ibkit/internal/survey"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// outcome is how a request ends. The zero value is an answer.
type outcome struct {
	status mad.Status
	err    error
}

var (
	silence = outcome{err: umad.ErrTimeout}
	refusal = outcome{status: mad.StatusBadAttribute}
)

// surveyed runs a survey with one dependent question on 16 hosts, which have the LIDs 1 to 16, and on switches that
// answer everything. fate is told how many requests the host has had before.
func surveyed(t *testing.T, fate func(lid mad.LID, nth int) outcome, verdict error) (*fabrictest.Tree, survey.Result, int) {
	tree := fabrictest.FatTree(fabrictest.Options{Hosts: 16, Unrouted: true})
	var mu sync.Mutex
	sent, toHosts := map[mad.LID]int{}, 0
	client := umad.NewClient(umad.TransportFunc(func(p umad.Packet) []umad.Packet {
		mu.Lock()
		defer mu.Unlock()
		var end outcome
		if int(p.LID) <= len(tree.Hosts) {
			end = fate(p.LID, sent[p.LID])
			sent[p.LID]++
			toHosts++
		}
		h, _ := mad.Decode[mad.Header](p.MAD)
		h.Method, h.Status, p.Err = mad.MethodGetResponse, end.status, end.err
		mad.Patch(p.MAD, h)
		return []umad.Packet{p}
	}), umad.LocalPort{State: mad.PortActive}, umad.Config{})
	defer client.Close()

	result, err := survey.Survey{
		Ports: survey.Addressable(tree.Fabric), TrialAttempts: 1,
		Probe: func(p *fabric.Port) umad.Request { return umad.NewRequest(umad.ByLID(p.LID()), mlnx.GeneralInfo{}, 0) },
		Answered: func(s *fabric.Sweep, p *fabric.Port, _ umad.Reply) error {
			if verdict != nil && !p.Node.IsSwitch() {
				return verdict
			}
			s.Ask(p.Node, fabric.NewQuestion(p, umad.ByLID(p.LID()), mlnx.CounterGroupInfo{}, 0, func(*mlnx.CounterGroupInfo) {}))
			return nil
		},
	}.Run(t.Context(), client, fabric.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return tree, result, toHosts
}

func TestOutcomes(t *testing.T) {
	all := func(end outcome) func(mad.LID, int) outcome { return func(mad.LID, int) outcome { return end } }
	when := func(applies func(lid mad.LID, nth int) bool, end outcome) func(mad.LID, int) outcome {
		return func(lid mad.LID, nth int) outcome {
			if applies(lid, nth) {
				return end
			}
			return outcome{}
		}
	}
	for name, c := range map[string]struct {
		fate    func(mad.LID, int) outcome
		verdict error

		model                     survey.Support
		supported, gaps, requests int // of the hosts; requests is -1 where the engine's repeats decide
	}{
		"all answer":    {all(outcome{}), nil, survey.Supported, 16, 0, 32},
		"all ignore it": {all(silence), nil, survey.CouldNotTell, 0, 0, 4},
		"all refuse":    {all(refusal), nil, survey.Unsupported, 0, 0, 4},
		"all say no":    {all(outcome{}), survey.ErrUnsupported, survey.Unsupported, 0, 0, 4},
		"a trial is lost": {
			when(func(lid mad.LID, nth int) bool { return lid == 1 && nth == 0 }, silence), nil, survey.Supported, 16, 0, 33,
		},
		"the first leaf is cut off": {
			when(func(lid mad.LID, _ int) bool { return lid <= 4 }, silence), nil, survey.Supported, 12, 4, -1,
		},
		"one has old firmware": {
			when(func(lid mad.LID, _ int) bool { return lid == 7 }, refusal), nil, survey.Supported, 15, 0, 31,
		},
		"a later question is refused": {
			when(func(lid mad.LID, nth int) bool { return lid == 7 && nth == 1 }, refusal), nil, survey.Supported, 16, 1, 32,
		},
		"a file holds another trial": {
			when(func(lid mad.LID, _ int) bool { return lid != 2 }, outcome{err: umad.ErrNotCaptured}), nil, survey.Supported, 1, 15, 17,
		},
	} {
		t.Run(name, func(t *testing.T) {
			tree, result, requests := surveyed(t, c.fate, c.verdict)
			supported := 0
			for _, host := range tree.Hosts {
				if result.Ports[host.Port(1)] == survey.Supported {
					supported++
				}
			}
			if got := result.Models[survey.ModelOf(tree.Hosts[0])]; got != c.model {
				t.Errorf("the adapters' model: %v, want %v", got, c.model)
			}
			if got := result.Models[survey.ModelOf(tree.Leaves[0])]; got != survey.Supported {
				t.Errorf("the switches' model: %v", got)
			}
			if supported != c.supported || len(result.Gaps) != c.gaps {
				t.Errorf("%d hosts support it, with the gaps %v", supported, result.Gaps)
			}
			if c.requests >= 0 && requests != c.requests {
				t.Errorf("%d requests went to hosts, want %d", requests, c.requests)
			}
		})
	}
}
