// Package keys opens a secured fabric. It gives each request the key of the port that it is for, from the subnet
// manager's files. And since a port counts each request with a wrong key as a violation, it stops asking silent ports.
package keys

import (
	"errors"
	"strings"
	"sync"
	"time"

	"ibkit/internal/attr/mlnx"
	"ibkit/internal/fault"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// lookEvery is how often the files are looked at. It is less than a sweep waits before it repeats a request.
const lookEvery = 200 * time.Millisecond

// Options say where the keys come from.
type Options struct {
	// Folders each hold the files of one subnet. A local port uses the first that lists it. There may be none.
	Folders []string
	// KeepMKey sends the client's own M_Key to every port. Otherwise that is for the ports that the files lack.
	KeepMKey bool
	// Warn is told of trouble with the files that does not stop the requests. It may be called from any goroutine.
	Warn func(error)
}

// Ring holds the keys of a host's subnets, and remembers across clients which ports were silent. It is safe for
// concurrent use.
type Ring struct {
	options Options
	now     func() time.Time

	mu      sync.Mutex
	folders []*folder
	looked  time.Time
	subnets map[mad.GUID]*subnet // by local port
}

// subnet is what is known of the fabric behind one local port.
type subnet struct {
	folder *folder // nil if none lists the port
	warned bool    // that none does
	silences
}

// Open reads the folders.
func Open(options Options) (*Ring, error) {
	r := &Ring{options: options, now: time.Now, subnets: map[mad.GUID]*subnet{}}
	for _, path := range options.Folders {
		f, err := openFolder(path)
		if err != nil {
			return nil, err
		}
		r.folders = append(r.folders, f)
	}
	return r, nil
}

// Gate is for [umad.Config].
func (r *Ring) Gate(port umad.LocalPort) umad.Gate {
	r.mu.Lock()
	defer r.mu.Unlock()
	local := port.GID.GUID()
	if r.subnets[local] == nil {
		r.subnets[local] = &subnet{folder: r.folderOf(local)}
	}
	return gate{r, port, r.subnets[local]}
}

// folderOf keeps the keys of one subnet from being sent into another, where the same LIDs belong to other ports.
func (r *Ring) folderOf(local mad.GUID) *folder {
	for _, f := range r.folders {
		if f.cover(local) {
			return f
		}
	}
	return nil
}

func (r *Ring) refresh() {
	if len(r.folders) == 0 || r.now().Sub(r.looked) < lookEvery {
		return
	}
	for _, f := range r.folders {
		changed, err := f.refresh()
		if err != nil {
			r.options.Warn(err)
		}
		if changed {
			r.changed(f)
		}
	}
	r.looked = r.now()
}

// changed gives the silent ports of a folder's subnet a new chance. A local port that has lost its link drops out of
// the files, and keeps its folder until another lists it.
func (r *Ring) changed(f *folder) {
	for local, s := range r.subnets {
		if listed := r.folderOf(local); listed != nil {
			s.folder = listed
		}
		if s.folder == f {
			s.forget()
		}
	}
}

// gate is the Ring for one client.
type gate struct {
	*Ring
	port umad.LocalPort
	*subnet
}

// kindOf returns the key that the requests of a class carry. Each is in the place of [mad.KeyHeader].
func (g gate) kindOf(class mad.Class) (kind, bool) {
	switch {
	case g.port.OmniPath:
	case class.SMP():
		return managementKey, true
	case class == mlnx.Class:
		return vendorKey, true
	case class == mad.ClassPerformance:
		return performanceKey, true
	case class == mad.ClassCongestion:
		return congestionKey, true
	}
	return kind{}, false
}

// keyFor looks up the key of the port at an address.
func (g gate) keyFor(k kind, to umad.Address) (mad.Key, bool) {
	if g.folder == nil || k == managementKey && g.options.KeepMKey {
		return 0, false
	}
	key, found := g.folder.keys[k][g.folder.portAt(g.port.GID.GUID(), to)]
	return key, found
}

func (g gate) Admit(r *umad.Request, datagram []byte) error {
	k, keyed := g.kindOf(r.Kind.Class)
	if !keyed {
		return nil
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.refresh()
	g.warnIfUnlisted()
	key, found := g.keyFor(k, r.To)
	if g.watches(r.To) && !g.mayAsk(g.targetOf(r, k, found), g.now()) {
		return g.locked(k, found)
	}
	if found && !hasOwnKey(k, datagram) {
		mad.Patch(datagram, &mad.KeyHeader{Key: key})
	}
	return nil
}

// hasOwnKey reports whether the request was given a key for this one command, such as that of --cckey.
func hasOwnKey(k kind, datagram []byte) bool {
	if k == managementKey {
		return false // see KeepMKey
	}
	header, err := mad.Decode[mad.KeyHeader](datagram)
	return err != nil || header.Key != 0
}

func (g gate) warnIfUnlisted() {
	if g.folder != nil || g.warned || len(g.folders) == 0 || g.port.State == mad.PortDown {
		return
	}
	g.warned = true
	g.options.Warn(fault.New(fault.NotFound, "no keys are sent through %s, since the files in %s do not list its GUID, %s",
		g.port, strings.Join(g.options.Folders, " and "), g.port.GID.GUID()).
		Advise("they may be old, or those of another subnet; give --keys once for each subnet"))
}

func (g gate) Ended(r *umad.Request, reply umad.Reply, err error) error {
	k, keyed := g.kindOf(r.Kind.Class)
	if !keyed {
		return nil
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	_, found := g.keyFor(k, r.To)
	if g.folder != nil && len(reply.MAD) >= mad.Size(&mad.KeyHeader{}) {
		mad.Patch(reply.MAD, &mad.KeyHeader{}) // an agent echoes the key, and the vendor class has it inside its attributes
	}
	if err == nil && showsProtection(r, reply) {
		g.secured = true
	}
	switch target := g.targetOf(r, k, found); {
	case !g.watches(r.To):
	case reply.MAD != nil:
		g.answered(target)
	case errors.Is(err, umad.ErrTimeout):
		g.missed(target, g.now())
		if g.givenUp(target) {
			return g.locked(k, found)
		}
	}
	return nil
}

// showsProtection reports whether the reply describes the local port, and says that an M_Key protects it.
func showsProtection(r *umad.Request, reply umad.Reply) bool {
	if r.To != umad.ByPath("") || r.Kind != (mad.PortInfo{}).Kind() {
		return false
	}
	info, err := mad.Decode[mad.PortInfo](reply.Data)
	return err == nil && info.MKeyProtectBits > 0
}

// watches reports whether silence at an address may be due to a key. The local adapter has no other reason for it.
func (g gate) watches(to umad.Address) bool {
	switch {
	case to == umad.ByPath(""):
		return true
	case g.port.State == mad.PortDown, to.LID != 0 && g.port.State < mad.PortActive:
		return false
	}
	return g.secured || g.folder != nil
}

func (g gate) targetOf(r *umad.Request, k kind, hasKey bool) target {
	to := r.To
	to.SL, to.GID = 0, mad.GID{}
	local := to == umad.ByPath("") || to == umad.ByLID(g.port.LID)
	return target{way: way{k, to.Directed}, to: to, local: local, hasKey: hasKey}
}

// lockedError is silence that may be due to a key. It reads the same whether or not the request was sent, so that a
// monitor logs it once.
type lockedError struct{ key kind }

func (e lockedError) Error() string {
	return "no answer; the " + e.key.name + " may be missing or wrong"
}

func (g gate) locked(k kind, hasKey bool) error {
	err := fault.New(fault.Timeout, "%w", lockedError{k})
	switch {
	case hasKey:
		return err.Advise("check whether the node has hung, and whether %s in %s is up to date", k.file, g.folder.path)
	case k == managementKey && g.options.KeepMKey:
		return err.Advise("if each port has a key of its own, leave out -y, and name the subnet manager's folder with --keys")
	case g.folder != nil:
		return err.Advise("%s has no %s for this port; check whether it is up to date, and has %s", g.folder.path, k.name, k.file)
	}
	return err.Advise("if the fabric is secured, name the folder with the subnet manager's %s: --keys /var/cache/opensm", k.file)
}

// MayBeLocked reports whether err is a timeout at a port that is no longer asked, since it may want another key.
func MayBeLocked(err error) bool {
	_, locked := errors.AsType[lockedError](err)
	return locked
}
