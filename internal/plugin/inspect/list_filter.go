package inspect

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/model/placement"
)

// filter keeps the volumes that --node, --zone and -l select.
func (c *view) filter(all []*volume, o ListOptions) []*volume {
	return sift.Only(all, func(v *volume) bool {
		inZone := o.Zone == "" || slices.Contains(strings.Split(v.Zone, ","), o.Zone)
		return inZone && (o.Node == "" || c.onNode(v, o.Node)) && (o.Selector == nil || c.labelled(v, o.Selector))
	})
}

// onNode tells whether v lies on the node, or is held, attached or given to a pod there.
func (c *view) onNode(v *volume, name string) bool {
	node := sift.Named(c.Nodes, name)
	return v.Node == name || (v.Node != "" && v.PV != nil && node != nil && placement.Reaches(v.PV)(node)) ||
		slices.ContainsFunc(v.Holds, func(hold *v1alpha1.VolumeHold) bool { holder, _ := c.Holder(hold); return holder == name }) ||
		slices.ContainsFunc(c.PodsUsing(v), func(pod *corev1.Pod) bool { return v.Claim != nil && pod.Spec.NodeName == name }) ||
		slices.ContainsFunc(c.Attachments, func(a *storagev1.VolumeAttachment) bool {
			return a.Spec.NodeName == name && v.PVName != "" && ptr.Deref(a.Spec.Source.PersistentVolumeName, "") == v.PVName
		})
}

// labelled goes by the claim's labels, over those of its pod and of its PV.
func (c *view) labelled(v *volume, selector labels.Selector) bool {
	all := labels.Set{}
	if v.PV != nil {
		maps.Copy(all, v.PV.Labels)
	}
	if v.Claim != nil {
		for _, pod := range c.PodsUsing(v) {
			maps.Copy(all, pod.Labels)
		}
		maps.Copy(all, v.Claim.Labels)
	}
	return selector.Matches(all)
}
