package operate

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/kube"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/lifecycle"
)

// stepTitle says what a swap is doing, in the user's terms.
func stepTitle(sw *v1alpha1.VolumeSwap) string {
	who := strings.Join(membersOf(sw), ", ")
	switch step := sw.Status.Step; {
	case step == "", step == v1alpha1.StepCheck:
		return "Checking"
	case step == v1alpha1.StepPrepare && sw.Status.Method == v1alpha1.ByCopy:
		return "Copying ahead of the stop"
	case step == v1alpha1.StepPrepare && sw.Spec.From.Data().Current:
		return "Preparing the copy"
	case step == v1alpha1.StepPrepare:
		return "Preparing the volumes"
	case len(sw.Spec.Replaces) == 0 && (step == v1alpha1.StepStop || step == v1alpha1.StepSwitch || step == v1alpha1.StepStart):
		return "Binding the claims"
	case step == v1alpha1.StepStop:
		return "Stopping " + who
	case step == v1alpha1.StepCopy:
		return "Copying the data"
	case step == v1alpha1.StepSwitch:
		return "Switching the volumes"
	case step == v1alpha1.StepStart:
		return "Starting " + who
	case step == v1alpha1.StepPutBack:
		return "Putting everything back"
	default: // a later controller's
		return string(step)
	}
}

// describeUnready gives the state of the first member's pod that is not Ready. It is empty if none can be seen.
func (s Session) describeUnready(ctx context.Context, sw *v1alpha1.VolumeSwap) string {
	for _, name := range membersOf(sw) {
		// Who may not read pods has the controller's word.
		pods, _ := lookup.MemberPods(ctx, s.API, s.Namespace, name, sw.Spec.ClaimNames()...)
		pod := sift.First(pods, func(pod *corev1.Pod) bool { return pod.DeletionTimestamp == nil && !lifecycle.PodReady(pod) })
		if pod == nil {
			continue
		}
		state := fmt.Sprintf("pod %s is %s, and not Ready", pod.Name, pod.Status.Phase)
		if why := lifecycle.CannotStart(pod, time.Now()); why != "" {
			return state + ": " + why
		}
		var warnings corev1.EventList
		about := client.MatchingFields{"involvedObject.uid": string(pod.UID), "type": corev1.EventTypeWarning}
		if s.API.List(ctx, &warnings, client.InNamespace(s.Namespace), about) != nil || len(warnings.Items) == 0 {
			return state
		}
		last := slices.MaxFunc(lookup.Pointers(warnings.Items), func(a, b *corev1.Event) int { return kube.LastSeen(a).Compare(kube.LastSeen(b)) })
		return fmt.Sprintf("%s: %s: %s", state, last.Reason, last.Message)
	}
	return ""
}
