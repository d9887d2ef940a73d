package source

import (
	"bytes"
	"errors"
	"fmt"

	"ibkit/fabric"
	"ibkit/internal/fault"
	"ibkit/internal/offline/cables"
	"ibkit/internal/text/textfile"
)

// Cables reads a plan: a table of cables, or any file that [Load] takes. Each cable is listed once.
func Cables(path string) ([]cables.Cable, error) {
	data, err := textfile.ReadBytes(path, maxSize)
	if err != nil {
		return nil, fmt.Errorf("cannot read the plan: %w", err)
	}
	list, err := cablesIn(data)
	if err == nil && len(list) == 0 {
		err = fault.New(fault.BadInput, "it lists no cable").Advise("check that it is the right file")
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the plan %s: %w", path, err)
	}
	return list, nil
}

func cablesIn(data []byte) ([]cables.Cable, error) {
	file, err := read(bytes.NewReader(data), int64(len(data)))
	switch {
	case errors.Is(err, errOtherKind):
	case err != nil || file.Fabric == nil:
		return nil, err
	default:
		return cables.Of(file.Fabric, (*fabric.Node).ShortName), nil
	}
	list, err := cables.Parse(textfile.Decode(data))
	if errors.Is(err, cables.ErrNoTable) {
		return nil, fault.New(fault.BadInput, "it is not a snapshot, a listing of ibnetdiscover, a cache file or a table of cables").
			Advise("a table has the header node_a,port_a,node_b,port_b and a row for each cable")
	} else if err != nil {
		return nil, err
	}
	return cables.Distinct(list)
}
