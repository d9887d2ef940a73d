package connect

import (
	"bytes"
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"syscall"

	"ibkit/internal/fault"
	"ibkit/umad/rdmacm"
)

// The private data of requests and replies.
const (
	// greeting makes storage servers refuse before they set up a queue, on whichever port they listen. To Lustre it is
	// the magic number by which a later protocol asks for the server's version, which is refused without a line in the
	// log. To NVMe-oF it is an unknown record format. NFS and iSER have no such way, and accept.
	greeting = "\x45\x72\x69\x63"

	iserAcceptance        = "\xc0" // the flags with which a target answers the greeting
	ownRefusal            = "ibkit"
	nvmeRefusal           = "\x00\x00\x02" // record format 0, and the status "invalid record format"
	lustreRefusal         = "\x91\x1b\xe9\x0b"
	lustreRefusalReversed = "\x0b\xe9\x1b\x91"
)

const moveData = "no data was sent; to test large packets and load, run ibv_rc_pingpong between the hosts"

func verdict(outcome Outcome, message, advice string) Verdict {
	return Verdict{Outcome: outcome, Message: message, Advice: advice}
}

func failed(err error) Verdict {
	return verdict(Failed, "failed on this host: "+err.Error(), cmp.Or(fault.AdviceOf(err), "run 'ibkit check --local', and read the kernel's log"))
}

func isAny(err error, targets ...error) bool {
	return slices.ContainsFunc(targets, func(target error) bool { return errors.Is(err, target) })
}

func timedOut(err error) bool { return isAny(err, context.DeadlineExceeded, syscall.ETIMEDOUT) }

// orLoopback replaces advice that would mislead for an address such as 127.0.0.1, which many hosts give their own name.
func (p *probe) orLoopback(advice string) string {
	if p.to.Addr().IsLoopback() {
		return "this is a loopback address: give the address of a RoCE or IPoIB interface, even for this host"
	}
	return advice
}

func (p *probe) addressFailed(err error) Verdict {
	const listSources = "'ibkit gids' lists the addresses of RoCE ports, and 'ip address show type ipoib' those of InfiniBand ports"
	peer := p.to.Addr()
	switch {
	case timedOut(err):
		return verdict(NoAnswer, "no answer: neither the host nor a router gave its link address (ARP or neighbor discovery)",
			fmt.Sprintf("check the address, and that 'ping %s' works; on InfiniBand both hosts need IPoIB in the same partition", peer))
	case isAny(err, syscall.ENETUNREACH, syscall.EHOSTUNREACH, syscall.ENETDOWN):
		return verdict(NoRoute, "no RDMA route: there is no IP route to this address",
			fmt.Sprintf("see 'ip route get %s', and check that the RoCE or IPoIB interface is up and has an address", peer))
	case errors.Is(err, syscall.EADDRNOTAVAIL) && p.source.IsValid():
		return verdict(NoRoute, fmt.Sprintf("no RDMA route: the source %s is not an address of this host", p.source), listSources)
	case errors.Is(err, syscall.ENODEV) && p.source.IsValid():
		return verdict(NoRoute, fmt.Sprintf("no RDMA route: no RDMA device leads from %s to this address", p.source), listSources)
	case isAny(err, syscall.ENODEV, syscall.EADDRNOTAVAIL):
		return verdict(NoRoute,
			fmt.Sprintf("no RDMA route: the IP route uses %s, which has no RDMA device", cmp.Or(p.host.Interface(p.to), "an interface")),
			p.orLoopback("give the host's address on the RoCE or IPoIB network, which often has a name of its own, or choose a --source"))
	default:
		return failed(err)
	}
}

// routeFailed speaks of the subnet manager only on InfiniBand, since on RoCE this step asks nobody.
func (p *probe) routeFailed(err error) Verdict {
	const checkPort = "check with 'ibkit ibstat' that the port is Active"
	switch {
	case errors.Is(err, errRemoved):
		return failed(err)
	case timedOut(err):
		return verdict(NoRoute, "no RDMA route: the subnet manager did not answer the query for a path",
			"see 'ibkit sminfo', and the subnet manager's log")
	case errors.Is(err, syscall.EAGAIN):
		return verdict(NoRoute, "no RDMA route: the local port knows no subnet manager", checkPort+", and that a subnet manager runs")
	default:
		return verdict(NoRoute, fmt.Sprintf("no RDMA route: there is no path between the two ports (%v)", err),
			p.orLoopback(checkPort+"; on InfiniBand, 'ibkit reach' shows whether routes and partitions join the hosts"))
	}
}

