//go:build api

package operate_test

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"unicode"

	"github.com/google/go-cmp/cmp"
	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/cli"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/remedies"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

// A scene is a world with the set db running in it, and a user of the plugin.
type scene struct {
	*fakenode.World
	t          *testing.T
	cluster    *fakenode.Cluster
	kubeconfig string
}

func newScene(t *testing.T, replicas int32, templates ...string) scene {
	t.Helper()
	return sceneOn(t, shared, fakenode.Driver{}, replicas, templates...)
}

func sceneOn(t *testing.T, cluster *fakenode.Cluster, driver fakenode.Driver, replicas int32, templates ...string) scene {
	t.Helper()
	s := scene{cluster.NewWorld(t, driver), t, cluster, cluster.Kubeconfig}
	s.Run(s.Set("db", replicas, templates...))
	return s
}

// screen is output that can be read while it is written.
type screen struct {
	mu   sync.Mutex
	text strings.Builder
}

func (s *screen) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.Write(p)
}

func (s *screen) String() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.String()
}

// A call is one run of the plugin.
type call struct {
	t              *testing.T
	stdout, stderr screen
	status         int
	done           chan struct{}
	// step is set if an earlier call printed this one.
	step *remedies.Step
}

func (s scene) newCall() *call { return &call{t: s.t, done: make(chan struct{})} }

func (s scene) argv(args []string) []string {
	return append([]string{"kubectl-ordinal", args[0], "--kubeconfig", s.kubeconfig, "-n", s.Namespace}, args[1:]...)
}

// ordinal starts the plugin, with no terminal and "y" waiting on standard input.
func (s scene) ordinal(args ...string) *call {
	c := s.newCall()
	go c.run(s.argv(args), strings.NewReader("y\n"), &c.stdout, &c.stderr)
	return c
}

func (c *call) run(argv []string, in io.Reader, out, errOut io.Writer) {
	defer close(c.done)
	c.status = cli.Run(c.t.Context(), argv, genericiooptions.IOStreams{In: in, Out: out, ErrOut: errOut})
}

// shell starts a command line in a process of its own, with the plugin on its PATH.
func (s scene) shell(line string) (*call, *os.Process) {
	s.t.Helper()
	c, bin := s.newCall(), s.t.TempDir()
	rig.OK(s.t, os.Symlink(rig.Must(os.Executable())(s.t), filepath.Join(bin, "kubectl-ordinal")))
	cmd := exec.CommandContext(s.t.Context(), "sh", "-c", "exec "+line)
	cmd.Env = append(os.Environ(), "PATH="+bin+":"+os.Getenv("PATH"), "KUBECONFIG="+s.kubeconfig, "KUBECACHEDIR="+bin)
	cmd.Stdout, cmd.Stderr = &c.stdout, &c.stderr
	rig.OK(s.t, cmd.Start())
	go func() {
		defer close(c.done)
		_ = cmd.Wait() // the status says it all
		c.status = cmd.ProcessState.ExitCode()
	}()
	return c, cmd.Process
}

// paste runs the last command that c suggested.
func (s scene) paste(c *call, more string) *call { s.t.Helper(); return s.pasteAfter(c, "", more) }

// pasteAfter runs the last command whose sentence has phrase.
func (s scene) pasteAfter(c *call, phrase, more string) *call {
	s.t.Helper()
	all := sift.Only(remedies.Steps(c.output()), func(step remedies.Step) bool { return strings.Contains(step.LeadIn, phrase) })
	if len(all) == 0 {
		s.t.Fatalf("no command in:\n%s", c.output())
	}
	pasted, _ := s.shell(all[len(all)-1].Command + " " + more)
	pasted.step = &all[len(all)-1]
	return pasted
}

func (c *call) output() string { return c.stdout.String() + c.stderr.String() }

func (c *call) says(phrase string) bool { return strings.Contains(c.output(), phrase) }

func (c *call) ended() bool {
	select {
	case <-c.done:
		return true
	default:
		return false
	}
}

