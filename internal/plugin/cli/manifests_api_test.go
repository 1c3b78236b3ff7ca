//go:build api

package cli_test

import "testing"

func TestManifestsAreWhatKustomizeBuilds(t *testing.T) {
	built := output(t, program(t, "kubectl", "kustomize", "../../../deploy"))
	want := edit(t, built, "image: csi-ordinal\n", "image: "+image+"\n")
	same(t, "objects", byName(t, mustRun(t, "", "manifests", "--image", image).stdout), byName(t, want))
}
