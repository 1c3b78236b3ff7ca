package inspect

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
)

type holdItem struct {
	Namespace string            `json:"namespace,omitempty"`
	Member    string            `json:"member,omitempty"`
	Claim     string            `json:"claim,omitempty"`
	Driver    string            `json:"driver"`
	ID        string            `json:"volumeID"`
	Kind      v1alpha1.HoldKind `json:"kind"`
	Holder    string            `json:"holder"`
	Since     metav1.Time       `json:"since"`
}

func (s Session) listHolds(c *cluster, t target) error {
	var items []holdItem
	var rows [][]string
	var listed []*v1alpha1.VolumeHold
	add := func(v *volume, holds []*v1alpha1.VolumeHold) {
		for _, hold := range holds {
			if spec := hold.Spec; !slices.Contains(listed, hold) {
				listed = append(listed, hold)
				items = append(items, holdItem{v.Namespace, v.Member, v.Claim, spec.Driver, spec.VolumeID, spec.Kind, spec.Node, hold.CreationTimestamp})
				rows = append(rows, []string{v.Namespace, v.Member, v.Claim, spec.VolumeID, string(spec.Kind), spec.Node, age(hold.CreationTimestamp)})
			}
		}
	}
	// Of two PVs that have had one ID, the one with a claim is what is held.
	for _, v := range append(only(t.volumes, func(v *volume) bool { return v.claim != nil }), t.volumes...) {
		add(v, v.holds)
	}
	if c.namespace == "" && t.kind == "" {
		add(&volume{}, c.holds)
	}
	return show(s, c, items, s.table(c, "holds", []string{"NAMESPACE", "MEMBER", "CLAIM", "VOLUME ID", "TYPE", "HOLDER", "AGE"}, rows))
}

func age(since metav1.Time) string { return duration.HumanDuration(max(0, time.Since(since.Time))) }
