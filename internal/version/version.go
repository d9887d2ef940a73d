// Package version knows which ibkit this is.
package version

import "runtime/debug"

// release is set when a release is built: -ldflags '-X ibkit/internal/version.release=1.2.3'.
var release string

// String returns the release, or else the version that the Go tool recorded.
func String() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}
