package rdmacm

import (
	"errors"
	"io/fs"

	"ibkit/internal/fault"
	"ibkit/umad/sysfs"
)

const devicePath = "/dev/infiniband/rdma_cm"

// Open returns a channel to this machine's connection manager. The tree serves to explain a failure.
func Open(tree sysfs.Tree) (*Channel, error) {
	if devices, err := tree.Devices(); err == nil && len(devices) == 0 {
		return nil, sysfs.NoRealDevices()
	}
	file, err := openFile(devicePath)
	if err != nil {
		return nil, explain(tree, err)
	}
	return NewChannel(file), nil
}

func explain(tree sysfs.Tree, err error) error {
	_, unloaded := tree.Dir("class", "misc", "rdma_cm").Text("dev")
	switch {
	case errors.Is(err, fault.Unsupported):
		return err
	case errors.Is(err, fs.ErrPermission):
		return fault.New(fault.Permission, "%w", err).
			Advise("rdma-core's udev rules open it to all users (mode 0666); a container must be given the device")
	case unloaded != nil:
		return fault.New(fault.NoModule, "the kernel module rdma_ucm is not loaded").Advise("run 'modprobe rdma_ucm' as root")
	case errors.Is(err, fs.ErrNotExist):
		return fault.New(fault.NoAdapter, "rdma_ucm is loaded, but %s is missing", devicePath).
			Advise("a container must be given the device, as with --device %s", devicePath)
	default:
		return err
	}
}
