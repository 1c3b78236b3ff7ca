package check

import (
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/kube"
	"github.com/csi-ordinal/csi-ordinal/internal/model/policy"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/cluster"
)

// refusals reports what enforce mode would refuse: what pods do now, and what proxies have seen.
func (d *driver) refusals(s *section) {
	d.reportSharing(s)
	d.reportEvents(s)
}

// volumeOf returns the PV that claim is bound to, or nil.
func (c *Cluster) volumeOf(claim *corev1.PersistentVolumeClaim) *corev1.PersistentVolume {
	if pv := c.volumes[claim.Spec.VolumeName]; volumes.Bound(claim, pv) {
		return pv
	}
	return nil
}

func (d *driver) reportSharing(s *section) {
	users := map[*corev1.PersistentVolumeClaim][]*corev1.Pod{}
	for _, pod := range d.Pods {
		for _, volume := range pod.Spec.Volumes {
			if source := volume.PersistentVolumeClaim; source != nil && pod.Spec.NodeName != "" {
				claim := d.claimByName[types.NamespacedName{Namespace: pod.Namespace, Name: source.ClaimName}]
				users[claim] = append(users[claim], pod)
			}
		}
	}
	for _, claim := range d.Claims {
		pods, pv := users[claim], d.volumeOf(claim)
		if driverOf(pv) != d.name || volumes.ManyNodes(pv.Spec.AccessModes) || nodesOf(pods) < 2 {
			continue
		}
		var places []string
		for _, pod := range pods {
			places = append(places, pod.Name+" on "+pod.Spec.NodeName)
		}
		what := "Claim " + claim.Namespace + "/" + claim.Name + " is for one node, and has the pods " + some(distinct(places)) + ". "
		switch running := sift.Only(pods, func(pod *corev1.Pod) bool { return pod.Status.Phase == corev1.PodRunning }); {
		case d.exempt(claim):
			s.add(warning, what+"An annotation keeps it in observe mode.")
		case nodesOf(running) < 2:
			s.add(warning, what+"They do not all run yet. In enforce mode, only those of one node can.")
		default:
			s.add(problem, what+"Enforce mode refuses the second node. Keep the pods on one node, use a ReadWriteMany volume, or exempt the claim:", exemption(claim))
		}
	}
}

func nodesOf(pods []*corev1.Pod) int {
	nodes := map[string]bool{}
	for _, pod := range pods {
		nodes[pod.Spec.NodeName] = true
	}
	return len(nodes)
}

func exemption(claim *corev1.PersistentVolumeClaim) command {
	return claimObject(claim).command("annotate", "--overwrite", v1alpha1.ModeAnnotation+"="+string(policy.Observe))
}

// reportEvents shows the newest Event of each reason and object. A refusal is a problem for as long
// as the cluster keeps its Event, since what caused it, such as a rolling update, can come again.
func (d *driver) reportEvents(s *section) {
	type topic struct {
		about  object
		reason string
	}
	seen := map[topic]bool{}
	newestFirst := func(a, b *corev1.Event) int { return kube.LastSeen(b).Compare(kube.LastSeen(a)) }
	for _, event := range slices.SortedStableFunc(slices.Values(d.Events), newestFirst) {
		ref := event.InvolvedObject
		about, pv := object{strings.ToLower(ref.Kind), ref.Namespace, ref.Name}, (*corev1.PersistentVolume)(nil)
		var claim *corev1.PersistentVolumeClaim
		switch ref.Kind {
		case "PersistentVolume":
			pv = d.volumes[ref.Name]
		case "PersistentVolumeClaim":
			about.kind = "claim"
			if claim = d.claimByName[types.NamespacedName{Namespace: ref.Namespace, Name: ref.Name}]; claim != nil && claim.UID == ref.UID {
				pv = d.volumeOf(claim)
			} else if d.Sees(cluster.Claims) {
				continue // that claim is gone
			}
		}
		if driverOf(pv) != d.name || seen[topic{about, event.Reason}] {
			continue
		}
		seen[topic{about, event.Reason}] = true
		what := event.Reason + " for " + about.String() + " at " + kube.LastSeen(event).UTC().Format(time.RFC3339) + ": " + clip(event.Message) + "."
		refusal := event.Reason == string(reasons.WouldRefuse) || event.Reason == string(reasons.SecondMount)
		if !refusal || claim == nil || d.exempt(claim) || slices.Equal(d.modesFor(claim), []policy.Mode{policy.Enforce}) {
			s.add(warning, what)
			continue
		}
		s.add(problem, what+" Once the cause is gone, wait for the Event to expire, or delete it:",
			kubectl("delete", "events", "-n", event.Namespace, "--field-selector", "reason="+event.Reason+",involvedObject.uid="+string(claim.UID)))
	}
}
