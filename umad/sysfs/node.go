package sysfs

import (
	"errors"
	"io/fs"
	"strconv"
	"strings"

	"ibkit/internal/fault"
)

// MADDevice returns the name of a port's node in /dev/infiniband, such as umad0.
func (t Tree) MADDevice(device string, port int) (string, error) {
	class := t.Dir("class/infiniband_mad")
	names, err := class.nodes("umad", device)
	for _, name := range names {
		if number, _ := class.Text(name + "/port"); number == strconv.Itoa(port) {
			return name, nil
		}
	}
	if err != nil {
		return "", err
	}
	return "", fault.New(fault.Unsupported, "%s port %d has no umad device", device, port).
		Advise("it carries no management datagrams; choose another port with -C and -P")
}

// VerbsDevice returns the name of a device's node in /dev/infiniband, such as uverbs0.
func (t Tree) VerbsDevice(device string) (string, error) {
	names, err := t.Dir("class/infiniband_verbs").nodes("uverbs", device)
	if len(names) > 0 {
		return names[0], nil
	}
	if err != nil {
		return "", err
	}
	return "", fault.New(fault.Unsupported, "%s has no uverbs device", device)
}

// nodes lists a device's entries in the class of the kernel module ib_umad or ib_uverbs.
func (d Dir) nodes(kind, device string) ([]string, error) {
	names, err := d.List(".")
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fault.New(fault.NoModule, "the kernel module ib_%s is not loaded", kind).Advise("run 'modprobe ib_%s' as root", kind)
	}
	var owned []string
	for _, name := range names {
		if !strings.HasPrefix(name, kind) {
			continue
		}
		if owner, _ := d.Text(name + "/ibdev"); owner == device { // an unreadable entry is some other device's loss
			owned = append(owned, name)
		}
	}
	return owned, err
}
