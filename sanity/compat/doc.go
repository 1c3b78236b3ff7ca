// Package compat holds this checkout to the last release. make interfaces compares it with a list of the release's
// names. make compat also builds the release from git history, and runs its programs beside this checkout's.
package compat