func (p *probe) onIWARP() Verdict {
	return verdict(Unsupported, "cannot test: the device is iWARP, which sends no request without a queue pair",
		fmt.Sprintf("run 'rping -s' there, and 'rping -c -C 1 -v -a %s' here", p.to.Addr()))
}

func (p *probe) requestFailed(err error) Verdict {
	if !timedOut(err) {
		return failed(err)
	}
	advice := "check that the peer has a RoCE device for this address, with the same RoCE version, and that UDP port 4791 passes both ways"
	if p.route.Path.DLID != 0 {
		advice = "check that the peer has loaded rdma_cm, and with 'ibkit reach' that routes and partitions join the hosts"
	}
	return verdict(NoAnswer, "no answer: the request was sent, and neither accepted nor refused", p.orLoopback(advice+"; a service that hangs is silent too"))
}

func accepted(hangUp error) Verdict {
	message := "reached: the service accepted the connection, which was closed again"
	if hangUp != nil {
		message = "reached: the service accepted the connection, but did not confirm its end"
	}
	return verdict(Accepted, message, moveData)
}

func (p *probe) rejected(event rdmacm.Event) Verdict {
	data := bytes.TrimRight(event.Data, "\x00")
	var v Verdict
	switch event.Reason {
	case rdmacm.ConsumerDefined:
		v = p.refused(string(data))
	case rdmacm.InvalidServiceID:
		advice := fmt.Sprintf("start the service there, or 'ibkit connect --listen %d'", p.to.Port())
		if service, known := serviceAt(p.to.Port()); known {
			advice = service.start
		}
		v = verdict(NotListening, "nothing is listening: the host answered over RDMA, but has no service on this port", p.orLoopback(advice))
	default:
		advice := map[rdmacm.Reason]string{
			rdmacm.InvalidGID:      "the peer found no path back: check its route to this host's address, and its GIDs",
			rdmacm.StaleConnection: "another test from this adapter is waiting for the same host: try again when it has ended",
		}[event.Reason]
		v = verdict(Rejected, fmt.Sprintf("rejected by the host's connection manager: %s (reason %d)", event.Reason, uint16(event.Reason)),
			cmp.Or(advice, "the path works; read the peer's kernel log, and compare the MTU and the settings of both ports"))
	}
	v.Rejection = &Rejection{Code: uint16(event.Reason), Reason: event.Reason.String(), Data: hex.EncodeToString(data)}
	return v
}

// refused tells who said no. Linux uses the services' code, without data, when a listener has the port on that
// adapter but the request does not fit it. Many services refuse in the same way, but those known by name do not.
func (p *probe) refused(data string) Verdict {
	const expected = "reached: refused by %s, as this test asks it to, which proves the path"
	switch start := data[:min(len(data), len(lustreRefusal))]; {
	case data == "":
		return p.refusedWithoutData()
	case data == ownRefusal:
		return verdict(Answered, "reached: 'ibkit connect --listen' answered", moveData)
	case data == nvmeRefusal:
		return verdict(Refused, fmt.Sprintf(expected, "an NVMe-oF target"), "'nvme discover -t rdma' tests the service itself")
	case start == lustreRefusal || start == lustreRefusalReversed:
		return verdict(Refused, fmt.Sprintf(expected, "Lustre"), "'lnetctl ping' tests the service itself")
	default:
		return verdict(Refused, "reached: refused by the service, which proves the path", "most services refuse a stranger; try the service's own client")
	}
}

func (p *probe) refusedWithoutData() Verdict {
	check := "on the peer, check with 'ibkit resources cm_id' that the service listens on this address and not on another, " +
		fmt.Sprintf("and with 'ip route get %s' that the way back uses the same interface", p.route.Local.Addr())
	if service, known := serviceAt(p.to.Port()); known {
		return verdict(Unclear, fmt.Sprintf("refused without a reason: the path works, but the request may not have reached %s", service.Title),
			p.orLoopback(check))
	}
	return verdict(Refused, "reached: refused without a reason, which proves the path",
		p.orLoopback("Linux sends the same refusal if the listener is on another address of that adapter. If the service's own client fails, then "+check))
}
