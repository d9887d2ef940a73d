package snapshot

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"ibkit/internal/offline/replay"
	"ibkit/internal/text/natural"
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
		renameDevices(m)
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

// deviceRenamer hides the names of devices, except those that a driver or a PCI address gave. The others
// hold a GUID, a MAC address or whatever the site chose.
func deviceRenamer(m *replay.Machine) func(string) string {
	usual := regexp.MustCompile(`^((mlx\d_(bond_)?|hfi1_|qib|mthca|efa_|irdma|bnxt_re|qedr|cxgb4_|rxe|siw|smi|vhca|ibsim)\d+|` +
		`(ib|roce|iw|opa|rdma)([Ppsfov]\d+)+|)$`)
	names := []string{m.Device}
	for file := range m.Files {
		if rest, found := strings.CutPrefix(file, "class/infiniband/"); found {
			name, _, _ := strings.Cut(rest, "/")
			names = append(names, name)
		}
	}
	for _, link := range m.Verbs.LinkList {
		names = append(names, link.Name, link.SMIParent)
	}
	standIns := map[string]string{}
	for _, name := range slices.Compact(slices.SortedFunc(slices.Values(names), natural.Compare)) {
		if !usual.MatchString(name) {
			standIns[name] = fmt.Sprint("device", len(standIns))
		}
	}
	return func(name string) string { return cmp.Or(standIns[name], name) }
}

func renameDevices(m *replay.Machine) {
	rename, word := deviceRenamer(m), regexp.MustCompile(`[^\s/:,"']+`)
	renameIn := func(f *replay.Failure) {
		if f != nil {
			f.Message, f.Advice = word.ReplaceAllStringFunc(f.Message, rename), word.ReplaceAllStringFunc(f.Advice, rename)
		}
	}
	renameIn(m.LinksFailure)
	m.Device, m.Files = rename(m.Device), rekey(m.Files, func(file string) string {
		parts := strings.Split(file, "/")
		if strings.HasPrefix(file, "class/infiniband/") {
			parts[2] = rename(parts[2])
		}
		return path.Join(parts...)
	})
	m.Verbs.RepliesByDevice, m.UverbsFailures = rekey(m.Verbs.RepliesByDevice, rename), rekey(m.UverbsFailures, rename)
	for name, file := range m.Files {
		renameIn(file.Failure)
		if path.Base(name) == "ibdev" {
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
