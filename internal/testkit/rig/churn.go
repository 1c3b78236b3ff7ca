package rig

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Churn is a GitOps loop that applies a claim, and an autoscaler that changes a Deployment's replicas.
type Churn struct {
	API        client.Client
	Claim      *corev1.PersistentVolumeClaim
	Deployment *appsv1.Deployment
	// Replicas are taken in turn, one for each ScaleEvery. Each must differ from the one before it, and the first from 1.
	Replicas               []int32
	ApplyEvery, ScaleEvery time.Duration
}

// Apply applies the claim on the server's side, as Flux does.
func (c Churn) Apply(ctx context.Context) error {
	claim := c.Claim.DeepCopy()
	claim.TypeMeta, claim.UID = metav1.TypeMeta{APIVersion: "v1", Kind: "PersistentVolumeClaim"}, ""
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(claim)
	if err != nil {
		return err
	}
	delete(fields, "status")
	return c.API.Apply(ctx, client.ApplyConfigurationFromUnstructured(&unstructured.Unstructured{Object: fields}), client.FieldOwner("gitops"))
}

// Start runs both loops until stop. That leaves one replica, and fails the test if anything else has edited the Deployment.
func (c Churn) Start(t testing.TB) (stop func()) {
	t.Helper()
	deployment := &appsv1.Deployment{}
	OK(t, c.API.Get(t.Context(), client.ObjectKeyFromObject(c.Deployment), deployment))
	generation, turn := deployment.Generation, 0
	scale := func(replicas int32) {
		if *deployment.Spec.Replicas != replicas {
			generation++
		}
		patch := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"spec":{"replicas":%d}}`, replicas))
		if err := c.API.Patch(context.Background(), deployment, patch); err != nil {
			t.Errorf("scale the Deployment: %v", err)
		}
	}
	ctx, cancel := context.WithCancel(context.Background())
	var loops sync.WaitGroup
	// An apply may fail, as it does on a claim that is being deleted, or whose size has changed.
	loops.Go(func() { wait.UntilWithContext(ctx, func(ctx context.Context) { _ = c.Apply(ctx) }, c.ApplyEvery) })
	loops.Go(func() {
		wait.UntilWithContext(ctx, func(context.Context) { scale(c.Replicas[turn%len(c.Replicas)]); turn++ }, c.ScaleEvery)
	})
	stop = sync.OnceFunc(func() {
		cancel()
		loops.Wait()
		scale(1)
		if deployment.Generation != generation {
			t.Errorf("the Deployment has the generation %d, and the autoscaler accounts for %d", deployment.Generation, generation)
		}
	})
	t.Cleanup(stop)
	return stop
}
