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

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
)

// scene is one test's namespace, on one driver.
type scene struct {
	t         *testing.T
	driver    *driver
	namespace string
	api       client.Client // confined to the namespace
}

// newScene installs the driver if need be. When the test has passed, its workloads are deleted, and
// their volumes and holds must go too. When it has failed, they are described and left for a look.
func newScene(t *testing.T, d *driver) *scene {
	t.Helper()
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "test-"}}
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
	volumes := s.volumeIDs()
	eventually(s.t, "the namespace's sets, pods and claims are gone", func() error {
		// Repeated, since a set that is being deleted can still make a pod or a claim.
		for _, kind := range []client.Object{&appsv1.StatefulSet{}, &corev1.Pod{}, &corev1.PersistentVolumeClaim{}} {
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
		var holds v1alpha1.VolumeHoldList
		must(s.t, api.List(ctx, &holds))
		for _, hold := range holds.Items {
			if slices.Contains(volumes, hold.Spec.VolumeID) {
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
		if pv.Spec.CSI != nil && pv.Spec.ClaimRef != nil && pv.Spec.ClaimRef.Namespace == s.namespace {
			ids = append(ids, pv.Spec.CSI.VolumeHandle)
		}
	}
	return ids
}

// awaitWarning waits until the named object has had a warning Event that contains text, this many times.
func (s *scene) awaitWarning(object, text string, times int32) {
	s.t.Helper()
	eventually(s.t, fmt.Sprintf("%s has a warning about %q", object, text), func() error {
		var events corev1.EventList
		must(s.t, s.api.List(s.t.Context(), &events, client.MatchingFields{"involvedObject.name": object, "type": corev1.EventTypeWarning}))
		var messages []string
		for _, event := range events.Items {
			if strings.Contains(event.Message, text) && max(event.Count, 1) >= times {
				return nil
			}
			messages = append(messages, event.Message)
		}
		return fmt.Errorf("its warnings are %q", messages)
	})
}

func (s *scene) describe() {
	for _, args := range [][]string{
		{"get", "--namespace", s.namespace, "--output=wide", "statefulsets,pods,persistentvolumeclaims,volumesnapshots"},
		{"events", "--namespace", s.namespace},
		{"get", "--output=wide", "csi-ordinal,volumeattachments"},
		{"get", "--namespace", s.driver.namespace(), "--output=wide", "pods"},
		{"logs", "--namespace", s.driver.namespace(), "--selector=app.kubernetes.io/name", "--all-containers", "--prefix", "--ignore-errors", "--tail=15"},
	} {
		out, err := admin.Kubectl(args...)
		if err != nil {
			out += err.Error()
		}
		s.t.Logf("kubectl %s\n%s", strings.Join(args, " "), out)
	}
}
