// Package ibstat describes the local adapters and their ports, as the commands ibstat and ibstatus
// do. It reads sysfs, and needs no privilege.
//
// A value that cannot be read is nil, and the Err of its device or port says why. The functions
// themselves fail only when there is nothing to describe.
package ibstat

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"ibkit/internal/fault"
	"ibkit/umad"
	"ibkit/umad/mad"
	"ibkit/umad/sysfs"
	"ibkit/umad/verbs"
)

// Query chooses what to describe. The zero value chooses every port of every adapter.
type Query struct {
	Device  string // "" means all
	Port    *int   // nil means all
	NoPorts bool   // describe only the adapters themselves
}

// Result is the adapters that use InfiniBand's transport, which include RoCE and Omni-Path adapters.
type Result struct {
	// Devices lists the adapters, sorted by the bytes of their names.
	Devices []Device

	onePort bool
}

// Device is one adapter.
type Device struct {
	// Name is the name of the local device, such as "mlx5_0".
	Name string
	// NodeType is the type of the device, such as "CA", "Switch" or "RNIC", or nil if it was not read.
	NodeType *mad.NodeType
	// Model is the type of the adapter. It and the two versions are nil, without an error, if the driver does not report them.
	Model *string
	// FirmwareVersion is the version of the firmware, or nil if it is not known.
	FirmwareVersion *string
	// HardwareVersion is the version of the hardware, or nil if it is not known.
	HardwareVersion *string
	// NodeGUID is the GUID of the node, or nil if it is not known.
	NodeGUID *mad.GUID
	// SystemImageGUID is the system image GUID, which the chips of one device share, or nil if it is not known.
	SystemImageGUID *mad.GUID
	// NumPorts is the number of ports. It is 0 on a switch, which has only port 0.
	NumPorts int
	// Ports lists the ports that were asked for. It is empty with -s.
	Ports []Port
	// Err says why some values are nil. It is nil if everything was read.
	Err error `json:"error"`
}

// Port is one port of an adapter.
type Port struct {
	// Number is the number of the port.
	Number int `json:"port"`
	// GUID is the GUID of the port, or nil if it is not known.
	GUID *mad.GUID `json:"port_guid"`
	sysfs.Status
	// EffectiveGbps is the real rate of a bond or a virtual function, in Gb/s, or nil if uverbs does not report it.
	EffectiveGbps *float64
	// Err says why some values are nil. It is nil if everything was read.
	Err error `json:"error"`

	layerAssumed bool // sysfs has no link_layer
}

// Read describes the adapters and ports that q chooses.
func Read(ctx context.Context, host umad.Host, q Query) (Result, error) {
	devices, err := adapters(host, q.Device)
	result := Result{onePort: q.Port != nil && !q.NoPorts}
	for _, device := range devices {
		if err := ctx.Err(); err != nil {
			return Result{}, err
		}
		result.Devices = append(result.Devices, readDevice(device, umad.Verbs(host), q))
	}
	return result, err
}

// adapters leaves out iWARP and EFA devices, but keeps one whose type cannot be read.
func adapters(host umad.Host, name string) ([]sysfs.Device, error) {
	devices, err := umad.Devices(host, name)
	if err != nil {
		return nil, err
	}
	devices = slices.DeleteFunc(devices, func(d sysfs.Device) bool {
		kind, err := d.NodeType()
		return err == nil && !kind.InfiniBand()
	})
	if name != "" && len(devices) == 0 {
		return nil, fault.New(fault.NotInfiniBand, "%s is neither an InfiniBand nor a RoCE adapter", name).
			Advise("'ibkit devinfo -d %s' describes it", name)
	}
	slices.SortFunc(devices, byName)
	return devices, nil
}

func byName(a, b sysfs.Device) int { return strings.Compare(a.Name, b.Name) }

