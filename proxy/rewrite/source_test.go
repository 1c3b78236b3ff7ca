package rewrite_test

import (
	"context"
	"os"
	"testing"

	"github.com/container-storage-interface/spec/lib/go/csi"
	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/policy"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

func initial(snapshot string) policy.Annotations {
	return policy.Annotations{"initial-snapshot": snapshot}
}

func TestEachMemberStartsFromItsOwnPart(t *testing.T) {
	s := newScene(t, initial("safe"))
	s.snapshot("safe", "data", 0, 2020)
	s.snapshot("safe", "data", 2, 2020)
	s.snapshot("newer", "data", 1, 2021)
	s.startsFrom(s.claim("data", 0), "safe-data-db-0")
	s.startsFrom(s.claim("data", 2), "safe-data-db-2")
	s.startsFrom(s.claim("data", 3), "") // beyond those that the snapshot covered

	missing := s.claim("data", 1)
	s.refuses(rig.Request(missing), `snapshot "safe" has no VolumeSnapshot for claim data-db-1`)
	rig.OK(t, rig.Is("state", s.record(missing).Status.State, v1alpha1.Refused))
	s.snapshot("safe", "data", 1, 2020)
	s.startsFrom(missing, "safe-data-db-1")
	rig.OK(t, rig.Is("recorded source", s.record(missing).Status.Source.VolumeSnapshot, "safe-data-db-1"))
	rig.OK(t, rig.Is("rewrites", s.proxy.Metric("csi_ordinal_rewrites_total", `reason="Restoring"`), 3))
}

func TestOnlyOrdinalBeyondTheCoveredStartsEmpty(t *testing.T) {
	s := newScene(t, initial("safe"))
	three := s.claim("data", 3)
	s.refuses(rig.Request(three), "will not start empty") // no such snapshot at all
	part, _ := s.snapshot("safe", "data", 0, 2020)
	for _, covered := range []string{"", "0,x", "0,5", "3"} {
		part.Annotations[v1alpha1.OrdinalsAnnotation] = covered
		s.Add()
		s.refuses(rig.Request(three), "will not start empty")
	}
}

func TestRewriteChangesNothingElse(t *testing.T) {
	s := newScene(t, policy.Annotations{"initial-snapshot": "safe", "zones": "b"})
	s.snapshot("safe", "data", 0, 2020)
	request := rig.Request(s.claim("data", 0), "a", "b")
	request.Parameters, request.Secrets = map[string]string{"type": "ssd"}, map[string]string{"key": "secret"}
	request.ProtoReflect().SetUnknown([]byte{0xf8, 0x3e, 0x01})
	got := proto.CloneOf(s.sent(request))
	got.VolumeContentSource, got.AccessibilityRequirements = nil, request.GetAccessibilityRequirements()
	if !proto.Equal(got, request) {
		t.Errorf("source and topology aside, the driver got\n%v, want\n%v", got, request)
	}
}

func TestProvisionersChecksAreRedone(t *testing.T) {
	type parts struct {
		snapshot *snapshotv1.VolumeSnapshot
		content  *snapshotv1.VolumeSnapshotContent
		request  *csi.CreateVolumeRequest
		scene    *scene
	}
	for want, spoil := range map[string]func(parts){
		"is not ready; wait":        func(p parts) { p.snapshot.Status.ReadyToUse = new(false) },
		"is not ready in":           func(p parts) { p.content.Status.SnapshotHandle = nil },
		"is being deleted":          func(p parts) { p.snapshot.DeletionTimestamp = new(metav1.Now()) },
		"no VolumeSnapshotContent":  func(p parts) { p.scene.Remove(p.content) },
		"belongs to another":        func(p parts) { p.content.Spec.VolumeSnapshotRef.Namespace = "theirs" },
		"to another snapshot":       func(p parts) { p.content.Spec.VolumeSnapshotRef.UID = "earlier" },
		"has no VolumeSnapshot for": func(p parts) { p.snapshot.Namespace = "theirs" },
		`made by driver "other"`:    func(p parts) { p.content.Spec.Driver = "other" },
		"needs 2Gi":                 func(p parts) { p.content.Status.RestoreSize = new(int64(2 * rig.Size)) },
		"is of a Block volume":      func(p parts) { p.content.Spec.SourceVolumeMode = new(corev1.PersistentVolumeBlock) },
		"is for a Block one":        func(p parts) { p.request.VolumeCapabilities[0] = rig.Capability(1, true) },
		"cannot restore snapshots": func(p parts) {
			p.scene.proxy.Driver.Stop() // it comes back with other capabilities
			p.scene.proxy.Driver.On("ControllerGetCapabilities", replying(&csi.ControllerGetCapabilitiesResponse{}))
			p.scene.proxy.Driver.Start()
			rig.Eventually(p.scene.t, func() error { return p.scene.proxy.Unstage("any", "/any") })
		},
		"are both labelled": func(p parts) {
			twin := p.snapshot.DeepCopy()
			twin.Name = "twin"
			p.scene.Add(twin)
		},
	} {
		t.Run(want, func(t *testing.T) {
			s := newScene(t, initial("safe"))
			s.snapshot("safe", "data", 1, 2020)
			s.startsFrom(s.claim("data", 1), "safe-data-db-1")
			p := parts{scene: s, request: rig.Request(s.claim("data", 0))}
			p.snapshot, p.content = s.snapshot("safe", "data", 0, 2020)
			spoil(p)
			s.Add()
			s.refuses(p.request, want)
		})
	}
}

func TestVolumeModeMayChangeWhereContentAllows(t *testing.T) {
	s := newScene(t, initial("safe"))
	_, content := s.snapshot("safe", "data", 0, 2020)
	content.Spec.SourceVolumeMode = new(corev1.PersistentVolumeBlock)
	content.Annotations = map[string]string{"snapshot.storage.kubernetes.io/allow-volume-mode-change": "true"}
	s.startsFrom(s.claim("data", 0), "safe-data-db-0")
}

func TestNamedSnapshotIsUsedOncePerClaimAndSet(t *testing.T) {
	s := newScene(t, initial("safe"))
	s.snapshot("safe", "data", 0, 2020)
	first := s.claim("data", 0)
	s.startsFrom(first, "safe-data-db-0")
	s.startsFrom(first, "safe-data-db-0") // a retry
	rig.OK(t, s.proxy.Delete(s.record(first).Status.VolumeID))
	s.startsFrom(first, "safe-data-db-0") // the provisioner found it too small, and asks again

	s.Remove(first)
	second := s.claim("data", 0)
	s.refuses(rig.Request(second), `already started from snapshot "safe" once`)
	s.set.UID = "applied-again"
	s.Add()
	s.startsFrom(second, "safe-data-db-0")
}

func TestRetryRepeatsStoredDecision(t *testing.T) {
	s := newScene(t, policy.Annotations{"initial-snapshot": "latest", "zones": "b"})
	s.snapshot("old", "data", 0, 2020)
	claim := s.claim("data", 0)
	s.proxy.Driver.Fail("CreateVolume", status.Error(codes.DeadlineExceeded, "slow"))
	rig.Fails(t, s.proxy.Create(rig.Request(claim, "a", "b")), codes.DeadlineExceeded, "slow")

	s.snapshot("new", "data", 0, 2021)
	s.set.Annotations[v1alpha1.ZonesAnnotation] = "a"
	s.Add()
	s.proxy = s.Proxy("") // another replica
	s.goesTo(rig.Request(claim, "a", "b"), "b")
	s.startsFrom(claim, "old-data-db-0")
}

func TestResourceExhaustedForgetsTopologyNotSource(t *testing.T) {
	s := newScene(t, policy.Annotations{"initial-snapshot": "latest", "zones": "b"})
	s.snapshot("old", "data", 0, 2020)
	claim := s.claim("data", 0)
	s.proxy.Driver.Fail("CreateVolume", status.Error(codes.ResourceExhausted, "zone is full"))
	rig.Fails(t, s.proxy.Create(rig.Request(claim, "a", "b")), codes.ResourceExhausted, "zone is full")

	s.proxy.Driver.On("CreateVolume", nil)
	s.snapshot("new", "data", 0, 2021)
	s.set.Annotations[v1alpha1.ZonesAnnotation] = "a"
	s.Add()
	s.goesTo(rig.Request(claim, "a", "b"), "a")
	s.startsFrom(claim, "old-data-db-0")
}

func TestNoSourceGoesIntoNameThatWasForwardedWithoutOne(t *testing.T) {
	s := newScene(t, nil)
	s.snapshot("safe", "data", 0, 2020)
	pending, made := s.claim("data", 0), s.claim("data", 1)
	s.startsFrom(made, "")
	s.proxy.Driver.Fail("CreateVolume", status.Error(codes.DeadlineExceeded, "slow"))
	rig.Fails(t, s.proxy.Create(rig.Request(pending)), codes.DeadlineExceeded)

	s.proxy.Driver.On("CreateVolume", nil)
	s.set.Annotations[v1alpha1.InitialSnapshotAnnotation] = "safe"
	s.Add()
	s.refuses(rig.Request(pending), "may exist and be empty")
	s.startsFrom(made, "")
}

func TestWaitingClaimDoesNotStartEmptyWhenItsSetOrClaimGoes(t *testing.T) {
	s := newScene(t, initial("safe"))
	claim := s.claim("data", 0)
	s.snapshot("safe", "data", 0, 2020)
	s.proxy.Driver.Fail("ControllerGetCapabilities", status.Error(codes.Unavailable, "starting"))
	rig.Fails(t, s.proxy.Create(rig.Request(claim)), codes.Unavailable, "starting")
	s.Remove(s.set)
	s.refuses(rig.Request(claim), `StatefulSet "db"`, "is gone")
	s.Remove(claim)
	s.refuses(rig.Request(claim), "no longer exists")
}

func TestDriverThatIgnoresSourceHandsOutNothing(t *testing.T) {
	s := newScene(t, initial("safe"))
	s.snapshot("safe", "data", 0, 2020)
	claim := s.claim("data", 0)
	s.proxy.Driver.Fail("CreateVolume", status.Error(codes.PermissionDenied, "not yet"))
	rig.Fails(t, s.proxy.Create(rig.Request(claim)), codes.PermissionDenied)

	ignoring := replying(blank("blank"))
	s.proxy.Driver.On("CreateVolume", func(ctx context.Context, request proto.Message) (proto.Message, error) {
		_ = os.Rename(s.LedgerPath, s.LedgerPath+".away") // what the reply shows cannot be stored
		return ignoring(ctx, request)
	})
	rig.Fails(t, s.proxy.Create(rig.Request(claim)), codes.Unavailable)
	rig.OK(t, os.Rename(s.LedgerPath+".away", s.LedgerPath))

	s.proxy.Driver.On("CreateVolume", ignoring)
	rig.Fails(t, s.proxy.Create(rig.Request(claim)), codes.FailedPrecondition, `volume "blank"`, "may be empty")
	s.refuses(rig.Request(claim), `volume "blank"`)
	rig.OK(t, rig.Is("recorded ID", s.record(claim).Status.VolumeID, "blank"))
}

func TestFirstReplyMustEchoSource(t *testing.T) {
	s := newScene(t, initial("safe"))
	s.snapshot("safe", "data", 0, 2020)
	request := rig.Request(s.claim("data", 0))
	s.proxy.Driver.Fail("CreateVolume", status.Error(codes.PermissionDenied, "not yet")) // it makes nothing
	rig.Fails(t, s.proxy.Create(request), codes.PermissionDenied)
	s.proxy.Driver.On("CreateVolume", replying(&csi.CreateVolumeResponse{Volume: &csi.Volume{VolumeId: "bare"}}))
	rig.Fails(t, s.proxy.Create(request), codes.FailedPrecondition, `volume "bare"`, "may be empty")
}

func TestRepeatedReplyNeedNotEchoSource(t *testing.T) {
	s := newScene(t, initial("safe"))
	s.snapshot("safe", "data", 0, 2020)
	claim := s.claim("data", 0)
	s.proxy.Driver.Fail("CreateVolume", status.Error(codes.DeadlineExceeded, "slow"))
	rig.Fails(t, s.proxy.Create(rig.Request(claim)), codes.DeadlineExceeded)
	s.proxy.Driver.On("CreateVolume", replying(&csi.CreateVolumeResponse{Volume: &csi.Volume{VolumeId: "restored"}}))
	s.startsFrom(claim, "safe-data-db-0")
}

func TestBadAnnotationStopsProvisioningInBothModes(t *testing.T) {
	for want, annotations := range map[string]policy.Annotations{
		"make it a snapshot's name":    initial("two words"),
		"initial-snapshot is \"\"":     initial(""),
		"commas between them":          {"zones": "a,,b"},
		"initial-snaphot\" is not kno": {"initial-snaphot": "safe"},
		"no effect on a StatefulSet":   {"mode": "observe"},
	} {
		t.Run(want, func(t *testing.T) {
			s := newScene(t, annotations)
			request := rig.Request(s.claim("data", 0), "a", "b")
			s.refuses(request, want)
			s.proxy.Restart("--mode=observe")
			s.refuses(request, want)
		})
	}
}

func TestAnnotationOnClaimTemplateIsNotIgnored(t *testing.T) {
	s := newScene(t, nil)
	claim := s.claim("data", 0)
	claim.Annotations = map[string]string{v1alpha1.InitialSnapshotAnnotation: "safe"}
	s.Add()
	s.refuses(rig.Request(claim), "move it to the StatefulSet's own metadata")
}

func TestClaimThatFitsTwoSetsIsRefusedIfOneIsAnnotated(t *testing.T) {
	s := newScene(t, nil, "a-b")
	other := rig.Set("ns", "b-db", policy.Annotations{v1alpha1.InitialSnapshotAnnotation: "safe"}, "a")
	claim := rig.Claim("ns", "a-b-db-0")
	s.Add(other, claim)
	s.refuses(rig.Request(claim), `fits both StatefulSet "db" and "b-db"`)
}
