//go:build api && full

package browse

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/browsing"
	"github.com/csi-ordinal/csi-ordinal/internal/model/retention"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/browse"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/cli"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/session"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/testcluster"
	"github.com/csi-ordinal/csi-ordinal/sanity/internal/stage"
)

var (
	shared     *stage.Cluster
	eventually = fakenode.Eventually
)

func TestMain(m *testing.M) {
	code, err := runTests(m)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
	}
	os.Exit(code)
}

func runTests(m *testing.M) (code int, err error) {
	// These tests mostly wait, so more of them run at once than there are cores.
	if err := flag.Set("test.parallel", "8"); err != nil {
		return 1, err
	}
	if shared, err = stage.Start(stage.Options{Deploy: "../../deploy"}); err != nil {
		return 1, err
	}
	defer shared.Stop()
	stop, err := shared.StartController("--leader-election", "--leader-election-lease-duration=2m", "--leader-election-renew-deadline=100s")
	if err != nil {
		return 1, err
	}
	defer stop()
	return m.Run(), nil
}

// A scene has the set db with one member, and a tenant who has rights in its namespace only.
type scene struct {
	*stage.Scene
	t      *testing.T
	tenant *testcluster.Client
}

// newScene does not create the set, so that the test can change it first.
func newScene(t *testing.T, driver fakenode.Driver) *scene {
	t.Helper()
	s := &scene{Scene: shared.NewScene(t, driver, 1), t: t}
	s.Create(&corev1.ServiceAccount{ObjectMeta: s.Meta("tenant")})
	for _, role := range []string{"edit", "ordinal-viewer", "ordinal-operator"} {
		s.Create(&rbacv1.RoleBinding{
			ObjectMeta: s.Meta(role), RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: role},
			Subjects: []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: s.Namespace, Name: "tenant"}},
		})
	}
	s.tenant = rig.Must(shared.Account(s.Namespace, "tenant"))(t)
	api := s.connect(s.tenant).API
	eventually(t, func() error {
		pod := &corev1.Pod{ObjectMeta: s.Meta("trial"), Spec: s.DB.Spec.Template.Spec}
		pod.Spec.Containers = []corev1.Container{{Name: "app", Image: "app"}}
		return errors.Join(api.Create(t.Context(), pod, client.DryRunAll), api.List(t.Context(), &v1alpha1.VolumeSwapList{}, client.InNamespace(s.Namespace)))
	})
	return s
}

func (s *scene) connect(user *testcluster.Client) *session.Session {
	s.t.Helper()
	streams := genericiooptions.IOStreams{Out: io.Discard, ErrOut: io.Discard}
	return rig.Must(session.Connect(user.Config, session.Invocation{IOStreams: streams, Namespace: s.Namespace}))(s.t)
}

// ordinal runs the plugin as the administrator.
func (s *scene) ordinal(args ...string) (status int, stdout, stderr string) {
	var out, errOut bytes.Buffer
	argv := slices.Concat([]string{"kubectl-ordinal", "--kubeconfig", shared.Kubeconfig, "-n", s.Namespace}, args)
	status = cli.Run(s.t.Context(), argv, genericiooptions.IOStreams{In: strings.NewReader(""), Out: &out, ErrOut: &errOut})
	return status, out.String(), errOut.String()
}

func (s *scene) mustOrdinal(args ...string) string {
	s.t.Helper()
	status, stdout, stderr := s.ordinal(args...)
	if status != 0 {
		s.t.Fatalf("%q has the status %d:\n%s%s", args, status, stdout, stderr)
	}
	return stdout
}

func fromSnapshot(name string) browse.Options {
	o := browse.Defaults()
	o.From, o.Image, o.Patience, o.Timeout = name, "shell", 4*time.Minute, 5*time.Minute
	return o
}

func fromVolume(values ...string) browse.Options {
	o := fromSnapshot("")
	o.FromVolumes = values
	return o
}

// A visit is a browse of the tenant's.
type visit struct {
	*browse.Browse
	s       *scene
	silence func()
}

func (s *scene) create(target string, o browse.Options) visit {
	s.t.Helper()
	ctx, silence := context.WithCancel(s.t.Context())
	return visit{rig.Must(browse.Create(ctx, s.connect(s.tenant), target, o))(s.t), s, silence}
}

func (s *scene) start(target string, o browse.Options) visit {
	s.t.Helper()
	v := s.create(target, o)
	rig.OK(s.t, v.AwaitStart(s.t.Context()))
	return v
}

func (v visit) end() { v.Close(v.s.t.Context()) }

// kill stops the plugin where it is. It also shortens the lease, which has to be long while a busy machine is to renew it.
func (v visit) kill() {
	v.s.t.Helper()
	v.silence()
	pod := &corev1.Pod{ObjectMeta: v.s.Meta(v.Pod.Name)}
	eventually(v.s.t, func() error {
		rig.OK(v.s.t, v.s.Get(pod.Name, pod))
		request := rig.Must(browsing.ReadRequest(pod))(v.s.t)
		request.LeaseSeconds = 1
		request.Write(pod)
		return v.s.API.Update(v.s.t.Context(), pod)
	})
}

