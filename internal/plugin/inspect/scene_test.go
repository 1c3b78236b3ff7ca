//go:build api

package inspect_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/creack/pty"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/cli"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/remedies"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

// A scene is a world, and a user whose kubeconfig names its namespace.
type scene struct {
	*fakenode.World
	t          *testing.T
	cluster    *fakenode.Cluster
	kubeconfig string
}

func newScene(t *testing.T, driver fakenode.Driver) scene {
	t.Helper()
	t.Parallel()
	rig.OK(t, install())
	return sceneOn(t, shared, driver)
}

func sceneOn(t *testing.T, cluster *fakenode.Cluster, driver fakenode.Driver) scene {
	t.Helper()
	return scene{World: cluster.NewWorld(t, driver), t: t, cluster: cluster}.with(cluster.Kubeconfig)
}

func (s scene) with(kubeconfig string) scene {
	s.t.Helper()
	config := rig.Must(clientcmd.LoadFromFile(kubeconfig))(s.t)
	config.Contexts[config.CurrentContext].Namespace = s.Namespace
	s.kubeconfig = filepath.Join(s.t.TempDir(), "kubeconfig")
	rig.OK(s.t, clientcmd.WriteToFile(*config, s.kubeconfig))
	return s
}

// tenant is a user who can read the namespace, and nothing else.
func (s scene) tenant() scene {
	s.t.Helper()
	meta := metav1.ObjectMeta{Namespace: s.Namespace, Name: "tenant"}
	s.Create(&corev1.ServiceAccount{ObjectMeta: meta})
	s.kubectl("create", "role", "tenant", "--verb=get,list", "--resource=pods,pvc,events,statefulsets")
	s.kubectl("create", "rolebinding", "tenant", "--role=tenant", "--serviceaccount="+s.Namespace+":"+meta.Name)
	return s.with(rig.Must(s.cluster.Account(s.Namespace, meta.Name))(s.t).Kubeconfig)
}

// as is a user who has these cluster roles.
func (s scene) as(name string, roles ...string) scene {
	s.t.Helper()
	s.Create(&corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace, Name: name}})
	for _, role := range roles {
		s.kubectl("create", "clusterrolebinding", s.Namespace+name+role, "--clusterrole="+role, "--serviceaccount="+s.Namespace+":"+name)
	}
	return s.with(rig.Must(s.cluster.Account(s.Namespace, name))(s.t).Kubeconfig)
}

func (s scene) kubectl(args ...string) string {
	s.t.Helper()
	return rig.Must(s.cluster.Kubectl(append([]string{"-n", s.Namespace}, args...)...))(s.t)
}

// An outcome is what a command printed.
type outcome struct {
	t              *testing.T
	stdout, stderr string
	status         int
}

// ordinal runs the plugin, and holds its output to the terminal's rules.
func (s scene) ordinal(args ...string) outcome {
	s.t.Helper()
	return s.ordinalOn(strings.NewReader("y\n"), io.Discard, args...)
}

// asked runs the plugin on a terminal. Once it has asked, answer says what is typed.
func (s scene) asked(answer func() string, args ...string) outcome {
	s.t.Helper()
	keyboard, tty, err := pty.Open()
	rig.OK(s.t, err)
	defer func() { _, _ = keyboard.Close(), tty.Close() }()
	return s.ordinalOn(tty, onQuestion(func() { rig.Must(io.WriteString(keyboard, answer()))(s.t) }), args...)
}

type onQuestion func()

func (f onQuestion) Write(shown []byte) (int, error) {
	if strings.HasSuffix(string(shown), "[y/N] ") {
		f()
	}
	return len(shown), nil
}

func (s scene) ordinalOn(in io.Reader, watcher io.Writer, args ...string) outcome {
	s.t.Helper()
	var stdout, stderr strings.Builder
	streams := genericiooptions.IOStreams{In: in, Out: &stdout, ErrOut: io.MultiWriter(&stderr, watcher)}
	status := cli.Run(s.t.Context(), append([]string{"kubectl-ordinal", "--kubeconfig", s.kubeconfig, "--cache-dir", filepath.Dir(s.kubeconfig)}, args...), streams)
	for line := range strings.SplitSeq(stdout.String()+strings.ReplaceAll(stderr.String(), "[y/N] ", "[y/N]\n"), "\n") {
		if strings.ContainsFunc(line, func(r rune) bool { return !unicode.IsPrint(r) }) {
			s.t.Errorf("unfit for a terminal: %q", line)
		}
	}
	if args[0] == "explain" && status == 0 && causeIn(stdout.String()) != "" {
		remedies.Saw(s.t, stdout.String())
		noteCauses(stdout.String())
	}
	return outcome{s.t, stdout.String(), stderr.String(), status}
}

// lacks is nil if the output has each phrase, however it is spaced. One that starts with ! must not be there.
func (o outcome) lacks(status int, phrases ...string) error {
	if o.status != status {
		return fmt.Errorf("status %d, want %d:\n%s%s", o.status, status, o.stdout, o.stderr)
	}
	prose := strings.Join(strings.Fields(o.stdout+o.stderr), " ")
	for _, phrase := range phrases {
		if bare, negated := strings.CutPrefix(phrase, "!"); strings.Contains(prose, bare) == negated {
			return fmt.Errorf("want %q in:\n%s%s", phrase, o.stdout, o.stderr)
		}
	}
	return nil
}

func (o outcome) ends(status int, phrases ...string) outcome {
	o.t.Helper()
	rig.OK(o.t, o.lacks(status, phrases...))
	o.t.Log("\n" + o.stdout + o.stderr)
	return o
}

