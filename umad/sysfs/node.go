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
	names, err := class.List(".")
	if errors.Is(err, fs.ErrNotExist) {
		return "", fault.New(fault.NoModule, "the kernel module ib_umad is not loaded").Advise("run 'modprobe ib_umad' as root")
	}
	for _, name := range names {
		if !strings.HasPrefix(name, "umad") {
			continue
		}
		owner, _ := class.Text(name + "/ibdev") // an unreadable entry is some other port's loss
		number, _ := class.Text(name + "/port")
		if owner == device && number == strconv.Itoa(port) {
			return name, nil
		}
	}
	if err != nil {
		return "", err
	}
	return "", fault.New(fault.Unsupported, "%s port %d has no umad device", device, port).
		Advise("it carries no management datagrams; choose another port with -C and -P")
}
