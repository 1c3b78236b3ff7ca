package cli_test

import (
	"testing"

	"github.com/csi-ordinal/csi-ordinal/internal/base/version"
)

func TestVersionIsPrinted(t *testing.T) {
	same(t, "output", mustRun(t, "", "version").stdout, "kubectl-ordinal "+version.String()+"\n")
}

func TestUnknownVerbFails(t *testing.T) {
	refused(t, run(t, "", "injct"), "unknown command", "inject")
}

func TestCompletesForKubectlAndForShells(t *testing.T) {
	contains(t, runAs(t, "/bin/kubectl_complete-ordinal", "", "unin").stdout, "uninject")
	contains(t, runAs(t, "kubectl_complete-ordinal.exe", "", "inject", "--mode", "").stdout, "observe\nenforce\n")
	for _, shell := range []string{"bash", "zsh", "fish", "powershell"} {
		contains(t, mustRun(t, "", "completion", shell).stdout, "kubectl-ordinal")
	}
}
