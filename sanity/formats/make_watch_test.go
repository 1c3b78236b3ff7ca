//go:build api && full

package formats

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	apiwatch "k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

// states is every state of the objects that csi-ordinal writes.
type states struct {
	t   *testing.T
	mu  sync.Mutex
	all []*unstructured.Unstructured
}

func watch(t *testing.T, api client.WithWatch) *states {
	s, ours := &states{t: t}, schema.GroupVersion{Group: v1alpha1.Group, Version: "v1alpha1"}
	for _, kind := range []schema.GroupVersionKind{
		ours.WithKind("VolumeRecordList"), ours.WithKind("VolumeHoldList"), ours.WithKind("VolumeSwapList"), ours.WithKind("VolumeRolloutList"),
		corev1.SchemeGroupVersion.WithKind("PersistentVolumeList"),
	} {
		list := &unstructured.UnstructuredList{}
		list.SetGroupVersionKind(kind)
		// The API server ends watches on a kind whose CRD is new, so each is begun again, from whatever it has.
		go wait.UntilWithContext(t.Context(), func(ctx context.Context) {
			if watcher, err := api.Watch(ctx, list, &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: "0"}}); err == nil {
				s.gather(watcher.ResultChan())
			}
		}, 50*time.Millisecond)
	}
	return s
}

func (s *states) gather(events <-chan apiwatch.Event) {
	for event := range events {
		if object, ok := event.Object.(*unstructured.Unstructured); ok && event.Type != apiwatch.Error {
			object.SetManagedFields(nil)
			s.mu.Lock()
			s.all = append(s.all, object)
			s.mu.Unlock()
		}
	}
}

// choose waits for the last writes. It returns those, and a few other states that have every trait between them.
func (s *states) choose(last []client.Object) (chosen [][]byte) {
	for _, object := range last {
		rig.Eventually(s.t, func() error {
			s.mu.Lock()
			defer s.mu.Unlock()
			i := slices.IndexFunc(s.all, func(o *unstructured.Unstructured) bool {
				return o.GetUID() == object.GetUID() && o.GetResourceVersion() == object.GetResourceVersion()
			})
			if i >= 0 {
				chosen = append(chosen, rig.Must(s.all[i].MarshalJSON())(s.t))
				s.all = slices.DeleteFunc(s.all, func(o *unstructured.Unstructured) bool { return o.GetUID() == object.GetUID() })
			}
			return rig.Is(fmt.Sprintf("whether %d states have %T %s", len(s.all), object, object.GetName()), i >= 0, true)
		})
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	var lacking [][]string
	for _, object := range s.all {
		lacking = append(lacking, s.traits(object))
	}
	for {
		best := 0
		for i := range lacking {
			if len(lacking[i]) >= len(lacking[best]) {
				best = i
			}
		}
		gained := slices.Clone(lacking[best])
		if len(gained) == 0 {
			return chosen
		}
		chosen = append(chosen, rig.Must(s.all[best].MarshalJSON())(s.t))
		for i := range lacking {
			lacking[i] = slices.DeleteFunc(lacking[i], func(trait string) bool { return slices.Contains(gained, trait) })
		}
	}
}

var index = regexp.MustCompile(`\[\d+\]`)

// traits are the fields of ours that object has, with the values of those that say where it is in its life.
func (s *states) traits(object *unstructured.Unstructured) []string {
	document := rig.Must(object.MarshalJSON())(s.t)
	if object.GetKind() == "PersistentVolume" {
		note, has := object.GetAnnotations()[v1alpha1.KeepAnnotation]
		if !has {
			return nil
		}
		document = []byte(note)
	}
	found, all := map[string]bool{}, leavesOf(s.t, document)
	for path, value := range all {
		if path = index.ReplaceAllString(path, ""); slices.Contains([]string{".status.step", ".status.state", ".status.conditions.status", ".spec.kind"}, path) {
			path += "=" + value + all[".status.conditions[0].status"]
		}
		if path == ".status.switching" {
			path += all[".status.step"]
		}
		if !strings.HasPrefix(path, ".metadata") {
			found[object.GetKind()+path] = true
		}
	}
	return slices.Collect(maps.Keys(found))
}
