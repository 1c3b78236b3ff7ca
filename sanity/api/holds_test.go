//go:build api

package api

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"google.golang.org/grpc/codes"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/ledger"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

func (s *scene) hold(kind v1alpha1.HoldKind, volume string) *v1alpha1.VolumeHold {
	hold, err := s.ledger.Hold(s.t.Context(), ledger.HoldKey{Volume: volumes.Volume{Driver: s.driver, ID: volume}, Kind: kind})
	if !errors.Is(err, ledger.ErrNotFound) {
		rig.OK(s.t, err)
	}
	return hold
}

func (s *scene) awaitEnd(kind v1alpha1.HoldKind, volume string) {
	s.t.Helper()
	rig.Eventually(s.t, func() error { return rig.Is("held", s.hold(kind, volume) != nil, false) })
}

func (s *scene) taint(node *corev1.Node) {
	s.change(node, func() {
		node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: corev1.TaintNodeOutOfService, Effect: corev1.TaintEffectNoExecute})
	})
}

func (s *scene) setReady(node *corev1.Node, status corev1.ConditionStatus) {
	s.changeStatus(node, func() { node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: status}} })
}

// attach makes the VolumeAttachment as the attacher leaves it. It has a finalizer only if the driver has ControllerPublish.
func (s *scene) attach(volume string, node *corev1.Node, calls bool) *storagev1.VolumeAttachment {
	attachment := &storagev1.VolumeAttachment{
		ObjectMeta: metav1.ObjectMeta{Name: volumes.AttachmentName(volumes.Volume{Driver: s.driver, ID: volume}, node.Name)},
		Spec:       storagev1.VolumeAttachmentSpec{Attacher: s.driver, NodeName: node.Name, Source: storagev1.VolumeAttachmentSource{PersistentVolumeName: &volume}},
	}
	if calls {
		attachment.Finalizers = []string{"external-attacher/" + strings.ReplaceAll(s.driver, ".", "-")}
		attachment.Annotations = map[string]string{"csi.alpha.kubernetes.io/node-id": "id-" + node.Name}
	}
	s.create(attachment)
	return attachment
}

// catchUp returns once the controller has dealt with all that happened to Nodes, VolumeAttachments
// and holds before the call. It waits for two later holds to end, one by each of those watches.
func (s *scene) catchUp() {
	s.t.Helper()
	other := newScene(s.t, s.cluster)
	node, proxy := other.node("marker")
	volume, _ := other.volume("marker")
	attachment := other.attach(volume, node, true)
	rig.OK(s.t, other.provisioner().Attach(volume, "id-"+node.Name))
	rig.OK(s.t, proxy.Publish(volume, "/target"))
	other.remove(attachment)
	other.awaitEnd(v1alpha1.AttachHold, volume)
	other.taint(node)
	other.awaitEnd(v1alpha1.MountHold, volume)
}

func TestOutOfServiceTaintEndsHoldAndNotReadyDoesNot(t *testing.T) {
	s := newScene(t, shared)
	controller := s.controller()
	volume, claim := s.volume("data")
	s.awaitRecord(volume, "Created: Found")
	dead, a := s.node("a")
	_, b := s.node("b")
	rig.OK(t, a.Publish(volume, "/target"))
	s.setReady(dead, corev1.ConditionUnknown)
	s.catchUp()
	rig.Fails(t, b.Publish(volume, "/target"), codes.FailedPrecondition, dead.Name)
	s.awaitEvent(claim, "VolumeHeld", dead.Name, "out-of-service") // the PV was found by its record

	b.Restart("--hold-wait=100h", "--mode-recheck=100h")
	admitted := make(chan error)
	go func() { admitted <- b.Publish(volume, "/target") }()
	b.Await(func() error { return rig.Is("waiting calls", b.Metric("csi_ordinal_waiting_calls"), 1) })
	s.taint(dead)
	rig.OK(t, <-admitted)
	s.awaitEvent(claim, "HoldEnded", dead.Name, "out-of-service")
	timeline := rig.Must(s.ledger.Record(t.Context(), volume))(t).Status.Timeline
	rig.OK(t, rig.Is("noted", slices.ContainsFunc(timeline, func(e v1alpha1.Entry) bool { return e.Reason == "HoldEnded" }), true))
	rig.OK(t, rig.Is("ended", controller.Metric("csi_ordinal_holds_ended_total", `reason="OutOfService"`, s.driver), 1))
	rig.Fails(t, a.Publish(volume, "/target"), codes.FailedPrecondition, s.name("b"))
}

func TestRunningNodeKeepsHoldThatItTookUnderTheTaint(t *testing.T) {
	s := newScene(t, shared)
	first := s.controller()
	node, a := s.node("a")
	s.setReady(node, corev1.ConditionTrue)
	s.taint(node)
	// A hold's age is in whole seconds, so one taken in the taint's own second still ends.
	rig.Eventually(t, func() error {
		rig.OK(t, a.Publish("volume", "/target"))
		s.catchUp()
		return rig.Is("held", s.hold(v1alpha1.MountHold, "volume") != nil, true)
	})
	first.Stop()
	s.controller() // it cannot tell when the taint came
	s.catchUp()
	rig.OK(t, rig.Is("held after a restart", s.hold(v1alpha1.MountHold, "volume") != nil, true))
	s.setReady(node, corev1.ConditionUnknown)
	s.awaitEnd(v1alpha1.MountHold, "volume")
}

