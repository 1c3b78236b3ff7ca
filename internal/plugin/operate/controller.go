package operate

import (
	"context"
	"slices"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/advice"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
)

const (
	// renewalWait is longer than the controller's time between renewals of its Lease.
	renewalWait = 3 * time.Second
	pollEvery   = 250 * time.Millisecond
)

// needController fails only on proof that nothing would act on a swap.
func (s Session) needController(ctx context.Context) error {
	install := installIn(v1alpha1.ControllerNamespace)
	if err := s.API.List(ctx, &v1alpha1.VolumeSwapList{}, client.InNamespace(s.Namespace), client.Limit(1)); lookup.KindMissing(err) {
		return advice.Errorf(install, "no controller installed: the cluster has no VolumeSwap kind; install it with:")
	}
	lease, known := s.lease(ctx)
	switch {
	case !known:
		return nil
	case lease == nil:
		return advice.Errorf(install, "no controller installed: there is no Lease %s in any namespace; install it with:", v1alpha1.ControllerName)
	case held(lease):
		return nil
	}
	// This machine's clock may be wrong, or the Lease may be changing hands. A renewal shows either.
	if wait.PollUntilContextTimeout(ctx, pollEvery, renewalWait, false, func(ctx context.Context) (bool, error) {
		var now coordinationv1.Lease
		err := s.API.Get(ctx, client.ObjectKeyFromObject(lease), &now)
		return err == nil && !now.Spec.RenewTime.Equal(lease.Spec.RenewTime), nil
	}) == nil {
		return nil
	}
	return advice.Errorf(installIn(lease.Namespace),
		"no controller installed, or it is not running: nothing renews Lease %s in namespace %s; look at its pods there, or install it with:",
		v1alpha1.ControllerName, lease.Namespace)
}

func installIn(namespace string) advice.Command {
	args := []string{"ordinal", "manifests", "--image", "IMAGE"}
	if namespace != v1alpha1.ControllerNamespace {
		args = append(args, "-n", namespace)
	}
	return advice.Kubectl(args...).Pipe(advice.Kubectl("apply", "-f", "-"))
}

// lease returns the controller's Lease, or nil if there is none. A search that fails proves nothing.
func (s Session) lease(ctx context.Context) (lease *coordinationv1.Lease, known bool) {
	lease = &coordinationv1.Lease{}
	err := s.API.Get(ctx, client.ObjectKey{Namespace: v1alpha1.ControllerNamespace, Name: v1alpha1.ControllerName}, lease)
	if err == nil && held(lease) {
		return lease, true
	}
	// The controller may run in a namespace of another name. A Lease that it left behind when it moved says nothing about it.
	var all coordinationv1.LeaseList
	if s.API.List(ctx, &all, client.MatchingFields{"metadata.name": v1alpha1.ControllerName}) != nil {
		return nil, false
	}
	if len(all.Items) == 0 {
		return nil, true
	}
	if i := slices.IndexFunc(all.Items, func(l coordinationv1.Lease) bool { return held(&l) }); i >= 0 {
		return &all.Items[i], true
	}
	return new(slices.MaxFunc(all.Items, func(a, b coordinationv1.Lease) int { return renewed(a).Compare(renewed(b)) })), true
}

func renewed(lease coordinationv1.Lease) time.Time {
	return ptr.Deref(lease.Spec.RenewTime, metav1.MicroTime{}).Time
}

func held(lease *coordinationv1.Lease) bool {
	lasts := time.Duration(ptr.Deref(lease.Spec.LeaseDurationSeconds, 0)) * time.Second
	return ptr.Deref(lease.Spec.HolderIdentity, "") != "" && lease.Spec.RenewTime != nil && time.Since(lease.Spec.RenewTime.Time).Abs() < lasts
}
