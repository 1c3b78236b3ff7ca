//go:build e2e && full

package e2e

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Kubelet mounts no volume whose Secret is missing, and the scene's end checks that the provisioner deletes every disk.
func TestMemberMovesOnAClassThatNamesItsSecretAfterTheClaim(t *testing.T) {
	t.Parallel()
	s := newSwapScene(t, wrapped)
	class := &storagev1.StorageClass{
		ObjectMeta: metav1.ObjectMeta{Name: "secret-for-each-claim"}, Provisioner: s.driver.name(),
		VolumeBindingMode: new(storagev1.VolumeBindingWaitForFirstConsumer),
		Parameters: map[string]string{
			"csi.storage.k8s.io/node-publish-secret-name":      "${pvc.name}",
			"csi.storage.k8s.io/node-publish-secret-namespace": "${pvc.namespace}",
		},
	}
	must(t, client.IgnoreAlreadyExists(api.Create(t.Context(), class)))
	set := newSet(1, class.Name, nil)
	prefer(&set.Spec.Template.Spec, "n2")
	s.create(&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "data-db-0"}}, set)
	before, old := s.awaitWriting("db-0", "data-db-0")

	s.ordinal("move", "db-0", "--zone", zoneB, "--keep-for", "5s")
	moved := s.wantMovedToZoneB(before, s.storedLines("volumes", old.id, "data", "log"))
	s.awaitNoSnapshotsOf(old)
	s.expireKept()
	s.deleteWorkloads()
	s.awaitDeleted(moved)
}
