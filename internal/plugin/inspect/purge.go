package inspect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/lifecycle"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/cluster"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/page"
)

// PurgeOptions are the flags of purge.
type PurgeOptions struct {
	Yes     bool
	Timeout time.Duration
}

// Purge asks the controller to delete typed's volumes that have lost their claim, and waits until they have gone.
func (s Session) Purge(ctx context.Context, typed string, o PurgeOptions) error {
	c, t, err := s.find(ctx, s.Namespace, typed)
	switch {
	case err != nil:
		return err
	case t.Kind == cluster.SetTarget:
		return errors.New("purge takes one member or one pv/NAME, not a whole set")
	case t.Kind == cluster.IDTarget: // the end of an ID can be any namespace's, and look like a member's name
		return fmt.Errorf("%q is no member in %s; if you mean %s, name it as pv/%s", typed, c.Scope(), t.Volumes[0].Title(), cmp.Or(t.Volumes[0].PVName, "NAME"))
	case !c.Sees(cluster.PVs) || !c.Sees(cluster.Records):
		return errors.New("PVs and records cannot be listed: csi-ordinal is not installed, or you lack its admin role")
	}
	var doomed []*volume
	var problems error
	for _, v := range t.Volumes {
		switch {
		case !lifecycle.Unclaimed(v.State) && t.IsVolume():
			problems = also(problems, fmt.Errorf("%s is %s; only one that has lost its claim can be purged", v.Title(), v.State))
		case !lifecycle.Unclaimed(v.State):
		case v.PV == nil:
			problems = also(problems, fmt.Errorf("%s has no PV, so Kubernetes cannot delete it; delete it at the backend of driver %s, and then its VolumeRecord %s",
				v.Title(), v.Driver, v.Record.Name))
		case v.Record == nil:
			problems = also(problems, fmt.Errorf("PV %s has no record yet; see that the controller runs", v.PVName))
		default:
			doomed = append(doomed, v)
			page.Printf(s.ErrOut, "PV %s is %s: %s, %s, last of claim %s/%s.", v.PVName, v.State, v.Title(), size(v.Bytes), v.Namespace, v.ClaimName)
		}
	}
	if len(doomed) == 0 && problems == nil {
		return fmt.Errorf("%s has no volume that is kept or left behind", typed)
	} else if len(doomed) == 0 {
		return problems
	}
	const question = "This deletes the above at the backend, with all data. It cannot be undone. " +
		"The controller refuses a volume that one of your snapshots may depend on."
	if err := s.Confirm(page.Line("", question), o.Yes); err != nil {
		return err
	}
	for _, v := range doomed {
		problems = also(problems, s.purge(ctx, v, o.Timeout))
	}
	return problems
}

// also is errors.Join on one line.
func also(first, second error) error {
	if first == nil || second == nil {
		return cmp.Or(first, second)
	}
	return fmt.Errorf("%w. Also, %w", first, second)
}

// checkAsShown refuses a volume that has had a claim, or new writes, while the question was open.
func (s Session) checkAsShown(ctx context.Context, v *volume) error {
	now, err := lookup.Find[corev1.PersistentVolume](ctx, s.API, "", v.PVName)
	if err != nil {
		return fmt.Errorf("read PV %s: %w", v.PVName, err)
	}
	if now == nil || now.Annotations[v1alpha1.KeepAnnotation] != v.PV.Annotations[v1alpha1.KeepAnnotation] || !equality.Semantic.DeepEqual(now.Spec.ClaimRef, v.PV.Spec.ClaimRef) {
		return fmt.Errorf("PV %s has changed since it was shown, so it was left alone", v.PVName)
	}
	return nil
}

func (s Session) purge(ctx context.Context, v *volume, timeout time.Duration) error {
	if err := s.checkAsShown(ctx, v); err != nil {
		return err
	}
	// The UID keeps the request from reaching a later PV of this name.
	record := v.Record.DeepCopy()
	delete(v.Record.Annotations, v1alpha1.PurgeAnnotation)
	metav1.SetMetaDataAnnotation(&record.ObjectMeta, v1alpha1.PurgeAnnotation, string(v.PV.UID))
	if err := s.API.Patch(ctx, record, client.MergeFrom(v.Record)); err != nil {
		return fmt.Errorf("ask to purge PV %s: %w", v.PVName, err)
	}
	var answer v1alpha1.Entry
	err := wait.PollUntilContextTimeout(ctx, 250*time.Millisecond, timeout, true, func(ctx context.Context) (bool, error) {
		now, err := lookup.Find[v1alpha1.VolumeRecord](ctx, s.API, "", record.Name)
		if err != nil {
			return false, err
		}
		if now == nil || now.Status.State == v1alpha1.Deleted {
			answer = v1alpha1.Entry{}
			return true, nil
		}
		answer = answerIn(now)
		return answer.Reason == v1alpha1.PurgeRefused, nil
	})
	switch {
	case err == nil && answer.Reason == v1alpha1.PurgeRefused:
		return fmt.Errorf("PV %s was not purged: %s", v.PVName, answer.Message)
	case err == nil:
		page.Printf(s.Out, "Deleted %s and PV %s.", v.Title(), v.PVName)
		return nil
	case answer.Reason == v1alpha1.Purged:
		return fmt.Errorf("PV %s is purged, and its driver has not deleted %s yet; the PV's Events say why: %w", v.PVName, v.Title(), err)
	}
	return fmt.Errorf("wait for the purge of PV %s: %w; the request stands until the controller answers, or you remove the annotation %s from its VolumeRecord",
		v.PVName, err, v1alpha1.PurgeAnnotation)
}

// answerIn is the controller's last answer, once it has taken the request off. A refusal that repeats adds no entry.
func answerIn(record *v1alpha1.VolumeRecord) v1alpha1.Entry {
	if _, waits := record.Annotations[v1alpha1.PurgeAnnotation]; !waits {
		for _, e := range slices.Backward(record.Status.Timeline) {
			if e.Reason == v1alpha1.Purged || e.Reason == v1alpha1.PurgeRefused {
				return e
			}
		}
	}
	return v1alpha1.Entry{}
}
