// Package devinfo describes every local RDMA device, of any transport, as ibv_devinfo and ibv_devices
// do: its identity, its limits and the attributes of its ports.
//
// It asks uverbs. Where that cannot be opened, a device has what sysfs knows of it, nil for the rest,
// and an Err that says why.
package devinfo

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"ibkit/internal/fault"
	"ibkit/umad"
	"ibkit/umad/mad"
	"ibkit/umad/sysfs"
	"ibkit/umad/verbs"
)

// Query chooses what to describe. The zero value chooses every port of every device.
type Query struct {
	Device string // "" means all
	Port   int    // 0 means all
	NoGIDs bool   // leave out the GID tables, which take a read for each of some hundred slots
}

// Result is the devices with their attributes and ports.
type Result struct {
	// Devices lists the devices, in the order in which the kernel registered them, or else in the natural order of their names.
	Devices []Device
}

// Device is one RDMA device.
type Device struct {
	Identity
	// FirmwareVersion is the version of the firmware, or nil if it is not known.
	FirmwareVersion *string
	// HardwareVersion is the version of the hardware, or nil if it is not known.
	HardwareVersion *string
	// BoardID is the ID of the board, or nil if it is not known.
	BoardID *string
	// SystemImageGUID is the system image GUID, which the chips of one device share, or nil if it is not known.
	SystemImageGUID *mad.GUID
	// NumPorts is the number of ports of the device.
	NumPorts int
	// Attributes has the limits and capabilities that only uverbs reports, with or without -v. It is nil if uverbs did not answer.
	Attributes *verbs.Attributes
	// Ports lists the ports that were asked for.
	Ports []Port
	// Err says why some values are nil. It is nil if everything was read.
	Err error `json:"error"`

	lacksPort bool // the one that the query asks for
}

// Port is one port of a Device.
type Port struct {
	// Number is the number of the port.
	Number int `json:"port"`
	sysfs.Status
	// Attributes has the values that only uverbs reports. It is nil if uverbs did not answer.
	Attributes *verbs.PortAttributes
	// GIDs lists the entries of the GID table that are in use.
	GIDs []sysfs.GIDEntry
	// Err says why some values are nil. It is nil if everything was read.
	Err error `json:"error"`
}

// Read describes the devices and ports that q chooses. It fails only if there is no such device.
func Read(ctx context.Context, host umad.Host, q Query) (Result, error) {
	devices, links, err := find(host, q.Device)
	if err != nil {
		return Result{}, err
	}
	if len(devices) == 0 {
		return Result{}, sysfs.NoDevices()
	}
	var result Result
	for _, device := range devices {
		if err := ctx.Err(); err != nil {
			return Result{}, err
		}
		result.Devices = append(result.Devices, readDevice(device, links[device.Name], umad.Verbs(host), q))
	}
	return result, nil
}

func readDevice(d sysfs.Device, link verbs.Link, source verbs.Source, q Query) Device {
	var gaps sysfs.Gaps
	device := Device{
		Identity: identify(d, link, &gaps), SystemImageGUID: sysfs.Try(&gaps, d.SystemImageGUID),
		FirmwareVersion: d.Optional(&gaps, "fw_ver"), HardwareVersion: d.Optional(&gaps, "hw_rev"), BoardID: d.Optional(&gaps, "board_id"),
	}
	ports, err := d.Ports()
	gaps.Note(err)
	device.NumPorts = len(ports)
	if q.Port != 0 {
		port, err := d.Port(q.Port)
		if err != nil {
			device.Err, device.lacksPort = err, true
			return device
		}
		ports = []sysfs.Port{port}
	}
	live, err := verbs.Query(source, d.Name)
	if err != nil {
		gaps.Note(fmt.Errorf("vendor ids, limits and MTUs are missing: %w", err))
	} else {
		device.Attributes, device.NodeGUID, device.SystemImageGUID = &live.Attributes, &live.NodeGUID, &live.SystemImageGUID
	}
	device.Err = gaps.Err(d.Name)
	if live.Firmware != "" {
		device.FirmwareVersion = &live.Firmware
	}
	for _, p := range ports {
		device.Ports = append(device.Ports, readPort(p, live.Port(p.Number), q))
	}
	return device
}

func readPort(p sysfs.Port, live *verbs.Port, q Query) Port {
	var gaps sysfs.Gaps
	port := Port{Number: p.Number}
	if live != nil {
		gaps.Note(live.Err)
	}
	if live != nil && live.Err == nil {
		port.Status, port.Attributes = live.Status, &live.PortAttributes
	} else {
		port.Status = p.Status(&gaps)
	}
	if !q.NoGIDs {
		var err error
		port.GIDs, err = p.GIDs()
		gaps.Note(err)
	}
	port.Err = gaps.Err(p.String())
	return port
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
	return slices.DeleteFunc(problems, func(err error) bool { return err == nil })
}

// ExitStatus is that of ibv_devinfo: the sum of 1 if uverbs could not be opened for some device, 2 if
// it did not answer a query, and 4 if some device lacks the port that was asked for.
func (r Result) ExitStatus() int {
	status := 0
	for _, d := range r.Devices {
		switch {
		case d.lacksPort:
			status |= 4
		case d.Attributes == nil && !errors.Is(d.Err, fault.BadReply):
			status |= 1
		case d.Attributes == nil, slices.ContainsFunc(d.Ports, func(p Port) bool { return p.Attributes == nil }):
			status |= 2
		}
	}
	return status
}
