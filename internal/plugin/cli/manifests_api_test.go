//go:build api

package cli_test

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestManifestsAreWhatKustomizeBuilds(t *testing.T) {
	var built []string
	for _, folder := range []string{".", "tools", "populate"} {
		built = append(built, output(t, program(t, "kubectl", "kustomize", "../../../deploy/"+folder)))
	}
	want := edit(t, strings.Join(built, "---\n"), "image: csi-ordinal\n", "image: "+image+"\n", `"csi-ordinal-tools"`, `"tools:1"`)
	got := mustRun(t, "", "manifests", "--image", image, "--tools-image", "tools:1", "--populate-policy").stdout
	same(t, "objects", byName(t, got), byName(t, want))
}

// Its patch would otherwise replace the pull secrets that the driver has gained.
func TestComponentAddsAPullSecretAndFailsOnceTheDriversHaveChanged(t *testing.T) {
	plain, folder := shapeText(t, "no-token"), t.TempDir()
	inject(t, plain, "--pull-secret=ours", "--kustomize", filepath.Join(folder, "ordinal"))
	same(t, "objects", byName(t, output(t, kustomize(t, folder, plain, ""))), byName(t, inject(t, plain, "--pull-secret=ours").stdout))
	refused(t, kustomize(t, folder, listing(t, " [{name: theirs}]"), ""), "imagePullSecrets")
}
