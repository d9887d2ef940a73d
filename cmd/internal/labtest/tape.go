package labtest

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"io/fs"
	"slices"
	"sync"
	"testing/fstest"

	"ibkit/umad"
	"ibkit/umad/mad"
	"ibkit/umad/sysfs"
	"ibkit/umad/verbs"
)

// Tape is all that one command learnt from its host.
type Tape struct {
	Sysfs     map[string]string // the files that it read; a name that ends in / is a directory
	Verbs     verbs.Recording   `json:",omitzero"`
	Exchanges []Exchange        `json:",omitempty"`

	mu sync.Mutex
}

// Exchange is a request and its outcome. MADs are hex, without transaction IDs and trailing zeros.
type Exchange struct {
	Request string
	Reply   string `json:",omitempty"` // empty if the request was lost
	Length  int    `json:",omitempty"`
	Cut     bool   `json:",omitempty"`
}

const idStart, idEnd = 8, 16

func compact(datagram []byte) string {
	datagram = slices.Clone(datagram)
	clear(datagram[idStart:idEnd])
	return hex.EncodeToString(bytes.TrimRight(datagram, "\x00"))
}

func requestKey(p umad.Packet) string { return fmt.Sprintf("%d/%d/%s", p.LID, p.QP, compact(p.MAD)) }

func transactionID(p umad.Packet) uint32 {
	h, _ := mad.Decode[mad.Header](p.MAD) // a short packet matches nothing
	return h.TransactionID
}

// Player returns a host that answers from the tape. A request that is not on it is not captured.
func (t *Tape) Player() umad.Host { return player{t} }

type player struct{ tape *Tape }

func (p player) Sysfs() (sysfs.Tree, error) {
	files := fstest.MapFS{}
	for name, text := range p.tape.Sysfs {
		if dir := len(name) - 1; name[dir] == '/' {
			files[name[:dir]] = &fstest.MapFile{Mode: fs.ModeDir}
		} else {
			files[name] = &fstest.MapFile{Data: []byte(text)}
		}
	}
	return sysfs.Tree{FS: files}, nil
}

func (p player) Verbs() verbs.Source { return p.tape.Verbs }

func (p player) Connect(umad.LocalPort) (umad.Transport, error) {
	var mu sync.Mutex
	outcomes := map[string][]Exchange{}
	for _, e := range p.tape.Exchanges {
		outcomes[e.Request] = append(outcomes[e.Request], e)
	}
	return umad.TransportFunc(func(request umad.Packet) []umad.Packet {
		mu.Lock()
		defer mu.Unlock()
		key := requestKey(request)
		if len(outcomes[key]) == 0 {
			request.Err = umad.ErrNotCaptured
			return []umad.Packet{request}
		}
		e := outcomes[key][0]
		if len(outcomes[key]) > 1 { // the last outcome repeats
			outcomes[key] = outcomes[key][1:]
		}
		reply := umad.Packet{MAD: make([]byte, max(e.Length, mad.HeaderSize)), Cut: e.Cut}
		if _, err := hex.Decode(reply.MAD, []byte(e.Reply)); err != nil || e.Reply == "" {
			reply.Err = umad.ErrTimeout
		}
		copy(reply.MAD[idStart:idEnd], request.MAD[idStart:])
		return []umad.Packet{reply}
	}), nil
}

func (t *Tape) recorder(host umad.Host) umad.Host {
	t.Sysfs = map[string]string{}
	return recorder{host, t, t.Verbs.Record(umad.Verbs(host))}
}

type recorder struct {
	live  umad.Host
	tape  *Tape
	verbs verbs.Source
}

func (r recorder) Verbs() verbs.Source { return r.verbs }

func (r recorder) Sysfs() (sysfs.Tree, error) {
	tree, err := r.live.Sysfs()
	return sysfs.Tree{FS: recordingFS{tree.FS, r.tape}}, err
}

type recordingFS struct {
	live fs.FS
	tape *Tape
}

func (r recordingFS) Open(name string) (fs.File, error) {
	r.tape.mu.Lock()
	defer r.tape.mu.Unlock()
	if data, err := fs.ReadFile(r.live, name); err == nil {
		delete(r.tape.Sysfs, name+"/")
		r.tape.Sysfs[name] = string(data)
	} else if entries, err := fs.ReadDir(r.live, name); err == nil {
		r.tape.Sysfs[name+"/"] = ""
		for _, entry := range entries {
			if entry.Type()&(fs.ModeDir|fs.ModeSymlink) != 0 {
				r.tape.Sysfs[name+"/"+entry.Name()+"/"] = ""
			}
		}
	}
	return r.live.Open(name)
}

func (r recorder) Connect(port umad.LocalPort) (umad.Transport, error) {
	live, err := r.live.Connect(port)
	return recordingTransport{live, r.tape, map[uint32]int{}}, err
}

type recordingTransport struct {
	umad.Transport
	tape *Tape
	sent map[uint32]int // transaction ID -> exchange
}

func (r recordingTransport) Send(p umad.Packet) error {
	r.tape.mu.Lock()
	r.sent[transactionID(p)] = len(r.tape.Exchanges)
	r.tape.Exchanges = append(r.tape.Exchanges, Exchange{Request: requestKey(p)})
	r.tape.mu.Unlock()
	return r.Transport.Send(p)
}

func (r recordingTransport) Receive() (umad.Packet, error) {
	p, err := r.Transport.Receive()
	r.tape.mu.Lock()
	defer r.tape.mu.Unlock()
	if i, ok := r.sent[transactionID(p)]; ok && err == nil && p.Err == nil {
		e := &r.tape.Exchanges[i]
		e.Reply, e.Length, e.Cut = compact(p.MAD), len(p.MAD), p.Cut
	}
	return p, err
}
