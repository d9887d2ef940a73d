package e2e

import (
	"strings"
	"testing"

	"ibkit/cmd/internal/labtest"
)

func TestNamesThatCheckPrintsAreAddresses(t *testing.T) {
	for line, want := range map[string]string{
		"smpquery nd leaf03":         "MF0;leaf03:MQM8700/U1",
		"smpquery nd 'oss03 mlx5_0'": "oss03 mlx5_0",
		"ibfindnodesusing leaf02 34": "spine03",
	} {
		if r := labtest.InProcess(nil, line+" --demo"); r.Status != 0 || !strings.Contains(r.Stdout, want) {
			t.Errorf("%s: status %d\n%s%s", line, r.Status, r.Stdout, r.Stderr)
		}
	}
}
