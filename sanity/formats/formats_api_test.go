//go:build api

package formats

import (
	"fmt"
	"path/filepath"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
	"github.com/csi-ordinal/csi-ordinal/sanity/internal/installed"
)

func TestShippedCRDsPruneNothing(t *testing.T) {
	cluster := installed.Start(t, "../../deploy")
	api := client.WithFieldValidation(cluster.API, "Strict")
	eachFormat(t, func(t *testing.T, folder string) {
		for i, document := range documents(t, filepath.Join(folder, "resources.yaml")) {
			object := &unstructured.Unstructured{}
			rig.OK(t, object.UnmarshalJSON(document))
			// The fixtures have several states of one object, and the API server gives out the rest.
			object.SetName(fmt.Sprint(filepath.Base(folder), "-", i))
			object.SetResourceVersion("")
			object.SetUID("")
			if object.GetNamespace() != "" {
				object.SetNamespace("default")
			}
			status := object.Object["status"]
			rig.OK(t, api.Create(t.Context(), object))
			below := []string{".spec", ".metadata.labels", ".metadata.annotations", ".status"}
			if kind := object.GetKind(); kind == "PersistentVolume" {
				below = below[:3] // its status is Kubernetes's own
			} else if (kind == "VolumeSwap" || kind == "VolumeRollout") && status != nil {
				object.Object["status"] = status
				rig.OK(t, api.Status().Update(t.Context(), object))
			}
			served := &unstructured.Unstructured{}
			served.SetGroupVersionKind(object.GroupVersionKind())
			rig.OK(t, api.Get(t.Context(), client.ObjectKeyFromObject(object), served))
			wantKept(t, document, rig.Must(served.MarshalJSON())(t), below...)
		}
	})
}
