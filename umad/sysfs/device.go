package sysfs

import (
	"path"
	"strconv"
	"strings"

	"ibkit/internal/fault"
	"ibkit/internal/text/cnum"
	"ibkit/umad/mad"
)

// Device is one RDMA device.
type Device struct {
	Dir
	Name string
}

// NodeType reads node_type.
func (d Device) NodeType() (mad.NodeType, error) { return number[mad.NodeType](d.Dir, "node_type") }

// NodeGUID reads node_guid.
func (d Device) NodeGUID() (mad.GUID, error) { return parsed(d.Dir, "node_guid", parseGUID) }

// SystemImageGUID reads sys_image_guid.
func (d Device) SystemImageGUID() (mad.GUID, error) {
	return parsed(d.Dir, "sys_image_guid", parseGUID)
}

func parseGUID(text string) (mad.GUID, error) {
	return cnum.Parse[mad.GUID]("GUID", "0x"+strings.ReplaceAll(text, ":", ""))
}

// Driver returns the name of the driver of the underlying device, such as mlx5_core.
func (d Device) Driver() (string, error) {
	return parsed(d.Dir, "device/uevent", func(text string) (string, error) {
		for line := range strings.Lines(text) {
			if value, ok := strings.CutPrefix(line, "DRIVER="); ok {
				return strings.TrimSpace(value), nil
			}
		}
		return "", fault.NotFound
	})
}

// OmniPath reports whether the device is an Omni-Path adapter, which sysfs presents as InfiniBand.
func (d Device) OmniPath() bool {
	if driver, err := d.Driver(); err == nil {
		return driver == "hfi1"
	}
	return strings.HasPrefix(d.Name, "hfi1_")
}

// Port returns the port with that number, or an error that names those that there are.
func (d Device) Port(number int) (Port, error) {
	ports, err := d.Ports()
	if err != nil {
		return Port{}, err
	}
	for _, port := range ports {
		if port.Number == number {
			return port, nil
		}
	}
	missing := fault.New(fault.NotFound, "%s has no port %d", d.Name, number)
	switch len(ports) {
	case 0:
		return Port{}, missing
	case 1:
		return Port{}, missing.Advise("its only port is %d", ports[0].Number)
	}
	return Port{}, missing.Advise("its ports are %d to %d", ports[0].Number, ports[len(ports)-1].Number)
}

// Ports lists the device's ports in order. A switch has only port 0.
func (d Device) Ports() ([]Port, error) {
	names, err := d.List("ports")
	var ports []Port
	for _, name := range names {
		if n, err := strconv.ParseUint(name, 10, 32); err == nil {
			ports = append(ports, Port{Dir{d.fsys, path.Join(d.path, "ports", name)}, d, int(n)})
		}
	}
	return ports, err
}
