package inspect

import (
	"fmt"
	"slices"
	"strings"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/model/lifecycle"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/cluster"
)

// podState is what is left to say when no volume is found to be in the way.
func (s subject) podState() (f *finding) {
	switch message, waits := s.unscheduled(); {
	case !s.Sees(cluster.Pods):
		f = found(unknown, "You may not list pods, so the pod's state is not known.")
	case s.own == nil:
		f = s.noPod()
	case s.ready():
		f = s.readyPod()
	case waits:
		f = found(unscheduled, "The pod has no node, and no volume is seen to be the cause.")
		if message != "" {
			f.saw("The scheduler says: %s", message)
		}
	case s.own.DeletionTimestamp != nil:
		f = found(stopping, "Pod %s is being stopped on node %s.", s.name, s.own.Spec.NodeName)
	default:
		f = s.unreadyPod()
	}
	for _, v := range s.present {
		if v.IsDisk() {
			f.saw("%s.%s", whereIs(v), s.mountsOf(v))
		} else {
			f.saw("Claim %s has no volume yet.", v.ClaimName)
		}
		f.Evidence = append(f.Evidence, s.namesakes(v)...)
	}
	for _, old := range s.LocalVolumes() {
		if old.Member == s.name && old.Claim == nil && lifecycle.Unclaimed(old.State) {
			f.saw("Claim %s had %s before, which is now %s.", old.ClaimName, old.Title(), old.State)
		}
	}
	return f
}

// whereIs names a claim's volume and its place, as a sentence without its full stop.
func whereIs(v *volume) string {
	where := fmt.Sprintf("Claim %s is on %s", v.ClaimName, v.Title())
	if v.Node != "" {
		where += ", which lies on node " + v.Node
	}
	if v.Zone != "" {
		where += ", in zone " + v.Zone
	}
	return where
}

// readyPod calls a pod healthy only if nothing between it and its disks is hidden from the user.
func (s subject) readyPod() *finding {
	f := found(healthy, "The pod is Ready, and nothing is wrong between its containers and its disks.")
	if hidden := s.hidden(); len(hidden) > 0 {
		f = found(unknown, "The pod is Ready, and nothing is wrong in what you may see. You may not list %s.", strings.Join(hidden, ", "))
	}
	f.saw("Pod %s runs on node %s.", s.name, s.own.Spec.NodeName)
	if len(cluster.ClaimsOf(s.own)) == 0 {
		f.saw("Pod %s has no PVC, so no disk keeps what it writes.", s.name)
	}
	if s.slot != nil {
		if event := s.warning(s.slot.Set.UID, string(reasons.DriverNotWrapped)); event != nil {
			f.sawEvent(event)
			f.saw("If the member has started empty in place of a snapshot, restore gives it that snapshot.")
		}
	}
	return f
}

// hidden names the kinds that the user may not list, and without which no pod is called healthy.
func (c *view) hidden() (kinds []string) {
	needed := []cluster.Kind{cluster.Pods, cluster.Sets, cluster.Claims, cluster.PVs, cluster.Holds, cluster.Nodes, cluster.CSINodes}
	for _, unseen := range c.Unseen {
		if unseen.Reason == cluster.Forbidden && slices.Contains(needed, unseen.Kind) {
			kinds = append(kinds, string(unseen.Kind))
		}
	}
	return kinds
}

func (s subject) unreadyPod() *finding {
	f := found(notReady, "Pod %s is on node %s and is not Ready. No other node is seen to have its volumes.", s.name, s.own.Spec.NodeName)
	if lifecycle.PodEnded(s.own) {
		f.Summary = fmt.Sprintf("Pod %s has ended, as %s.", s.name, s.own.Status.Phase)
	}
	for _, container := range slices.Concat(s.own.Status.InitContainerStatuses, s.own.Status.ContainerStatuses) {
		if waiting := container.State.Waiting; waiting != nil {
			f.saw("Container %s waits: %s", container.Name, strings.TrimSpace(waiting.Reason+" "+waiting.Message))
		}
	}
	f.sawEvent(s.warnings(s.own.UID)...)
	if len(s.present) > 0 {
		f.offer(option, "If its data looks wrong, see whether its disk has changed.", s.kubectl("ordinal", "history", s.name))
	}
	return f
}

func (s subject) noPod() *finding {
	f := found(noPod, "There is no pod.")
	switch {
	case s.slot == nil:
		gone := func(v *volume) bool { return v.Member == s.name && v.State == v1alpha1.Kept && v.Note.Reusable() }
		if old := sift.First(s.LocalVolumes(), gone); old != nil {
			f.saw("StatefulSet %s has gone. Create it again with the annotation %s=true, and it gets its kept volumes back. "+
				"They stay protected only with %s.", old.Set, v1alpha1.ReuseAnnotation, v1alpha1.KeepForAnnotation)
		}
	case !s.slot.InRange():
		f = found(scaledAway, "The set is scaled down, so there is no pod.")
	default:
		members := member.Names(s.slot.Set.Present())
		for _, lower := range members[:slices.Index(members, s.name)] {
			if s.slot.Set.Ordered && !lifecycle.PodReady(sift.Named(s.Pods, lower)) {
				return found(noPod, "There is no pod, because the set waits for %s to be Ready.", lower)
			}
		}
		f.sawEvent(s.warnings(s.slot.Set.UID)...)
	}
	return f
}
