//go:build e2e && full

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Like Ceph RBD: it has VolumeAttachments, but no ControllerPublish behind them.
var attachInName = &driver{ID: "attach-in-name", Wrapped: true, AttachRequired: true}

// Like SeaweedFS: it confirms a detach, and the node can still write.
var emptyDetach = &driver{ID: "empty-detach", Wrapped: true, AttachRequired: true, DriverFlags: []string{"--attach"}}

func init() {
	partitionStories["HoldOutlastsAnAttachmentThatDetachedNothing"] = func(t *testing.T, next func()) {
		holdOutlastsAForcedDetach(t, attachInName, next)
	}
	partitionStories["HoldOutlastsADetachThatCutsNothingOff"] = func(t *testing.T, next func()) {
		holdOutlastsAForcedDetach(t, emptyDetach, next)
	}
	partitionStories["RealDetachEndsTheHold"] = realDetachEndsTheHold
}

func holdOutlastsAForcedDetach(t *testing.T, d *driver, next func()) {
	s := newScene(t, d)
	old, v := s.startMemberOn("n2")

	next()
	s.forceDelete("db-0")
	s.forceDetach(v, "n2")
	s.awaitRefusal("db-0", "n2")
	s.awaitMoreWrites(v)
	s.wantHolder(v, "n2")
	s.wantTurns(v, old)

	next()
	replacement, _ := s.awaitWriting("db-0", "data-db-0")
	s.wantTurns(v, old, replacement)
}

// The reference driver's detach cuts no writer off, as a cloud's would, so the log is not checked.
func realDetachEndsTheHold(t *testing.T, next func()) {
	s := newScene(t, attaching)
	_, v := s.startMemberOn("n2")

	next()
	s.forceDelete("db-0")
	s.awaitWarning("db-0", "Multi-Attach", 1)
	s.wantHolder(v, "n2")
	s.forceDetach(v, "n2")
	s.awaitReason("data-db-0", "HoldEnded", "n2")
	s.awaitWriting("db-0", "data-db-0")
	s.wantHolder(v, "n1")
}

// forceDetach has Kubernetes detach the volume from a node that is cut off. It would do so by itself
// after six minutes, which no flag shortens; it does at once if the node does not list the volume as in use.
func (s *scene) forceDetach(v volume, name string) {
	s.t.Helper()
	must(s.t, retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		var node corev1.Node
		must(s.t, api.Get(s.t.Context(), client.ObjectKey{Name: name}, &node))
		node.Status.VolumesInUse = slices.DeleteFunc(node.Status.VolumesInUse, func(used corev1.UniqueVolumeName) bool {
			return strings.HasSuffix(string(used), "^"+v.id)
		})
		return api.Status().Update(s.t.Context(), &node)
	}))
	eventually(s.t, v.pv+" has no VolumeAttachment on "+name, func() error {
		var attachments storagev1.VolumeAttachmentList
		must(s.t, api.List(s.t.Context(), &attachments))
		for _, attachment := range attachments.Items {
			if pv := attachment.Spec.Source.PersistentVolumeName; pv != nil && *pv == v.pv && attachment.Spec.NodeName == name {
				return fmt.Errorf("%s is left", attachment.Name)
			}
		}
		return nil
	})
}
