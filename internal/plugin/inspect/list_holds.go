package inspect

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/cluster"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/page"
)

type holdItem struct {
	Namespace   string            `json:"namespace,omitempty"`
	Member      string            `json:"member,omitempty"`
	Claim       string            `json:"claim,omitempty"`
	Driver      string            `json:"driver"`
	ID          string            `json:"volumeID"`
	Kind        v1alpha1.HoldKind `json:"kind"`
	Holder      string            `json:"holder"`
	Since       metav1.Time       `json:"since"`
	HolderState cluster.NodeState `json:"holderState,omitempty"`
}

func (s Session) listHolds(c *view, t cluster.Target, o ListOptions) error {
	var items []holdItem
	var rows [][]string
	var listed []*v1alpha1.VolumeHold
	add := func(v *volume, holds []*v1alpha1.VolumeHold) {
		for _, hold := range holds {
			spec, since := hold.Spec, hold.CreationTimestamp
			if node, state := c.Holder(hold); !slices.Contains(listed, hold) && (o.Node == "" || o.Node == node) {
				listed = append(listed, hold)
				items = append(items, holdItem{v.Namespace, v.Member, v.ClaimName, spec.Driver, spec.VolumeID, spec.Kind, spec.Node, since, state})
				rows = append(rows, []string{v.Namespace, v.Member, v.ClaimName, spec.VolumeID, string(spec.Kind), spec.Node, string(state), page.Age(since.Time)})
			}
		}
	}
	for _, v := range claimedFirst(t) {
		add(v, v.Holds)
	}
	if c.Namespace == "" && t.Kind == cluster.NoTarget && o.Zone == "" && o.Selector == nil {
		add(&volume{}, c.Holds)
	}
	return show(s, c, items, s.table(c, "holds", []string{"NAMESPACE", "MEMBER", "CLAIM", "VOLUME ID", "TYPE", "HOLDER", "NODE STATUS", "AGE"}, rows))
}
