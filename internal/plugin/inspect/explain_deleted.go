package inspect

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
	"github.com/csi-ordinal/csi-ordinal/internal/model/policy"
	"github.com/csi-ordinal/csi-ordinal/internal/model/retention"
)

const (
	claimTerminating = "ClaimTerminating"
	pvTerminating    = "PVTerminating"

	retainPatch = `{"spec":{"persistentVolumeReclaimPolicy":"Retain"}}`
)

// deletions is about the claims and PVs of one member or pod that somebody has deleted, and that only its pod keeps alive.
// The PVs come first, because the rescue of a claim needs a PV that stays.
func (s Session) deletions(c *cluster, volumes []*volume) []*finding {
	volumes = sift.Only(volumes, func(v *volume) bool { return v.State == stateTerminating })
	var found []*finding
	for _, v := range volumes {
		if v.PVTerminating {
			found = append(found, s.deletedPV(v))
		}
	}
	claims := sift.Only(volumes, func(v *volume) bool { return v.ClaimTerminating })
	if len(claims) > 0 {
		found = append(found, s.deletedClaims(c, claims))
	}
	return found
}

// deletedPV makes the PV object again, since Kubernetes cannot take a deletion back.
func (s Session) deletedPV(v *volume) *finding {
	f := &finding{Cause: pvTerminating, Summary: fmt.Sprintf("PV %s is being deleted, and goes when claim %s does.", v.PV, v.Claim)}
	if v.pv.Spec.PersistentVolumeReclaimPolicy == corev1.PersistentVolumeReclaimRetain {
		f.saw("Its disk is then left at the backend with no PV. keep-for and reuse cannot give it back, so a new claim starts EMPTY.")
	} else {
		f.saw("Its disk may then be DELETED, and keep-for cannot give it back.")
	}
	f.saw("Until then the pod is not affected, but restore and move are refused.")
	file := v.PV + ".yaml"
	// The first step keeps a second run from emptying the file once the PV has gone.
	f.offer(repair, "Save the PV to a file, let it go, and create it again. The pod keeps running, and the claim is Lost for a moment. "+
		"If the last step fails, run that step again.",
		s.kubectl("get", "pv", v.PV).
			then(s.kubectl("get", "pv", v.PV, "-o", "yaml").into(file)).
			then(s.kubectl("patch", "pv", v.PV, "--type=merge", "-p", `{"metadata":{"finalizers":null}}`)).
			then(s.kubectl("create", "-f", file)))
	return f
}

func (s Session) deletedClaims(c *cluster, volumes []*volume) *finding {
	var names []string
	for _, v := range volumes {
		names = append(names, v.Claim)
	}
	f := &finding{Cause: claimTerminating, Summary: fmt.Sprintf("Claim %s is being deleted, and goes at the next restart of its pod.", names[0])}
	if len(names) > 1 {
		f.Summary = fmt.Sprintf("Claims %s are being deleted, and go at the next restart of their pod.", strings.Join(names, ", "))
	}
	for _, v := range volumes {
		f.saw("%s", v.fate())
	}
	f.saw("Kubernetes cannot take the deletion back, and will not snapshot such a claim.")
	slots := member.Match(volumes[0].claim, c.sets)
	ofOneMember := len(slots) == 1 && !slices.ContainsFunc(volumes, func(v *volume) bool { return v.Member != slots[0].Name() })
	if ofOneMember && slots[0].InRange() && !slices.Contains(c.unseen, unseen{recordKind, notInstalled}) {
		s.offerReuse(f, slots[0].Member, volumes)
		return f
	}
	for _, v := range volumes {
		if v.pv == nil || v.pv.Spec.PersistentVolumeReclaimPolicy != corev1.PersistentVolumeReclaimRetain {
			f.offer(repair, "Keep the disk when the claim goes.", s.kubectl("patch", "pv", v.PV, "-p", retainPatch))
		}
		f.saw("To use the data again once claim %s has gone, create it with spec.volumeName: %s, and run explain again.", v.Claim, v.PV)
	}
	return f
}

// fate says what becomes of a disk when its claim goes.
func (v *volume) fate() string {
	switch {
	case v.pv == nil:
		return fmt.Sprintf("PV %s cannot be seen. If its reclaim policy is Delete, the disk of %s is then DELETED.", v.PV, v.Claim)
	case v.pv.Spec.PersistentVolumeReclaimPolicy != corev1.PersistentVolumeReclaimRetain:
		return fmt.Sprintf("The disk of %s, %s, is then DELETED with all its data.", v.Claim, v.title())
	case v.note != nil && !v.PVTerminating:
		return fmt.Sprintf("The disk of %s, %s, is then kept. A new claim gets it back only with keep-for and reuse.", v.Claim, v.title())
	}
	return fmt.Sprintf("The disk of %s, %s, is then left behind, and a new claim starts EMPTY.", v.Claim, v.title())
}

// offerReuse lets the claims go, and has the controller give their volumes to the claims that the set makes next.
func (s Session) offerReuse(f *finding, m member.Member, volumes []*volume) {
	local := func(args ...string) command { return s.kubectl(append(args, "-n", m.Set.Namespace)...) }
	var lacking []string
	if m.Set.Annotations[v1alpha1.KeepForAnnotation] == "" && slices.ContainsFunc(volumes, func(v *volume) bool { return v.KeepFor == "" }) {
		lacking = append(lacking, v1alpha1.KeepForAnnotation+"="+string(retention.Fallback))
	}
	if !policy.Annotations(m.Set.Annotations).True(v1alpha1.ReuseAnnotation) {
		lacking = append(lacking, v1alpha1.ReuseAnnotation+"=true")
	}
	if len(lacking) > 0 {
		f.offer(repair, "Have the set's disks kept, and given back to its new claims. Do this before the pod restarts.",
			local(slices.Concat([]string{"annotate", "--overwrite", "statefulset", m.Set.Name}, lacking)...))
	}
	protected := []string{"wait", "--for=jsonpath={.metadata.annotations." + strings.ReplaceAll(v1alpha1.KeepAnnotation, ".", `\.`) + "}"}
	for _, v := range volumes {
		protected = append(protected, "pv/"+v.PV)
	}
	f.offer(repair, "Restart the pod, but only once the controller has protected its disks.",
		s.kubectl(protected...).then(local("delete", "pod", m.Name(), "--wait=false")))
	f.offer(option, "A driver that is not wrapped may give the new claim an empty disk first. If the old disk is then listed here, put it back with restore --from-volume.",
		local("ordinal", "list", m.Name(), "--kept", "-o", "wide"))
}
