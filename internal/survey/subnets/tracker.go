package subnets

import (
	"context"
	"slices"
	"sync"

	"ibkit/internal/fault"
	"ibkit/internal/lists"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// Tracker follows the subnets of a host whose ports come up one after another. A subnet keeps the name that it was first given.
type Tracker struct {
	Host     umad.Host
	Discover Discover

	mu    sync.Mutex
	names map[mad.GUID]string // of the subnet of each port
}

// NameOf returns the name of a port's subnet, or "". It may be called during Update.
func (t *Tracker) NameOf(port umad.LocalPort) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.names[port.GID.GUID()]
}

// Update returns the subnets that are new. It waits with one until a port is Active, since only then is its prefix known,
// and sends nothing unless such a port is new. It fails while there is no subnet at all.
func (t *Tracker) Update(ctx context.Context) ([]Subnet, error) {
	linked, _, err := Ports(t.Host)
	if err != nil {
		return nil, err
	}
	known, unknown := lists.Split(linked, func(p umad.LocalPort) bool { return t.NameOf(p) != "" })
	if !slices.ContainsFunc(unknown, isActive) {
		return nil, t.whyNone()
	}
	// One port stands for each known subnet, and comes first, so that a new port is looked for there.
	names, portsOf := lists.GroupBy(known, t.NameOf)
	ports := append(lists.Map(names, func(name string) umad.LocalPort { return portsOf[name][0] }), unknown...)
	groups, err := Group(ctx, ports, t.Discover)
	if err != nil {
		return nil, err
	}
	var added []Subnet
	for _, s := range groups {
		switch name := t.NameOf(s.Ports[0]); {
		case name != "":
			t.remember(name, s.Ports)
		case isActive(s.Ports[0]):
			if t.isTaken(s.Name) {
				s.Name = s.lowestGUID().String()
			}
			t.remember(s.Name, s.Ports)
			added = append(added, s)
		}
	}
	return added, nil
}

func isActive(p umad.LocalPort) bool { return p.State >= mad.PortActive }

func (t *Tracker) whyNone() error {
	if len(t.names) > 0 {
		return nil
	}
	if _, err := umad.ChoosePort(t.Host, "", 0); err != nil {
		return err
	}
	return fault.New(fault.PortDown, "no InfiniBand port of this host is Active").
		Advise("'ibkit ibstat' shows their states; check their cables, and that a subnet manager runs")
}

func (t *Tracker) isTaken(name string) bool {
	for _, taken := range t.names {
		if taken == name {
			return true
		}
	}
	return false
}

func (t *Tracker) remember(name string, ports []umad.LocalPort) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.names == nil {
		t.names = map[mad.GUID]string{}
	}
	for _, p := range ports {
		if t.names[p.GID.GUID()] == "" {
			t.names[p.GID.GUID()] = name
		}
	}
}
