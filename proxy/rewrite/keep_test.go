package rewrite_test

import (
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/policy"
	"github.com/csi-ordinal/csi-ordinal/internal/model/retention"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

func TestNoSpareDiskIsMadeForClaimThatHasKeptOne(t *testing.T) {
	s := newScene(t, policy.Annotations{"keep-for": "1h", "reuse": "true", "initial-snapshot": "latest"})
	s.snapshot("safe", "data", 0, 2020)
	first := s.claim("data", 0)
	s.startsFrom(first, "safe-data-db-0")

	// The controller has protected the volume, and has not yet seen that its claim has gone.
	pv := rig.PV(s.record(first).Name, rig.DriverName, s.record(first).Status.VolumeID, first, corev1.ReadWriteOnce)
	note := &retention.Note{Policy: corev1.PersistentVolumeReclaimDelete, For: "1h", Claim: *s.record(first).Spec.Claim}
	note.Write(pv)
	s.Remove(first)
	s.Add(pv)
	second := s.claim("data", 0)
	s.refuses(rig.Request(second), "is to get its kept volume "+pv.Name)

	note.ReplacedBy = "a-swap"
	note.Write(pv)
	s.Add()
	s.startsFrom(second, "safe-data-db-0")
}

func TestUnreadableKeepForStopsProvisioning(t *testing.T) {
	s := newScene(t, nil)
	s.Add(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "ns", Annotations: map[string]string{v1alpha1.KeepForAnnotation: "3 days"}}})
	s.refuses(rig.Request(s.claim("data", 0)), `namespace "ns"`, "such as 12h or 7d")
}

func TestRetryMakesNoDiskOnceTheSetAsksForItsKeptOne(t *testing.T) {
	for name, restoring := range map[string]bool{"empty": false, "from a snapshot": true} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, policy.Annotations{"keep-for": "1h", "initial-snapshot": "latest-or-empty"})
			first := s.claim("data", 0)
			s.startsFrom(first, "")
			pv := rig.PV(s.record(first).Name, rig.DriverName, s.record(first).Status.VolumeID, first, corev1.ReadWriteOnce)
			(&retention.Note{Policy: corev1.PersistentVolumeReclaimDelete, For: "1h", Claim: *s.record(first).Spec.Claim}).Write(pv)
			s.Remove(first)
			s.Add(pv)
			if restoring {
				s.snapshot("safe", "data", 0, 2020)
			}
			second := s.claim("data", 0)
			s.proxy.Driver.Fail("CreateVolume", status.Error(codes.Unavailable, "down"))
			rig.Fails(t, s.proxy.Create(rig.Request(second)), codes.Unavailable)

			s.proxy.Driver.On("CreateVolume", nil)
			s.set.Annotations[v1alpha1.ReuseAnnotation] = "true"
			s.Add()
			s.refuses(rig.Request(second), "is to get its kept volume "+pv.Name)
			s.Remove(s.set)
			s.refuses(rig.Request(second), `StatefulSet "db"`, "is gone")
		})
	}
}