// shows waits for phrase while the plugin runs.
func (c *call) shows(phrase string) *call {
	c.t.Helper()
	rig.Eventually(c.t, func() error {
		ended, has := c.ended(), c.says(phrase)
		if ended && !has {
			c.t.Fatalf("ended without %q:\n%s", phrase, c.output())
		}
		return rig.Is(phrase+" in "+c.output(), has, true)
	})
	return c
}

// ends waits for the plugin, and wants these phrases from it. One that starts with ! must not be there.
func (c *call) ends(status int, phrases ...string) *call {
	c.t.Helper()
	rig.Eventually(c.t, func() error { return rig.Is("ended after "+c.output(), c.ended(), true) })
	if c.status != status {
		c.t.Fatalf("status %d, want %d:\n%s", c.status, status, c.output())
	}
	if c.step != nil && status == 0 {
		remedies.Ran(c.t, *c.step, "")
	}
	if strings.ContainsFunc(c.output(), func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }) {
		c.t.Errorf("not plain lines: %q", c.output())
	}
	for _, phrase := range phrases {
		if bare, negated := strings.CutPrefix(phrase, "!"); c.says(bare) == negated {
			c.t.Errorf("want %q in:\n%s", phrase, c.output())
		}
	}
	return c
}

func (c *call) succeeds(phrases ...string) *call { c.t.Helper(); return c.ends(0, phrases...) }

func (c *call) fails(phrases ...string) *call { c.t.Helper(); return c.ends(1, phrases...) }

func (s scene) kubectl(args ...string) string {
	s.t.Helper()
	return rig.Must(s.cluster.Kubectl(append([]string{"-n", s.Namespace}, args...)...))(s.t)
}

// as returns the scene for a user who has these verbs on these resources in the namespace, given as pairs, and no more.
func (s scene) as(name string, rights ...string) scene {
	s.t.Helper()
	s.kubectl("create", "serviceaccount", name)
	for pair := range slices.Chunk(rights, 2) {
		role := name + "-" + strings.ReplaceAll(pair[0], ",", "-")
		s.kubectl("create", "role", role, "--verb="+pair[0], "--resource="+pair[1])
		s.kubectl("create", "rolebinding", role, "--role="+role, "--serviceaccount="+s.Namespace+":"+name)
	}
	s.kubeconfig = rig.Must(s.cluster.Account(s.Namespace, name))(s.t).Kubeconfig
	return s
}

func (s scene) swaps() []v1alpha1.VolumeSwap {
	s.t.Helper()
	var list v1alpha1.VolumeSwapList
	rig.OK(s.t, s.API.List(s.t.Context(), &list, client.InNamespace(s.Namespace)))
	return list.Items
}

func (s scene) onlySwap() v1alpha1.VolumeSwap {
	s.t.Helper()
	all := s.swaps()
	rig.OK(s.t, rig.Is("swaps", len(all), 1))
	return all[0]
}

func (s scene) awaitDone() v1alpha1.VolumeSwap {
	s.t.Helper()
	rig.Eventually(s.t, func() error { return rig.Is("step", s.onlySwap().Status.Step, v1alpha1.StepDone) })
	return s.onlySwap()
}

// parts returns the VolumeSnapshots that are not being deleted.
func (s scene) parts() []snapshotv1.VolumeSnapshot {
	s.t.Helper()
	var list snapshotv1.VolumeSnapshotList
	rig.OK(s.t, s.API.List(s.t.Context(), &list, client.InNamespace(s.Namespace)))
	return slices.DeleteFunc(list.Items, func(v snapshotv1.VolumeSnapshot) bool { return v.DeletionTimestamp != nil })
}

func (s scene) snapshotNames() []string {
	s.t.Helper()
	var all []string
	for _, v := range s.parts() {
		all = append(all, v.Labels[v1alpha1.SnapshotLabel])
	}
	return slices.Compact(slices.Sorted(slices.Values(all)))
}

func (s scene) pv(claim string) string {
	s.t.Helper()
	_, pv := s.Bound(claim)
	return pv.Name
}

// otherZone is one that claim's volume is not in.
func (s scene) otherZone(claim string) string {
	s.t.Helper()
	return map[string]string{"a": "b", "b": "c", "c": "a"}[s.Volume(claim).Zone]
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}
