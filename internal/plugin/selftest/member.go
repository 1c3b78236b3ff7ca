package selftest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/lifecycle"
)

// A member is the one pod of the run's StatefulSet while it is Ready, with its volume.
type member struct {
	pod   *corev1.Pod
	claim *corev1.PersistentVolumeClaim
	pv    *corev1.PersistentVolume
}

// found is the journal as the pod found it.
func (m member) found() []string { return strings.Fields(output(m.pod.Status.InitContainerStatuses)) }

// whileRunning is the journal while the pod runs, and afterStop once it has stopped.
func (m member) whileRunning() []string { return append(m.found(), "start-"+string(m.pod.UID)) }
func (m member) afterStop() []string    { return append(m.whileRunning(), "stop-"+string(m.pod.UID)) }

// tryMember makes the checks that need a running pod.
func (r *run) tryMember(ctx context.Context) {
	if ctx.Err() != nil {
		return
	}
	r.begin("Starting a StatefulSet")
	r.set = r.newSet()
	err := r.create(ctx, "StatefulSet", r.set)
	if err == nil {
		_, err = r.awaitMember(ctx)
	}
	if err != nil {
		r.try(ctx, expansionCheck, func(context.Context) (answer, error) { return answer{}, inconclusive(err) })
		r.skip(ctx, "the test's StatefulSet did not start", allChecks...)
		return
	}
	if !ptr.Deref(r.copy.AllowVolumeExpansion, false) {
		r.skip(ctx, "the class does not have allowVolumeExpansion", expansionCheck)
	}
	r.try(ctx, expansionCheck, r.tryExpansion)
	r.trySwaps(ctx)
	// This comes last, since a second mount can damage a file system.
	r.try(ctx, secondNodeCheck, r.trySecondNode)
}

func (r *run) awaitMember(ctx context.Context) (m member, err error) {
	err = r.await(ctx, func(ctx context.Context) error {
		var podErr, claimErr error
		m.pod, podErr = lookup.Find[corev1.Pod](ctx, r.API, r.name, r.memberName())
		m.claim, claimErr = lookup.Find[corev1.PersistentVolumeClaim](ctx, r.API, r.name, r.memberClaim())
		switch {
		case podErr != nil || claimErr != nil:
			return cmp.Or(podErr, claimErr)
		case m.pod == nil || m.claim == nil:
			return r.waitOn(ctx, "the StatefulSet's pod", r.set)
		case !lifecycle.PodReady(m.pod) || m.pod.DeletionTimestamp != nil:
			return r.waitOn(ctx, "pod "+m.pod.Name, m.pod, m.claim)
		}
		m.pv = &corev1.PersistentVolume{}
		return r.API.Get(ctx, client.ObjectKey{Name: m.claim.Spec.VolumeName}, m.pv)
	})
	return m, inconclusive(err)
}

// tryExpansion doubles the size that the volume has, which may be more than was asked for.
func (r *run) tryExpansion(ctx context.Context) (answer, error) {
	m, err := r.awaitMember(ctx)
	if err != nil {
		return answer{}, err
	}
	was := m.pv.Spec.Capacity.Storage()
	wanted, before := was.DeepCopy(), m.claim.DeepCopy()
	wanted.Add(*was)
	m.claim.Spec.Resources.Requests[corev1.ResourceStorage] = wanted
	if err := r.API.Patch(ctx, m.claim, client.MergeFrom(before)); err != nil {
		return answer{}, fmt.Errorf("ask for %s in PVC %s: %w", &wanted, m.claim.Name, err)
	}
	err = r.await(ctx, func(ctx context.Context) error {
		if err := r.API.Get(ctx, client.ObjectKeyFromObject(m.claim), m.claim); err != nil {
			return err
		}
		if m.claim.Status.Capacity.Storage().Cmp(wanted) >= 0 {
			return nil
		}
		// A change to the pod makes kubelet grow the file system now, and not at its next sync.
		before := m.pod.DeepCopy()
		metav1.SetMetaDataAnnotation(&m.pod.ObjectMeta, "resize-checked-at", time.Now().Truncate(2*time.Second).Format(time.RFC3339))
		if err := r.API.Patch(ctx, m.pod, client.MergeFrom(before)); err != nil {
			return err
		}
		return r.waitOn(ctx, "PVC "+m.claim.Name+" to grow", m.claim, m.pod)
	})
	if err != nil {
		return answer{}, err
	}
	return answer{detail: fmt.Sprintf("from %s to %s", was, m.claim.Status.Capacity.Storage())}, nil
}

// trySecondNode starts a pod with the member's ReadWriteOnce claim on another node.
func (r *run) trySecondNode(ctx context.Context) (answer, error) {
	m, err := r.awaitMember(ctx)
	if err != nil {
		return answer{}, err
	}
	others := without(r.nodes.reaching(m.pv), m.pod.Spec.NodeName)
	if len(others) == 0 {
		return answer{}, &skippedError{"no second node reaches the volume"}
	}
	pod := readOnly(r.newPod("second-node", "cat /0/journal", others, m.claim))
	if err := r.create(ctx, "pod", pod); err != nil {
		return answer{}, err
	}
	err = r.await(ctx, func(ctx context.Context) error {
		if err := r.checkUnhindered(ctx, pod, m.claim); err != nil {
			return err
		}
		return r.lookAtPod(ctx, pod)
	})
	if err != nil {
		return answer{}, err
	}
	if now, err := r.awaitMember(ctx); err != nil || now.pod.UID != m.pod.UID {
		return answer{}, cmp.Or(err, errors.New("the first pod was replaced meanwhile"))
	}
	return answer{detail: fmt.Sprintf("%s mounted it while %s had it, so two nodes can write at once", pod.Spec.NodeName,
		m.pod.Spec.NodeName)}, nil
}

// checkUnhindered returns a denial if Kubernetes or the guard keeps pod from a volume that another node has.
func (r *run) checkUnhindered(ctx context.Context, pod *corev1.Pod, claim *corev1.PersistentVolumeClaim) error {
	ofPod, podErr := r.warnings(ctx, pod)
	ofClaim, claimErr := r.warnings(ctx, claim)
	for _, event := range slices.Concat(ofPod, ofClaim) {
		switch {
		case lastSeen(event).Before(pod.CreationTimestamp.Time):
		case event.Reason == string(reasons.VolumeHeld):
			return deny("csi-ordinal's guard refuses the second node")
		case strings.Contains(event.Message, "Multi-Attach error"):
			return deny("Kubernetes attaches the volume to one node at a time")
		}
	}
	return cmp.Or(podErr, claimErr)
}
