package joblog

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"ibkit/umad/mad"
)

// The syndromes of a completion on an mlx5 adapter.
const (
	syndromeFlushed       = 0x05
	syndromeRetryExceeded = 0x15
)

type process struct{ host, id string }

// ucxError reads "[n01:77:0:77] ... Transport retry count exceeded on mlx5_3:1/IB (synd 0x15 ...".
func (l *Log) ucxError(before, after string) {
	syndrome, err := strconv.ParseUint(leading(after, isNameByte), 16, 8)
	if err != nil {
		return
	}
	who := ucxProcess(before)
	if earlier, found := l.waiting[who]; found {
		l.add(earlier)
		delete(l.waiting, who)
	}
	switch syndrome {
	case syndromeFlushed:
		l.FollowOn++
	case syndromeRetryExceeded:
		before = strings.TrimRight(before, " ")
		device, layer, _ := strings.Cut(before[strings.LastIndexByte(before, ' ')+1:], "/")
		adapter, port, _ := strings.Cut(device, ":")
		number, _ := strconv.ParseUint(port, 10, 8) // 0 stands for any port
		if l.waiting == nil {
			l.waiting = map[process]Failure{}
		}
		reporter := End{Host: who.host, Adapter: kept(leading(adapter, isNameByte)), Port: mad.PortNum(number)}
		l.waiting[who] = Failure{Reporter: reporter, Ethernet: layer == "RoCE"}
	default:
		l.Other++
	}
}

// ucxRequest reads "[n01:77:0:77] ... RC QP 0x2a wqe[0]: SEND s-- [rqpn 0x1b dlid=206 ...". DC has "rlid 206".
func (l *Log) ucxRequest(before, after string) {
	who := ucxProcess(before)
	f, found := l.waiting[who]
	if !found {
		return
	}
	delete(l.waiting, who)
	digits := cmp.Or(wordAfter(after, "dlid=", isDigit), wordAfter(after, "rlid ", isDigit))
	lid, err := strconv.ParseUint(digits, 10, 16)
	if cutShort := strings.HasSuffix(after, "lid="+digits); err == nil && !cutShort {
		f.Peer.LID = mad.LID(lid)
	}
	l.add(f)
}

// endWaiting adds the failures whose peers were never named.
func (l *Log) endWaiting() {
	byName := func(a, b process) int { return cmp.Or(cmp.Compare(a.host, b.host), cmp.Compare(a.id, b.id)) }
	for _, who := range slices.SortedFunc(maps.Keys(l.waiting), byName) {
		l.add(l.waiting[who])
	}
	clear(l.waiting)
}

// ucxProcess finds the last "[HOST:PROCESS:N]" or "[HOST:PROCESS:N:THREAD]" in text. Spaces may pad the numbers.
func ucxProcess(text string) process {
	for {
		i := strings.LastIndexByte(text, '[')
		if i < 0 {
			return process{}
		}
		inside, _, _ := strings.Cut(text[i+1:], "]")
		host, numbers, _ := strings.Cut(inside, ":")
		id, _, hasMore := strings.Cut(numbers, ":")
		if hasMore && isHost(host) && strings.Trim(numbers, "0123456789: a") == "" {
			return process{kept(host), kept(strings.TrimSpace(id))}
		}
		text = text[:i]
	}
}
