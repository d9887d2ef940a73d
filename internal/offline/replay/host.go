package replay

import (
	"cmp"
	"fmt"
	"strings"

	"ibkit/fabric"
	"ibkit/internal/fault"
	"ibkit/umad"
	"ibkit/umad/mad"
	"ibkit/umad/sysfs"
	"ibkit/umad/verbs"
)

// Sysfs implements [umad.Host].
func (c *Capture) Sysfs() (sysfs.Tree, error) {
	if c.Machine == nil {
		return standIn(c.Fabric.Start).tree(), nil
	}
	return c.Machine.Files.tree(), nil
}

// Verbs implements [umad.VerbsHost].
func (c *Capture) Verbs() verbs.Source {
	if c.Machine == nil {
		return verbs.Recording{}
	}
	return c.Machine
}

// Configure makes a client's defaults those of the capture: the port that it was taken through, and an
// SA to ask where the source names none.
func (c *Capture) Configure(config umad.Config) umad.Config {
	if m := c.Machine; m != nil && (config.Device == "" || config.Device == m.Device) && config.Port == 0 {
		config.Device, config.Port = m.Device, m.Port
	}
	if c.Machine == nil && !smLID(c.Fabric.Start).Unicast() {
		config.SM = cmp.Or(config.SM, 1)
	}
	return config
}

// Open returns a client on the port that the capture was taken through.
func (c *Capture) Open() (*umad.Client, error) { return umad.Open(c, c.Configure(umad.Config{})) }

// Connect implements [umad.Host]. Any local port will do that is on the captured subnet.
func (c *Capture) Connect(port umad.LocalPort) (umad.Transport, error) {
	if c.Fabric == nil {
		return nil, fault.New(fault.NotCaptured, "only the local adapters were captured, and no fabric")
	}
	local := c.Fabric.Start
	if m := c.Machine; m != nil && (port.Device != m.Device || port.Number != m.Port) {
		local = c.Fabric.PortByGUID(port.GID.GUID())
		if local == nil {
			return nil, fault.New(fault.NotCaptured, "the subnet of %s was not captured", port).
				Advise("the snapshot was taken through %s port %d", m.Device, m.Port)
		}
	}
	t := &transport{Capture: c, local: local}
	t.Transport = umad.TransportFunc(func(p umad.Packet) []umad.Packet { return []umad.Packet{t.Respond(p)} })
	return t, nil
}

func smLID(p *fabric.Port) mad.LID {
	if p.Info == nil {
		return 0
	}
	return p.Info.MasterSMLID
}

func gidOf(p *fabric.Port) mad.GID {
	prefix := mad.DefaultPrefix
	if info := p.Base().Info; info != nil {
		prefix = cmp.Or(info.GIDPrefix, prefix)
	}
	return mad.MakeGID(prefix, p.GUID)
}

// standIn describes the port that a graph starts at as an adapter named file0, with a file for each
// value that the graph holds.
func standIn(p *fabric.Port) Files {
	files := Files{}
	dir := "class/infiniband/file0/"
	put := func(known bool, name, format string, args ...any) {
		if known {
			files[dir+name] = File{Data: fmt.Appendf(nil, format+"\n", args...)}
		}
	}
	n := p.Node
	put(true, "node_type", "%d: %s", n.Type(), n.Type())
	put(true, "node_guid", "%s", n.GUID().Colons())
	put(n.Info.SystemImageGUID != 0, "sys_image_guid", "%s", n.Info.SystemImageGUID.Colons())
	put(n.Description != nil, "node_desc", "%s", n.Name())

	dir += fmt.Sprintf("ports/%d/", p.Number)
	info, link := *cmp.Or(p.Info, new(mad.PortInfo)), p.Link()
	put(true, "link_layer", "%s", sysfs.InfiniBand)
	put(true, "gids/0", "%s", gidOf(p).Expanded())
	put(p.Info != nil, "lid", "%#x", info.LID)
	put(p.Info != nil, "lid_mask_count", "%d", info.LMC)
	put(info.PhysState != 0, "phys_state", "%d: %s", info.PhysState, info.PhysState)
	put(link.Speed.Known(), "rate", "%g Gb/sec (%dX %s)", link.NominalGbps(), link.Width.Lanes(), link.Speed)
	settings := info.PortState != 0
	put(settings, "state", "%d: %s", info.PortState, strings.ToUpper(info.PortState.String()))
	put(settings, "sm_lid", "%#x", info.MasterSMLID)
	put(settings, "sm_sl", "%d", info.MasterSMSL)
	put(settings, "cap_mask", "0x%08x", uint32(info.CapabilityMask))
	return files
}
