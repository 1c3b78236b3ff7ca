//go:build api && full

package swap

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
	"github.com/csi-ordinal/csi-ordinal/sanity/internal/stage"
)

// newSecretsScene has a class that names one node Secret after the claim, and one after an annotation of the claim.
func newSecretsScene(t *testing.T) *scene {
	t.Helper()
	s := newScene(t, fakenode.Driver{}, 1)
	s.otherClass(s.Namespace, func(class *storagev1.StorageClass) {
		class.Parameters = map[string]string{
			"csi.storage.k8s.io/node-publish-secret-name": "key-${pvc.name}",
			"csi.storage.k8s.io/node-stage-secret-name":   "${pvc.annotations['key']}",
		}
	})
	s.DB.Spec.VolumeClaimTemplates[0].Annotations = map[string]string{"key": "staging"}
	return s.run()
}

// awaitOnePVForEachDisk waits until the scene has this many disks, each with one PV, and no record of a disk is left without its PV.
func (s *scene) awaitOnePVForEachDisk(disks int) {
	s.t.Helper()
	eventually(s.t, func() error {
		var pvs corev1.PersistentVolumeList
		var records v1alpha1.VolumeRecordList
		problems := []error{s.API.List(s.t.Context(), &pvs), s.API.List(s.t.Context(), &records)}
		own := 0
		for _, pv := range pvs.Items {
			if pv.Spec.CSI != nil && pv.Spec.CSI.Driver == s.Driver {
				own++
			}
		}
		for _, record := range records.Items {
			if record.Spec.Driver == s.Driver {
				problems = append(problems, rig.Is("whether "+record.Name+" is left behind", record.Status.State == v1alpha1.LeftBehind, false))
			}
		}
		return errors.Join(append(problems, rig.Is("disks", len(s.Volumes()), disks), rig.Is("PVs", own, disks))...)
	})
}

func TestMovedVolumeNamesItsClaimsSecretsThoughRepliesAreLost(t *testing.T) {
	s := newSecretsScene(t)
	before := s.State()
	s.Intercept(func(w stage.Write) stage.Verdict {
		if strings.HasPrefix(w.Resource, "persistentvolume") && (w.Method != http.MethodPatch || strings.Contains(string(w.Body), v1alpha1.SecondPVLabel)) {
			return stage.LoseReply
		}
		return stage.Pass
	})
	move, _ := s.NewMove(0)
	s.Succeeds(move)
	s.WantEveryWrite("data-db-0")
	s.WantSwapped(before, 0)
	_, pv := s.Bound("data-db-0")
	rig.OK(t, rig.Is("the Secrets", pv.Spec.CSI.NodePublishSecretRef.Name+" "+pv.Spec.CSI.NodeStageSecretRef.Name, "key-data-db-0 staging"))
	s.awaitOnePVForEachDisk(2)

	s.Scale(0)
	claim, _ := s.Bound("data-db-0")
	s.Delete(claim)
	s.awaitOnePVForEachDisk(1) // the provisioner has deleted the new disk
}

func TestCancelWhileSecretsAreCorrectedLeaksNothing(t *testing.T) {
	t.Parallel()
	// After the second PV's creation come the status, the two marks, and then the change of scratch claims.
	for _, passed := range []int{0, 1, 2, 3, 6, 9} {
		t.Run(fmt.Sprint("after ", passed), func(t *testing.T) {
			s := newSecretsScene(t)
			before, swap, seen := s.State(), s.NewSwap(fromEmpty, 0), 0
			s.Freeze(swap, func(_ *v1alpha1.VolumeSwap, w stage.Write) bool {
				if seen > 0 || strings.HasSuffix(w.Name, "-corrected") {
					seen++
				}
				return seen > passed+1
			})
			s.Delete(swap)
			s.Thaw()
			s.AwaitGone(swap.Name, swap)
			s.AwaitReady("db-0")
			s.WantPutBack(before)
			s.awaitOnePVForEachDisk(1)
		})
	}
}

func TestClassWhoseProvisionerSecretIsNamedAfterTheClaimIsRefused(t *testing.T) {
	s := newScene(t, fakenode.Driver{}, 1).run()
	s.otherClass(s.Namespace, func(class *storagev1.StorageClass) {
		class.Parameters = map[string]string{"csi.storage.k8s.io/provisioner-secret-name": "key-${pvc.name}"}
	})
	before := s.State()
	s.Fails(s.NewSwap(fromCurrent, 0), "provisioner-secret-name", "--from-volume")
	s.WantUntouched(before)
}
