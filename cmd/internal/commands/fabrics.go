package commands

import (
	"path/filepath"
	"strings"

	"ibkit/internal/check/report"
	"ibkit/internal/lists"
	"ibkit/umad"
)

// fileOfFabric returns the file that path stands for under --all-fabrics: monday.ibsnap is monday.NAME.ibsnap.
func fileOfFabric(path, name string) string {
	extension := filepath.Ext(path)
	return strings.TrimSuffix(path, extension) + "." + name + extension
}

func localPorts(ports []umad.LocalPort) []report.LocalPort {
	return lists.Map(ports, func(p umad.LocalPort) report.LocalPort { return report.LocalPort{Device: p.Device, Port: p.Number} })
}
