//go:build e2e && full

package e2e

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/creack/pty"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
)

// It is not parallel, since it installs the tools image.
func TestBrowse(t *testing.T) {
	withTools(t, toolsImage)
	for name, c := range map[string]struct {
		driver *driver
		steps  func(*scene)
	}{
		"snapshot": {wrapped, browseSnapshot}, "kept": {wrapped, browseKeptAndUndo}, "terminal": {wrapped, browseOnTerminal},
		"killed": {wrapped, browseAndKill}, "cut": {wrapped, browseAndCut}, "block": {staging, browseDevice},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c.steps(newSwapScene(t, c.driver))
		})
	}
}

func (s *scene) browseCommand(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(s.t.Context(), "../../bin/kubectl-ordinal", slices.Concat([]string{"browse", "-n", s.namespace, "db-0"}, args)...)
	cmd.Env = append(os.Environ(), "KUBECONFIG="+admin.Kubeconfig)
	return cmd
}

// browse wants this exit status and exactly this output, and returns what went to standard error.
func (s *scene) browse(input string, status int, output string, args ...string) string {
	s.t.Helper()
	var stdout, stderr bytes.Buffer
	cmd := s.browseCommand(args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(input), &stdout, &stderr
	err := cmd.Run()
	s.t.Logf("$ kubectl ordinal browse db-0 %q\n%s", args, &stderr)
	if cmd.ProcessState.ExitCode() != status || stdout.String() != output {
		s.t.Fatalf("the browse ended with %v and the output %.300q, want the status %d and %.300q", err, &stdout, status, output)
	}
	return stderr.String()
}

// runWithNote runs set, writes a file that only its user can read, takes the snapshot "safe", and changes the file.
func (s *scene) runWithNote(set *appsv1.StatefulSet) volume {
	s.t.Helper()
	s.create(set)
	_, v := s.awaitWriting("db-0", "data-db-0")
	s.inMember("umask 077; printf 'early\\r\\n\\0\\377' >/data/note; chown 999 /data/note; sync")
	s.ordinal("snapshot", "db-0", "--name", "safe")
	s.inMember("printf late >/data/note")
	return v
}

const earlyNote = "early\r\n\x00\xff"

func (s *scene) inMember(script string) string {
	s.t.Helper()
	return s.kubectl("exec", "db-0", "--", "sh", "-c", script)
}

func (s *scene) awaitNoBrowse(volumes ...string) {
	s.t.Helper()
	eventually(s.t, "the browse has left nothing", func() error {
		if left := s.kubectl("get", "pods,pvc", "--selector", v1alpha1.BrowseLabel, "--output=name"); left != "" {
			return errors.New(left)
		}
		if ids := s.volumeIDs(); !slices.Equal(ids, volumes) {
			return fmt.Errorf("the namespace's volumes are %q, want %q", ids, volumes)
		}
		return nil
	})
}

func browseSnapshot(s *scene) {
	live := s.runWithNote(newSet(1, s.driver.name(), nil))
	s.browse("", 0, earlyNote, "--from", "safe", "--", "cat", "/data/note")
	large := strings.Repeat("0123456\n", 1<<20)
	s.browse(large, 0, large, "--from", "safe", "--", "cat")
	said := s.browse("touch /data/new || exit 7", 7, "", "--from", "latest")
	wantSaid(s.t, said, "Read-only file system")
	said = s.browse("", 1, "", "--from", "safe", "--image", "localhost/absent:lab", "--", "true")
	wantSaid(s.t, said, "cannot start", "localhost/absent:lab")
	s.awaitNoBrowse(live.id)
	if got := s.inMember("cat /data/note"); got != "late" {
		s.t.Errorf("the member's own file has %q", got)
	}
}

// The member has a user, a group and a subPath, and the namespace becomes restricted.
func browseKeptAndUndo(s *scene) {
	set := newSet(1, s.driver.name(), nil)
	spec := &set.Spec.Template.Spec
	spec.SecurityContext = &corev1.PodSecurityContext{
		RunAsUser: new(int64(999)), FSGroup: new(int64(70)), RunAsNonRoot: new(true),
		SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
	}
	app := &spec.Containers[0]
	app.SecurityContext = &corev1.SecurityContext{AllowPrivilegeEscalation: new(false), Capabilities: &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}}}
	app.VolumeMounts = append(app.VolumeMounts, corev1.VolumeMount{Name: "data", MountPath: "/conf", SubPath: "conf"})
	kubectl(s.t, "label", "namespace", s.namespace, "pod-security.kubernetes.io/enforce=restricted")
	old := s.runWithNote(set)
	s.inMember("echo x >/conf/a")
	s.ordinal("restore", "db-0", "--from", "safe")

	said := s.browse("", 3, "late999\n", "--from-volume", old.pv, "--", "sh", "-c", "cat /data/note; id -u; test -s /conf/a && ! rm /data/note && exit 3")
	wantSaid(s.t, said, "Read-only file system")
	s.ordinal("undo", "db-0")
	s.awaitRunning("db-0")
	if got := s.inMember("cat /data/note"); got != "late" || s.awaitVolume("data-db-0") != old {
		s.t.Errorf("after undo the file has %q, on %v", got, s.awaitVolume("data-db-0"))
	}
}

