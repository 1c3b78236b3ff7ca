//go:build e2e && full

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/csi-translation-lib/plugins"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
)

// ebs is the reference driver under the name to which Kubernetes hands awsElasticBlockStore volumes.
var ebs = &driver{
	ID: "ebs", Name: plugins.AWSEBSDriverName, AttachRequired: true,
	DriverFlags: []string{"--attach", "--fence", "--zone-key=" + plugins.AWSEBSTopologyKey, "--region=lab"},
}

// startInTreeMember has db-0 write on n3, the only node of its zone.
func startInTreeMember(t *testing.T) (*scene, writer, volume) {
	s := newSwapScene(t, ebs)
	class := &storagev1.StorageClass{
		ObjectMeta: metav1.ObjectMeta{Name: "in-tree"}, Provisioner: plugins.AWSEBSInTreePluginName,
		VolumeBindingMode: new(storagev1.VolumeBindingWaitForFirstConsumer),
	}
	must(t, client.IgnoreAlreadyExists(api.Create(t.Context(), class)))
	set := newSet(1, class.Name, nil)
	prefer(&set.Spec.Template.Spec, "n3")
	s.create(set)
	first, old := s.awaitWriting("db-0", "data-db-0")
	var pv corev1.PersistentVolume
	must(t, s.get(old.pv, &pv))
	if pv.Spec.AWSElasticBlockStore == nil || old.zone != zoneB {
		t.Fatalf("the PV has the source %+v in %q, want awsElasticBlockStore in %q", pv.Spec.PersistentVolumeSource, old.zone, zoneB)
	}
	return s, first, old
}

func TestInTreeVolumeIsCopiedOutOfACordonedZone(t *testing.T) {
	withTools(t, toolsImage)
	s, _, _ := startInTreeMember(t)
	t.Cleanup(func() { kubectl(t, "uncordon", "n3") })
	kubectl(t, "cordon", "n3")
	s.logAt("/data/log").moveAndUndo([]string{"--method", "copy"}, func(string) {
		if zone := s.awaitVolume("data-db-0").zone; zone != zoneA {
			t.Errorf("the volume is in %s, want %s", zone, zoneA)
		}
		kubectl(t, "uncordon", "n3")
	})
}

// It is not parallel, since it cordons the only node of a zone.
func TestInTreeVolumeMovesOutOfACordonedZoneAndIsRestored(t *testing.T) {
	s, first, old := startInTreeMember(t)
	t.Cleanup(func() { kubectl(t, "uncordon", "n3") })
	kubectl(t, "cordon", "n3")
	s.ordinal("move", "db-0", "--zone", zoneA)
	second, moved := s.awaitWriting("db-0", "data-db-0")
	if moved.zone != zoneA {
		t.Errorf("the volume is in %s, want %s", moved.zone, zoneA)
	}
	s.wantLogToBeginWith(moved, s.storedLines("volumes", old.id, "data", "log"))
	s.wantTurns(moved, first, second)
	s.awaitState(old, v1alpha1.Kept)

	kubectl(t, "uncordon", "n3")
	s.ordinal("undo", "db-0")
	third, back := s.awaitWriting("db-0", "data-db-0")
	if back != old {
		t.Fatalf("after undo the volume is %v, want %v", back, old)
	}
	s.wantTurns(old, first, third)

	written := s.storedLines("volumes", old.id, "data", "log")
	s.ordinal("snapshot", "db-0", "--name", "safe")
	s.awaitMoreWrites(old)
	s.ordinal("restore", "db-0", "--from", "safe")
	fourth, restored := s.awaitWriting("db-0", "data-db-0")
	s.wantLogToBeginWith(restored, written)
	s.wantTurns(restored, first, third, fourth)

	eventually(t, "no stand-in and no second PV is left", func() error {
		left := s.kubectl("get", "pvc", "--output=name") + s.kubectl("get", "pv", "--output=name", "--selector="+v1alpha1.SecondPVLabel)
		if strings.TrimSpace(left) != "persistentvolumeclaim/data-db-0" {
			return fmt.Errorf("there are %q", left)
		}
		return nil
	})
	s.delete("volumesnapshots", "--all")
}

func (s *scene) wantLogToBeginWith(v volume, written []string) {
	s.t.Helper()
	if got := s.storedLines("volumes", v.id, "data", "log"); len(got) < len(written) || !slices.Equal(got[:len(written)], written) {
		s.t.Errorf("the log of %s is %q, want it to begin with %q", v.pv, got, written)
	}
}
