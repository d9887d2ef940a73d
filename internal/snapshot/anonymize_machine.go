package snapshot

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"ibkit/internal/replay"
	"ibkit/umad/mad"
)

func (a *anonymizer) machine(m *replay.Machine) {
	m.Verbs.ResourcesByDevice, m.ResourceFailures = nil, nil
	for _, name := range slices.Sorted(maps.Keys(m.Files)) {
		if file := m.Files[name]; len(file.Data) > 0 {
			if text, private := a.file(name, strings.TrimSpace(string(file.Data))); private && a.replacing {
				m.Files[name] = replay.File{Data: []byte(text + "\n")}
			}
		}
	}
	// The reply to QUERY_DEVICE has the firmware's version, the node GUID and the system image GUID first.
	for _, replies := range m.Verbs.RepliesByDevice {
		for at := 8; at <= 16 && at+8 <= len(replies.Device); at += 8 {
			binary.BigEndian.PutUint64(replies.Device[at:], uint64(a.guid(mad.GUID(binary.BigEndian.Uint64(replies.Device[at:])))))
		}
	}
	if a.replacing {
		a.renameDevices(m)
	}
}

// file returns the stand-in for the text of a file in sysfs, if that is private.
func (a *anonymizer) file(name, text string) (standIn string, private bool) {
	switch base, dir := path.Base(name), path.Base(path.Dir(name)); {
	case base == "node_guid", base == "sys_image_guid":
		guid, _ := mad.ParseGUID(text) // one that is not valid becomes zero
		return a.guid(guid).Colons(), true
	case base == "node_desc":
		return a.names.text(mad.MakeText(text), mad.NodeCA).Raw(), true
	case base == "uevent":
		return strings.Join(slices.DeleteFunc(strings.Split(text, "\n"), func(line string) bool {
			return !strings.HasPrefix(line, "DRIVER=") && !strings.HasPrefix(line, "PCI_")
		}), "\n"), true
	case dir == "gids":
		gid, _ := mad.ParseGID(text)
		return a.gid(gid).Expanded(), true
	case dir == "ndevs":
		return a.names.standIn("net", text), true
	}
	return "", false
}

// renameDevices hides the GUIDs and MAC addresses that udev can put in a device's name.
func (a *anonymizer) renameDevices(m *replay.Machine) {
	address := regexp.MustCompile(`[0-9a-f]{12,}`)
	rename := func(text string) string {
		return address.ReplaceAllStringFunc(text, func(digits string) string { return fmt.Sprintf("%012x", a.number(digits)) })
	}
	renameIn := func(f *replay.Failure) {
		if f != nil {
			f.Message, f.Advice = rename(f.Message), rename(f.Advice)
		}
	}
	m.Device, m.Files = rename(m.Device), rekey(m.Files, rename)
	m.Verbs.RepliesByDevice, m.UverbsFailures = rekey(m.Verbs.RepliesByDevice, rename), rekey(m.UverbsFailures, rename)
	for name, file := range m.Files {
		if renameIn(file.Failure); path.Base(name) == "ibdev" {
			file.Data = []byte(rename(string(bytes.TrimSpace(file.Data))) + "\n")
			m.Files[name] = file
		}
	}
	for _, failure := range m.UverbsFailures {
		renameIn(failure)
	}
	for i := range m.Verbs.LinkList {
		link := &m.Verbs.LinkList[i]
		link.Name, link.SMIParent = rename(link.Name), rename(link.SMIParent)
	}
}

func rekey[M ~map[string]V, V any](old M, rename func(string) string) M {
	renamed := make(M, len(old))
	for _, key := range slices.Sorted(maps.Keys(old)) {
		renamed[rename(key)] = old[key]
	}
	return renamed
}
