package snapshots

import (
	"strconv"
	"testing"
	"time"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
)

// hookedPart is a member's part of the snapshot that was taken on that day.
func hookedPart(day, ordinal int, quiesced v1alpha1.Quiescence, ready bool) *snapshotv1.VolumeSnapshot {
	name := strconv.Itoa(day)
	return &snapshotv1.VolumeSnapshot{
		ObjectMeta: metav1.ObjectMeta{
			CreationTimestamp: metav1.NewTime(time.Unix(0, 0).AddDate(0, 0, day)),
			Annotations:       map[string]string{v1alpha1.RunAnnotation: name, v1alpha1.QuiescedAnnotation: string(quiesced)},
			Labels: map[string]string{
				v1alpha1.SnapshotLabel: name, v1alpha1.SetLabel: "db", v1alpha1.TemplateLabel: "data", v1alpha1.OrdinalLabel: strconv.Itoa(ordinal),
			},
		},
		Status: &snapshotv1.VolumeSnapshotStatus{ReadyToUse: &ready},
	}
}

func TestLatestTakesASnapshotOfAllMembersOnlyOnceAllAreReady(t *testing.T) {
	set := member.Set{Name: "db", ClaimTemplates: []corev1.PersistentVolumeClaim{{ObjectMeta: metav1.ObjectMeta{Name: "data"}}}}
	for _, c := range []struct {
		quiesced  v1alpha1.Quiescence
		peerReady bool
		want      string
	}{{v1alpha1.QuiescedTogether, false, "1"}, {v1alpha1.QuiescedTogether, true, "2"}, {v1alpha1.QuiescedMember, false, "2"}} {
		shelf := Shelf{
			hookedPart(1, 0, c.quiesced, true), hookedPart(1, 1, c.quiesced, true),
			hookedPart(2, 0, c.quiesced, true), hookedPart(2, 1, c.quiesced, c.peerReady),
		}
		if v, err := shelf.Latest(member.Member{Set: set}.Slots()[0]); err != nil || v.Labels[v1alpha1.SnapshotLabel] != c.want {
			t.Errorf("%+v: got %v (%v)", c, v, err)
		}
	}
}

func TestPartsAreMixedIfOnlySomeWereTakenTogether(t *testing.T) {
	together := func(day, ordinal int) *snapshotv1.VolumeSnapshot {
		return hookedPart(day, ordinal, v1alpha1.QuiescedTogether, true)
	}
	alone := func(day, ordinal int) *snapshotv1.VolumeSnapshot {
		return hookedPart(day, ordinal, v1alpha1.QuiescedMember, true)
	}
	for name, c := range map[string]struct {
		parts Shelf
		want  bool
	}{
		"one run":                {Shelf{together(1, 0), together(1, 1)}, false},
		"two runs":               {Shelf{together(1, 0), together(2, 1)}, true},
		"a later one of its own": {Shelf{alone(2, 0), together(1, 1)}, true},
		"never together":         {Shelf{alone(1, 0), alone(2, 1)}, false},
	} {
		if got := c.parts.Mixed(); got != c.want {
			t.Errorf("%s: mixed = %v", name, got)
		}
	}
}
