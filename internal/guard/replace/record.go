package replace

import (
	"encoding/json"
	"errors"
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
