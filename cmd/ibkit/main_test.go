package main

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

// A release is static because it is built without cgo. So it would lack any file that needs cgo, outside the
// standard library, which has its own stand-ins. TestLabRelease looks at the released binaries themselves.
func TestReleaseNeedsNoCgo(t *testing.T) {
	list := exec.Command("go", "list", "-deps", "-f", "{{if and .CgoFiles (not .Standard)}}{{.ImportPath}}{{end}}", ".")
	list.Env = append(os.Environ(), "CGO_ENABLED=1", "GOOS=linux")
	out, err := list.Output()
	if err != nil {
		t.Fatal(err)
	}
	if packages := strings.Fields(string(out)); len(packages) > 0 {
		t.Errorf("these packages use cgo: %s", packages)
	}
	script, err := os.ReadFile("../../packaging/release")
	if err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(string(script), "\nexport CGO_ENABLED=0\n") {
		t.Error("packaging/release does not turn cgo off")
	}
}
