package replace

import (
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"regexp"
	"slices"
	"strconv"

	"ibkit/fabric"
	"ibkit/internal/fault"
	"ibkit/internal/offline/cables"
	"ibkit/internal/offline/listing"
	"ibkit/internal/offline/source"
	"ibkit/internal/text/textfile"
	"ibkit/umad/mad"
)

// record is what an old file says of a fabric.
type record struct {
	hosts     []string // only of a file for a scheduler
	cables    []cables.Cable
	anonymous bool
	extras    []Extra
	rated     bool // it says what rate each cable should have
}

// Extra is something besides cables and hosts that a file may hold. It follows the word "has".
type Extra string

// The extras that a new file may hold too.
const (
	Counters   Extra = "counters"
	BlockSizes Extra = "block sizes"
)

// readFabric finds nothing to keep in a damaged file that only programs write, nor in an output of ibnetdiscover that
// lists no cables. A damaged listing may be somebody's notes.
func readFabric(path string) (record, error) {
	capture, err := source.Load(path)
	if errors.Is(err, fault.BadInput) {
		if head, _ := headOf(path); !listing.Detect(head).OfIbnetdiscover() || isDifference(head) || !hasCable(head) {
			return record{}, nil
		}
	}
	if err != nil || capture.Fabric == nil {
		return record{}, err
	}
	r := record{cables: cables.Of(capture.Fabric, (*fabric.Node).Name), anonymous: capture.Anonymous}
	if capture.Samples > 0 {
		r.extras = []Extra{Counters}
	}
	return r, nil
}

func readTable(path string) (record, error) {
	text, err := textfile.Read(path, listing.MaxSize)
	if err != nil {
		return record{}, err
	}
	list, err := cables.Parse(text, nil)
	r := record{cables: list, rated: true}
	if slices.ContainsFunc(list, func(c cables.Cable) bool { return c.Label != "" }) {
		r.extras = []Extra{"the labels of its cables"}
	} else if titles := cables.OtherColumns(text); titles != nil {
		r.extras = []Extra{Extra(fmt.Sprintf("other columns, such as %.40q", titles[0]))}
	}
	return r, err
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
