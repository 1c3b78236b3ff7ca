package inspect

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
	"github.com/csi-ordinal/csi-ordinal/internal/model/rollout"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/page"
)

// noteTemplates adds a line for each claim template that the claims of shown differ from.
func (c *view) noteTemplates(p *page.Page, shown []*volume) {
	claims := map[types.NamespacedName]map[string]*corev1.PersistentVolumeClaim{}
	for _, v := range shown {
		if set := (types.NamespacedName{Namespace: v.Namespace, Name: v.Set}); v.Claim != nil {
			if claims[set] == nil {
				claims[set] = map[string]*corev1.PersistentVolumeClaim{}
			}
			claims[set][v.Claim.Name] = v.Claim
		}
	}
	for _, set := range c.Sets {
		for _, sentence := range rollout.Drift(member.SetOf(set), claims[types.NamespacedName{Namespace: set.Namespace, Name: set.Name}]) {
			p.Prose("Note: ", sentence)
		}
	}
}
