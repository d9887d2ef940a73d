package engine

import (
	"errors"
	"fmt"

	"ibkit/internal/classic/pingpong"
	"ibkit/internal/fault"
)

const (
	sameSize    = "give the same -s at both ends"
	readItsEnd  = "read the message at the other end, and its dmesg"
	localDriver = "read dmesg on this host, and run 'ibkit check --local'"
)

// status is a value of enum ibv_wc_status. One without advice of its own points to the path between the ends.
type status struct{ name, meaning, advice string }

// statuses has those that a send or a receive can end with.
var statuses = map[uint32]status{
	1:  {"IBV_WC_LOC_LEN_ERR", "a message was longer than this end allows", sameSize},
	2:  {"IBV_WC_LOC_QP_OP_ERR", "the adapter refused the request, or a packet of the wrong length", "give the same -s and -m at both ends"},
	4:  {"IBV_WC_LOC_PROT_ERR", "the adapter could not reach the buffer", "look for IOMMU or PCIe errors in dmesg on this host"},
	5:  {"IBV_WC_WR_FLUSH_ERR", "the queue pair had already failed", "give the same -s and -m at both ends; if they already agree, " + localDriver},
	7:  {"IBV_WC_BAD_RESP_ERR", "the other end's answer broke the protocol", readItsEnd},
	8:  {"IBV_WC_LOC_ACCESS_ERR", "the adapter was denied the buffer", localDriver},
	9:  {"IBV_WC_REM_INV_REQ_ERR", "the receiver refused the message", "give the same -s and -m at both ends"},
	10: {"IBV_WC_REM_ACCESS_ERR", "the other adapter was denied its buffer", readItsEnd},
	11: {"IBV_WC_REM_OP_ERR", "the other end could not take the message", sameSize + "; if they already agree, " + readItsEnd},
	12: {"IBV_WC_RETRY_EXC_ERR", "no acknowledgement came, even after 7 retries", ""},
	13: {"IBV_WC_RNR_RETRY_EXC_ERR", "the other end had no receive ready", "raise -r at the other end"},
	16: {"IBV_WC_REM_ABORT_ERR", "the other end gave up the message", readItsEnd},
	19: {"IBV_WC_FATAL_ERR", "the adapter has failed", localDriver},
	20: {"IBV_WC_RESP_TIMEOUT_ERR", "no answer came in time", ""},
	21: {"IBV_WC_GENERAL_ERR", "the adapter gives no reason", localDriver},
}

func statusOf(code uint32) status {
	if s, known := statuses[code]; known {
		return s
	}
	return status{"unknown", "the adapter gives a reason that does not fit this test", localDriver}
}

func describe(c Completion) *pingpong.FailedCompletion {
	failed := &pingpong.FailedCompletion{Operation: "receive", Status: c.Status, Name: statusOf(c.Status).name, VendorError: c.VendorError}
	if c.IsSend {
		failed.Operation = "send"
	}
	return failed
}

// explain says in the operator's words how a rally ended.
func (e *end) explain(err error) error {
	progress := fmt.Sprintf("after %d of %d exchanges with %s", e.result.Verified, e.Iterations, e.peerName())
	if c := e.result.FailedCompletion; c != nil {
		s := statusOf(c.Status)
		kind, advice := fault.Failed, s.advice
		if advice == "" {
			kind, advice = fault.Timeout, e.silenceAdvice()
		}
		return fault.New(kind, "a %s failed %s: %s (%s, status %d, vendor error %#x)",
			c.Operation, progress, s.meaning, c.Name, c.Status, c.VendorError).Advise("%s", advice)
	}
	if errors.Is(err, fault.Timeout) {
		return fault.New(fault.Timeout, "nothing arrived for %s, %s", e.Patience(), progress).Advise("%s", e.silenceAdvice())
	}
	return err
}

func (e *end) peerName() string {
	peer := e.result.Remote[0]
	if peer.LID != 0 {
		return fmt.Sprintf("LID %d", peer.LID)
	}
	return "GID " + peer.GID.String()
}

func (e *end) silenceAdvice() string {
	if e.result.Verified == 0 {
		return "if the other end shows no error, check that it runs " + e.Kind.Command() + " with the same -s. Then " + e.pathAdvice()
	}
	advice := "the path did work: check that the other end still runs, with the same -n. "
	if !e.Kind.Reliable() {
		advice += "This test stops at the first lost packet. "
	}
	return advice + "'ibkit check --local' on both hosts finds a link that fails"
}

// pathAdvice is for two ends that have never reached each other.
func (e *end) pathAdvice() string {
	local, peer := e.result.Local[0], e.result.Remote[0]
	if !e.port.RoCE {
		return fmt.Sprintf("run 'ibkit reach %d %d', which checks the route, the partition and the links", local.LID, peer.LID)
	}
	from, to := ipOf(local.GID), ipOf(peer.GID)
	if from.Is4() != to.Is4() || from.IsLinkLocalUnicast() != to.IsLinkLocalUnicast() {
		return fmt.Sprintf("choose GIDs of one sort with -g: this end has %s and the other %s; 'ibkit gids' lists them", from, to)
	}
	return fmt.Sprintf("check that 'ping -I %s %s' works, that both GIDs have one RoCE version ('ibkit gids'), "+
		"and that the network passes UDP port 4791 and packets of this size", from, to)
}
