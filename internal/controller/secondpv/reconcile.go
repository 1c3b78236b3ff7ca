package secondpv

import (
	"context"
	"errors"
	"time"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/standin"
)

// VolumeSnapshots are polled, since their CRD may not be there to watch. The looks grow further apart as a stand-in ages.
const (
	shortestPause = 250 * time.Millisecond
	longestPause  = 10 * time.Second
)

func (c Config) reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	var claims corev1.PersistentVolumeClaimList
	var pvs corev1.PersistentVolumeList
	here := client.MatchingFields{byNamespace: request.Name}
	if err := errors.Join(c.Cache.Trimmed.List(ctx, &claims, here), c.Cache.Trimmed.List(ctx, &pvs, here)); err != nil {
		return reconcile.Result{}, err
	}
	if len(claims.Items)+len(pvs.Items) == 0 {
		return reconcile.Result{}, nil
	}
	var errs []error
	pause, needed, allRead := longestPause, map[string]bool{}, true
	for _, cached := range sift.Only(lookup.Pointers(claims.Items), standin.Is) {
		pause = min(pause, shortestPause+max(0, time.Since(cached.CreationTimestamp.Time))/8)
		switch r, err := c.read(ctx, cached); {
		case err != nil:
			errs, allRead = append(errs, err), false
		case r == nil:
		case r.Over(time.Now()):
			errs = append(errs, c.dismiss(ctx, r))
		default:
			if r.Check() == nil {
				needed[r.Source.Name] = true
			}
			errs = append(errs, c.serve(ctx, r))
		}
	}
	for _, cached := range lookup.Pointers(claims.Items) {
		if allRead && !needed[cached.Name] {
			errs = append(errs, c.release(ctx, cached))
		}
	}
	for _, cached := range lookup.Pointers(pvs.Items) {
		errs = append(errs, c.removeIfOrphaned(ctx, cached))
	}
	// To return an error would let the back-off of one stand-in hold up the namespace's others.
	for _, err := range errs {
		if apierrors.IsConflict(err) {
			pause = shortestPause
		} else if client.IgnoreNotFound(err) != nil {
			klog.FromContext(ctx).Error(err, "A stand-in claim will be looked at again", "namespace", request.Name)
		}
	}
	return reconcile.Result{RequeueAfter: pause}, nil
}

// read returns nil if the stand-in has gone.
func (c Config) read(ctx context.Context, cached *corev1.PersistentVolumeClaim) (*standin.Request, error) {
	claim, err := lookup.Find[corev1.PersistentVolumeClaim](ctx, c.Client, cached.Namespace, cached.Name)
	if claim == nil || !standin.Is(claim) {
		return nil, err
	}
	named := func(annotation string) string {
		if name := claim.Annotations[annotation]; len(validation.IsDNS1123Subdomain(name)) == 0 {
			return name
		}
		return "" // no object has such a name, and no request could carry it
	}
	r := &standin.Request{StandIn: claim}
	r.Snapshot, err = lookup.Find[snapshotv1.VolumeSnapshot](ctx, c.Client, claim.Namespace, named(v1alpha1.ForSnapshotAnnotation))
	if err != nil && !lookup.KindMissing(err) {
		return nil, err
	}
	r.Source, err = lookup.Find[corev1.PersistentVolumeClaim](ctx, c.Client, claim.Namespace, named(v1alpha1.SourceClaimAnnotation))
	if r.Source != nil && len(validation.IsDNS1123Subdomain(r.Source.Spec.VolumeName)) == 0 {
		r.PV, err = lookup.Find[corev1.PersistentVolume](ctx, c.Client, "", r.Source.Spec.VolumeName)
	}
	return r, err
}
