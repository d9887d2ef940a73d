package keys

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"ibkit/internal/fault"
	"ibkit/internal/text/textfile"
	"ibkit/umad"
	"ibkit/umad/mad"
)

// The limits on a file, which docs/secured.md states. A subnet that uses every LID has a few hundred thousand ports.
const (
	maxFileSize = 64 << 20
	maxEntries  = 1_000_000
	maxLIDs     = 128 // of one port
)

const (
	neighborsFile = "neighbors"
	lidsFile      = "guid2lid"
)

// kind is a kind of key, and the file that has one for each port.
type kind struct{ name, file string }

var (
	managementKey  = kind{"M_Key", "guid2mkey"}
	vendorKey      = kind{"VS_Key", "guid2vskey"}
	performanceKey = kind{"PM_Key", "guid2pmkey"}
	congestionKey  = kind{"CC_Key", "guid2cckey"}

	kinds = []kind{managementKey, vendorKey, performanceKey, congestionKey}
)

// end is one end of a cable. All ports of a switch have the GUID of its port 0.
type end struct {
	guid mad.GUID
	port mad.PortNum
}

// files is what a subnet manager's folder says.
type files struct {
	keys      map[kind]map[mad.GUID]mad.Key
	neighbors map[end]mad.GUID
	cabled    map[mad.GUID]bool
	owners    map[mad.LID]mad.GUID
}

func newFiles() *files {
	return &files{
		keys: map[kind]map[mad.GUID]mad.Key{}, neighbors: map[end]mad.GUID{}, cabled: map[mad.GUID]bool{}, owners: map[mad.LID]mad.GUID{},
	}
}

// cover reports whether the files are those of the subnet that a local port is on.
func (f *files) cover(local mad.GUID) bool {
	if len(f.cabled) > 0 {
		return f.cabled[local] // the other files keep ports that have left
	}
	for _, keys := range f.keys {
		if _, found := keys[local]; found {
			return true
		}
	}
	return false
}

// portAt returns the GUID of the port at an address, or 0 if the files do not say.
func (f *files) portAt(local mad.GUID, to umad.Address) mad.GUID {
	guid := local
	if to.LID != 0 {
		guid = f.owners[to.LID]
	}
	for _, port := range []byte(to.Path) {
		guid = f.neighbors[end{guid, mad.PortNum(port)}]
	}
	return guid
}

func readFiles(dir string) (*files, error) {
	const advice = "name the folder in which the subnet manager keeps guid2mkey, guid2lid and neighbors, such as /var/cache/opensm"
	if info, err := os.Stat(dir); err != nil {
		return nil, fault.New(fault.KindOf(err), "cannot read the keys: %w", err).Advise(advice)
	} else if !info.IsDir() {
		return nil, fault.New(fault.BadInput, "cannot read the keys: %s is not a folder", dir).Advise(advice)
	}
	f := newFiles()
	for _, k := range kinds {
		err := readFile(filepath.Join(dir, k.file), func(line string) error { return f.addKey(k, line) })
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	if len(f.keys) == 0 {
		return nil, fault.New(fault.BadInput, "there are no keys in %s", dir).Advise(advice)
	}
	err := readFile(filepath.Join(dir, neighborsFile), f.addNeighbor)
	if f.keys[managementKey] == nil && errors.Is(err, fs.ErrNotExist) {
		err = nil // only subnet management has directed routes
	} else if err == nil && len(f.neighbors) == 0 && f.keys[managementKey] != nil {
		err = fault.New(fault.BadInput, "%s is empty", filepath.Join(dir, neighborsFile)).Advise(copyAgain)
	}
	if err == nil {
		err = readFile(filepath.Join(dir, lidsFile), f.addLIDs)
	}
	if err == nil && len(f.owners) == 0 {
		err = fault.New(fault.BadInput, "%s is empty", filepath.Join(dir, lidsFile)).Advise(copyAgain)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fault.New(fault.NotFound, "cannot tell which key belongs to which port: %w", err).Advise(advice)
	}
	return f, err
}

const copyAgain = "use the file as the subnet manager wrote it"

// readFile never quotes a line in its error, since the line may hold a key.
func readFile(path string, add func(line string) error) error {
	// A pipe could not be read again, and opening one would stop every request.
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return fault.New(fault.BadInput, "%s is not a regular file", path).Advise(copyAgain)
	}
	entries := 0
	err := textfile.EachLine(path, maxFileSize, func(number int, line string) error {
		entries++
		if entries > maxEntries {
			return fault.New(fault.BadInput, "%s has more than %d entries, which no subnet has", path, maxEntries).Advise(copyAgain)
		}
		if err := add(line); err != nil {
			return fault.New(fault.BadInput, "%s line %d: %w", path, number, err).Advise(copyAgain)
		}
		return nil
	})
	if errors.Is(err, fs.ErrPermission) {
		return fault.New(fault.Permission, "cannot read the keys: %w", err).Advise("run the command as a user who may read that file")
	}
	return err
}

