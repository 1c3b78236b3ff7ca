package check

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/model/browsing"
	"github.com/csi-ordinal/csi-ordinal/internal/model/gate"
	"github.com/csi-ordinal/csi-ordinal/internal/model/policy"
	"github.com/csi-ordinal/csi-ordinal/internal/model/retention"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/page"
)

func (c *Cluster) swapsLeft(s *section) {
	controllers, _ := c.workloadsAndPods(workload.isController)
	for _, set := range c.Sets {
		if len(controllers) > 0 && policy.Annotations(set.Annotations).True(v1alpha1.AutoMoveAnnotation) {
			s.add(todo, "StatefulSet "+set.Namespace+"/"+set.Name+" has auto-move, so the controller may start a swap.",
				object{"statefulset", set.Namespace, set.Name}.command("annotate", v1alpha1.AutoMoveAnnotation+"-"))
		}
	}
	for _, r := range c.Rollouts {
		if !r.Ended() {
			s.add(todo, "Rollout "+r.Namespace+"/"+r.Name+" has not ended, so the controller may start a swap. Wait for it, or delete it:",
				object{"volumerollout", r.Namespace, r.Name}.command("delete"))
		}
	}
	for _, swap := range c.Swaps {
		if swap.Running() {
			s.add(todo, "Swap "+swap.Namespace+"/"+swap.Name+" has not ended, and without the controller it never would. Wait for it, or cancel it:",
				object{"volumeswap", swap.Namespace, swap.Name}.command("delete"))
		}
	}
	for _, claim := range c.Claims {
		if pod := claim.Labels[v1alpha1.BrowseLabel]; pod != "" {
			s.add(todo, "Claim "+claim.Namespace+"/"+claim.Name+" belongs to a browse, and only the controller tidies up after that. "+
				"End the browse, or delete its pod "+pod+".")
		}
		if slices.Contains(claim.Finalizers, v1alpha1.SourceFinalizer) {
			s.add(todo, "The in-tree PV of claim "+claim.Namespace+"/"+claim.Name+" is being snapshotted, and only the controller tidies up after that. "+
				"Wait until the VolumeSnapshot is ready, or delete it.")
		}
	}
}

func (c *Cluster) keptLeft(s *section) {
	c.snapshotsLeft(s)
	var protected, kept []string
	var disownKept []command
	for _, pv := range c.PVs {
		disown := object{"pv", "", pv.Name}.command("annotate", v1alpha1.KeepAnnotation+"-")
		switch note, err := retention.Read(pv); {
		case err != nil:
			s.add(todo, "The "+err.Error()+". Leave that PV at its present reclaim policy, as your own:", disown)
		case note == nil, browsing.ClaimOf(pv).Pod != "": // a browse is in the step before
		case pv.Status.Phase == corev1.VolumeBound && note.Kept():
			s.add(todo, "PV "+pv.Name+" is kept for claim "+note.Claim.Namespace+"/"+note.Claim.Name+
				", and another claim has bound it. Leave it at Retain as your own:", disown)
		case pv.Status.Phase == corev1.VolumeBound && retention.Pinned(pv):
			s.add(todo, "PV "+pv.Name+" is pinned. Leave it at Retain as your own, and remove the pin with the note:",
				object{"pv", "", pv.Name}.command("annotate", v1alpha1.PinAnnotation+"-", v1alpha1.KeepAnnotation+"-"))
		case pv.Status.Phase == corev1.VolumeBound && note.For == "":
			s.add(todo, "PV "+pv.Name+" was set to Retain by a swap, or for a kept volume in its folder. It was originally at "+string(note.Policy)+
				". Wait until the controller puts that back"+probationEnd(note)+", or leave the PV at Retain as your own:", disown)
		case pv.Status.Phase == corev1.VolumeBound:
			protected = append(protected, pv.Name+" (of claim "+note.Claim.Namespace+"/"+note.Claim.Name+", by its "+strings.ToLower(note.From)+"; originally "+string(note.Policy)+")")
		default:
			kept, disownKept = append(kept, "PV "+pv.Name+" was kept for claim "+note.Claim.Namespace+"/"+note.Claim.Name), append(disownKept, disown)
		}
	}
	if len(kept) > 0 {
		s.add(todo, some(kept)+". Delete a volume and its data with the verb purge, or leave it at Retain as your own, "+
			"after which a claim that waits for it under reuse starts EMPTY:", disownKept...)
	}
	if len(protected) > 0 {
		s.add(todo, "The policy is Retain on "+plural(len(protected), "PV")+" "+some(protected)+". Remove "+v1alpha1.KeepForAnnotation+
			" from the workload, namespace or StorageClass, or "+v1alpha1.ClaimKeepForAnnotation+" from the claim, and the controller puts it back. "+
			"If that object is gone, remove the PV's annotation "+
			v1alpha1.KeepAnnotation+" and set the policy yourself.")
	}
}

// snapshotsLeft names the snapshots that only the controller would ever delete.
func (c *Cluster) snapshotsLeft(s *section) {
	var kept []object
	for _, snapshot := range c.Snapshots {
		if _, expires := gate.KeptUntil(snapshot); expires && snapshot.DeletionTimestamp == nil {
			kept = append(kept, object{"volumesnapshot", snapshot.Namespace, snapshot.Name})
		}
	}
	if len(kept) > 0 {
		s.add(todo, "A move has left "+some(kept)+", which will not expire without the controller. Delete a snapshot with the verb purge, or keep it as your own:",
			sift.Map(kept, func(o object) command { return o.command("annotate", v1alpha1.KeptUntilAnnotation+"-") })...)
	}
}

func probationEnd(note *retention.Note) string {
	if note.Probation == nil {
		return ""
	}
	return ", no sooner than " + page.Moment(note.Probation.Until.Time)
}
