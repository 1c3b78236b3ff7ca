// Package browse gives the pod of each browse its volumes, and removes the pod, its claims and its temporary volumes
// when the browse ends or its plugin falls silent. Package keep takes the kept volumes back.
package browse

import (
	"context"
	"errors"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	triggers "sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/controller/watches"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/browsing"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/tools"
)

// Config is what the reconciler works with.
type Config struct {
	// Client reads live.
	Client client.Client
	Cache  watches.Cache
	// Namespace is the controller's own, for tombstones.
	Namespace string
	// DriverErrorWait is how long a driver's refusal has to last before a browse gives up.
	DriverErrorWait time.Duration
}

// byBrowse is the cache's index of claims and PVs by the namespace and name of their browse's pod.
const byBrowse = "browse"

// pause is the time between looks at what no watch reports, such as a provisioner's Events.
const pause = 2 * time.Second

type reconciler struct {
	Config
	// pods has only those of browses.
	pods client.Reader

	mu       sync.Mutex
	renewals map[types.NamespacedName]renewal
}

// renewal is the last one that was seen. Its time is by this program's clock, since the plugin's may be wrong.
type renewal struct {
	pod   types.UID
	value string
	seen  time.Time
}

// Add makes mgr look after browses.
func Add(ctx context.Context, mgr manager.Manager, config Config) error {
	labelled, err := labels.Parse(v1alpha1.BrowseLabel)
	if err != nil {
		return err
	}
	pods, err := cache.New(mgr.GetConfig(), cache.Options{
		Scheme: mgr.GetScheme(), Mapper: mgr.GetRESTMapper(), HTTPClient: mgr.GetHTTPClient(),
		DefaultLabelSelector: labelled, DefaultTransform: cache.TransformStripManagedFields(),
	})
	if err != nil {
		return err
	}
	if err := errors.Join(
		mgr.Add(pods),
		watches.Index(ctx, mgr, byBrowse, func(claim *corev1.PersistentVolumeClaim) string { return indexKey(claim) }),
		watches.Index(ctx, mgr, byBrowse, func(pv *corev1.PersistentVolume) string { return indexKey(pv) }),
	); err != nil {
		return err
	}
	concerned := handler.EnqueueRequestsFromMapFunc(func(_ context.Context, o client.Object) []reconcile.Request {
		if name := browseOf(o); name.Name != "" {
			return []reconcile.Request{{NamespacedName: name}}
		}
		return nil
	})
	return builder.ControllerManagedBy(mgr).Named("browse").
		WatchesRawSource(triggers.Kind[client.Object](pods, &corev1.Pod{}, concerned)).
		Watches(&corev1.PersistentVolumeClaim{}, concerned).
		Watches(&corev1.PersistentVolume{}, concerned).
		Complete(&reconciler{Config: config, pods: pods, renewals: map[types.NamespacedName]renewal{}})
}

// browseOf names the pod of the browse that o is a part of. The name is empty for any other object.
func browseOf(o client.Object) types.NamespacedName {
	switch typed := o.(type) {
	case *corev1.Pod:
		if browsing.IsPod(typed) {
			return client.ObjectKeyFromObject(typed)
		}
	case *corev1.PersistentVolumeClaim:
		if pod := browsing.ParseClaim(typed.Name).Pod; typed.Labels[v1alpha1.BrowseLabel] == pod {
			return types.NamespacedName{Namespace: typed.Namespace, Name: pod}
		}
	case *corev1.PersistentVolume:
		if pod := browsing.ClaimOf(typed).Pod; pod != "" {
			return types.NamespacedName{Namespace: typed.Spec.ClaimRef.Namespace, Name: pod}
		}
	}
	return types.NamespacedName{}
}

func indexKey(o client.Object) string {
	if name := browseOf(o); name.Name != "" {
		return name.String()
	}
	return ""
}

// Reconcile returns no error, since a growing back-off would put off the end of a lease.
func (r *reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	again, podErr := r.followPod(ctx, request.NamespacedName)
	unfinished, tidyErr := r.tidy(ctx, request.NamespacedName)
	for _, err := range []error{podErr, tidyErr} {
		if client.IgnoreNotFound(err) != nil && !apierrors.IsConflict(err) {
			klog.FromContext(ctx).Error(err, "A browse will be looked at again")
		}
	}
	if unfinished || podErr != nil || tidyErr != nil {
		again = pause
	}
	return reconcile.Result{RequeueAfter: again}, nil
}

// followPod prepares a pod's volumes, or deletes a pod whose lease has run out. It returns when to look again.
func (r *reconciler) followPod(ctx context.Context, name types.NamespacedName) (time.Duration, error) {
	pod, err := findPod(ctx, r.pods, name)
	if err != nil {
		return 0, err
	}
	left := r.leaseLeft(name, pod)
	if pod == nil || pod.DeletionTimestamp != nil || (left > 0 && !preparing(pod)) {
		return left, nil
	}
	if pod, err = findPod(ctx, r.Client, name); pod == nil || pod.DeletionTimestamp != nil {
		return 0, err
	}
	switch left = r.leaseLeft(name, pod); {
	case left <= 0:
		klog.FromContext(ctx).Info("Ending a browse whose plugin has gone")
		return 0, tools.DeletePod(ctx, r.Client, pod)
	case preparing(pod):
		return min(left, pause), r.prepare(ctx, pod)
	}
	return left, nil
}

// findPod returns nil unless the name is that of a browse.
func findPod(ctx context.Context, reader client.Reader, name types.NamespacedName) (*corev1.Pod, error) {
	pod, err := lookup.Find[corev1.Pod](ctx, reader, name.Namespace, name.Name)
	if !browsing.IsPod(pod) {
		return nil, err
	}
	return pod, nil
}

func preparing(pod *corev1.Pod) bool {
	status, _ := browsing.ReadStatus(pod)
	return browsing.Gated(pod) && status.Refusal == ""
}

// leaseLeft is zero for no pod. After a restart of the controller, each browse has a whole lease again.
func (r *reconciler) leaseLeft(name types.NamespacedName, pod *corev1.Pod) time.Duration {
	r.mu.Lock()
	defer r.mu.Unlock()
	if pod == nil {
		delete(r.renewals, name)
		return 0
	}
	last := r.renewals[name]
	if value := pod.Annotations[v1alpha1.BrowseRenewedAnnotation]; last.pod != pod.UID || last.value != value {
		last = renewal{pod: pod.UID, value: value, seen: time.Now()}
		r.renewals[name] = last
	}
	request, _ := browsing.ReadRequest(pod) // one that cannot be read is refused, and has the default lease
	return max(0, request.Lease()-time.Since(last.seen))
}
