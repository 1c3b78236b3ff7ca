package inspect

import (
	"slices"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/model/lifecycle"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/cluster"
)

const healthy = "Healthy"

func (s subject) ready() bool { return lifecycle.PodReady(s.own) }

// podState is what is left to say when no volume is found to be in the way.
func (s subject) podState() *finding {
	f := &finding{}
	message, unscheduled := s.unscheduled()
	switch {
	case !s.Sees(cluster.Pods):
		f.Cause, f.Summary = "Unknown", "Its pod cannot be seen."
	case s.own == nil:
		s.noPod(f)
	case s.ready():
		f.Cause, f.Summary = healthy, "It is healthy: its pod is Ready on node "+s.own.Spec.NodeName+"."
	case unscheduled:
		f.Cause, f.Summary = "Unscheduled", "Its pod has no node, and no volume's zone is seen to be the cause."
		if message != "" {
			f.saw("The scheduler says: %s", message)
		}
	case s.own.DeletionTimestamp != nil:
		f.Cause, f.Summary = "Stopping", "Its pod is being stopped on node "+s.own.Spec.NodeName+"."
	default:
		f.Cause, f.Summary = "NotReady", "Its pod is on node "+s.own.Spec.NodeName+" and is not Ready. No other node is seen to have its volumes."
		for _, container := range slices.Concat(s.own.Status.InitContainerStatuses, s.own.Status.ContainerStatuses) {
			if waiting := container.State.Waiting; waiting != nil {
				f.saw("Container %s waits: %s %s", container.Name, waiting.Reason, waiting.Message)
			}
		}
		f.sawEvent(s.warnings(s.own.UID)...)
		f.offer(option, "If its data looks wrong, see whether its disk has changed.", s.kubectl("ordinal", "history", s.name))
	}
	for _, v := range s.present {
		switch {
		case !v.IsDisk():
			f.saw("Claim %s has no volume yet.", v.ClaimName)
		case v.Zone == "":
			f.saw("Claim %s is on %s.", v.ClaimName, v.Title())
		default:
			f.saw("Claim %s is on %s, in zone %s.", v.ClaimName, v.Title(), v.Zone)
		}
	}
	for _, old := range s.LocalVolumes() {
		if old.Member == s.name && old.Claim == nil && lifecycle.Unclaimed(old.State) {
			f.saw("Claim %s had %s before, which is now %s.", old.ClaimName, old.Title(), old.State)
		}
	}
	return f
}

func (s subject) noPod(f *finding) {
	f.Cause, f.Summary = "NoPod", "It has no pod."
	switch {
	case s.slot == nil:
		if old := sift.First(s.LocalVolumes(), func(v *volume) bool { return v.Member == s.name && v.State == v1alpha1.Kept && v.Note.Reusable() }); old != nil {
			f.saw("StatefulSet %s has gone. Create it again with the annotation %s=true, and it gets its kept volumes back. They stay protected only with %s.",
				old.Set, v1alpha1.ReuseAnnotation, v1alpha1.KeepForAnnotation)
		}
	case !s.slot.InRange():
		f.Cause, f.Summary = "ScaledAway", "Its set is scaled down, so it has no pod."
	default:
		members := member.Names(s.slot.Set.Present())
		for _, lower := range members[:slices.Index(members, s.name)] {
			if s.slot.Set.Ordered && !lifecycle.PodReady(sift.Named(s.Pods, lower)) {
				f.Summary = "It has no pod, because its set waits for " + lower + " to be Ready."
				return
			}
		}
		f.sawEvent(s.warnings(s.slot.Set.UID)...)
	}
}
