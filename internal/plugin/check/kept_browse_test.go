package check

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/browsing"
	"github.com/csi-ordinal/csi-ordinal/internal/model/retention"
)

func TestUninstallNamesABrowseAndNotItsVolume(t *testing.T) {
	named := browsing.Claim{Pod: browsing.PodName(1), Role: browsing.Copy}
	claim, pv := &corev1.PersistentVolumeClaim{}, &corev1.PersistentVolume{}
	claim.Name, claim.Labels = named.Name(), map[string]string{v1alpha1.BrowseLabel: named.Pod}
	pv.Spec.ClaimRef, pv.Status.Phase = &corev1.ObjectReference{Name: claim.Name}, corev1.VolumeBound
	(&retention.Note{Policy: corev1.PersistentVolumeReclaimDelete}).Write(pv)
	c, running, kept := &Cluster{}, &section{}, &section{}
	c.Claims, c.PVs = append(c.Claims, claim), append(c.PVs, pv)
	c.swapsLeft(running)
	c.keptLeft(kept)
	if !strings.Contains(fmt.Sprint(running), "delete its pod "+named.Pod) || kept.problems() > 0 {
		t.Errorf("the two steps are %v and %v, want only the browse's pod", running, kept)
	}
}
