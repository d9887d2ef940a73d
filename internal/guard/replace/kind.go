// Package replace holds the checks that come before an output takes the place of a file: that the file is an
// earlier output of the same kind, and that the new one does not lack much of what it holds.
package replace

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"regexp"
	"strings"

	"ibkit/internal/atomicfile"
	"ibkit/internal/fault"
	"ibkit/internal/offline/cables"
	"ibkit/internal/offline/ibcache"
	"ibkit/internal/offline/listing"
	"ibkit/internal/offline/snapshot"
	"ibkit/internal/text/textfile"
)

// Kind is a kind of file that ibkit writes.
type Kind struct {
	name   string
	begins func(head []byte) bool            // whether a file that begins like this is of the kind
	read   func(path string) (record, error) // nil if the kind is no record of a fabric
}

// The kinds.
var (
	Snapshot    = Kind{"a snapshot", snapshot.Detect, readFabric}
	Cache       = Kind{"a cache file", ibcache.Detect, readFabric}
	Listing     = Kind{"an output of ibnetdiscover", isListing, readFabric}
	Page        = Kind{"a page of check", matching(`(?s)^<!DOCTYPE html>.{0,1000}<title>ibkit check`), nil}
	Metrics     = Kind{"a page of the exporter's metrics", matching(`(?m)^# HELP infiniband_exporter_build_info `), nil}
	Slurm       = Kind{"a topology.conf for Slurm's topology/tree", treeForm.begins, treeForm.read}
	SlurmBlocks = Kind{"a topology.conf for Slurm's topology/block", blockForm.begins, blockForm.read}
	SlurmYAML   = Kind{"a topology.yaml for Slurm", matching(`^(\s*(#.*|---)\n)*\s*- +topology:`), readSlurmYAML}
	Labels      = Kind{"a list of labels for Kubernetes", matching(labelsPattern), readLabels}
	DOT         = Kind{"a graph of the fabric", matching(`(?m)^graph fabric \{`), readDOT}
	Cabling     = Kind{"the JSON of topology", matching(`^\{\s*"nodes":\s*\[(\],\s*"cables":|\s*\{[^{]*"tier":)`), readCabling}
	CSV         = Kind{"a table of cables", isTable, readTable}
	HostState   = Kind{"a state file of check --local", isHostState, nil}
)

// matching compiles its pattern only when it is used, so that no command pays for it at its start.
func matching(pattern string) func([]byte) bool {
	return func(head []byte) bool { return regexp.MustCompile(pattern).MatchString(textfile.Decode(head)) }
}

func isListing(head []byte) bool {
	const (
		list       = `(Ca|Switch|Router)\t : `
		difference = `[<>] (vendid=0x|Switch\t|Ca\t|Rt\t)`
		walk       = `DR path slid `
		table      = `NAME +PORT GUID +LID |TYPE +GUID +PORTS `
		json       = `\{\s*"(start|changes)":|\{\s*"nodes":\s*\[(\],\s*"gaps":|\s*\{\s*"node_type":)`
	)
	others := matching(`^\s*(` + strings.Join([]string{list, difference, walk, table, json}, "|") + `)`)
	return listing.Detect(head).OfIbnetdiscover() || others(head)
}

// isDifference knows an output of ibnetdiscover --diff, which has parts of a listing.
var isDifference = matching(`(?m)^[<>] (vendid=0x|Switch\t|Ca\t|Rt\t|\[\d)`)

// hasCable knows the line of a cable in a listing. A sweep from a port that is down lists none.
var hasCable = matching(`(?m)^\s*(\[\d+\]|(SW|CA|RT) .* - (SW|CA|RT) )`)

// isHostState takes also what a crash leaves of such a file: its first few bytes, or zeros.
func isHostState(head []byte) bool {
	const start = `{"ibkit_host_state"`
	text := strings.Join(strings.Fields(textfile.Decode(head)), "")
	isRemnant := strings.HasPrefix(start, text) || len(bytes.Trim(head, "\x00")) == 0
	return strings.HasPrefix(text, start) || isRemnant && len(head) < headSize
}

func isTable(head []byte) bool {
	_, err := cables.Parse(textfile.Decode(head), nil)
	return !errors.Is(err, cables.ErrNoTable)
}

// Check fails unless path can be written, and holds nothing or an earlier output of the kind. It must not be one
// of the command's other files either; an empty name among those stands for none. Check changes nothing.
func Check(path string, kind Kind, others ...string) error {
	for _, other := range others {
		if other != "" && atomicfile.Replaces(path, other) {
			return fault.New(fault.Refused, "writing %s would replace %s, which this command also uses", path, other).
				Advise("give the output another name")
		}
	}
	if err := atomicfile.Check(path); err != nil {
		return err
	}
	head, err := headOf(path)
	switch {
	case err != nil:
		return fmt.Errorf("cannot tell what %s holds, so it is not replaced: %w", path, err)
	case head == nil || kind.begins(head):
		return nil
	}
	const advice = "give the output another name, or remove that file first"
	for _, other := range []Kind{Snapshot, Cache, Page, Metrics, Slurm, SlurmBlocks, SlurmYAML, Labels, DOT, Cabling, Listing, CSV} {
		if other.begins(head) {
			return fault.New(fault.Refused, "%s is %s, so %s does not replace it", path, other.name, kind.name).Advise(advice)
		}
	}
	return fault.New(fault.Refused, "%s exists and is not %s, so it is not replaced", path, kind.name).Advise(advice)
}

const headSize = 256 << 10

// headOf returns the start of what writing to path would replace, or nil if that is nothing but blank lines.
func headOf(path string) ([]byte, error) {
	if atomicfile.IsStream(path) {
		return nil, nil
	}
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer file.Close()
	head, err := io.ReadAll(io.LimitReader(file, headSize))
	if len(head) < headSize && len(bytes.TrimSpace(head)) == 0 {
		return nil, err
	}
	return head, err
}
