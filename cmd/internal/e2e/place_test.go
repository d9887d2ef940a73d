package e2e

import (
	"testing"

	"ibkit/cmd/internal/labtest"
)

func TestClassicCommandsTakeAPlace(t *testing.T) {
	for line, classic := range map[string]string{
		"perfquery 'leaf02[34]'":                       "perfquery leaf02 34",
		"perfquery -R --dry-run 'leaf02[33,34]' 0xfff": "perfquery -R --dry-run leaf02 33,34 0xfff",
		"perfquery gpu023 'mlx5_0[1]'":                 "perfquery gpu023 1",
		"perfquery leaf02 34/1":                        "perfquery leaf02 34",
		"perfquery 'any name " + demoSwitch + "[3]'":   "perfquery -G " + demoSwitch + " 3",
		"perfquery fe80::1c34:da03:e7:6a00 3":          "perfquery -G " + demoSwitch + " 3",
		"smpquery pi '" + demoSwitch + "[3]'":          "smpquery -G pi " + demoSwitch + " 3",
		"smpquery -D pi '0,1[3]'":                      "smpquery -D pi 0,1 3",
		"ibportstate --dry-run 'leaf02[34/1]' disable": "ibportstate --dry-run leaf02 34 disable",
		"ibtracert 'gpu023 mlx5_0[1]' 'leaf02[34]'":    "ibtracert gpu023 leaf02",
		"ibfindnodesusing gpu023 'mlx5_0[1]'":          "ibfindnodesusing leaf02 7",
		"ibfindnodesusing leaf02 34/1":                 "ibfindnodesusing leaf02 34",
		"saquery PIR 'leaf02[34]'":                     "saquery PIR leaf02/34",
	} {
		got, want := labtest.InProcess(nil, line+" --demo"), labtest.InProcess(nil, classic+" --demo")
		if got.Status != 0 || got.Stdout != want.Stdout {
			t.Errorf("%s: status %d\n%s%s\nwant\n%s", line, got.Status, got.Stdout, got.Stderr, want.Stdout)
		}
	}
}
