package main

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func TestPlainBuildIsStatic(t *testing.T) {
	list := exec.Command("go", "list", "-deps", ".")
	list.Env = append(os.Environ(), "CGO_ENABLED=1", "GOOS=linux")
	out, err := list.Output()
	if err != nil {
		t.Fatal(err)
	}
	if slices.Contains(strings.Fields(string(out)), "runtime/cgo") {
		t.Error("a package that links the C library is imported, such as net or os/user")
	}
}
