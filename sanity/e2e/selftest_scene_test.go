//go:build e2e && full

package e2e

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/testkit/remedies"
)

// A selftest is a run of the verb whose output can be read while it runs.
type selftest struct {
	t              *testing.T
	cmd            *exec.Cmd
	stdout, stderr string
}

func startSelftest(t *testing.T, class string, flags ...string) *selftest {
	t.Helper()
	s := &selftest{t: t, stdout: filepath.Join(t.TempDir(), "stdout"), stderr: filepath.Join(t.TempDir(), "stderr")}
	args := []string{"selftest", "--class", class, "--yes", "--size=8Mi", "--timeout", patience.String(), "--driver-error-wait=4s"}
	s.cmd = exec.CommandContext(t.Context(), "../../bin/kubectl-ordinal", append(args, flags...)...)
	s.cmd.Env = append(os.Environ(), "KUBECONFIG="+admin.Kubeconfig)
	create := func(path string) *os.File {
		file, err := os.Create(path)
		must(t, err)
		t.Cleanup(func() { must(t, file.Close()) })
		return file
	}
	s.cmd.Stdout, s.cmd.Stderr = create(s.stdout), create(s.stderr)
	must(t, s.cmd.Start())
	return s
}

func (s *selftest) read(path string) string {
	text, err := os.ReadFile(path)
	must(s.t, err)
	return string(text)
}

func (s *selftest) said() string { return s.read(s.stdout) + s.read(s.stderr) }

func (s *selftest) awaitSaying(phrase string) {
	s.t.Helper()
	eventually(s.t, "selftest says "+phrase, func() error {
		if !strings.Contains(s.said(), phrase) {
			return fmt.Errorf("it has said: %s", s.said())
		}
		return nil
	})
}

// name is that of the run's namespace and class.
func (s *selftest) name() string {
	s.t.Helper()
	s.awaitSaying("Creating the namespace")
	return regexp.MustCompile(`--cleanup (ordinal-selftest-\w+)`).FindStringSubmatch(s.said())[1]
}

// end waits for the program to exit.
func (s *selftest) end(status int, phrases ...string) {
	s.t.Helper()
	err := s.cmd.Wait()
	s.t.Log(s.said())
	if s.cmd.ProcessState.ExitCode() != status {
		s.t.Errorf("selftest ended with %v, want the status %d", err, status)
	}
	for _, phrase := range phrases {
		if !strings.Contains(s.said(), phrase) {
			s.t.Errorf("selftest did not say %q", phrase)
		}
	}
}

var tableRow = regexp.MustCompile(`(?m)^[a-z-]+ +(Yes|No|Unknown|NotTried) `)

// wantTable takes the results in the table's order.
func (s *selftest) wantTable(want string) {
	s.t.Helper()
	var got []string
	for _, match := range tableRow.FindAllStringSubmatch(s.read(s.stdout), -1) {
		got = append(got, match[1])
	}
	if !slices.Equal(got, strings.Fields(want)) {
		s.t.Errorf("the results are %v, want [%s]", got, want)
	}
}

// wantNothingLeft does not wait, since the verb has.
func (s *selftest) wantNothingLeft() {
	s.t.Helper()
	const columns = "--output=custom-columns=K:.kind,N:.metadata.name,A:.spec.storageClassName," +
		"B:.spec.volumeSnapshotRef.namespace,C:.spec.claim.namespace"
	name := s.name()
	for line := range strings.Lines(kubectl(s.t, "get",
		"namespaces,storageclasses,persistentvolumes,volumesnapshotcontents,volumerecords", columns)) {
		if strings.Contains(line, name) {
			s.t.Errorf("this is left: %s", line)
		}
	}
}

// pasteAfter runs the one printed command whose sentence has phrase, with more words, and returns what that printed.
func pasteAfter(t *testing.T, printed, phrase, more string) (string, error) {
	t.Helper()
	steps := slices.DeleteFunc(remedies.Steps(printed), func(step remedies.Step) bool { return !strings.Contains(step.LeadIn, phrase) })
	if len(steps) != 1 {
		t.Fatalf("%d commands follow %q in:\n%s", len(steps), phrase, printed)
	}
	bin, err := filepath.Abs("../../bin")
	must(t, err)
	cmd := exec.CommandContext(t.Context(), "sh", "-c", steps[0].Command+" "+more)
	cmd.Env = append(os.Environ(), "KUBECONFIG="+admin.Kubeconfig, "PATH="+bin+":"+os.Getenv("PATH"))
	out, err := cmd.CombinedOutput()
	t.Logf("$ %s %s\n%s", steps[0].Command, more, out)
	return string(out), err
}

func (s *selftest) paste(phrase string) {
	s.t.Helper()
	_, err := pasteAfter(s.t, s.said(), phrase, "")
	must(s.t, err)
}

// removeLeftPVs runs the command that is printed for them, and removes their records.
func (s *selftest) removeLeftPVs() {
	s.t.Helper()
	s.paste("touches no file")
	_, left, _ := strings.Cut(s.said(), "kubectl delete pv ")
	kubectl(s.t, append([]string{"delete", "volumerecords", "--ignore-not-found"}, strings.Fields(left)...)...)
}

// newClass makes a StorageClass that lasts as long as the test.
func newClass(t *testing.T, class storagev1.StorageClass) string {
	t.Helper()
	class.ObjectMeta = metav1.ObjectMeta{GenerateName: "tried-", Annotations: class.Annotations}
	must(t, api.Create(t.Context(), &class))
	t.Cleanup(func() { must(t, api.Delete(context.Background(), &class)) })
	return class.Name
}

// backendOf lists the driver's snapshots, and those of its volumes that have storage of their own.
func backendOf(t *testing.T, d *driver) []string {
	t.Helper()
	infos, err := filepath.Glob(labFile("storage", d.name(), "*", "*", "info.json"))
	must(t, err)
	return slices.DeleteFunc(infos, func(path string) bool {
		info, err := os.ReadFile(path)
		must(t, err)
		return strings.Contains(string(info), `"subDir"`)
	})
}
