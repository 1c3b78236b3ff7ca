package cluster

import (
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/pvc"
)

// A Tenure begins when a claim of some name gets a volume.
type Tenure struct {
	Namespace, Claim string
	From             time.Time
}

// readTenures goes by the record's timeline, and then by the live claim, which the record may not show yet.
// A swap's scratch claim is left out, since no pod of the user's has had it.
func (v *Volume) readTenures() {
	add := func(namespace, claim string, from time.Time) {
		last := len(v.Tenures) - 1
		if claim != "" && !pvc.IsScratch(claim) && (last < 0 || v.Tenures[last].Namespace != namespace || v.Tenures[last].Claim != claim) {
			v.Tenures = append(v.Tenures, Tenure{namespace, claim, from})
		}
	}
	if v.Record != nil {
		for _, entry := range v.Record.Status.Timeline {
			claim := entry.Claim()
			add(claim.Namespace, claim.Name, entry.Time.Time)
		}
	}
	if v.Claim != nil && len(v.Tenures) > 0 {
		add(v.Namespace, v.ClaimName, v.Claim.CreationTimestamp.Time)
	} else if v.TenureOf(v.Namespace, v.ClaimName) == nil {
		add(v.Namespace, v.ClaimName, v.Made().Time)
	}
}

// TenureOf is the first time that a claim of this name had the volume. It is nil if none ever did.
func (v *Volume) TenureOf(namespace, claim string) *Tenure {
	return sift.First(lookup.Pointers(v.Tenures), func(t *Tenure) bool { return t.Namespace == namespace && t.Claim == claim })
}

// PastClaims names the claims of the namespace that t stands for by name, and that have had a volume at any time.
func (c *Cluster) PastClaims(t Target) (claims []string) {
	for _, v := range c.Volumes {
		for _, past := range v.Tenures {
			// The claims of member a-db-0 end as those of db-0 do, so a claim that a live set has is not counted.
			named := &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Namespace: past.Namespace, Name: past.Claim}}
			ofMember := t.Kind == PodTarget && strings.HasSuffix(past.Claim, "-"+t.Name) && past.Claim != v.ClaimName && member.Owner(named, c.Sets) == nil
			if past.Namespace == c.Namespace && (ofMember || (t.Kind == ClaimTarget && past.Claim == t.Name)) {
				claims = append(claims, past.Claim)
			}
		}
	}
	return sift.Unique(claims)
}
