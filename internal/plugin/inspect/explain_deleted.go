package inspect

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/advice"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/model/lifecycle"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
	"github.com/csi-ordinal/csi-ordinal/internal/model/policy"
	"github.com/csi-ordinal/csi-ordinal/internal/model/retention"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/pvc"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/cluster"
)

const retainPatch = `{"spec":{"persistentVolumeReclaimPolicy":"Retain"}}`

// deletions is about the claims and PVs of one member or pod that somebody has deleted, and that only its pod keeps alive.
// The PVs come first, because the rescue of a claim needs a PV that stays.
func (s Session) deletions(c *view, volumes []*volume) []*finding {
	volumes = sift.Only(volumes, func(v *volume) bool { return v.State == lifecycle.Terminating && !heldBySwap(v) })
	var all []*finding
	for _, v := range volumes {
		if v.PVTerminating {
			all = append(all, s.deletedPV(v))
		}
	}
	claims := sift.Only(volumes, func(v *volume) bool { return v.ClaimTerminating })
	if len(claims) > 0 {
		all = append(all, s.deletedClaims(c, claims))
	}
	return all
}

// deletedPV makes the PV object again, since Kubernetes cannot take a deletion back.
func (s Session) deletedPV(v *volume) *finding {
	f := found(pvTerminating, "PV %s is being deleted, and goes when claim %s does.", v.PVName, v.ClaimName)
	if v.PV.Spec.PersistentVolumeReclaimPolicy == corev1.PersistentVolumeReclaimRetain {
		f.saw("Its disk is then left at the backend with no PV. keep-for and reuse cannot give it back, so a new claim starts EMPTY.")
	} else {
		f.saw("Its disk may then be DELETED, and keep-for cannot give it back.")
	}
	f.saw("Until then the pod is not affected, but restore and move are refused.")
	file := v.PVName + ".yaml"
	// The first step keeps a second run from emptying the file once the PV has gone.
	f.offer(repair, "Save the PV to a file, let it go, and create it again. The pod keeps running, and the claim is Lost for a moment. "+
		"If the last step fails, run that step again.",
		s.Kubectl("get", "pv", v.PVName).
			Then(s.Kubectl("get", "pv", v.PVName, "-o", "yaml").Into(file)).
			Then(s.Kubectl("patch", "pv", v.PVName, "--type=merge", "-p", `{"metadata":{"finalizers":null}}`)).
			Then(s.Kubectl("create", "-f", file)))
	return f
}

func (s Session) deletedClaims(c *view, volumes []*volume) *finding {
	names := strings.Join(sift.Map(volumes, func(v *volume) string { return v.ClaimName }), ", ")
	pods := sift.Unique(slices.Concat(sift.Map(volumes, c.PodsNaming)...))
	ended := sift.Map(sift.Only(pods, lifecycle.PodEnded), (*corev1.Pod).GetName)
	what, until := "Claim "+names+" is", "at the next restart of its pod"
	if len(volumes) > 1 {
		what, until = "Claims "+names+" are", "at the next restart of their pod"
	}
	if c.Sees(cluster.Pods) && len(ended) == len(pods) {
		until = "once nothing holds up the deletion"
	}
	f := found(claimTerminating, "%s being deleted, and will go %s.", what, until)
	for _, v := range volumes {
		f.saw("%s", fate(v))
		for _, finalizer := range sift.Only(v.Claim.Finalizers, func(name string) bool { return name != pvc.Protection }) {
			f.saw("Claim %s also waits for whatever set the finalizer %s to take it off.", v.ClaimName, finalizer)
		}
	}
	for _, pod := range pods {
		f.saw("Pod %s is %s, and holds up the deletion for as long as it exists.", pod.Name, pod.Status.Phase)
	}
	f.saw("Kubernetes cannot take the deletion back, and will not snapshot such a claim.")
	slot := member.Owner(volumes[0].Claim, c.Sets)
	ofOneMember := slot != nil && !slices.ContainsFunc(volumes, func(v *volume) bool { return v.Member != slot.Name() })
	if ofOneMember && slot.InRange() && !c.Lacks(cluster.Records) {
		s.offerReuse(c, f, slot.Member, volumes, ended)
		return f
	}
	for _, v := range volumes {
		if v.PV == nil || v.PV.Spec.PersistentVolumeReclaimPolicy != corev1.PersistentVolumeReclaimRetain {
			f.offer(repair, "Keep the disk when the claim goes.", s.Kubectl("patch", "pv", v.PVName, "-p", retainPatch))
		}
		f.saw("Once claim %s has gone, explain pv/%s prints the way to a new claim on its disk.", v.ClaimName, v.PVName)
	}
	if len(ended) > 0 && len(ended) == len(pods) {
		f.offer(option, "Let the deletion finish, by deleting the pods that have ended. The evidence says what becomes of the disk.",
			s.KubectlIn(volumes[0].Namespace, append([]string{"delete", "pod"}, ended...)...))
	}
	return f
}

