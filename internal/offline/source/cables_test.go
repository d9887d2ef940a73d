package source

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ibkit/internal/fault"
)

const planHeader = "node_a,port_a,guid_a,node_b,port_b,guid_b\n"

func TestPlans(t *testing.T) {
	for name, c := range map[string]struct {
		text   string
		cables int
		err    string
	}{
		"a table":        {text: planHeader + "a,1,,b,2,\na,2,,c,1,\n", cables: 2},
		"from both ends": {text: planHeader + "a,1,,b,2,\nB,2,,A,1,\n", cables: 1},
		"a port twice":   {text: planHeader + "a,1,0x10,b,2,\na,1,0x10,c,1,\n", err: `line 3: port 1 of "a" has a cable in line 2`},
		"only a header":  {text: planHeader, err: "lists no cable"},
		"prose":          {text: "Dear all,\n", err: "or a table of cables"},
		"nothing":        {err: "it is empty"},
	} {
		path := filepath.Join(t.TempDir(), "plan")
		if err := os.WriteFile(path, []byte(c.text), 0o600); err != nil {
			t.Fatal(err)
		}
		list, err := Cables(path, nil)
		if len(list) != c.cables || err != nil && (c.err == "" || !strings.Contains(err.Error(), c.err) || fault.AdviceOf(err) == "") {
			t.Errorf("%s: %v, %v", name, list, err)
		}
	}
}