func readDevice(d sysfs.Device, source verbs.Source, q Query) Device {
	var gaps sysfs.Gaps
	device := Device{
		Name: d.Name, NodeType: sysfs.Try(&gaps, d.NodeType),
		Model: d.Optional(&gaps, "hca_type"), FirmwareVersion: d.Optional(&gaps, "fw_ver"), HardwareVersion: d.Optional(&gaps, "hw_rev"),
		NodeGUID: sysfs.Try(&gaps, d.NodeGUID), SystemImageGUID: sysfs.Try(&gaps, d.SystemImageGUID),
	}
	ports, err := d.Ports()
	gaps.Note(err)
	device.Err = gaps.Err(d.Name)
	if len(ports) > 0 {
		device.NumPorts = ports[len(ports)-1].Number
	}
	if q.NoPorts {
		return device
	}
	if q.Port != nil {
		port, err := d.Port(*q.Port)
		if err != nil {
			device.Err = err
			return device
		}
		ports = []sysfs.Port{port}
	}
	live, _ := verbs.Query(source, d.Name) // it adds only a speed that few kernels know
	for _, p := range ports {
		port, _ := readPort(p)
		if answer := live.Port(p.Number); answer != nil {
			port.EffectiveGbps = answer.EffectiveGbps
		}
		device.Ports = append(device.Ports, port)
	}
	return device
}

// readPort also returns the port's first GID.
func readPort(p sysfs.Port) (Port, *mad.GID) {
	var gaps sysfs.Gaps
	port := Port{Number: p.Number, Status: p.Status(&gaps)}
	gid := sysfs.Try(&gaps, func() (mad.GID, error) { return p.GID(0) })
	if gid != nil {
		port.GUID = new(gid.GUID())
	}
	_, err := p.Text("link_layer")
	port.layerAssumed = errors.Is(err, fs.ErrNotExist)
	port.Err = gaps.Err(p.String())
	return port, gid
}

// Problems lists the Err of every device and port that has one.
func (r Result) Problems() []error {
	var problems []error
	for _, d := range r.Devices {
		problems = append(problems, d.Err)
		for _, p := range d.Ports {
			problems = append(problems, p.Err)
		}
	}
	return withoutNil(problems)
}

func withoutNil(errs []error) []error {
	return slices.DeleteFunc(errs, func(err error) bool { return err == nil })
}

// Names is the names of the adapters, which ibstat -l prints.
type Names struct {
	// Devices lists the names, such as "mlx5_0".
	Devices []string
}

// List names the adapters that Read would describe, without asking their drivers anything.
func List(host umad.Host, device string) (Names, error) {
	devices, err := adapters(host, device)
	var names Names
	for _, d := range devices {
		names.Devices = append(names.Devices, d.Name)
	}
	return names, err
}

// GUIDs is the GUIDs of the ports, which ibstat -p prints.
type GUIDs struct {
	// Ports has one entry for each port.
	Ports []PortGUID
}

// PortGUID is the GUID of one port.
type PortGUID struct {
	// Device is the name of the local device, such as "mlx5_0".
	Device string
	// Number is the number of the port.
	Number int `json:"port"`
	// GUID is the GUID of the port, or nil if it was not read. It is zero for a RoCE port without an address.
	GUID *mad.GUID `json:"port_guid"`
	// Err says why some values are nil. It is nil if everything was read.
	Err error `json:"error"`
}

// ListGUIDs reads only the GUID of each port of an adapter, or of all if device is "".
func ListGUIDs(host umad.Host, device string) (GUIDs, error) {
	devices, err := adapters(host, device)
	var list GUIDs
	for _, d := range devices {
		ports, err := d.Ports()
		if err != nil {
			list.Ports = append(list.Ports, PortGUID{Device: d.Name, Err: err})
		}
		for _, p := range ports {
			entry := PortGUID{Device: d.Name, Number: p.Number}
			if gid, err := p.GID(0); err != nil {
				entry.Err = fmt.Errorf("%s: %w", p, err)
			} else {
				entry.GUID = new(gid.GUID())
			}
			list.Ports = append(list.Ports, entry)
		}
	}
	return list, err
}

// Problems lists the Err of every port that has one.
func (g GUIDs) Problems() []error {
	var problems []error
	for _, p := range g.Ports {
		problems = append(problems, p.Err)
	}
	return withoutNil(problems)
}