func (o outcome) says(phrases ...string) outcome  { o.t.Helper(); return o.ends(0, phrases...) }
func (o outcome) fails(phrases ...string) outcome { o.t.Helper(); return o.ends(1, phrases...) }

// await runs a command line until it succeeds with these phrases.
func (s scene) await(line string, phrases ...string) (got outcome) {
	s.t.Helper()
	var last error
	if wait.PollUntilContextTimeout(s.t.Context(), 500*time.Millisecond, 2*time.Minute, true, func(context.Context) (bool, error) {
		got = s.ordinal(strings.Fields(line)...)
		last = got.lacks(0, phrases...)
		return last == nil, nil
	}) != nil {
		s.t.Fatal(last)
	}
	return got.says()
}

// items decodes what a verb prints for -o json.
func items[T any](s scene, args ...string) []T {
	s.t.Helper()
	got := s.ordinal(append(args, "-o", "json")...)
	rig.OK(s.t, got.lacks(0, `"format": 1`))
	var doc struct{ Items []T }
	rig.OK(s.t, json.Unmarshal([]byte(got.stdout), &doc))
	return doc.Items
}

// agreeing is a user who says yes when asked.
const agreeing = `kubectl() {
  case "$1 $2" in
    "ordinal move" | "ordinal restore" | "ordinal undo" | "ordinal purge" | "ordinal use-populator") command kubectl "$@" --yes ;;
    *) command kubectl "$@" ;;
  esac
}
`

// paste runs script in a shell that has the plugin.
func (s scene) paste(script string, env ...string) outcome {
	s.t.Helper()
	bin := s.t.TempDir()
	rig.OK(s.t, os.Symlink(rig.Must(os.Executable())(s.t), filepath.Join(bin, "kubectl-ordinal")))
	cmd := exec.CommandContext(s.t.Context(), "bash", "-euo", "pipefail", "-c", agreeing+script)
	cmd.Env = slices.Concat(os.Environ(), env, []string{"PATH=" + bin + ":" + os.Getenv("PATH"), "KUBECONFIG=" + s.kubeconfig, "KUBECACHEDIR=" + filepath.Dir(s.kubeconfig)})
	var stdout, stderr strings.Builder
	cmd.Dir, cmd.Stdout, cmd.Stderr = bin, &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		s.t.Fatal(err)
	}
	return outcome{s.t, stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// follow pastes each command whose sentence matches pattern, a regular expression.
func (s scene) follow(printed outcome, pattern string) {
	s.t.Helper()
	steps := sift.Only(remedies.Steps(printed.stdout), func(step remedies.Step) bool { return regexp.MustCompile(pattern).MatchString(step.LeadIn) })
	if len(steps) == 0 {
		s.t.Fatalf("no command under %s in:\n%s", pattern, printed.stdout)
	}
	for _, step := range steps {
		s.paste(step.Command).says()
		symptom := ""
		if cause := causeIn(step.Heading); cause != "" {
			remedies.Ran(s.t, step, ": "+cause+"\n")
			symptom = step.LeadIn
		}
		remedies.Ran(s.t, step, symptom)
	}
}

// guide returns a function that runs a case's next block of commands. The test fails unless it runs them all.
// A block that has one of the phrases in without is left out.
func (s scene) guide(name string, without ...string) func(env ...string) outcome {
	s.t.Helper()
	blocks := regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllSubmatch(rig.Must(os.ReadFile("../../../docs/cases/"+name+".md"))(s.t), -1)
	for _, phrase := range without {
		blocks = slices.DeleteFunc(blocks, func(block [][]byte) bool { return strings.Contains(string(block[1]), phrase) })
	}
	s.t.Cleanup(func() {
		if len(blocks) > 0 && !s.t.Failed() {
			s.t.Errorf("the guide's commands were not all run: %s", blocks[0][1])
		}
	})
	return func(env ...string) outcome {
		s.t.Helper()
		script := string(blocks[0][1])
		blocks = blocks[1:]
		return s.paste(script, env...)
	}
}

// static is a PV made by hand, and reserved for a claim's name.
func (s scene) static(claim string, source corev1.PersistentVolumeSource, mode corev1.PersistentVolumeAccessMode) *corev1.PersistentVolume {
	s.t.Helper()
	pv := rig.PV(s.Namespace+"-"+claim, "", "", rig.Claim(s.Namespace, claim), mode)
	pv.Spec.PersistentVolumeSource, pv.Spec.ClaimRef.UID, pv.Spec.StorageClassName = source, "", s.Namespace
	s.Create(pv)
	return pv
}

// borrower is a pod beside the set's, on a node of its own choice, that uses claim.
func (s scene) borrower(name, claim, node string) *corev1.Pod {
	s.t.Helper()
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace, Name: name}, Spec: rig.Set("", "", nil).Spec.Template.Spec}
	pod.Spec.NodeName = node
	mountByName(&pod.Spec, claim)
	s.Create(pod)
	return pod
}

// placed returns a pod once it has a node.
func (s scene) placed(name string) *corev1.Pod {
	s.t.Helper()
	pod := &corev1.Pod{}
	rig.Eventually(s.t, func() error { return errors.Join(s.Get(name, pod), rig.Is("scheduled", pod.Spec.NodeName != "", true)) })
	return pod
}

// elsewhere is another of the world's nodes.
func (s scene) elsewhere(node string) string {
	if node == s.Node("a") {
		return s.Node("b")
	}
	return s.Node("a")
}

// silence makes a node look as it does once its kubelet no longer reports.
func (s scene) silence(name string) {
	s.t.Helper()
	s.kubectl("patch", "node", name, "--subresource=status", "-p", `{"status":{"conditions":[{"type":"Ready","status":"Unknown"}]}}`)
}
