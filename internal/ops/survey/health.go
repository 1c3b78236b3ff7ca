package survey

import (
	"context"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/lifecycle"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
	"github.com/csi-ordinal/csi-ordinal/internal/model/rollout"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/plan"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/step"
)

// readHealth lists every member that should have a pod, also those that the rollout does not name.
func (s *Survey) readHealth(ctx context.Context, open []plan.Standing) error {
	workload := s.rollout.Spec.Swap.Workload
	if workload == nil {
		return s.readSet(ctx)
	}
	if len(open) == 0 || !open[0].Present {
		return nil
	}
	only := open[0]
	s.Members = []rollout.Member{{Name: only.Name, Health: rollout.HealthOf(only.Pod, 0, time.Now())}}
	switch {
	case workload.Kind == v1alpha1.DeploymentWorkload:
		deployment, err := lookup.Find[appsv1.Deployment](ctx, s.c, s.rollout.Namespace, workload.Name)
		s.Updating = deployment != nil && deployment.Status.UpdatedReplicas < deployment.Status.Replicas
		return err
	case workload.Kind == v1alpha1.PodWorkload && only.Pod != nil:
		return s.readSiblings(ctx, only.Pod)
	}
	return nil
}

// AwaitOthers is for a rollout's swap that is about to stop a serving member, perhaps hours after its turn came.
// It returns nil if that leaves no second member down.
func AwaitOthers(ctx context.Context, c client.Client, swap *v1alpha1.VolumeSwap, serving *corev1.Pod) (err error) {
	s := &Survey{c: c, rollout: &v1alpha1.VolumeRollout{ObjectMeta: swap.ObjectMeta, Spec: v1alpha1.RolloutSpec{Swap: swap.Spec}}}
	switch workload := swap.Spec.Workload; {
	case workload == nil:
		err = s.readSet(ctx)
	case workload.Kind == v1alpha1.PodWorkload:
		s.Members = []rollout.Member{{Name: serving.Name}}
		err = s.readSiblings(ctx, serving)
	}
	if why := s.WhyNotStop(rollout.Member{}); err == nil && why != "" {
		return step.Waiting("%s before %s is stopped: %s", Subject(swap.Spec), serving.Name, why)
	}
	return err
}

func (s *Survey) readSet(ctx context.Context) error {
	name := s.rollout.Spec.Swap.StatefulSet
	set, err := lookup.Find[appsv1.StatefulSet](ctx, s.c, s.rollout.Namespace, name)
	switch {
	case err != nil:
		return err
	case set == nil:
		return step.Refuse(reasons.Set, "StatefulSet %q does not exist in namespace %q", name, s.rollout.Namespace)
	}
	pods, err := lookup.Pods(ctx, s.c, set.Namespace)
	if err != nil {
		return err
	}
	s.Ordered, s.Updating = member.SetOf(set).Ordered, rollout.IsUpdating(set, pods)
	for _, m := range member.SetOf(set).Present() {
		health := rollout.HealthOf(lifecycle.PodNamed(pods, m.Name()), time.Duration(set.Spec.MinReadySeconds)*time.Second, time.Now())
		s.Members = append(s.Members, rollout.Member{Name: m.Name(), Ordinal: m.Ordinal, Health: health})
	}
	return nil
}

// readSiblings adds the other pods of own's owner. Stranded pods do not wait for one another.
func (s *Survey) readSiblings(ctx context.Context, own *corev1.Pod) error {
	owner := metav1.GetControllerOf(own)
	pods, err := lookup.Pods(ctx, s.c, own.Namespace)
	for _, pod := range lookup.Pointers(pods) {
		if theirs := metav1.GetControllerOf(pod); owner != nil && theirs != nil && theirs.UID == owner.UID && pod.UID != own.UID {
			if health := rollout.HealthOf(pod, 0, time.Now()); health != rollout.Stranded || s.Members[0].Health != rollout.Stranded {
				s.Members = append(s.Members, rollout.Member{Name: pod.Name, Health: health})
			}
		}
	}
	return err
}
