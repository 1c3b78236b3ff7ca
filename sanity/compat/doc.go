// Package compat builds the last release from git history, and compares its interfaces with this checkout's.
// Run it with make compat.
package compat
