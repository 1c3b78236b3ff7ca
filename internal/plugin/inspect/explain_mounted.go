package inspect

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/base/text"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/cluster"
)

// volumeNames are the names under which the pod has v's claim.
func (s subject) volumeNames(v *volume) (names []string) {
	for _, used := range s.own.Spec.Volumes {
		if cluster.ClaimBehind(s.own, used) == v.ClaimName {
			names = append(names, used.Name)
		}
	}
	return names
}

// mountsOf says where the pod's containers have v, and what hides a part of it. It is empty, or sentences that each follow a space.
func (s subject) mountsOf(v *volume) (told string) {
	if s.own == nil {
		return ""
	}
	names := s.volumeNames(v)
	for _, container := range slices.Concat(s.own.Spec.Containers, s.own.Spec.InitContainers) {
		for _, device := range sift.Only(container.VolumeDevices, func(d corev1.VolumeDevice) bool { return slices.Contains(names, d.Name) }) {
			told += fmt.Sprintf(" Container %s has it as the device %s.", container.Name, device.DevicePath)
		}
		for _, mount := range sift.Only(container.VolumeMounts, func(m corev1.VolumeMount) bool { return slices.Contains(names, m.Name) }) {
			told += fmt.Sprintf(" Container %s mounts it at %s%s.", container.Name, mount.MountPath, mountDetails(container, mount, names))
		}
	}
	return told
}

func mountDetails(container corev1.Container, mount corev1.VolumeMount, own []string) (details string) {
	if part := cmp.Or(mount.SubPath, mount.SubPathExpr); part != "" {
		details += ", only its folder " + part
	}
	if mount.ReadOnly {
		details += ", read-only"
	}
	for _, other := range container.VolumeMounts {
		if !slices.Contains(own, other.Name) && strings.HasPrefix(other.MountPath, strings.TrimSuffix(mount.MountPath, "/")+"/") {
			details += fmt.Sprintf(", but %s is the pod's volume %s", other.MountPath, other.Name)
		}
	}
	return details
}

// notMounted finds a claim that the pod has, and that none of its containers can write to.
func (s subject) notMounted(v *volume) *finding {
	if s.own == nil || len(s.volumeNames(v)) == 0 || s.mountsOf(v) != "" {
		return nil
	}
	f := found(notMounted, "No container mounts claim %s, so nothing that the pod writes is on its disk.", v.ClaimName)
	f.saw("No volumeMounts entry has the name %s. Copy the data out of the container before you add one, since the pod then restarts.", s.volumeNames(v)[0])
	return f
}

// templateChanged finds a pod that runs on other claims than the set would give its successor.
func (s subject) templateChanged() *finding {
	if s.slot == nil || s.own == nil {
		return nil
	}
	has, gets := cluster.ClaimsOf(s.own), append(sift.Map(s.slot.Slots(), member.Slot.Claim), s.slot.Set.MountedByName()...)
	lost := sift.Only(has, func(claim string) bool { return !slices.Contains(gets, claim) && !s.goesWithPod(claim) })
	if len(lost) == 0 {
		return nil
	}
	f := found(templateChanged, "Pod %s runs on claim %s, which its next pod will not get.", s.name, text.List(lost))
	f.saw("StatefulSet %s now gives that member these claims: %s. One that does not exist yet starts EMPTY.", s.slot.Set.Name, text.List(gets))
	f.saw("To stay on the present data, give the set its earlier claims back; %s.", member.TemplateAdvice)
	return f
}

// namesakes describes the claims that look like v's under an earlier name of its set or its template, and that nothing uses.
func (c *view) namesakes(v *volume) (told []string) {
	template, _ := strings.CutSuffix(v.ClaimName, "-"+v.Member)
	ordinal := strings.TrimPrefix(v.Member, v.Set)
	for _, old := range c.Volumes {
		if old == v || v.Member == "" || old.Namespace != v.Namespace || old.Claim == nil || !old.IsDisk() || old.Made().After(v.Made().Time) {
			continue
		}
		alike := strings.HasSuffix(old.ClaimName, "-"+v.Member) || (strings.HasPrefix(old.ClaimName, template+"-") && strings.HasSuffix(old.ClaimName, ordinal))
		if alike && len(c.PodsUsing(old)) == 0 && c.Sees(cluster.Sets) && len(member.Match(old.Claim, c.Sets)) == 0 {
			told = append(told, fmt.Sprintf("The older claim %s has a like name, belongs to no StatefulSet now, and still has %s.", old.ClaimName, old.Title()))
		}
	}
	return told
}
