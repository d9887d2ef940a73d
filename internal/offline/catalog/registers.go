package catalog

import (
	"encoding/binary"

	"ibkit/internal/attr/register"
)

// registerIndex is the Number and the Index of a register.Block.
var registerIndex = []Span{{9, 10}, {12, 20}}

func withoutSerials(s StandIns, a Answer) bool {
	request := register.Block{Number: a.Index[0], Index: binary.BigEndian.Uint64(a.Index[1:])}
	return register.Anonymize(register.ID(a.Modifier), request, a.Data, s.Serial)
}