func TestVanishedNode(t *testing.T) {
	for flags, ends := range map[string]bool{
		"--node-gone-wait=200ms":                          true,
		"--node-gone-wait=100h":                           false,
		"--node-gone-wait=0 --release-on-node-gone=false": false,
	} {
		t.Run(flags, func(t *testing.T) {
			s := newScene(t, shared)
			s.controller(strings.Fields(flags)...)
			volume, claim := s.volume("data")
			s.awaitRecord(volume, "Created: Found")
			node, a := s.node("a")
			rig.OK(t, a.Publish(volume, "/target"))
			s.remove(node)
			if ends {
				s.awaitEvent(claim, "HoldEnded", "has been gone")
			}
			s.catchUp()
			rig.OK(t, rig.Is("ended", s.hold(v1alpha1.MountHold, volume) == nil, ends))
		})
	}
}

// describeDriver makes the scene's CSIDriver, with this profile annotation.
func (s *scene) describeDriver(facts string) *storagev1.CSIDriver {
	driver := &storagev1.CSIDriver{ObjectMeta: metav1.ObjectMeta{
		Name: s.driver, Annotations: map[string]string{v1alpha1.ProfileAnnotation: facts},
	}}
	s.create(driver)
	return driver
}

func TestDetachEndsAHoldOnlyWhereItCutsTheNodeOff(t *testing.T) {
	const fences = "detach-fences=true"
	for name, c := range map[string]struct {
		profile         string
		calls, on, ends bool
	}{
		"it does":              {profile: fences, calls: true, on: true, ends: true},
		"unknown driver":       {calls: true, on: true},
		"unreadable profile":   {profile: fences + ",typo=1", calls: true, on: true},
		"the rule is off":      {profile: fences, calls: true},
		"no ControllerPublish": {profile: fences, on: true},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, shared)
			s.describeDriver(c.profile)
			s.controller(fmt.Sprint("--release-on-detach=", c.on))
			volume, claim := s.volume("data")
			s.awaitRecord(volume, "Created: Found")
			node, a := s.node("a")
			attachment := s.attach(volume, node, c.calls)
			rig.OK(t, a.Publish(volume, "/target"))
			rig.OK(t, a.Publish("never-attached", "/other"))
			rig.OK(t, s.api.Delete(t.Context(), attachment)) // a real one stays until the driver has detached it
			s.catchUp()
			rig.OK(t, rig.Is("held while detaching", s.hold(v1alpha1.MountHold, volume) != nil, true))

			if c.calls {
				s.change(attachment, func() { attachment.Finalizers = nil })
			}
			if c.ends {
				s.awaitEvent(claim, "HoldEnded", "detached")
			}
			s.catchUp()
			rig.OK(t, rig.Is("ended", s.hold(v1alpha1.MountHold, volume) == nil, c.ends))
			rig.OK(t, rig.Is("the unattached volume is held", s.hold(v1alpha1.MountHold, "never-attached") != nil, true))
		})
	}
}

// Earlier versions stored the attachment of every driver that has ControllerPublish, and ended the hold with it.
func TestStoredAttachmentEndsNoHoldUntilTheProfileAllowsIt(t *testing.T) {
	s := newScene(t, shared)
	driver := s.describeDriver("")
	volume, _ := s.volume("data")
	node, a := s.node("a")
	_, b := s.node("b")
	rig.OK(t, s.provisioner().Attach(volume, "id-"+node.Name))
	rig.OK(t, a.Publish(volume, "/target"))
	gone := volumes.AttachmentName(volumes.Volume{Driver: s.driver, ID: volume}, node.Name)
	rig.OK(t, s.ledger.NoteAttachment(t.Context(), s.hold(v1alpha1.MountHold, volume), gone))

	s.controller()
	s.awaitEnd(v1alpha1.AttachHold, volume)
	s.catchUp()
	rig.Fails(t, b.Publish(volume, "/target"), codes.FailedPrecondition, node.Name)

	s.change(driver, func() { driver.Annotations[v1alpha1.ProfileAnnotation] = "detach-fences=true" })
	s.awaitEnd(v1alpha1.MountHold, volume)
}

func TestAttachHoldLastsAsLongAsItsAttachment(t *testing.T) {
	s := newScene(t, shared)
	s.controller()
	volume, _ := s.volume("data")
	other, _ := s.volume("other")
	a, _ := s.node("a")
	b, _ := s.node("b")
	attacher, first := s.provisioner(), s.attach(volume, a, true)
	rig.OK(t, attacher.Attach(volume, "id-"+a.Name))
	s.attach(volume, b, true)
	s.attach(other, a, true)
	s.catchUp()
	rig.Fails(t, attacher.Attach(volume, "id-"+b.Name), codes.FailedPrecondition, "id-"+a.Name)
	s.remove(first)
	rig.Eventually(t, func() error { return attacher.Attach(volume, "id-"+b.Name) })
}

func TestHoldOnMigratedPVReachesItsRecordAndClaim(t *testing.T) {
	s := newScene(t, shared)
	s.driver = "ebs.csi.aws.com"
	s.controller()
	id := "vol-" + s.namespace
	claim, pv := rig.Claim(s.namespace, "data"), rig.PV(s.name("data"), "", "", nil, corev1.ReadWriteOnce)
	pv.Spec.PersistentVolumeSource = corev1.PersistentVolumeSource{
		AWSElasticBlockStore: &corev1.AWSElasticBlockStoreVolumeSource{VolumeID: "aws://us-east-1a/" + id},
	}
	s.bind(claim, pv)
	s.awaitRecord(pv.Name, "Created: Found")
	node, a := s.node("a")
	rig.OK(t, a.Publish(id, "/target"))
	s.awaitRecord(pv.Name, "Created: Found Held")
	s.taint(node)
	s.awaitEvent(claim, "HoldEnded", node.Name)
	s.awaitRecord(pv.Name, "Created: Found Held HoldEnded")
}
