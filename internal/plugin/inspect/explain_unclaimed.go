package inspect

import (
	"cmp"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	storagehelpers "k8s.io/component-helpers/storage/volume"
	"k8s.io/utils/ptr"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/model/lifecycle"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
	"github.com/csi-ordinal/csi-ordinal/internal/model/retention"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/cluster"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/page"
)

// unclaimedFinding is for a volume that the user has named, and that no claim in sight has.
func (e explainer) unclaimedFinding(v *volume) finding {
	f := found(unclaimed, "No claim has %s, whose state is %s.", v.Title(), v.State)
	if !e.Sees(cluster.Claims) && !lifecycle.Unclaimed(v.State) {
		f = found(unknown, "The state of %s is %s, and its claim cannot be seen.", v.Title(), v.State)
	}
	f.Namespace, f.Name = v.Namespace, cmp.Or(v.PVName, v.ID, v.ClaimName)
	if v.ClaimName != "" {
		f.saw("The last claim of %s was %s/%s.", v.Title(), v.Namespace, v.ClaimName)
	}
	if v.KeptUntil != nil && !v.Pinned && v.KeptFrom == nil {
		f.saw("PV %s is kept until %s.", v.PVName, page.Moment(v.KeptUntil.Time))
	}
	f.Evidence = append(f.Evidence, remarks(v)...)
	switch {
	case !lifecycle.Unclaimed(v.State):
	case v.PVName == "":
		f.saw("It has no PV, so only the backend of driver %s can delete it.", v.Driver)
	case v.PV == nil:
	case v.PV.Spec.PersistentVolumeReclaimPolicy != corev1.PersistentVolumeReclaimRetain:
		f.saw("PV %s has the reclaim policy %s, so its disk is being deleted, or has been. %s", v.PVName, v.ReclaimPolicy, v.PV.Status.Message)
	default:
		e.offerReturn(f, v)
		e.offerFate(f, v)
	}
	return *f
}

// offerReturn gives a volume back to its member by a restore, and to anything else by a claim.
func (e explainer) offerReturn(f *finding, v *volume) {
	if retention.CheckWhole(v.PV, v.Note) != nil {
		return
	}
	m, claim := e.MemberNamed(v.Member), sift.Named(e.Claims, v.ClaimName)
	if m == nil && claim != nil && !e.Lacks(cluster.Swaps) {
		if owner, err := e.Workloads().OfClaimAlone(claim); err == nil {
			m = &owner
			defer e.offerClaim(f, v) // to look inside it stops no pod
		}
	}
	if m == nil || claim == nil {
		e.offerClaim(f, v)
		return
	}
	wanted := suggestion{[]member.Member{*m}, v1alpha1.SwapSource{Volumes: map[string]string{}}, []string{"restore", m.Name()}}
	for _, slot := range m.Slots() {
		// All claims of a member go together, so the others get the volumes that were replaced together with this one.
		part := sift.First(e.LocalVolumes(), func(other *volume) bool {
			together := other.Note != nil && v.Note != nil && v.Note.ReplacedBy != "" && other.Note.ReplacedBy == v.Note.ReplacedBy
			return other.ClaimName == slot.Claim() && (other == v || (together && other.Claim == nil))
		})
		if part == nil {
			f.saw("restore --from-volume needs a PV for each claim of member %s, and none is known to go with this one for %s.", m.Name(), slot.Claim())
			return
		}
		wanted.from.Volumes[slot.Claim()], wanted.words = part.PVName, append(wanted.words, "--from-volume", slot.Template+"="+part.PVName)
	}
	e.offerSwap(f, option, "Put it behind its member again.", wanted)
}

// offerClaim binds a volume that has lost its claim to a new one, which has the old name if that is free.
func (e explainer) offerClaim(f *finding, v *volume) {
	name := v.ClaimName
	switch twin := retention.BoundTwin(v.PV, "", e.PVs); {
	case name == "" || v.PV.Spec.PersistentVolumeReclaimPolicy != corev1.PersistentVolumeReclaimRetain:
		return
	case !retention.Released(v.PV):
		f.saw("PV %s is Available, so a claim can bind it by spec.volumeName.", v.PVName)
		return
	case twin != nil:
		f.saw("Its disk is in use under PV %s, so another claim would give it two writers.", twin.Name)
		return
	case e.homeGone:
		f.saw("Namespace %s has gone. Create it again, and explain prints the way back to a claim.", e.Namespace)
		return
	}
	whose := ""
	if e.isAnothers(v) {
		whose = " The data is from an EARLIER namespace of this name."
	}
	for sift.Named(e.Claims, name) != nil {
		name += "-kept"
	}
	reserve := e.pointAt(v, v1alpha1.Claim{Namespace: v.Namespace, Name: name})
	if name == v.ClaimName {
		fits := fmt.Sprintf("at most %s, as a %s volume", v.PV.Spec.Capacity.Storage(), ptr.Deref(v.PV.Spec.VolumeMode, corev1.PersistentVolumeFilesystem))
		f.offer(option, "Reserve it for the next claim named "+name+", such as the one that a chart or a set creates. "+
			"That claim starts EMPTY unless it asks for "+fits+"."+whose, reserve)
	}
	claim := &corev1.PersistentVolumeClaim{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "PersistentVolumeClaim"}, ObjectMeta: metav1.ObjectMeta{Namespace: v.Namespace, Name: name},
		Spec: corev1.PersistentVolumeClaimSpec{
			VolumeName: v.PVName, StorageClassName: new(storagehelpers.GetPersistentVolumeClass(v.PV)), AccessModes: v.PV.Spec.AccessModes,
			VolumeMode: v.PV.Spec.VolumeMode, VolumeAttributesClassName: v.PV.Spec.VolumeAttributesClassName,
			Resources: corev1.VolumeResourceRequirements{Requests: v.PV.Spec.Capacity},
		},
	}
	f.offer(option, "Create a claim on it now, named "+name+"."+whose, reserve.Then(e.create(claim)))
}

// offerFate keeps a volume for good, or deletes it.
func (e explainer) offerFate(f *finding, v *volume) {
	if v.Pinned {
		f.offer(option, "Unpin it. If its time is up, it is then DELETED.", e.session.Kubectl("annotate", "pv", v.PVName, v1alpha1.PinAnnotation+"-"))
		return
	}
	if v.State == v1alpha1.Kept {
		f.offer(option, "Keep it for good.", e.session.Kubectl("annotate", "--overwrite", "pv", v.PVName, v1alpha1.PinAnnotation+"=true"))
	}
	if err := e.tryPurge(v); err != nil {
		f.saw("purge would be refused now: %v.", err)
	} else {
		f.offer(option, "Delete it for good.", e.session.Kubectl("ordinal", "purge", "pv/"+v.PVName))
	}
}
