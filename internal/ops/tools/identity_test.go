package tools

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
)

// identity has -1 for what a pod leaves unset.
type identity struct {
	User, Group, FSGroup int64
	Groups               []int64
	Capable              bool
	Level                string
}

func identityOf(pod *corev1.Pod) identity {
	own := pod.Spec.SecurityContext
	return identity{
		User: ptr.Deref(own.RunAsUser, -1), Group: ptr.Deref(own.RunAsGroup, -1), FSGroup: ptr.Deref(own.FSGroup, -1), Groups: own.SupplementalGroups,
		Capable: len(pod.Spec.Containers[0].SecurityContext.Capabilities.Add) > 0, Level: own.SELinuxOptions.Level,
	}
}

// newMember has a sidecar first, which mounts no claim and runs as somebody else.
func newMember() *corev1.Pod {
	return &corev1.Pod{Spec: corev1.PodSpec{
		SecurityContext: &corev1.PodSecurityContext{
			RunAsUser: new(int64(10)), RunAsGroup: new(int64(20)), FSGroup: new(int64(30)), SupplementalGroups: []int64{40},
			SELinuxOptions: &corev1.SELinuxOptions{Level: "s0:c1"},
		},
		Volumes: []corev1.Volume{{Name: "config"}},
		Containers: []corev1.Container{
			{Name: "sidecar", VolumeMounts: []corev1.VolumeMount{{Name: "config"}}, SecurityContext: &corev1.SecurityContext{RunAsUser: new(int64(99))}},
			{Name: "db", VolumeMounts: []corev1.VolumeMount{{Name: "data"}}},
		},
	}}
}

func TestMoverRunsAsRootOrAsTheUserThatWritesTheData(t *testing.T) {
	const level = "s0:c1"
	data := []Mount{{Volume: "data", Claim: "data"}}
	receiver, asItIs := Pod{AsMember: true, Targets: data}, func(*corev1.Pod) {}
	noUser := func(m *corev1.Pod) { m.Spec.SecurityContext.RunAsUser, m.Spec.SecurityContext.RunAsGroup = nil, nil }
	for name, c := range map[string]struct {
		pod     Pod
		edit    func(*corev1.Pod)
		want    identity
		hasUser bool
	}{
		"root":                         {Pod{Sources: data}, asItIs, identity{0, 0, -1, nil, true, level}, true},
		"a receiver takes fsGroup":     {receiver, asItIs, identity{10, 20, 30, []int64{40}, false, level}, true},
		"a sender only joins fsGroup":  {Pod{AsMember: true, Sources: data}, asItIs, identity{10, 20, -1, []int64{40, 30}, false, level}, true},
		"a trial mount has no fsGroup": {Pod{AsMember: true, Idle: true, Targets: data}, asItIs, identity{10, 20, -1, []int64{40}, false, level}, true},
		"no user is known":             {receiver, noUser, identity{-1, -1, 30, []int64{40}, false, level}, false},
		"the member is root": {
			receiver, func(m *corev1.Pod) { m.Spec.SecurityContext.RunAsUser = new(int64(0)) }, identity{-1, 20, 30, []int64{40}, false, level}, false,
		},
		"the container outranks the pod": {receiver, func(m *corev1.Pod) {
			m.Spec.Containers[1].SecurityContext = &corev1.SecurityContext{RunAsUser: new(int64(11)), SELinuxOptions: &corev1.SELinuxOptions{Level: "s0:c2"}}
		}, identity{11, 20, 30, []int64{40}, false, "s0:c2"}, true},
		"only the image names the user": {receiver, func(m *corev1.Pod) {
			noUser(m)
			m.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: "db", User: &corev1.ContainerUser{Linux: &corev1.LinuxContainerUser{UID: 12, GID: 22}}}}
		}, identity{12, 22, 30, []int64{40}, false, level}, true},
	} {
		t.Run(name, func(t *testing.T) {
			c.pod.Member = newMember()
			c.edit(c.pod.Member)
			if diff := cmp.Diff(c.want, identityOf(c.pod.build(&v1alpha1.VolumeSwap{}, "tools"))); diff != "" {
				t.Errorf("identity (-want +got):\n%s", diff)
			}
			if got := HasUser(c.pod.Member); got != c.hasUser {
				t.Errorf("HasUser = %t, want %t", got, c.hasUser)
			}
		})
	}
}
