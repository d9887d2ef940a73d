package place

import (
	"fmt"
	"strings"

	"ibkit/internal/text/cnum"
	"ibkit/umad/mad"
)

// Operands writes a port for a command that a person will paste: "leaf02 34". It takes the node's GUID in place of a
// name that a shell would not pass on whole, such as one that is followed by a GUID because other nodes share it.
func Operands(name string, node mad.GUID, port mad.PortNum) string {
	isPlain := strings.Trim(strings.ToLower(name), "abcdefghijklmnopqrstuvwxyz0123456789-_.") == ""
	if !isPlain || name == "" || name[0] == '-' || cnum.Is(name) {
		name = node.String()
	}
	return fmt.Sprintf("%s %d", name, port)
}
