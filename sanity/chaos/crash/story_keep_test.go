//go:build api

package crash

import (
	"errors"
	"fmt"
	"maps"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/retention"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
	"github.com/csi-ordinal/csi-ordinal/sanity/internal/stage"
)

var (
	keeping = map[string]string{v1alpha1.KeepForAnnotation: "1h"}
	reusing = map[string]string{v1alpha1.KeepForAnnotation: "1h", v1alpha1.ReuseAnnotation: "true"}
)

// tellKeep protects a volume, takes that back, protects it again, deletes its claim and lets it expire.
func tellKeep(r *run) func() {
	r.Run(r.DB)
	before := r.State()
	pv := before.PVs[claimName].Name
	r.arm()
	annotate(r.Scene, keeping)
	awaitNote(r.t, r.Scene, pv, "protected", (*retention.Note).Reusable)
	annotate(r.Scene, nil)
	r.WantTidy()
	annotate(r.Scene, keeping)
	awaitNote(r.t, r.Scene, pv, "protected again", (*retention.Note).Reusable)
	removeSet(r.t, r.Scene, pv)
	r.WantKept(before, claimName)
	r.expired = !r.story.retain
	r.endKeep(pv)
	if r.story.retain {
		awaitNote(r.t, r.Scene, pv, "left behind", func(note *retention.Note) bool { return note != nil && note.LeftBehind })
		return func() { r.AwaitBackend(before.Volumes, nil) }
	}
	r.AwaitGone(pv, &corev1.PersistentVolume{})
	return func() { r.AwaitBackend(nil, nil) }
}

func tellReuse(r *run) func() {
	again := r.DB.DeepCopy()
	r.Run(r.DB)
	before := r.State()
	pv := before.PVs[claimName].Name
	r.arm()
	annotate(r.Scene, reusing)
	awaitNote(r.t, r.Scene, pv, "protected", (*retention.Note).Reusable)
	removeSet(r.t, r.Scene, pv)
	r.Hold(fakenode.Creating) // as the proxy does
	again.Annotations = r.DB.Annotations
	r.DB = r.Run(again)
	awaitNote(r.t, r.Scene, pv, "in use and protected", func(note *retention.Note) bool { return note.Reusable() && !note.Kept() })
	annotate(r.Scene, nil)
	r.WantTidy()
	return func() {
		r.WantEveryWrite(claimName)
		r.WantPutBack(before)
	}
}

func annotate(s *stage.Scene, annotations map[string]string) {
	s.Change(s.DB, func() { s.DB.Annotations = maps.Clone(annotations) })
}

// removeSet deletes the set before its claim, and returns once pv is kept.
func removeSet(t testing.TB, s *stage.Scene, pv string) {
	t.Helper()
	s.Delete(s.DB)
	s.AwaitGone(memberName, &corev1.Pod{})
	s.Delete(&corev1.PersistentVolumeClaim{ObjectMeta: s.Meta(claimName)})
	awaitNote(t, s, pv, "kept", (*retention.Note).Kept)
}

func awaitNote(t testing.TB, s *stage.Scene, name, what string, wanted func(*retention.Note) bool) {
	t.Helper()
	pv := &corev1.PersistentVolume{}
	fakenode.Eventually(t, func() error {
		rig.OK(t, s.Refresh(name, pv))
		note := rig.Must(retention.Read(pv))(t)
		return errors.Join(
			rig.Is(fmt.Sprintf("whether PV %s, with the note %+v, is %s", name, note, what), wanted(note), true),
			rig.Is("its reclaim policy", pv.Spec.PersistentVolumeReclaimPolicy, corev1.PersistentVolumeReclaimRetain))
	})
}

// endKeep makes a kept volume's time run out.
func (r *run) endKeep(name string) {
	r.t.Helper()
	pv := &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: name}}
	r.Change(pv, func() {
		note := rig.Must(retention.Read(pv))(r.t)
		note.Until = new(metav1.NewTime(time.Now()))
		note.Write(pv)
	})
}
