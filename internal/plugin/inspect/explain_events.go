package inspect

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/kube"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/page"
)

// warnings returns an object's newest Warning Event of each reason, newest first.
func (c *view) warnings(about types.UID) []*corev1.Event {
	all := sift.Only(c.Events, func(e *corev1.Event) bool { return e.InvolvedObject.UID == about })
	slices.Reverse(all) // names rise with time, which settles a tie within one second
	slices.SortStableFunc(all, func(a, b *corev1.Event) int { return kube.LastSeen(b).Compare(kube.LastSeen(a)) })
	return sift.Only(all, func(e *corev1.Event) bool {
		return sift.First(all, func(o *corev1.Event) bool { return o.Reason == e.Reason }) == e
	})
}

func (c *view) warning(about types.UID, reason string) *corev1.Event {
	return sift.First(c.warnings(about), func(e *corev1.Event) bool { return e.Reason == reason })
}

func multiAttach(e *corev1.Event, v *volume) bool {
	return strings.Contains(e.Message, "Multi-Attach") && strings.Contains(e.Message, `"`+v.PVName+`"`)
}

func (f *finding) sawEvent(events ...*corev1.Event) {
	for _, e := range events {
		f.saw("Event %s at %s: %s", e.Reason, page.Moment(kube.LastSeen(e)), e.Message)
	}
}
