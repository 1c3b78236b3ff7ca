//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
)

// sceneLabel is on each scene's namespace.
const sceneLabel = "test.csi-ordinal.io/scene"

// scene is one test's namespace, on one driver.
type scene struct {
	t         testing.TB
	driver    *driver
	namespace string
	api       client.Client // confined to the namespace
}

// newScene installs the driver if need be. When the test has passed, its workloads are deleted, and
// their volumes and holds must go too. When it has failed, they are described and left for a look.
func newScene(t testing.TB, d *driver) *scene {
	t.Helper()
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "test-", Labels: map[string]string{sceneLabel: d.ID}}}
	must(t, api.Create(t.Context(), namespace))
	s := &scene{t: t, driver: d, namespace: namespace.Name, api: client.NewNamespacedClient(api, namespace.Name)}
	t.Cleanup(func() {
		if t.Failed() {
			s.describe()
		}
	})
	t.Cleanup(func() {
		if !t.Failed() {
			s.deleteWorkloads()
			must(t, api.Delete(context.Background(), namespace))
		}
	})
	must(t, d.install())
	eventually(t, "pods can be created", func() error { return s.get("default", &corev1.ServiceAccount{}) })
	return s
}

func (s *scene) get(name string, into client.Object) error {
	return s.api.Get(context.Background(), client.ObjectKey{Name: name}, into)
}

func (s *scene) create(objects ...client.Object) {
	s.t.Helper()
	for _, object := range objects {
		must(s.t, s.api.Create(s.t.Context(), object))
	}
}

func (s *scene) kubectl(args ...string) string {
	s.t.Helper()
	return kubectl(s.t, append([]string{"--namespace", s.namespace}, args...)...)
}

// delete removes objects such as "pod/a", and waits until they are gone.
func (s *scene) delete(objects ...string) {
	s.t.Helper()
	s.kubectl(append([]string{"delete", "--timeout", patience.String()}, objects...)...)
}

// deleteWorkloads removes sets, pods and claims, and waits until their volumes and holds are gone.
func (s *scene) deleteWorkloads() {
	s.t.Helper()
	ctx := context.Background()
	ids := s.volumeIDs()
	eventually(s.t, "the namespace's sets, pods and claims are gone", func() error {
		// Repeated, since a set that is being deleted can still make a pod or a claim.
		for _, kind := range []client.Object{&appsv1.StatefulSet{}, &appsv1.Deployment{}, &corev1.Pod{}, &corev1.PersistentVolumeClaim{}} {
			must(s.t, s.api.DeleteAllOf(ctx, kind))
		}
		var claims corev1.PersistentVolumeClaimList
		must(s.t, s.api.List(ctx, &claims))
		if left := len(claims.Items) + len(s.volumeIDs()); left > 0 {
			return fmt.Errorf("%d claims and PVs are left", left)
		}
		return nil
	})
	eventually(s.t, "no deleted volume is held", func() error {
		for _, hold := range s.holds() {
			if slices.Contains(ids, hold.Spec.VolumeID) {
				return fmt.Errorf("hold %s is left: %+v", hold.Name, hold.Spec)
			}
		}
		return nil
	})
}

// volumeIDs lists the CSI volumes whose PVs name a claim in the namespace.
func (s *scene) volumeIDs() []string {
	s.t.Helper()
	var pvs corev1.PersistentVolumeList
	must(s.t, api.List(context.Background(), &pvs))
	var ids []string
	for _, pv := range pvs.Items {
		servedByCSI := pv.Spec.CSI != nil || volumes.Migrated(&pv) != nil
		if servedByCSI && pv.Spec.ClaimRef != nil && pv.Spec.ClaimRef.Namespace == s.namespace {
			ids = append(ids, volumes.HeldUnder(&pv).ID)
		}
	}
	return ids
}

func (s *scene) describe() {
	for _, args := range [][]string{
		{"get", "--namespace", s.namespace, "--output=wide", "statefulsets,pods,persistentvolumeclaims,volumesnapshots"},
		{"events", "--namespace", s.namespace},
		{"get", "--output=wide", "csi-ordinal,volumeattachments"},
		{"get", "--namespace", s.driver.namespace(), "--output=wide", "pods"},
		{"logs", "--namespace", s.driver.namespace(), "--selector=app.kubernetes.io/name", "--all-containers", "--prefix", "--ignore-errors", "--tail=15"},
		{"logs", "--namespace", productNamespace, "--selector=app.kubernetes.io/name", "--prefix", "--ignore-errors", "--tail=15"},
	} {
		out, err := admin.Kubectl(args...)
		if err != nil {
			out += err.Error()
		}
		s.t.Logf("kubectl %s\n%s", strings.Join(args, " "), out)
	}
	s.t.Logf("whole logs, also of pods that are gone, are in %s", labFile("pod-logs"))
}

// onEach runs the same steps on several drivers at once.
func onEach(t *testing.T, drivers []*driver, steps func(*testing.T, *driver)) {
	for _, d := range drivers {
		t.Run(d.ID, func(t *testing.T) {
			t.Parallel()
			steps(t, d)
		})
	}
}
