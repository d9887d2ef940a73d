package pingpong

import (
	"strings"
	"testing"

	"ibkit/internal/fault"
)

func TestTheServerIsNamedWithoutPortOrBrackets(t *testing.T) {
	for server, refused := range map[string]bool{
		"node07:18515": true, "[2001:db8::7]": true, "[2001:db8::7]:18515": true, "node07": false, "::1": false, "fe80::7%ib0": false,
	} {
		o := Defaults(RC)
		o.Server = server
		if err := o.Check(); strings.Contains(fault.AdviceOf(err), "-p") != refused || (err != nil) != refused {
			t.Errorf("%s: %v", server, err)
		}
	}
}
