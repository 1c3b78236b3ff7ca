//go:build api

package api

import (
	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/storage/volume"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/retention"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

type (
	snapshotPart    = *snapshotv1.VolumeSnapshot
	snapshotContent = *snapshotv1.VolumeSnapshotContent
)

func annotated(key, value string) claimEdit {
	return func(claim *corev1.PersistentVolumeClaim) { metav1.SetMetaDataAnnotation(&claim.ObjectMeta, key, value) }
}

func allowing(zones ...string) []corev1.TopologySelectorTerm {
	return []corev1.TopologySelectorTerm{{MatchLabelExpressions: []corev1.TopologySelectorLabelRequirement{{Key: rig.ZoneKey, Values: zones}}}}
}

func unready(v snapshotPart, _ snapshotContent) { v.Status.ReadyToUse = new(false) }

// spoilt is the case of a snapshot that the provisioner would not restore.
func spoilt(refusal string, spoil snapshotEdit) func(*rewriteScene) {
	return func(s *rewriteScene) {
		s.annotate("initial-snapshot", "safe").part("safe", "data", 0, 2020, spoil)
		s.gets(s.claim("data", 0), "refused: "+refusal)
	}
}

// keep leaves a protected volume of an earlier claim data-db-0.
func (s *rewriteScene) keep() {
	pv := rig.PV(s.name("kept"), s.driver, s.name("kept"), nil, corev1.ReadWriteOnce)
	(&retention.Note{Policy: corev1.PersistentVolumeReclaimDelete, For: "1h", Claim: v1alpha1.Claim{Namespace: s.namespace, Name: "data-db-0"}}).Write(pv)
	s.create(pv)
	s.awaitRecord(pv.Name, "Created: Found")
}

// rewriteCases have the nodes node-a, node-b and node-c. The last two are the pool db, and node-c has a taint that the set
// tolerates. Left alone, the provisioner puts the members 0, 1 and 2 into the zones b, c and a.
var rewriteCases = map[string]func(*rewriteScene){
	"nothing is asked": func(s *rewriteScene) {
		for ordinal, want := range []string{"in b", "in c", "in a"} {
			s.gets(s.claim("data", ordinal), want)
		}
	},
	"each member starts from its own part": func(s *rewriteScene) {
		s.annotate("initial-snapshot", "safe").part("safe", "data", 0, 2020)
		s.part("safe", "data", 2, 2020)
		s.part("newer", "data", 1, 2021)
		s.gets(s.claim("data", 0), "safe-data-db-0 in b")
		s.gets(s.claim("data", 1), "refused: has no VolumeSnapshot for claim data-db-1")
		s.gets(s.claim("data", 2), "safe-data-db-2 in a")
		s.gets(s.claim("data", 3), "in b")
	},
	"a snapshot that is not ready": spoilt("is not ready; wait", unready),
	"a content with no handle":     spoilt("is not ready in", func(_ snapshotPart, c snapshotContent) { c.Status.SnapshotHandle = nil }),
	"another namespace's content":  spoilt("belongs to another", func(_ snapshotPart, c snapshotContent) { c.Spec.VolumeSnapshotRef.Namespace = "theirs" }),
	"another driver's snapshot":    spoilt(`made by driver "other"`, func(_ snapshotPart, c snapshotContent) { c.Spec.Driver = "other" }),
	"a snapshot that is too large": spoilt("needs 2Gi", func(_ snapshotPart, c snapshotContent) { c.Status.RestoreSize = new(int64(2 * rig.Size)) }),
	"a snapshot of a raw block volume": spoilt("is of a Block volume", func(_ snapshotPart, c snapshotContent) {
		c.Spec.SourceVolumeMode = new(corev1.PersistentVolumeBlock)
	}),
	"a claim for a raw block volume": func(s *rewriteScene) {
		s.annotate("initial-snapshot", "safe").part("safe", "data", 0, 2020)
		block := func(claim *corev1.PersistentVolumeClaim) { claim.Spec.VolumeMode = new(corev1.PersistentVolumeBlock) }
		s.gets(s.claim("data", 0, block), "refused: is for a Block one")
	},
	"a named snapshot is used once": func(s *rewriteScene) {
		s.annotate("initial-snapshot", "safe").part("safe", "data", 0, 2020)
		first := s.claim("data", 0)
		s.gets(first, "safe-data-db-0 in b")
		s.remove(first)
		s.gets(s.claim("data", 0), `refused: already started from snapshot "safe" once`)
	},
	"latest takes the newest ready snapshot": func(s *rewriteScene) {
		s.annotate("initial-snapshot", "latest").part("old", "data", 0, 2020)
		s.part("new", "data", 0, 2021)
		s.part("unready", "data", 0, 2022, unready)
		s.gets(s.claim("data", 0), "new-data-db-0 in b")
		s.gets(s.claim("data", 1), "refused: will not start empty")
	},
	"latest-or-empty starts empty only with no snapshot": func(s *rewriteScene) {
		s.annotate("initial-snapshot", "latest-or-empty").part("slow", "data", 1, 2020, unready)
		s.gets(s.claim("data", 0), "in b")
		s.gets(s.claim("data", 1), "refused: no VolumeSnapshot of claim data-db-1 is ready")
	},
	"a retry repeats the stored decision": func(s *rewriteScene) {
		s.annotate("initial-snapshot", "latest").annotate("zones", "b").part("old", "data", 0, 2020)
		claim := s.claim("data", 0)
		s.begins(claim, "old-data-db-0 in b")
		s.annotate("zones", "a").part("new", "data", 0, 2021)
		s.again(claim, "old-data-db-0 in b")
	},
	"no snapshot goes into a volume that was begun empty": func(s *rewriteScene) {
		s.part("safe", "data", 0, 2020)
		claim := s.claim("data", 0)
		s.begins(claim, "in b")
		s.annotate("initial-snapshot", "safe").again(claim, "refused: may exist and be empty")
	},
	"several claims start from one snapshot": func(s *rewriteScene) {
		s.annotate("initial-snapshot", "latest").addTemplate("log", s.class.Name)
		for ordinal, start := range []func(*corev1.PersistentVolumeClaim, string){s.gets, s.begins} {
			s.part("whole", "data", ordinal, 2020)
			s.part("whole", "log", ordinal, 2020)
			s.part("half", "data", ordinal, 2022)
			start(s.claim("data", ordinal), []string{"whole-data-db-0 in b", "whole-data-db-1 in c"}[ordinal])
			s.part("half", "log", ordinal, 2022)
			s.gets(s.claim("log", ordinal), []string{"whole-log-db-0 in b", "whole-log-db-1 in c"}[ordinal])
		}
	},
	"a member does not start half restored": func(s *rewriteScene) {
		s.annotate("initial-snapshot", "safe").addTemplate("log", s.class.Name)
		s.part("safe", "data", 0, 2020)
		s.gets(s.claim("data", 0), "safe-data-db-0 in b")
		s.annotate("initial-snapshot", "").gets(s.claim("log", 0), "refused: so that they start alike")
	},
	"the set is gone": func(s *rewriteScene) {
		s.gets(s.claim("data", 0), "in b")
		s.remove(s.set)
		s.gets(s.claim("data", 1), "refused: is gone; apply it again")
	},
	"a misspelt annotation": func(s *rewriteScene) {
		s.annotate("initial-snaphot", "safe").gets(s.claim("data", 0), "refused: is not known")
	},
	"an annotation on the claim template": func(s *rewriteScene) {
		s.gets(s.claim("data", 0, annotated(v1alpha1.InitialSnapshotAnnotation, "safe")), "refused: move it to the StatefulSet's own metadata")
	},
	"a copy of the set's annotation": func(s *rewriteScene) {
		s.annotate("zones", "c").gets(s.claim("data", 0, annotated(v1alpha1.ZonesAnnotation, "a")), "in c")
	},
	"each ordinal takes its zone": func(s *rewriteScene) {
		s.annotate("zones", "c, b")
		for ordinal, want := range map[int]string{0: "in c", 1: "in b", 2: "in c", 7: "in b"} {
			s.gets(s.claim("data", ordinal), want)
		}
	},
	"the claim's target beats the zones": func(s *rewriteScene) {
		s.annotate("zones", "b").gets(s.claim("data", 0, annotated(v1alpha1.TargetZoneAnnotation, "c")), "in c")
		s.gets(s.claim("data", 1, annotated(v1alpha1.TargetNodeAnnotation, "node-a")), "in a")
	},
	"a zone that cannot be had": func(s *rewriteScene) {
		s.class.AllowedTopologies, s.set.Spec.Template.Spec.NodeSelector = allowing("a", "b"), map[string]string{"pool": "db"}
		s.annotate("zones", "typo,c,a,b").gets(s.claim("data", 0), "refused: asks for zone typo")
		s.gets(s.claim("data", 1), "refused: choose from a, b")
		s.gets(s.claim("data", 2), "refused: allow no node")
		s.gets(s.claim("data", 3), "in b")
	},
	"a pinned pool stays spread": func(s *rewriteScene) {
		s.set.Spec.Replicas, s.set.Spec.Template.Spec.NodeSelector = new(int32(4)), map[string]string{"pool": "db"}
		for ordinal, want := range []string{"in b", "in c", "in c", "in b"} {
			s.gets(s.claim("data", ordinal), want)
		}
	},
	"a taint that the pod does not tolerate": func(s *rewriteScene) {
		s.set.Spec.Template.Spec.NodeSelector, s.set.Spec.Template.Spec.Tolerations = map[string]string{"pool": "db"}, nil
		for ordinal := range 3 {
			s.gets(s.claim("data", ordinal), "in b")
		}
	},
	"observe mode steers only where asked": func(s *rewriteScene) {
		s.set.Spec.Template.Spec.NodeSelector = map[string]string{rig.ZoneKey: "a"}
		observe := annotated(v1alpha1.ModeAnnotation, "observe")
		s.gets(s.claim("data", 0, observe), "in b")
		s.annotate("zones", "a").gets(s.claim("data", 1, observe), "in a")
	},
	"the scheduler's choice stays, unless a zone is asked for": func(s *rewriteScene) {
		s.class.VolumeBindingMode = new(storagev1.VolumeBindingWaitForFirstConsumer)
		s.gets(s.claim("data", 0, annotated(volume.AnnSelectedNode, "node-c")), "in c")
		s.annotate("zones", "c").gets(s.claim("data", 1, annotated(volume.AnnSelectedNode, "node-a")), "in c")
	},
	"a member's claims land together": func(s *rewriteScene) {
		s.addTemplate("log", s.class.Name)
		s.begins(s.claim("data", 0, annotated(v1alpha1.TargetZoneAnnotation, "c")), "in c")
		s.gets(s.claim("log", 0), "in c")
	},
	"the other claim's class allows one zone": func(s *rewriteScene) {
		s.create(&storagev1.StorageClass{ObjectMeta: metav1.ObjectMeta{Name: s.name("narrow")}, Provisioner: s.driver, AllowedTopologies: allowing("a")})
		s.addTemplate("log", s.name("narrow"))
		s.gets(s.claim("data", 0), "in a")
	},
	"a zonal snapshot goes to its source's zone": func(s *rewriteScene) {
		source := rig.PV(s.name("source"), s.driver, s.name("source"), nil, corev1.ReadWriteOnce)
		source.Spec.NodeAffinity = rig.Affinity("c")
		s.create(source, &snapshotv1.VolumeSnapshotClass{
			ObjectMeta: metav1.ObjectMeta{Name: s.namespace, Annotations: map[string]string{v1alpha1.SnapshotReachAnnotation: "zone"}},
			Driver:     s.driver, DeletionPolicy: snapshotv1.VolumeSnapshotContentDelete,
		})
		s.awaitRecord(source.Name, "Created in c: Found")
		for ordinal, of := range []string{source.Name, "unknown"} {
			s.part("safe", "data", ordinal, 2020, func(_ snapshotPart, c snapshotContent) {
				c.Spec.VolumeSnapshotClassName, c.Spec.Source.VolumeHandle = &s.namespace, &of
			})
		}
		s.annotate("initial-snapshot", "safe").gets(s.claim("data", 0), "safe-data-db-0 in c")
		s.gets(s.claim("data", 1), "refused: has no record")
	},
	"no spare disk is made beside a kept one": func(s *rewriteScene) {
		s.annotate("keep-for", "1h").annotate("reuse", "true").keep()
		s.gets(s.claim("data", 0), "refused: is to get its kept volume")
	},
	"a retry makes no disk once reuse is asked for": func(s *rewriteScene) {
		s.annotate("keep-for", "1h").keep()
		claim := s.claim("data", 0)
		s.begins(claim, "in b")
		s.annotate("reuse", "true").again(claim, "refused: is to get its kept volume")
	},
	"a keep-for that cannot be read": func(s *rewriteScene) {
		s.class.Annotations = map[string]string{v1alpha1.KeepForAnnotation: "3 days"}
		s.gets(s.claim("data", 0), "refused: such as 12h or 7d")
	},
}
