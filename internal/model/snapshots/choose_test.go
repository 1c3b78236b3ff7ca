package snapshots

import (
	"testing"
	"time"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
)

func TestLatestGivesADeploymentsClaimsOneMoment(t *testing.T) {
	deployment := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Name: "web"}}
	for _, claim := range []string{"a", "b"} {
		source := corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim}}
		deployment.Spec.Template.Spec.Volumes = append(deployment.Spec.Template.Spec.Volumes, corev1.Volume{VolumeSource: source})
	}
	web := member.OfDeployment(deployment)
	var shelf Shelf
	take := func(name string, m member.Member) {
		for _, slot := range m.Slots() {
			labels := map[string]string{v1alpha1.SnapshotLabel: name, v1alpha1.SetLabel: m.Set.Label(), v1alpha1.TemplateLabel: slot.TemplateLabel()}
			shelf = append(shelf, &snapshotv1.VolumeSnapshot{
				ObjectMeta: metav1.ObjectMeta{Labels: labels, CreationTimestamp: metav1.NewTime(time.Unix(int64(len(shelf)), 0))},
				Status:     &snapshotv1.VolumeSnapshotStatus{ReadyToUse: new(true)},
			})
		}
	}
	take("whole", web)
	take("apart", member.Workloads{}.Claim("", "a"))
	take("apart", member.Workloads{}.Claim("", "b"))
	for _, slot := range web.Slots() {
		if v, err := shelf.Latest(slot); err != nil || v.Labels[v1alpha1.SnapshotLabel] != "whole" {
			t.Errorf("claim %s gets %v (%v), want its part of the whole snapshot", slot.Claim(), v, err)
		}
	}
}
