package watches_test

import (
	"context"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"github.com/csi-ordinal/csi-ordinal/internal/controller/watches"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

// anything finds every object.
type anything struct{}

func (anything) Get(context.Context, client.ObjectKey, client.Object, ...client.GetOption) error {
	return nil
}
func (anything) List(context.Context, client.ObjectList, ...client.ListOption) error { return nil }

func TestCacheRefusesEveryKindThatItTrims(t *testing.T) {
	cache, scheme := watches.Cache{Trimmed: anything{}}, lookup.NewScheme()
	for object := range watches.CacheOptions().ByObject {
		kind := rig.Must(apiutil.GVKForObject(object, scheme))(t)
		list, is := rig.Must(scheme.New(kind.GroupVersion().WithKind(kind.Kind + "List")))(t).(client.ObjectList)
		if !is || cache.Get(t.Context(), client.ObjectKey{}, object) == nil || cache.List(t.Context(), list) == nil {
			t.Errorf("a trimmed %s can be read as if it were whole", kind.Kind)
		}
	}
	rig.OK(t, cache.Get(t.Context(), client.ObjectKey{}, &corev1.Namespace{}))
}
