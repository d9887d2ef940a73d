package joblog

import (
	"net/netip"
	"strconv"
	"strings"

	"ibkit/umad/mad"
)

// The statuses of a completion in libibverbs.
const (
	statusFlushed       = 5
	statusRetryExceeded = 12
)

// ncclError reads "n01:77:90 [2] ... Got completion from peer 192.0.2.7<4811> with status=12 ... hca mlx5_3".
func (l *Log) ncclError(before, after string) {
	status, known := ncclStatus(after)
	switch {
	case !known:
		l.add(Failure{}) // cut short, and so without a peer
	case status == statusFlushed:
		l.FollowOn++
	case status != statusRetryExceeded:
		l.Other++
	default:
		peer, _, _ := strings.Cut(after, "<")
		f := Failure{
			Reporter: End{Host: kept(ncclHost(before)), Adapter: kept(wordAfter(after, " hca ", isNameByte))},
			Peer:     End{Host: kept(leading(peer, isAddressByte))},
		}
		f.Reporter.GUID, f.Ethernet = guidOf(wordAfter(after, "localGid", isAddressByte))
		f.Peer.GUID, _ = guidOf(wordAfter(strings.Replace(after, "remoteGids", "remoteGid", 1), "remoteGid", isAddressByte))
		l.add(f)
	}
}

// ncclStatus reads "error 12", "status=12" or "status=IBV_WC_RETRY_EXC_ERR(12)".
func ncclStatus(text string) (status int, known bool) {
	_, rest, found := strings.Cut(text, " with error ")
	if !found {
		_, rest, _ = strings.Cut(text, " with status=")
	}
	if strings.HasPrefix(rest, "IBV_") {
		_, rest, _ = strings.Cut(rest, "(")
	}
	status, err := strconv.Atoi(leading(rest, isDigit))
	return status, err == nil
}

// ncclHost finds the last "HOST:PROCESS:THREAD [GPU]" in text.
func ncclHost(text string) string {
	for {
		i := strings.LastIndex(text, " [")
		if i < 0 {
			return ""
		}
		rest, hasThread := cutNumber(text[:i])
		rest, hasProcess := cutNumber(rest)
		if host := trailing(rest, isNameByte); hasThread && hasProcess && isHost(host) {
			return host
		}
		text = text[:i]
	}
}

// guidOf returns the port that a GID names, unless it is an address of RoCE.
func guidOf(text string) (guid mad.GUID, ethernet bool) {
	address, err := netip.ParseAddr(text)
	if err != nil {
		return 0, false
	}
	if address.Unmap().Is4() {
		return 0, true
	}
	return mad.GID(address.As16()).GUID(), false
}
