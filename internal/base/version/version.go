// Package version tells which build a program is.
package version

import "runtime/debug"

// stamped is set by the linker: -X github.com/csi-ordinal/csi-ordinal/internal/base/version.stamped=VERSION.
var stamped string

// String is the stamped version, or else the module version that Go recorded.
func String() string {
	if stamped != "" {
		return stamped
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}
