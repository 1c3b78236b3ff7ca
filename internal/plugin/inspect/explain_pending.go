package inspect

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	storagehelpers "k8s.io/component-helpers/storage/volume"
	"k8s.io/utils/ptr"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/base/text"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/lifecycle"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/cluster"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/page"
)

// unbound says why a claim has no volume, unless it only waits for its pod to be scheduled.
func (s subject) unbound(v *volume) *finding {
	switch v.Claim.Status.Phase {
	case corev1.ClaimBound:
		return nil
	case corev1.ClaimLost:
		return s.lost(v)
	}
	if f := cmp.Or(s.released(v), s.reuseRefused(v), s.populatorRefused(v), s.refused(v)); f != nil {
		return f
	}
	f := found(claimPending, "Claim %s has no volume yet.", v.ClaimName)
	s.showWait(f, v)
	f.sawEvent(s.warnings(v.Claim.UID)...)
	if len(f.Evidence) > 0 {
		s.showStale(f, v)
	}
	earlier := sift.Only(s.LocalVolumes(), func(old *volume) bool { return old.ClaimName == v.ClaimName && old.State == v1alpha1.Kept })
	for _, old := range earlier {
		f.saw("An earlier claim of this name left %s, which is kept as PV %s.", old.Title(), old.PVName)
	}
	reusable := slices.ContainsFunc(earlier, func(old *volume) bool { return old.Note.Reusable() })
	if reusable && s.slot != nil && s.slot.Set.Annotations[v1alpha1.ReuseAnnotation] == "" {
		f.offer(option, "Give the set's new claims their kept volumes back.", s.kubectl("annotate", "statefulset", s.slot.Set.Name, v1alpha1.ReuseAnnotation+"=true"))
	}
	if len(f.Evidence) == 0 {
		return nil
	}
	return f
}

// showWait says what a pending claim waits for. Kubernetes tells most of this in Events that are no warnings, and expire.
func (s subject) showWait(f *finding, v *volume) {
	claim := v.Claim
	name, node := ptr.Deref(volumes.ClassName(claim), ""), claim.Annotations[storagehelpers.AnnSelectedNode]
	switch class := sift.Named(s.Classes, name); {
	case claim.Spec.VolumeName != "" && s.Sees(cluster.PVs) && sift.Named(s.PVs, claim.Spec.VolumeName) == nil:
		f.saw("Claim %s names PV %s, which does not exist.", claim.Name, claim.Spec.VolumeName)
	case claim.Spec.VolumeName != "":
		f.saw("Claim %s names PV %s, and is not bound to it.", claim.Name, claim.Spec.VolumeName)
	case name == "":
		f.saw("Claim %s has no StorageClass, so nothing makes a volume for it. It waits for a PV with no class, or for a default StorageClass.", claim.Name)
	case class == nil && s.Sees(cluster.Classes):
		f.saw("StorageClass %q does not exist; %s.", name, text.Choices("classes", sift.Map(s.Classes, (*storagev1.StorageClass).GetName)))
	case class != nil && class.Provisioner == storagehelpers.NotSupportedProvisioner && s.own != nil:
		f.saw("StorageClass %s makes no volumes, so the claim waits for an Available PV of that class that its pod can reach.", name)
	case node != "" && s.Sees(cluster.Nodes) && sift.Named(s.Nodes, node) == nil:
		f.saw("The volume of claim %s is to be made for node %s, which no longer exists.", claim.Name, node)
		f.offer(repair, "Let the scheduler choose another node.", s.kubectl("annotate", "pvc", claim.Name, storagehelpers.AnnSelectedNode+"-"))
	case claim.Annotations[storagehelpers.AnnStorageProvisioner] != "" && v1alpha1.UsesPopulator(&claim.Spec):
		s.showPopulator(f, claim)
	case claim.Annotations[storagehelpers.AnnStorageProvisioner] != "":
		f.saw("Claim %s waits for the provisioner %s.", claim.Name, claim.Annotations[storagehelpers.AnnStorageProvisioner])
	}
}