func (v visit) failsWith(text string) {
	v.s.t.Helper()
	if err := v.AwaitStart(v.s.t.Context()); err == nil || !strings.Contains(err.Error(), text) {
		v.s.t.Fatalf("the start ended with %v, want %q", err, text)
	}
	v.end()
}

// at is the backend's volume that the pod has at path, which must be read-only.
func (v visit) at(path string) fakenode.Disk {
	v.s.t.Helper()
	for _, mount := range v.Pod.Spec.Containers[0].VolumeMounts {
		for _, volume := range v.Pod.Spec.Volumes {
			if source := volume.PersistentVolumeClaim; mount.MountPath == path && volume.Name == mount.Name && mount.ReadOnly {
				rig.OK(v.s.t, rig.Is("read-only at the claim", source.ReadOnly, browsing.ParseClaim(source.ClaimName).Role == browsing.Loan))
				return v.s.Volume(source.ClaimName)
			}
		}
	}
	v.s.t.Fatalf("the pod has nothing read-only at %s: %+v", path, v.Pod.Spec)
	return fakenode.Disk{}
}

func (v visit) has(path string, want []fakenode.Write) {
	v.s.t.Helper()
	if got := v.at(path).Writes; len(want) == 0 || !slices.Equal(got, want) {
		v.s.t.Fatalf("%s has %d writes, want these %d: %v", path, len(got), len(want), want)
	}
}

func (s *scene) volumeIDs() []string { return slices.Sorted(maps.Keys(s.Volumes())) }

// awaitTidy waits until nothing of a browse is left, and the backend has exactly these volumes.
func (s *scene) awaitTidy(ids []string) {
	s.t.Helper()
	eventually(s.t, func() error {
		var pods corev1.PodList
		var claims corev1.PersistentVolumeClaimList
		s.List(&pods, client.HasLabels{v1alpha1.BrowseLabel})
		s.List(&claims, client.HasLabels{v1alpha1.BrowseLabel})
		pointing := slices.ContainsFunc(s.pvs(), func(pv corev1.PersistentVolume) bool { return browsing.ClaimOf(&pv).Pod != "" })
		return errors.Join(rig.Is("pods", len(pods.Items), 0), rig.Is("claims", len(claims.Items), 0),
			rig.Is("whether a PV points at a browse", pointing, false), rig.Is("volumes", fmt.Sprint(s.volumeIDs()), fmt.Sprint(ids)))
	})
}

func (s *scene) pvs() []corev1.PersistentVolume {
	s.t.Helper()
	var all corev1.PersistentVolumeList
	rig.OK(s.t, s.API.List(s.t.Context(), &all))
	return slices.DeleteFunc(all.Items, func(pv corev1.PersistentVolume) bool { return pv.Spec.CSI.Driver != s.Driver })
}

// awaitNote waits until a PV and its note are as wanted.
func (s *scene) awaitNote(name, what string, wanted func(*corev1.PersistentVolume, *retention.Note) bool) (pv *corev1.PersistentVolume, note *retention.Note) {
	s.t.Helper()
	eventually(s.t, func() error {
		pv = &corev1.PersistentVolume{}
		rig.OK(s.t, s.Get(name, pv))
		note = rig.Must(retention.Read(pv))(s.t)
		return rig.Is("whether the PV is "+what, note != nil && wanted(pv, note), true)
	})
	return pv, note
}

func (s *scene) awaitKept(name string) (*corev1.PersistentVolume, *retention.Note) {
	s.t.Helper()
	return s.awaitNote(name, "at its tombstone", func(pv *corev1.PersistentVolume, note *retention.Note) bool {
		return pv.Spec.ClaimRef.UID == pv.UID && pv.Status.Phase == corev1.VolumeReleased && note.Swap == nil
	})
}

// keepByScalingDown runs db, and returns the PV that is kept once its member and claim have gone.
func (s *scene) keepByScalingDown() *corev1.PersistentVolume {
	s.t.Helper()
	s.DB.Annotations = map[string]string{v1alpha1.KeepForAnnotation: "1h", v1alpha1.ReuseAnnotation: "true"}
	s.Run(s.DB)
	claim, pv := s.Bound("data-db-0")
	s.awaitNote(pv.Name, "protected", func(_ *corev1.PersistentVolume, note *retention.Note) bool { return note.For != "" })
	s.Scale(0)
	s.AwaitGone("db-0", &corev1.Pod{})
	s.Delete(claim)
	pv, _ = s.awaitKept(pv.Name)
	return pv
}

func (s *scene) changeNamespace(edit func(*corev1.Namespace)) {
	s.t.Helper()
	namespace := &corev1.Namespace{}
	namespace.Name = s.Namespace
	s.Change(namespace, func() { edit(namespace) })
}
