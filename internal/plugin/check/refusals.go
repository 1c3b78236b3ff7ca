package check

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/kube"
	"github.com/csi-ordinal/csi-ordinal/internal/model/policy"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/cluster"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/page"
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
	for _, claim := range d.Claims {
		pods, pv := d.podsByClaim[claim], d.volumeOf(claim)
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
			s.add(warning, what+"They do not all run yet. In enforce mode, only those of one node can. If one goes on waiting, explain says how to free it.")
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

// reportEvents has one finding for each reason, with its newest Event. A refusal is a problem for as long
// as the cluster keeps its Event, since what caused it, such as a rolling update, can come again.
func (d *driver) reportEvents(s *section) {
	type topic struct {
		about  object
		reason string
	}
	seen := map[topic]bool{}
	var groups []*eventGroup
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
		refusal := event.Reason == string(reasons.WouldRefuse) || event.Reason == string(reasons.SecondMount)
		open := refusal && claim != nil && !d.exempt(claim) && !slices.Equal(d.modesFor(claim), []policy.Mode{policy.Enforce})
		group := sift.First(groups, func(g *eventGroup) bool { return g.newest.Reason == event.Reason && (len(g.deletions) > 0) == open })
		if group == nil {
			group = &eventGroup{newest: event}
			groups = append(groups, group)
		}
		group.about = append(group.about, about)
		if open {
			selector := "reason=" + event.Reason + ",involvedObject.uid=" + string(claim.UID)
			group.deletions = append(group.deletions, kubectl("delete", "events", "-n", event.Namespace, "--field-selector", selector))
		}
	}
	for _, group := range groups {
		group.report(s)
	}
}

// An eventGroup is the Events of one reason. Only those that are a problem have deletions.
type eventGroup struct {
	newest    *corev1.Event
	about     []object
	deletions []command
}

func (g *eventGroup) report(s *section) {
	what := fmt.Sprintf("%s for %s, last at %s: %s.", g.newest.Reason, some(g.about), page.Moment(kube.LastSeen(g.newest)), clip(g.newest.Message))
	if len(g.deletions) == 0 {
		s.add(warning, what)
	} else {
		s.add(problem, what+" Once the cause is gone, wait for the Event to expire, or delete it:", g.deletions...)
	}
}
