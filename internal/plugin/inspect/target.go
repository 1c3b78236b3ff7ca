package inspect

import (
	"context"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/base/text"
	"github.com/csi-ordinal/csi-ordinal/internal/model/lifecycle"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/operate"
)

// A target is what the user named. Its kind is sts, pod, pvc, pv or id.
type target struct {
	kind, name string
	// volumes are the target's, past ones included. A set or a member may have none yet.
	volumes []*volume
}

// find reads the namespace in which typed is. A PV or a volume ID leads to its own, whatever -n says.
func (s Session) find(ctx context.Context, namespace, typed string, more ...kind) (*cluster, target, error) {
	more = append(more, podKind)
	c, err := s.read(ctx, namespace, more...)
	if err != nil {
		return nil, target{}, err
	}
	t, err := c.resolve(typed)
	if err != nil || !t.isVolume() || namespace == "" {
		return c, t, err
	}
	if home := t.volumes[0].Namespace; home != "" && home != namespace {
		if c, err = s.read(ctx, home, more...); err == nil {
			t, err = c.resolve(typed)
		}
	}
	return c, t, err
}

func (t target) isVolume() bool { return t.kind == "pv" || t.kind == "id" }

// claimedFirst is the order in which to look for holds: of two PVs that have had one ID, the one with a claim is what is held.
func (t target) claimedFirst() []*volume {
	return append(sift.Only(t.volumes, func(v *volume) bool { return v.claim != nil }), sift.Only(t.volumes, func(v *volume) bool { return v.claim == nil })...)
}

func (c *cluster) resolve(typed string) (target, error) {
	kind, name := operate.ParseTarget(typed)
	t := target{kind: kind, name: name}
	local := c.local()
	var exists bool
	switch {
	case name == "":
	case kind == "sts":
		t.volumes = sift.Only(local, func(v *volume) bool { return v.Set == name })
		exists = c.set(name) != nil
	case kind == "" || kind == "pod":
		t.kind = "pod"
		t.volumes = sift.Only(local, func(v *volume) bool {
			return v.Member == name || (v.claim != nil && slices.ContainsFunc(c.users(v), func(pod *corev1.Pod) bool { return pod.Name == name }))
		})
		exists = c.member(name) != nil || c.pod(name) != nil
	case slices.Contains([]string{"pvc", "persistentvolumeclaim", "persistentvolumeclaims"}, kind):
		t.kind, t.volumes = "pvc", sift.Only(local, func(v *volume) bool { return v.Claim == name })
	case slices.Contains([]string{"pv", "persistentvolume", "persistentvolumes"}, kind):
		t.kind, t.volumes = "pv", sift.Only(c.volumes, func(v *volume) bool { return v.PV == name || (v.record != nil && v.record.Name == name) })
	}
	if exists || len(t.volumes) > 0 {
		return t, nil
	}
	// An ID may have slashes. A console often shows only its last part, as with aws://us-east-1a/vol-1.
	for _, matches := range []func(*volume) bool{
		func(v *volume) bool { return v.ID == typed },
		func(v *volume) bool { return strings.HasSuffix(v.ID, "/"+typed) || v.PV == typed },
	} {
		if found := sift.Only(c.volumes, matches); typed != "" && len(found) > 0 {
			return target{kind: "id", name: typed, volumes: found}, nil
		}
	}
	return t, c.notFound(typed)
}

func (c *cluster) notFound(typed string) error {
	message := fmt.Sprintf("%q is no member, sts/, pod/ or pvc/ in %s, and no pv/ or volume ID", typed, c.scope())
	if kinds := c.unseenFor(forbidden); kinds != "" {
		message += " that you can see; you may not list " + kinds
	}
	if c.set(typed) != nil {
		return fmt.Errorf("%s; the whole set is sts/%s", message, typed)
	}
	var names []string
	for _, v := range c.local() {
		if v.Member != "" && !slices.Contains(names, v.Member) {
			names = append(names, v.Member)
		}
	}
	return fmt.Errorf("%s; members: %s", message, text.List(names))
}

// local is the volumes that are, or were, in the namespace that was read.
func (c *cluster) local() []*volume {
	return sift.Only(c.volumes, func(v *volume) bool { return c.namespace == "" || v.Namespace == c.namespace })
}

func (c *cluster) set(name string) *appsv1.StatefulSet {
	return sift.First(c.sets, func(set *appsv1.StatefulSet) bool { return set.Name == name })
}

func (c *cluster) pod(name string) *corev1.Pod {
	return sift.First(c.pods, func(pod *corev1.Pod) bool { return pod.Name == name })
}

func (c *cluster) node(name string) *corev1.Node {
	return sift.First(c.nodes, func(node *corev1.Node) bool { return node.Name == name })
}

// member is nil unless a live set has the member, or has had it and left a volume.
func (c *cluster) member(name string) *member.Member {
	for _, set := range c.sets {
		digits, named := strings.CutPrefix(name, set.Name+"-")
		ordinal, ok := member.ParseOrdinal(digits)
		m := member.Member{Set: member.SetOf(set), Ordinal: ordinal}
		if named && ok && (m.InRange() || slices.ContainsFunc(c.local(), func(v *volume) bool { return v.Member == name })) {
			return &m
		}
	}
	return nil
}

func membersOf(set member.Set) []string {
	var names []string
	for _, m := range set.Present() {
		names = append(names, m.Name())
	}
	return names
}

// users are the pods that have v's claim and have not ended, oldest first.
func (c *cluster) users(v *volume) []*corev1.Pod {
	users := sift.Only(c.pods, func(pod *corev1.Pod) bool {
		return pod.Namespace == v.Namespace && !lifecycle.PodEnded(pod) &&
			slices.ContainsFunc(pod.Spec.Volumes, func(used corev1.Volume) bool {
				return (used.PersistentVolumeClaim != nil && used.PersistentVolumeClaim.ClaimName == v.Claim) || (used.Ephemeral != nil && pod.Name+"-"+used.Name == v.Claim)
			})
	})
	slices.SortStableFunc(users, func(a, b *corev1.Pod) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
	return users
}
