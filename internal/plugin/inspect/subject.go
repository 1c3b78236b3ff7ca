package inspect

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/base/advice"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/model/lifecycle"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/cluster"
)

// A subject is a member, another pod, or a claim that no pod has.
type subject struct {
	explainer
	name string
	// slot and own may be nil.
	slot *member.Member
	own  *corev1.Pod
	// present are the subject's claims as they are now.
	present []*volume
}

func (e explainer) subject(name string) subject {
	s := subject{explainer: e, name: name, slot: e.MemberNamed(name), own: sift.Named(e.Pods, name)}
	var claims []string
	if s.own != nil {
		claims = cluster.ClaimsOf(s.own)
	}
	s.present = sift.Only(e.Volumes, func(v *volume) bool {
		return v.Claim != nil && (v.Member == name || slices.Contains(claims, v.ClaimName))
	})
	return s
}

// target is the member through which the subject's claims are restored or moved. The error says why there is none.
func (s subject) target() (member.Member, error) {
	if s.slot != nil && len(s.slot.Slots()) > 0 {
		return *s.slot, nil
	}
	if len(s.present) == 0 {
		return member.Member{}, fmt.Errorf("%s has no claim", s.name)
	}
	// Of several claims, it is one that is tied to a place that has to move.
	tied := sift.First(s.present, func(v *volume) bool { return v.Zone+v.Node != "" })
	return s.Workloads().Of(cmp.Or(tied, s.present[0]).Claim)
}

// examine returns at least one finding. It looks at everything between the containers' mounts and the disks.
func (s subject) examine() []finding {
	swap := s.swapFinding()
	// blocking causes account for a pod that is not Ready, and the others leave its state to be told.
	blocking := []*finding{s.swapRemoved(), s.silentNode()}
	others := []*finding{s.badAnnotation(), s.ownerLeaving(), s.templateChanged()}
	for _, v := range s.present {
		blocking = append(blocking, s.claimLeftHeld(v))
		blocking = append(blocking, s.twoNodes(v), s.held(v), s.stillAttached(v), s.driverMissing(v))
		others = append(others, s.sharedDisk(v), s.notMounted(v), s.resizePending(v), s.shared(v), s.notPopulated(v))
	}
	if swap != nil && swap.Cause == swapRunning { // it unbinds claims and stops the pod on purpose
		blocking = append([]*finding{swap}, blocking...)
	} else {
		others = slices.Concat([]*finding{swap}, s.session.deletions(s.view, s.present), others)
		blocking = slices.Concat(blocking, sift.Map(s.present, s.unbound), s.missingClaims(), sift.Map(s.present, s.wrongNode))
		blocking = append(blocking, cmp.Or(s.claimsApart(), s.wrongZone()))
	}
	exists := func(f *finding) bool { return f != nil }
	blocking = sift.Only(blocking, exists)
	all := slices.Concat(sift.Only(others, exists), blocking)
	if len(all) == 0 || (len(blocking) == 0 && !s.ready()) {
		all = append(all, s.podState())
	}
	all[0].Evidence = append(all[0].Evidence, s.remarks()...)
	return sift.Map(all, func(f *finding) finding {
		f.Namespace, f.Name = s.Namespace, s.name
		return *f
	})
}

// kubectl is a command for the namespace.
func (e explainer) kubectl(args ...string) advice.Command {
	return e.session.KubectlIn(e.Namespace, args...)
}

func (s subject) ready() bool { return lifecycle.PodReady(s.own) }

// placed tells whether the pod has a node, and has not ended.
func (s subject) placed() bool {
	return s.own != nil && s.own.Spec.NodeName != "" && !lifecycle.PodEnded(s.own)
}

// starting tells whether the pod has a node, and waits there.
func (s subject) starting() bool { return s.placed() && s.own.Status.Phase == corev1.PodPending }

// replaceable tells whether deleting the subject's pod brings a new pod with the same data.
func (s subject) replaceable() bool {
	if s.own == nil || metav1.GetControllerOf(s.own) == nil || len(s.missingClaims()) > 0 || cmp.Or(s.templateChanged(), s.ownerLeaving()) != nil {
		return false
	}
	return !slices.ContainsFunc(s.present, func(v *volume) bool {
		return v.ClaimTerminating || v.Claim.Status.Phase != corev1.ClaimBound || s.goesWithPod(v.ClaimName) || s.notMounted(v) != nil
	})
}

// goesWithPod tells whether the subject's pod owns the claim, as it does that of an ephemeral volume.
func (s subject) goesWithPod(name string) bool {
	claim := sift.Named(s.Claims, name)
	return claim != nil && slices.ContainsFunc(claim.OwnerReferences, func(owner metav1.OwnerReference) bool { return owner.UID == s.own.UID })
}
