package source

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/lifecycle"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
)

// whyCold says why no mover can mount the member's volumes beside its pod. It is empty if one can.
func (s copiedData) whyCold(ctx context.Context, m *Member) (string, error) {
	for _, one := range m.Claims {
		if why := whyOneMount(one.PVC, one.PV, lifecycle.PodReady(m.Pod)); why != "" {
			return why, nil
		}
		name := volumes.HeldUnder(one.PV).Driver
		driver, err := lookup.Profile(ctx, s.c, name)
		if err != nil {
			return "", err
		}
		if driver.MountsOnce {
			return fmt.Sprintf("driver %s mounts a volume for one pod only", name), nil
		}
	}
	return "", nil
}

// whyOneMount has the reasons that lie with Kubernetes. Kubelet mounts a device once for all pods, and read-only if the
// first pod asks for that. A member whose device any node can reach may always come second.
func whyOneMount(claim *corev1.PersistentVolumeClaim, pv *corev1.PersistentVolume, mounted bool) string {
	local := pv.Spec.Local
	switch {
	case slices.Contains(claim.Spec.AccessModes, corev1.ReadWriteOncePod):
		return fmt.Sprintf("claim %s is ReadWriteOncePod", claim.Name)
	case local != nil && (local.FSType != nil || strings.HasPrefix(local.Path, "/dev/")) && !mounted:
		return fmt.Sprintf("PV %s is a local device, which a mover must not be the first to mount", pv.Name)
	case pv.Spec.ISCSI != nil, pv.Spec.FC != nil:
		return fmt.Sprintf("PV %s is an iSCSI or Fibre Channel disk, which a mover must not be the first to mount", pv.Name)
	}
	return ""
}