// hexWords reads a line of that many numbers, each in hex after 0x.
func hexWords(line string, count int) ([]uint64, bool) {
	var numbers []uint64
	for word := range strings.FieldsSeq(line) {
		n, ok := hex(word)
		if !ok || len(numbers) == count {
			return nil, false
		}
		numbers = append(numbers, n)
	}
	return numbers, len(numbers) == count
}

func hex(word string) (uint64, bool) {
	digits, prefixed := strings.CutPrefix(strings.ToLower(word), "0x")
	n, err := strconv.ParseUint(digits, 16, 64)
	return n, prefixed && err == nil
}

func (f *files) addKey(k kind, line string) error {
	numbers, ok := hexWords(line, 2)
	if !ok || numbers[0] == 0 {
		return errors.New("it is not of the form 0xGUID 0xKEY")
	}
	guid, key := mad.GUID(numbers[0]), mad.Key(numbers[1])
	if f.keys[k] == nil {
		f.keys[k] = map[mad.GUID]mad.Key{}
	}
	if earlier, found := f.keys[k][guid]; found && earlier != key {
		return errors.New("an earlier line gives this port another key")
	}
	f.keys[k][guid] = key
	return nil
}

func parseEnd(word string) (end, bool) {
	guidText, portText, _ := strings.Cut(word, ":")
	guid, ok := hex(guidText)
	port, err := strconv.ParseUint(portText, 10, 8)
	return end{mad.GUID(guid), mad.PortNum(port)}, ok && guid != 0 && err == nil
}

var errNotNeighbors = errors.New("it is not of the form 0xGUID:PORT 0xGUID:PORT")

func (f *files) addNeighbor(line string) error {
	words := strings.Fields(line)
	if len(words) != 2 {
		return errNotNeighbors
	}
	near, nearOK := parseEnd(words[0])
	far, farOK := parseEnd(words[1])
	if !nearOK || !farOK {
		return errNotNeighbors
	}
	if earlier, found := f.neighbors[near]; found && earlier != far.guid {
		return errors.New("an earlier line gives this port another neighbor")
	}
	f.neighbors[near], f.cabled[near.guid] = far.guid, true
	return nil
}

// addLIDs comes after the neighbors. The file keeps ports that have left, whose LIDs may have passed to others.
func (f *files) addLIDs(line string) error {
	numbers, ok := hexWords(line, 3)
	if !ok {
		return errors.New("it is not of the form 0xGUID 0xFIRST_LID 0xLAST_LID")
	}
	guid, first, last := mad.GUID(numbers[0]), numbers[1], numbers[2]
	if last < first || last-first >= maxLIDs || last > uint64(mad.MaxUnicastLID) {
		return fmt.Errorf("its LIDs are not a range of 1 to %d unicast LIDs", maxLIDs)
	}
	for lid := mad.LID(first); lid <= mad.LID(last); lid++ {
		if !f.cabled[f.owners[lid]] {
			f.owners[lid] = guid
		}
	}
	return nil
}

func (f *files) equal(other *files) bool {
	sameKeys := maps.EqualFunc(f.keys, other.keys, maps.Equal)
	return sameKeys && maps.Equal(f.neighbors, other.neighbors) && maps.Equal(f.owners, other.owners)
}
