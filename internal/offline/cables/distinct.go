package cables

import (
	"cmp"
	"strconv"
	"strings"

	"ibkit/internal/fault"
)

// Distinct drops the rows that repeat a cable, from either end. It fails if a port that has a GUID has two
// different cables, or if a row joins a port to itself. A name alone may stand for several nodes, such as the
// adapters of one host.
func Distinct(list []Cable) ([]Cable, error) {
	var kept []Cable
	rows, ports := map[[2]End]bool{}, map[End]Cable{}
	for _, c := range list {
		a, b := c.A.identity(), c.B.identity()
		if rows[[2]End{a, b}] {
			continue
		}
		rows[[2]End{a, b}], rows[[2]End{b, a}] = true, true
		for _, end := range []End{c.A, c.B} {
			if other, taken := ports[end.identity()]; taken && end.GUID != 0 {
				return nil, fault.New(fault.BadInput, "line %d: port %s of %.64q has a cable in line %d already",
					c.Line, cmp.Or(end.Cage, strconv.Itoa(int(end.Port))), cmp.Or(end.Name, end.GUID.String()), other.Line).
					Advise("correct or remove one of the two")
			}
			ports[end.identity()] = c
		}
		kept = append(kept, c)
	}
	return kept, nil
}

func (e End) identity() End {
	if e.GUID != 0 {
		return End{GUID: e.GUID, Port: e.Port, Cage: e.Cage}
	}
	return End{Name: strings.ToLower(e.Name), Port: e.Port, Cage: e.Cage}
}