func browseDevice(s *scene) {
	set := newSet(1, s.driver.name(), nil)
	set.Spec.VolumeClaimTemplates[0].Spec.VolumeMode = new(corev1.PersistentVolumeBlock)
	app := &set.Spec.Template.Spec.Containers[0]
	app.Command, app.VolumeMounts, app.VolumeDevices = nil, nil, []corev1.VolumeDevice{{Name: "data", DevicePath: "/dev/xvda"}}
	s.create(set)
	s.awaitRunning("db-0")
	s.inMember("printf early | dd of=/dev/xvda conv=fsync")
	s.ordinal("snapshot", "db-0", "--name", "safe")
	const script = "! printf wrong | dd of=/dev/xvda conv=fsync && head -c 5 /dev/xvda"
	s.browse(script, 0, "early", "--from", "safe")
	old := s.awaitVolume("data-db-0")
	s.inMember("printf later | dd of=/dev/xvda conv=fsync")
	s.ordinal("restore", "db-0", "--from", "safe")
	s.browse(script, 0, "later", "--from-volume", old.pv)
}

// screen is all that a program has printed so far.
type screen struct {
	mu    sync.Mutex
	shown []byte
}

func (w *screen) Write(data []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.shown = append(w.shown, data...)
	return len(data), nil
}

func (w *screen) await(t testing.TB, text string) {
	t.Helper()
	eventually(t, "the screen shows "+text, func() error {
		w.mu.Lock()
		defer w.mu.Unlock()
		if !bytes.Contains(w.shown, []byte(text)) {
			return fmt.Errorf("it shows %q", w.shown)
		}
		return nil
	})
}

func browseOnTerminal(s *scene) {
	live := s.runWithNote(newSet(1, s.driver.name(), nil))
	cmd, shown := s.browseCommand("--from", "safe"), &screen{}
	window, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 30, Cols: 100})
	must(s.t, err)
	defer window.Close()
	go func() { _, _ = io.Copy(shown, window) }() // it ends with an error once the other side has closed
	typeIn := func(keys, answer string) {
		_, err := io.WriteString(window, keys)
		must(s.t, err)
		shown.await(s.t, answer)
	}
	shown.await(s.t, "/ #")
	typeIn("head -n 1 /data/note\r", "early")
	typeIn("while sleep 0.2; do stty size; done\r", "30 100")
	must(s.t, pty.Setsize(window, &pty.Winsize{Rows: 40, Cols: 120}))
	shown.await(s.t, "40 120")
	typeIn("\x03", "^C") // in raw mode it ends the loop, and not the plugin
	typeIn("echo $((6 * 7))th; exit 5\r", "42th")
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != 5 {
		s.t.Fatalf("the browse ended with %v, want the status 5", err)
	}
	s.awaitNoBrowse(live.id)
}

func browseAndKill(s *scene) {
	old := s.runWithNote(newSet(1, s.driver.name(), nil))
	s.ordinal("restore", "db-0", "--from", "safe")
	for source, want := range map[string]string{"--from=safe": "early", "--from-volume=" + old.pv: "late"} {
		cmd, shown := s.browseCommand(source, "--", "sh", "-c", "cat /data/note; sleep 3600"), &screen{}
		cmd.Stdout, cmd.Stderr = shown, shown
		must(s.t, cmd.Start())
		shown.await(s.t, "read-only.\n"+want)
		must(s.t, cmd.Process.Kill())
		_ = cmd.Wait() // it says that the plugin was killed
	}
	s.awaitNoBrowse(s.awaitVolume("data-db-0").id)
	s.ordinal("undo", "db-0")
	if got := s.awaitVolume("data-db-0"); got != old {
		s.t.Errorf("after undo the volume is %v, want %v", got, old)
	}
}

// A command that does not get to its end must never look like one that has succeeded.
func browseAndCut(s *scene) {
	live := s.runWithNote(newSet(1, s.driver.name(), nil))
	full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
	must(s.t, err)
	defer full.Close()
	for want, cut := range map[string]func(*exec.Cmd){
		"the command was cut short":  func(*exec.Cmd) { s.kubectl("delete", "pod", "--selector", v1alpha1.BrowseLabel) },
		"the browse was interrupted": func(cmd *exec.Cmd) { must(s.t, cmd.Process.Signal(os.Interrupt)) },
		"no space left":              nil,
	} {
		cmd, shown := s.browseCommand("--from", "safe", "--", "sh", "-c", "echo begun >&2; cat /data/note; sleep 3600"), &screen{}
		cmd.Stderr = shown
		if cut == nil {
			cmd.Stdout = full
		}
		must(s.t, cmd.Start())
		if cut != nil {
			shown.await(s.t, "begun")
			cut(cmd)
		}
		if err := cmd.Wait(); cmd.ProcessState.ExitCode() != 1 {
			s.t.Errorf("the browse ended with %v, want the status 1", err)
		}
		shown.await(s.t, want)
		if left := s.kubectl("get", "pods,pvc", "--selector", v1alpha1.BrowseLabel, "--output=name"); left != "" {
			s.t.Errorf("the plugin has ended before these went: %s", left)
		}
	}
	s.awaitNoBrowse(live.id)
}