// ownerLeaving finds a set or a namespace that is being deleted, and will take the pod with it.
func (s subject) ownerLeaving() (f *finding) {
	switch {
	case s.home != nil && s.home.DeletionTimestamp != nil:
		f = found(ownerTerminating, "Namespace %s is being deleted, with its pods and claims.", s.Namespace)
	case s.slot != nil && s.slot.Set.Deleting:
		f = found(ownerTerminating, "StatefulSet %s is being deleted, and makes no more pods.", s.slot.Set.Name)
	default:
		return nil
	}
	for _, v := range sift.Only(s.present, (*volume).IsDisk) {
		f.saw("If claim %s goes too: %s", v.ClaimName, fate(v))
	}
	return f
}

// fate says what becomes of a disk when its claim goes.
func fate(v *volume) string {
	switch {
	case v.PV == nil:
		return fmt.Sprintf("PV %s cannot be seen. If its reclaim policy is Delete, the disk of %s is then DELETED.", v.PVName, v.ClaimName)
	case v.PV.Spec.PersistentVolumeReclaimPolicy != corev1.PersistentVolumeReclaimRetain:
		return fmt.Sprintf("The disk of %s, %s, is then DELETED with all its data.", v.ClaimName, v.Title())
	case v.Note != nil && !v.PVTerminating:
		return fmt.Sprintf("The disk of %s, %s, is then kept. A new claim gets it back only with keep-for and reuse.", v.ClaimName, v.Title())
	}
	return fmt.Sprintf("The disk of %s, %s, is then left behind, and a new claim starts EMPTY.", v.ClaimName, v.Title())
}

// offerReuse lets the claims go, and has the controller give their volumes to the claims that the set makes next.
// ended are the pods that have ended, and would keep the claims, and so the member's next pod, waiting.
func (s Session) offerReuse(c *view, f *finding, m member.Member, volumes []*volume, ended []string) {
	local := func(args ...string) advice.Command { return s.KubectlIn(m.Set.Namespace, args...) }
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
	mayStartEmpty := slices.ContainsFunc(volumes, getsNoHelp) && slices.ContainsFunc(m.Set.ClaimTemplates, lacksPopulator)
	if set := sift.Named(c.Sets, m.Set.Name); mayStartEmpty && len(set.OwnerReferences) == 0 && !slices.ContainsFunc(volumes, isNotCSI) {
		f.offer(repair, "Unless the driver is wrapped, have the populator serve the new claims, or the pod may start on an EMPTY disk. "+
			"No pod restarts. Make the same change in Git.", local("ordinal", "use-populator", "sts/"+m.Set.Name))
	} else if mayStartEmpty {
		f.saw("Unless the driver is wrapped, the member may start on an EMPTY disk, and then needs restore --from-volume.")
	}
	protected := []string{"wait", "--for=jsonpath={.metadata.annotations." + strings.ReplaceAll(v1alpha1.KeepAnnotation, ".", `\.`) + "}"}
	for _, v := range volumes {
		protected = append(protected, "pv/"+v.PVName)
	}
	f.offer(repair, "Restart the pod, but only once the controller has protected its disks.",
		s.Kubectl(protected...).Then(local(slices.Concat([]string{"delete", "pod", m.Name()}, ended, []string{"--wait=false", "--ignore-not-found"})...)))
	if mayStartEmpty {
		f.offer(option, "Once the pod has restarted, see whether it has got another disk. "+
			"If the old disk is listed here, put it back with restore --from-volume.",
			local("ordinal", "list", m.Name(), "--kept", "-o", "wide"))
	}
}

// getsNoHelp is true if nothing shows that a proxy or the populator will see the claim's successor.
// A claim that names the populator shows that the template does, or that the policy covers the namespace.
func getsNoHelp(v *volume) bool {
	return lacksPopulator(*v.Claim) && (v.Record == nil || !v.Record.DecidedByProxy())
}

func lacksPopulator(claim corev1.PersistentVolumeClaim) bool {
	return !v1alpha1.UsesPopulator(&claim.Spec)
}

func isNotCSI(v *volume) bool { return v.PV != nil && v.PV.Spec.CSI == nil }
