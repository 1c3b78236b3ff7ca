package operate

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/model/rollout"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
)

// volumeStats is one volume in kubelet's stats/summary.
type volumeStats struct {
	UsedBytes     int64 `json:"usedBytes"`
	CapacityBytes int64 `json:"capacityBytes"`
	Claim         struct {
		Namespace string `json:"namespace"`
		Name      string `json:"name"`
	} `json:"pvcRef"`
}

// checkDataFits refuses a shrink below the data of any member, by kubelet's figures. A mover measures a member exactly,
// but only in its turn, when others may have been changed. It returns the claims that it has no figure for.
func (s Session) checkDataFits(ctx context.Context, r checkedRollout) (unmeasured []string, err error) {
	if r.found == nil {
		return nil, nil
	}
	for _, next := range r.found.Queue() {
		m := r.found.Open[next.Name]
		for _, want := range m.Wants {
			if want.WantSize.IsZero() || want.WantSize.Cmp(want.Capacity) >= 0 || volumes.IsBlock(m.Claim(want.Name)) {
				continue
			}
			switch used, known := s.usedBytes(ctx, m.Pod, want); {
			case !known:
				unmeasured = append(unmeasured, want.Name)
			case used > want.WantSize.Value() && !r.Spec.Swap.Force:
				return nil, fmt.Errorf("claim %s holds %s, which does not fit in %s; choose a larger size. "+
					"Kubelet's figure may be two minutes old, and --force leaves the measuring to the copy",
					want.Name, bytesText(used), &want.WantSize)
			}
		}
	}
	return unmeasured, nil
}

// usedBytes needs the verb get on nodes/proxy, which none of our roles gives.
func (s Session) usedBytes(ctx context.Context, pod *corev1.Pod, claim rollout.Claim) (used int64, known bool) {
	core, err := corev1client.NewForConfig(s.Config)
	if err != nil || pod == nil || pod.Spec.NodeName == "" {
		return 0, false
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	reply, err := core.RESTClient().Get().Resource("nodes").Name(pod.Spec.NodeName).SubResource("proxy").Suffix("stats",
		"summary").DoRaw(ctx)
	var summary struct {
		Pods []struct {
			Volumes []volumeStats `json:"volume"`
		} `json:"pods"`
	}
	if err != nil || json.Unmarshal(reply, &summary) != nil {
		return 0, false
	}
	for _, seen := range summary.Pods {
		for _, v := range seen.Volumes {
			if v.Claim.Namespace == pod.Namespace && v.Claim.Name == claim.Name {
				// A volume that is a folder reports the whole of a larger file system.
				return v.UsedBytes, v.CapacityBytes <= claim.Capacity.Value()
			}
		}
	}
	return 0, false
}