// showStale finds a stuck claim that was made from an earlier template of its set. A set never edits a claim.
func (s subject) showStale(f *finding, v *volume) {
	claim, slot := v.Claim, member.Owner(v.Claim, s.Sets)
	// A claim that names its contents was made by hand, and one from the template would start empty in its place.
	ownSource := (claim.Spec.DataSource != nil || claim.Spec.DataSourceRef != nil) && !v1alpha1.UsesPopulator(&claim.Spec)
	if slot == nil || claim.Spec.VolumeName != "" || ownSource || claim.Spec.Selector != nil {
		return
	}
	template := sift.Named(lookup.Pointers(slot.Set.ClaimTemplates), slot.Template)
	describe := func(c *corev1.PersistentVolumeClaim) string {
		class := ptr.Deref(cmp.Or(volumes.ClassName(c), volumes.ClassName(claim)), "")
		return fmt.Sprintf("%s of class %q as %s", c.Spec.Resources.Requests.Storage(), class, c.Spec.AccessModes)
	}
	if describe(claim) == describe(template) || claim.CreationTimestamp.After(sift.Named(s.Sets, slot.Set.Name).CreationTimestamp.Time) {
		return
	}
	f.Cause, f.Summary = claimStale, fmt.Sprintf("Claim %s is older than its set's claim template, differs from it, and has never had a volume.", claim.Name)
	f.saw("Claim %s asks for %s, and the template for %s.", claim.Name, describe(claim), describe(template))
	stillPending := s.kubectl("wait", "pvc/"+claim.Name, "--for=jsonpath={.status.phase}=Pending", "--timeout=0")
	f.offer(repair, "Delete the claim and its pod, so that the set makes both again. This stops if the claim has got a volume meanwhile.",
		stillPending.Then(s.kubectl("delete", "pvc/"+claim.Name, "pod/"+slot.Name(), "--ignore-not-found", "--wait=false")))
}

// missingClaims finds the claims that the pod names, and that do not exist.
func (s subject) missingClaims() (all []*finding) {
	if s.own == nil || lifecycle.PodEnded(s.own) || !s.Sees(cluster.Claims) {
		return nil
	}
	for _, name := range cluster.ClaimsOf(s.own) {
		if sift.Named(s.Claims, name) != nil {
			continue
		}
		f := found(claimMissing, "The pod names claim %s, which does not exist.", name)
		earlier := sift.Only(s.LocalVolumes(), func(v *volume) bool { return v.ClaimName == name && v.PV != nil && lifecycle.Unclaimed(v.State) })
		for _, old := range earlier {
			f.saw("An earlier claim of this name left %s, which is %s as PV %s.", old.Title(), old.State, old.PVName)
		}
		// A volume that a swap replaced is not the one that the claim had last.
		if earlier = sift.Only(earlier, func(v *volume) bool { return v.Note == nil || v.Note.ReplacedBy == "" }); len(earlier) == 1 {
			s.offerClaim(f, earlier[0])
		} else if len(earlier) > 1 {
			f.saw("Choose one of those PVs, and explain prints the way from it to a claim.")
		}
		all = append(all, f)
	}
	return all
}

// resizePending finds a claim that has less room than it asks for.
func (s subject) resizePending(v *volume) *finding {
	has, asks := v.Claim.Status.Capacity.Storage(), v.Claim.Spec.Resources.Requests.Storage()
	if v.Claim.Status.Phase != corev1.ClaimBound || has.Cmp(*asks) >= 0 {
		return nil
	}
	f := found(resizePending, "Claim %s asks for %s, and still has %s.", v.ClaimName, asks, has)
	for _, condition := range v.Claim.Status.Conditions {
		f.saw("Claim %s has the condition %s since %s. %s", v.ClaimName, condition.Type, page.Moment(condition.LastTransitionTime.Time), condition.Message)
		if condition.Type == corev1.PersistentVolumeClaimFileSystemResizePending && s.replaceable() {
			f.offer(option, "If that lasts for minutes, the file system grows only when it is mounted again. Restart the pod.",
				s.kubectl("delete", "pod", s.name, "--wait=false"))
		}
	}
	if len(v.Claim.Status.Conditions) == 0 {
		f.saw("No resizer has taken claim %s up. See that its driver runs one.", v.ClaimName)
	}
	f.sawEvent(s.warnings(v.Claim.UID)...)
	return f
}
