package devinfo

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

	"ibkit/format"
	"ibkit/internal/fault"
	"ibkit/umad"
	"ibkit/umad/mad"
	"ibkit/umad/sysfs"
	"ibkit/umad/verbs"
)

// Identity is what is known of a device without opening it.
type Identity struct {
	// Name is the name of the local device, such as "mlx5_0".
	Name string
	// NodeType is the type of the device, such as "CA", "Switch" or "RNIC", or nil if it was not read.
	NodeType *mad.NodeType
	// Protocol is one of "ib", "opa", "roce", "iw" and "usnic", or nil if RDMA netlink does not report it.
	Protocol *string
	// NodeGUID is the GUID of the node, or nil if it is not known.
	NodeGUID *mad.GUID
}

// Listing is the list of all devices, without their attributes: what ibv_devices and devinfo -l print.
type Listing struct {
	// Devices lists the devices, in the order in which the kernel registered them if that is known.
	Devices []Identity
	// Err says why some values are nil. It is nil if everything was read.
	Err error `json:"error"`
}

// List names the devices. A host with RDMA drivers and no device has an empty list; one without even
// the drivers is an error.
func List(host umad.Host) (Listing, error) {
	devices, links, err := find(host, "")
	if err != nil {
		return Listing{}, err
	}
	if len(devices) == 0 {
		tree, err := host.Sysfs()
		if err != nil {
			return Listing{}, err
		}
		if _, err := tree.VerbsDevice(""); errors.Is(err, fault.NoModule) {
			return Listing{}, sysfs.NoDevices()
		}
	}
	var list Listing
	for _, d := range devices {
		var gaps sysfs.Gaps
		list.Devices = append(list.Devices, identify(d, links[d.Name], &gaps))
		list.Err = errors.Join(list.Err, gaps.Err(d.Name))
	}
	return list, nil
}

// find orders devices as libibverbs does, so that the first one is the one that programs take by default.
func find(host umad.Host, name string) ([]sysfs.Device, map[string]verbs.Link, error) {
	devices, err := umad.Devices(host, name)
	if err != nil || len(devices) == 0 {
		return nil, nil, err
	}
	links := map[string]verbs.Link{}
	list, _ := umad.Verbs(host).Links() // without netlink, the order stays natural
	for _, link := range list {
		links[link.Name] = link
	}
	slices.SortStableFunc(devices, func(a, b sysfs.Device) int { return cmp.Compare(links[a.Name].Index, links[b.Name].Index) })
	return devices, links, nil
}

func identify(d sysfs.Device, link verbs.Link, gaps *sysfs.Gaps) Identity {
	id := Identity{Name: d.Name, NodeType: sysfs.Try(gaps, d.NodeType), NodeGUID: sysfs.Try(gaps, d.NodeGUID)}
	switch {
	case link.Protocol != "":
		id.Protocol = &link.Protocol
	case d.OmniPath(): // nothing else tells it from InfiniBand
		id.Protocol = new("opa")
	}
	return id
}

// WriteText prints the list as ibv_devices does.
func (l Listing) WriteText(w io.Writer) {
	line := func(name, guid string) { fmt.Fprintf(w, "    %-16s\t%s\n", format.Printable(name), guid) }
	line("device", "   node GUID")
	line("------", "----------------")
	for _, d := range l.Devices {
		guid := "unknown"
		if d.NodeGUID != nil {
			guid = fmt.Sprintf("%016x", uint64(*d.NodeGUID))
		}
		line(d.Name, guid)
	}
}

// WriteNames prints the list as ibv_devinfo -l does.
func (l Listing) WriteNames(w io.Writer) {
	noun := "HCAs"
	if len(l.Devices) == 1 {
		noun = "HCA"
	}
	fmt.Fprintf(w, "%d %s found:\n", len(l.Devices), noun)
	for _, d := range l.Devices {
		fmt.Fprintf(w, "\t%s\n", format.Printable(d.Name))
	}
	fmt.Fprintln(w)
}

// Table has a row for each device.
func (l Listing) Table() format.Table {
	table := format.Table{Header: []string{"DEVICE", "TYPE", "PROTOCOL", "NODE GUID"}}
	for _, d := range l.Devices {
		table.Add(d.Name, format.Cell(d.NodeType), format.Cell(d.Protocol), format.Cell(d.NodeGUID))
	}
	return table
}
