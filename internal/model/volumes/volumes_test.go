package volumes_test

import (
	"fmt"
	"strconv"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
)

type term = []corev1.NodeSelectorRequirement

func in(key string, values ...string) corev1.NodeSelectorRequirement {
	return corev1.NodeSelectorRequirement{Key: key, Operator: corev1.NodeSelectorOpIn, Values: values}
}

func pinned(terms ...term) *corev1.PersistentVolume {
	selector := &corev1.NodeSelector{}
	for _, requirements := range terms {
		selector.NodeSelectorTerms = append(selector.NodeSelectorTerms, corev1.NodeSelectorTerm{MatchExpressions: requirements})
	}
	return &corev1.PersistentVolume{Spec: corev1.PersistentVolumeSpec{NodeAffinity: &corev1.VolumeNodeAffinity{Required: selector}}}
}

func TestNodeAffinityBecomesTopology(t *testing.T) {
	notB := corev1.NodeSelectorRequirement{Key: "zone", Operator: corev1.NodeSelectorOpNotIn, Values: []string{"b"}}
	for name, c := range map[string]struct {
		pv   *corev1.PersistentVolume
		want string
	}{
		"no affinity":          {&corev1.PersistentVolume{}, "[]"},
		"nothing required":     {&corev1.PersistentVolume{Spec: corev1.PersistentVolumeSpec{NodeAffinity: &corev1.VolumeNodeAffinity{}}}, "[]"},
		"one zone":             {pinned(term{in("zone", "a")}), "[map[zone:a]]"},
		"a term for each zone": {pinned(term{in("zone", "b")}, term{in("zone", "a")}), "[map[zone:b] map[zone:a]]"},
		"values multiply":      {pinned(term{in("os", "linux"), in("zone", "a", "b")}), "[map[os:linux zone:a] map[os:linux zone:b]]"},
		"NotIn names no place": {pinned(term{notB}), "[]"},
		"NotIn beside In":      {pinned(term{notB, in("os", "linux")}), "[map[os:linux]]"},
		"In with no values":    {pinned(term{in("zone"), in("os", "linux")}, term{in("zone", "a")}), "[map[zone:a]]"},
	} {
		if got := fmt.Sprint(volumes.Topology(c.pv)); got != c.want {
			t.Errorf("%s: topology = %s, want %s", name, got, c.want)
		}
	}
}

func TestTopologyIsBoundedAndItsEntriesStayWhole(t *testing.T) {
	var values []string
	for i := range 50 {
		values = append(values, strconv.Itoa(i))
	}
	wide := term{in("a", values...), in("b", values...), in("c", values...)}
	topology := volumes.Topology(pinned(wide, wide))
	if len(topology) != 64 {
		t.Fatalf("%d entries, want 64", len(topology))
	}
	for _, entry := range topology {
		if len(entry) != len(wide) {
			t.Errorf("entry %v lacks a key", entry)
		}
	}
}
