//go:build api && full

package swap

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
	"github.com/csi-ordinal/csi-ordinal/sanity/internal/stage"
)

const (
	trackingLabel      = "app.kubernetes.io/instance"
	trackingAnnotation = "argocd.argoproj.io/tracking-id"
)

// applier returns what applies the set and its claim as they are in Git.
func (s *scene) applier(serverSide bool) func() error {
	claim := rig.ClaimOf(s.DB, "data", 0)
	claim.Spec.StorageClassName = &s.Namespace
	claim.TypeMeta, s.DB.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "PersistentVolumeClaim"}, metav1.TypeMeta{APIVersion: "apps/v1", Kind: "StatefulSet"}
	var documents [][]byte
	for _, object := range []client.Object{claim, s.DB} {
		object.SetUID("")
		object.SetLabels(map[string]string{"app": "db", trackingLabel: "shop"})
		object.SetAnnotations(map[string]string{trackingAnnotation: "shop:" + object.GetName()})
		documents = append(documents, rig.Must(json.Marshal(object))(s.t))
	}
	if !serverSide {
		return func() error {
			_, err := s.cluster.KubectlWithInput(string(slices.Concat(documents...)), "apply", "--validate=false", "--openapi-patch=false", "--filename=-")
			return err
		}
	}
	return func() (err error) {
		for _, document := range documents {
			object := &unstructured.Unstructured{}
			err = errors.Join(err, object.UnmarshalJSON(document), s.API.Apply(s.t.Context(), client.ApplyConfigurationFromUnstructured(object), client.FieldOwner("gitops")))
		}
		return err
	}
}

// prune deletes what is tracked and not in Git. Having to is an error.
func (s *scene) prune(ctx context.Context) error {
	var problems []error
	for _, kind := range []schema.GroupVersionKind{corev1.SchemeGroupVersion.WithKind("PersistentVolumeClaimList"), snapshotv1.SchemeGroupVersion.WithKind("VolumeSnapshotList")} {
		all := &metav1.PartialObjectMetadataList{}
		all.SetGroupVersionKind(kind)
		problems = append(problems, s.API.List(ctx, all, client.InNamespace(s.Namespace)))
		for _, object := range all.Items {
			if object.Name != "data-db-0" && object.Labels[trackingLabel]+object.Annotations[trackingAnnotation] != "" {
				problems = append(problems, fmt.Errorf("pruned %s", object.Name), s.API.Delete(ctx, &object))
			}
		}
	}
	return errors.Join(problems...)
}

func TestSwapsSucceedUnderGitOpsLoop(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		driver     fakenode.Driver
		serverSide bool
		// inGap applies just when the claim is missing, so that the loop creates it and the swap does not.
		inGap bool
	}{
		"client side":             {driver: fakenode.Driver{Immediate: true}},
		"server side":             {serverSide: true},
		"server side, in the gap": {serverSide: true, inGap: true, driver: fakenode.Driver{Immediate: true}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, test.driver, 1)
			apply := s.applier(test.serverSide)
			rig.OK(t, apply())
			s.AwaitReady("db-0")
			s.Intercept(func(w stage.Write) stage.Verdict {
				// When the swap deletes a claim, all that it has made is there to be pruned.
				if w.Method == http.MethodDelete {
					if err := s.prune(t.Context()); err != nil {
						t.Error(err)
					}
				}
				if test.inGap && w.Method == http.MethodPost && w.Resource == "persistentvolumeclaims" {
					_ = apply() // the loop may come first
				}
				return stage.Pass
			})
			ctx, cancel := context.WithCancel(t.Context())
			var loop sync.WaitGroup
			// A round that meets the claim as it goes or comes may fail, as it would under Argo CD. Later ones may not.
			loop.Go(func() {
				wait.UntilWithContext(ctx, func(context.Context) {
					_ = apply()
					if err := s.prune(t.Context()); err != nil {
						t.Error(err)
					}
				}, time.Second)
			})
			stop := func() { cancel(); loop.Wait(); s.Thaw() }
			defer stop()

			before := s.State()
			move, _ := s.NewMove(0)
			s.Succeeds(move)
			s.WantEveryWrite("data-db-0")
			rig.OK(t, apply())
			safe := s.Snapshot(0)
			before.PVs = s.State().PVs
			s.Succeeds(s.NewSwap(fromSafe, 0))
			s.WantContents("data-db-0", safe["data-db-0"])
			s.WantSwapped(before, 0)
			stop()
			claim, _ := s.Bound("data-db-0")
			rig.OK(t, errors.Join(rig.Is("the claim's tracking label", claim.Labels[trackingLabel], "shop"), apply(), s.prune(t.Context())))
		})
	}
}

func TestFinishedSwapDoesNothingWhenAppliedAgain(t *testing.T) {
	s := newScene(t, fakenode.Driver{}, 1).run()
	swap := s.NewSwap(fromEmpty, 0)
	swap.TypeMeta = metav1.TypeMeta{APIVersion: v1alpha1.GroupVersion.String(), Kind: "VolumeSwap"}
	manifest := string(rig.Must(json.Marshal(swap))(t))
	rig.OK(t, s.cluster.Apply(manifest))
	s.AwaitSuccess(swap)
	before := s.State()

	rig.OK(t, s.cluster.Apply(manifest))
	s.letWrite("data-db-0")
	s.AwaitSuccess(swap)
	s.WantUntouched(before)

	s.Delete(swap)
	s.AwaitGone(swap.Name, swap)
	rig.OK(t, s.cluster.Apply(manifest))
	s.AwaitFailure(swap, "data-db-0")
	s.WantUntouched(before)
}

func TestMismatchInReplacesChangesNothing(t *testing.T) {
	s := newScene(t, fakenode.Driver{}, 2).run()
	before := s.State()
	for _, edit := range []func(map[string]types.UID){
		func(replaces map[string]types.UID) { replaces["data-db-1"] = replaces["data-db-0"] },
		func(replaces map[string]types.UID) { delete(replaces, "data-db-1") },
	} {
		swap := s.NewSwap(fromEmpty, 0, 1)
		edit(swap.Spec.Replaces)
		s.Fails(swap, "data-db-1")
		s.WantUntouched(before)
	}
}
