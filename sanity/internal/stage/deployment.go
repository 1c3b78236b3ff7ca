package stage

import (
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/pvc"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

// Files is the claim of the Deployment web.
const Files = "files"

// Web is the Deployment web, as a swap names it.
var Web = v1alpha1.Workload{Kind: v1alpha1.DeploymentWorkload, Name: "web"}

// What makes the claim Helm's and Argo CD's.
const (
	managedBy  = "app.kubernetes.io/managed-by"
	trackingID = "argocd.argoproj.io/tracking-id"
)

// RunWeb applies the claim Files, and runs the Deployment web on it. What it returns has not been started.
func (s *Scene) RunWeb(change ...func(*corev1.PersistentVolumeClaim)) rig.Churn {
	s.t.Helper()
	churn := rig.Churn{
		API: s.API, Claim: s.Claim(Files), Deployment: s.Deployment(Web.Name, Files),
		Replicas: []int32{2, 1}, ApplyEvery: time.Second, ScaleEvery: 3 * time.Second,
	}
	churn.Claim.Labels, churn.Claim.Annotations = map[string]string{managedBy: "Helm"}, map[string]string{trackingID: "shop:files"}
	for _, edit := range change {
		edit(churn.Claim)
	}
	rig.OK(s.t, churn.Apply(s.t.Context()))
	s.Create(churn.Deployment)
	s.AwaitUser(Files)
	return churn
}

// NewSwapOf is a swap of a workload's present claims. It is not created yet.
func (s *Scene) NewSwapOf(workload v1alpha1.Workload, from v1alpha1.SwapSource, claims ...string) *v1alpha1.VolumeSwap {
	s.t.Helper()
	s.swaps++
	swap := &v1alpha1.VolumeSwap{
		ObjectMeta: s.Meta(fmt.Sprint("swap-", s.swaps)),
		Spec:       v1alpha1.SwapSpec{Workload: &workload, From: from, Replaces: map[string]types.UID{}},
	}
	for _, name := range claims {
		claim, _ := s.Bound(name)
		swap.Spec.Replaces[name] = claim.UID
	}
	return swap
}

// NewMoveOf is a swap that takes a workload's data to another zone, which it returns.
func (s *Scene) NewMoveOf(workload v1alpha1.Workload, method v1alpha1.Method, claims ...string) (*v1alpha1.VolumeSwap, string) {
	s.t.Helper()
	swap := s.NewSwapOf(workload, v1alpha1.CustomSource{Current: true, Method: method}.Source(), claims...)
	swap.Spec.To = &v1alpha1.Destination{Zone: otherZone[s.Volume(claims[0]).Zone]}
	return swap, swap.Spec.To.Zone
}

// WantServedWithEveryWrite checks that a pod runs on claim, and that its volume has all that was ever acknowledged.
// A pod that had run on an empty disk would have left a gap.
func (s *Scene) WantServedWithEveryWrite(claim string) {
	s.t.Helper()
	s.AwaitUser(claim)
	want := s.Acknowledged(claim)
	rig.OK(s.t, StartsWith(s.Volume(claim), want))
}

// WantServedFrom checks that a pod runs on claim, whose volume has the writes of start,
// and then every write since the last one that the volume with the ID old has.
func (s *Scene) WantServedFrom(claim string, start []fakenode.Write, old string) {
	s.t.Helper()
	s.AwaitUser(claim)
	acknowledged := s.Acknowledged(claim)
	now, before := s.Volume(claim), s.Volumes()[old].Writes
	last := before[len(before)-1].Number
	rig.OK(s.t, StartsWith(now, append(start[:len(start):len(start)], acknowledged[last:]...)))
}

// WantStillOwned checks that the claim Files is Helm's and Argo CD's as before, and has nothing of a swap.
func (s *Scene) WantStillOwned() {
	s.t.Helper()
	eventually(s.t, func() error {
		claim, _ := s.Bound(Files)
		return errors.Join(
			rig.Is("its label", claim.Labels[managedBy], "Helm"), rig.Is("its annotation", claim.Annotations[trackingID], "shop:files"),
			rig.Is("its finalizers", fmt.Sprint(claim.Finalizers), fmt.Sprint([]string{pvc.Protection})))
	})
}
