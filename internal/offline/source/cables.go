package source

import (
	"bytes"
	"errors"
	"fmt"

	"ibkit/fabric"
	"ibkit/internal/fault"
	"ibkit/internal/lists"
	"ibkit/internal/offline/cables"
	"ibkit/internal/offline/listing"
	"ibkit/internal/text/textfile"
)

// Cables reads a plan: a table of cables, or anything that [Load] takes. Each cable is listed once. columns is nil
// unless the user has chosen those of a table.
func Cables(path string, columns cables.Columns) ([]cables.Cable, error) {
	list, err := readPlan(path, columns)
	if err == nil && len(list) == 0 {
		err = fault.New(fault.BadInput, "it lists no cable").Advise("check that it is the right file")
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the plan %s: %w", path, withoutPath(err))
	}
	return list, nil
}

func readPlan(path string, columns cables.Columns) ([]cables.Cable, error) {
	if isFolder(path) {
		return cablesOf(loadFolder(path))
	}
	data, err := textfile.ReadBytes(path, maxSize)
	if err != nil {
		return nil, err
	}
	if listing.Detect(data) == listing.Systems { // as a plan, it may have parts that no cable joins
		return topoCables(textfile.Decode(data))
	}
	list, err := cablesOf(read(bytes.NewReader(data), int64(len(data))))
	if !errors.Is(err, errOtherKind) {
		return list, err
	}
	list, err = cables.Parse(textfile.Decode(data), columns)
	if err == nil {
		return cables.Distinct(list)
	}
	if other := knownOther(data); other != nil {
		return nil, other
	}
	if errors.Is(err, cables.ErrNoTable) {
		return nil, fault.New(fault.BadInput, "it is not a snapshot, a listing, a cache file or a table of cables with a known header").
			Advise("%s", fault.AdviceOf(err))
	}
	return nil, err
}

func cablesOf(file *File, err error) ([]cables.Cable, error) {
	if err != nil || file.Fabric == nil {
		return nil, err
	}
	list := cables.Of(file.Fabric, (*fabric.Node).ShortName)
	if file.Unknown().Has(fabric.UnknownGUIDs) {
		for i := range list {
			list[i].A.GUID, list[i].B.GUID = 0, 0
		}
	}
	return list, nil
}

func topoCables(text string) ([]cables.Cable, error) {
	list, err := cables.ParseTopo(text)
	if err != nil {
		return nil, err
	}
	return cables.Distinct(lists.Map(list, func(c cables.TopoCable) cables.Cable { return c.Cable }))
}
