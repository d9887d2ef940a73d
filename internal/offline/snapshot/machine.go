package snapshot

import (
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"path"
	"strings"

	"ibkit/internal/fault"
	"ibkit/internal/offline/replay"
	"ibkit/umad"
	"ibkit/umad/verbs"
)

// What is kept of sysfs. The lists are closed, because a driver's other files may be slow or private.
const (
	deviceFiles = "node_type node_guid node_desc sys_image_guid fw_ver hw_rev hca_type board_id device/uevent device/numa_node " +
		"device/vendor device/device device/modalias device/physfn/vendor device/sfnum " +
		"device/current_link_speed device/current_link_width device/max_link_speed device/max_link_width"
	portFiles       = "state phys_state rate lid lid_mask_count sm_lid sm_sl cap_mask link_layer has_smi"
	portDirectories = "gids pkeys counters hw_counters gid_attrs/types gid_attrs/ndevs"
	nodeFiles       = "ibdev port"
)

// takeMachine reads the local adapters. What fails is kept as a failure.
func takeMachine(host umad.Host) (*replay.Machine, error) {
	tree, err := host.Sysfs()
	if err != nil {
		return nil, err
	}
	m := &replay.Machine{
		Files:          replay.Files{},
		Verbs:          verbs.Recording{RepliesByDevice: map[string]verbs.Replies{}, ResourcesByDevice: map[string]verbs.Resources{}},
		UverbsFailures: map[string]*replay.Failure{}, ResourceFailures: map[string]*replay.Failure{},
	}
	c, source := copier{tree.FS, m.Files}, umad.Verbs(host)
	for _, dir := range c.list("class/infiniband") {
		c.device(dir)
		name := path.Base(dir)
		m.Verbs.RepliesByDevice[name], err = source.Uverbs(name)
		m.UverbsFailures[name] = replay.FailureOf(err)
		m.Verbs.ResourcesByDevice[name], err = source.Resources(name)
		m.ResourceFailures[name] = replay.FailureOf(err)
	}
	for _, dir := range append(c.list("class/infiniband_mad"), c.list("class/infiniband_verbs")...) {
		if path.Base(dir) != "abi_version" {
			c.files(dir, nodeFiles)
		}
	}
	if text, _ := json.Marshal(m.Verbs.ResourcesByDevice); len(text) > maxManifest/2 { // they must not cost the whole capture
		for name := range m.Verbs.ResourcesByDevice {
			m.ResourceFailures[name] = replay.FailureOf(fault.New(fault.NotCaptured, "this host had too many resources to capture"))
		}
		m.Verbs.ResourcesByDevice = nil
	}
	m.Verbs.LinkList, err = source.Links()
	m.LinksFailure = replay.FailureOf(err)
	return m, nil
}

type copier struct {
	from fs.FS
	to   replay.Files
}

func (c copier) device(dir string) {
	c.to[dir] = replay.File{Directory: true}
	c.files(dir, deviceFiles)
	for _, port := range c.list(dir + "/ports") {
		c.to[port] = replay.File{Directory: true}
		c.files(port, portFiles)
		for sub := range strings.FieldsSeq(portDirectories) {
			for _, name := range c.list(port + "/" + sub) {
				c.file(name)
			}
		}
	}
}

// list copies a directory itself, and returns the paths in it.
func (c copier) list(dir string) []string {
	entries, err := fs.ReadDir(c.from, dir)
	c.keep(dir, replay.File{Directory: true}, err)
	paths := make([]string, len(entries))
	for i, entry := range entries {
		paths[i] = dir + "/" + entry.Name()
	}
	return paths
}

func (c copier) files(dir, names string) {
	for name := range strings.FieldsSeq(names) {
		c.file(dir + "/" + name)
	}
}

func (c copier) file(name string) {
	const largestPage = 64 << 10
	var data []byte
	file, err := c.from.Open(name)
	if err == nil {
		defer file.Close()
		data, err = io.ReadAll(io.LimitReader(file, largestPage))
	}
	c.keep(name, replay.File{Data: data}, err)
}

func (c copier) keep(name string, file replay.File, err error) {
	if !errors.Is(err, fs.ErrNotExist) {
		file.Failure = replay.FailureOf(err)
		c.to[name] = file
	}
}
