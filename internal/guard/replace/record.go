package replace

import (
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"iter"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"ibkit/fabric"
	"ibkit/internal/fault"
	"ibkit/internal/names/hostlist"
	"ibkit/internal/offline/cables"
	"ibkit/internal/offline/listing"
	"ibkit/internal/offline/source"
	"ibkit/internal/text/textfile"
	"ibkit/umad/mad"
)

// record is what an old file says of a fabric.
type record struct {
	hosts     []string // only of a topology.conf
	cables    []cables.Cable
	anonymous bool
}

// readFabric finds nothing to keep in a damaged file, nor in an output of ibnetdiscover that lists no cables.
func readFabric(path string) (record, error) {
	capture, err := source.Load(path)
	switch {
	case errors.Is(err, fault.BadInput):
		return record{}, nil
	case err != nil || capture.Fabric == nil:
		return record{}, err
	}
	return record{cables: cables.Of(capture.Fabric, (*fabric.Node).Name), anonymous: capture.Anonymous}, nil
}

func readTable(path string) (record, error) {
	text, err := textfile.Read(path, listing.MaxSize)
	if err != nil {
		return record{}, err
	}
	list, err := cables.Parse(text, nil)
	if slices.ContainsFunc(list, func(c cables.Cable) bool { return c.Label != "" }) {
		return record{}, errors.New("it has the labels of its cables, which the fabric does not tell")
	}
	return record{cables: list}, err
}

func readDOT(path string) (record, error) {
	text, err := textfile.Read(path, listing.MaxSize)
	names := map[string]string{}
	for _, node := range regexp.MustCompile(`"(0x\w+)" \[label="(.*)"\]`).FindAllStringSubmatch(text, -1) {
		names[node[1]] = html.UnescapeString(node[2])
	}
	var r record
	edges := regexp.MustCompile(`"(0x\w+)" -- "(0x\w+)" \[taillabel=(\d+) headlabel=(\d+)`)
	for _, edge := range edges.FindAllStringSubmatch(text, -1) {
		a, b := endOf(names[edge[1]], edge[1], edge[3]), endOf(names[edge[2]], edge[2], edge[4])
		r.cables = append(r.cables, cables.Cable{A: a, B: b})
	}
	return r, err
}

func readCabling(path string) (record, error) {
	type end struct {
		GUID string      `json:"node_guid"`
		Name string      `json:"name"`
		Port json.Number `json:"port"`
	}
	var document struct{ Cables []struct{ A, B end } }
	text, err := textfile.Read(path, listing.MaxSize)
	if err == nil {
		err = json.Unmarshal([]byte(text), &document)
	}
	var r record
	for _, c := range document.Cables {
		a, b := endOf(c.A.Name, c.A.GUID, c.A.Port.String()), endOf(c.B.Name, c.B.GUID, c.B.Port.String())
		r.cables = append(r.cables, cables.Cable{A: a, B: b})
	}
	return r, err
}

// endOf leaves a bad number zero. The cable then counts as lost, which errs on the side of keeping the file.
func endOf(name, guid, port string) cables.End {
	node, _ := mad.ParseGUID(guid)
	number, _ := strconv.ParseUint(port, 10, 8)
	return cables.End{Name: name, GUID: node, Port: mad.PortNum(number)}
}

// slurmLines yields the lines of a topology.conf without their comments, joining those that end in a backslash.
func slurmLines(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		var joined strings.Builder
		for line := range strings.Lines(text) {
			line, _, _ = strings.Cut(line, "#")
			line, continues := strings.CutSuffix(strings.TrimRight(line, " \t\n"), `\`)
			joined.WriteString(line)
			if continues {
				continue
			}
			if whole := strings.TrimSpace(joined.String()); whole != "" && !yield(whole) {
				return
			}
			joined.Reset()
		}
	}
}

// isSlurm goes by the first line that counts. A file of comments alone must say what it is for.
func isSlurm(head []byte) bool {
	text := strings.ToLower(textfile.Decode(head))
	for line := range slurmLines(text) {
		return strings.HasPrefix(line, "switchname")
	}
	return strings.Contains(text, "topology") || strings.Contains(text, "switchname")
}

func readSlurm(path string) (record, error) {
	text, err := textfile.Read(path, listing.MaxSize)
	if err != nil {
		return record{}, err
	}
	var r record
	nodes := regexp.MustCompile(`(?i)\sNodes\s*=\s*("[^"]*"|\S+)`)
	for line := range slurmLines(text) {
		if !strings.HasPrefix(strings.ToLower(line), "switchname") {
			return record{}, fmt.Errorf("the line %.60q describes no switch", line)
		}
		list := nodes.FindStringSubmatch(line)
		if list == nil {
			continue
		}
		hosts, err := hostlist.Expand(strings.Trim(list[1], `"`))
		if err != nil {
			return record{}, err
		}
		r.hosts = append(r.hosts, hosts...)
		if len(r.hosts) > 16*hostlist.MaxHosts { // a host may be under several switches
			return record{}, errors.New("it lists more hosts than a subnet can hold")
		}
	}
	return r, nil
}
