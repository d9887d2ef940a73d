package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"
)

const (
	attrPortInfo = 0x15

	nodeSwitch      = 2
	protectionLevel = 2 // a Get with the wrong key is dropped
)

// keyFiles names the file with the keys of each class. The key is in bytes 24 to 31 of a request.
var keyFiles = map[byte]string{
	classSubnLID: "guid2mkey", classSubnDR: "guid2mkey", 0x04: "guid2pmkey", classVendor: "guid2vskey", 0x21: "guid2cckey",
}

// locks makes each port ignore a request that lacks its key, which ibsim does not do. It asks ibsim who is at the end of
// each route, so it does not share a mistake with a program that goes by the subnet manager's neighbors and guid2lid.
type locks struct {
	dir string

	mu         sync.Mutex
	files      map[string]*keyFile
	scouts     map[string]*client // by the node that requests come from
	violations map[uint64]uint16  // of the M_Key, by port GUID
}

type keyFile struct {
	changed time.Time
	keys    map[uint64]uint64
}

// lockedPort is the port that a request was for.
type lockedPort struct {
	guid, key uint64
	isSwitch  bool
}

func newLocks(dir string) *locks {
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(os.Getenv("LAB_RUN"), dir)
	}
	return &locks{dir: dir, files: map[string]*keyFile{}, scouts: map[string]*client{}, violations: map[uint64]uint16{}}
}

// keys returns what a file says now. While it is missing, no port has such a key.
func (l *locks) keys(name string) map[uint64]uint64 {
	path := filepath.Join(l.dir, name)
	info, err := os.Stat(path)
	if name == "" || err != nil {
		return nil
	}
	if f := l.files[name]; f != nil && f.changed.Equal(info.ModTime()) {
		return f.keys
	}
	f := &keyFile{changed: info.ModTime(), keys: map[uint64]uint64{}}
	text, _ := os.ReadFile(path) // it was there a moment ago
	for _, line := range strings.Split(string(text), "\n") {
		var guid, key uint64
		if _, err := fmt.Sscanf(line, "0x%x 0x%x", &guid, &key); err == nil {
			f.keys[guid] = key
		}
	}
	l.files[name] = f
	return f.keys
}

// check returns the port that a request is for, if that has a key, and whether the request is a violation.
func (l *locks) check(sim, from string, request *packet) (port *lockedPort, violation bool) {
	if l == nil {
		return nil, false
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	keys := l.keys(keyFiles[request.class()])
	if len(keys) == 0 {
		return nil, false
	}
	reply, err := l.identify(sim, from, scout(request))
	if err != nil || reply.dropped() {
		return nil, false // the request will not arrive either
	}
	guid := be.Uint64(reply.payload()[20:])
	if keys[guid] == 0 {
		return nil, false
	}
	violation = be.Uint64(request.mad()[24:]) != keys[guid]
	if violation && request.smp() && l.violations[guid] < 0xffff {
		l.violations[guid]++
	}
	return &lockedPort{guid, keys[guid], reply.payload()[2] == nodeSwitch}, violation
}

func (l *locks) identify(sim, from string, query *packet) (*packet, error) {
	if query.class() == classSubnDR && query.dlid() != permissiveLID {
		return combinedRoute(sim, query), nil
	}
	if l.scouts[from] == nil {
		c, err := attach(sim, from)
		if err != nil {
			return nil, err
		}
		l.scouts[from] = c
	}
	return l.scouts[from].exchange(query)
}

// show puts the port's M_Key, its protection and its violations in a PortInfo. A switch has them at port 0.
func (l *locks) show(port *lockedPort, reply *packet) {
	isPortInfo := reply.smp() && reply.attribute() == attrPortInfo && !reply.dropped()
	if port == nil || !isPortInfo || port.isSwitch && reply.modifier()&0xff != 0 {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	info := reply.payload()
	be.PutUint64(info, port.key)
	info[34] = info[34]&0x3f | protectionLevel<<6
	be.PutUint16(info[44:], l.violations[port.guid])
}

// untrusted reports whether an SA that trusts only those with its key would drop the request. It leaves to everybody
// the groups, the services, and the paths between two given ports.
func untrusted(request *packet) bool {
	const getTable, pathRecord, serviceRecord, memberRecord = 0x12, 0x35, 0x31, 0x38
	const destination = 1<<2 | 1<<4 // DGID or DLID
	if request.class() != classSA || request.method() != getTable || be.Uint64(request.mad()[36:]) != 0 {
		return false
	}
	switch request.attribute() {
	case serviceRecord, memberRecord:
		return false
	case pathRecord:
		return be.Uint64(request.mad()[48:])&destination == 0
	}
	return true
}
