//go:build e2e

package e2e

import (
	"os"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

const outOfService = corev1.TaintNodeOutOfService + "=nodeshutdown:NoExecute"

// powerStories live through four steps: n2 and n3 lose power; n3 boots, and n2 is found unreachable;
// n2 is tainted out of service; n2 boots.
var powerStories = map[string]story{
	"VolumeStaysHeldUntilItsNodeIsOutOfService": volumeStaysHeldUntilItsNodeIsOutOfService,
	"RebootedNodeGetsItsOwnVolumeBack":          rebootedNodeGetsItsOwnVolumeBack,
	"RebootedNodeFreesWhatItNoLongerUses":       rebootedNodeFreesWhatItNoLongerUses,
}

func TestPowerLoss(t *testing.T) {
	t.Cleanup(func() {
		if strings.Contains(kubectl(t, "get", "node", "n2", "--output=jsonpath={.spec.taints}"), corev1.TaintNodeOutOfService) {
			kubectl(t, "taint", "node", "n2", outOfService+"-")
		}
		for _, node := range []string{"n2", "n3"} {
			lab(t, "boot", node)
			awaitSchedulable(t, node)
		}
	})
	share(t, powerStories, func() {
		lab(t, "crash", "n2")
		lab(t, "crash", "n3")
	}, func() {
		lab(t, "boot", "n3")
		awaitUnreachable(t, "n2")
	}, func() {
		kubectl(t, "taint", "node", "n2", outOfService)
	}, func() {
		kubectl(t, "taint", "node", "n2", outOfService+"-")
		lab(t, "boot", "n2")
	})
}

func volumeStaysHeldUntilItsNodeIsOutOfService(t *testing.T, next func()) {
	s := newScene(t, wrapped)
	old, v := s.startMemberOn("n2")
	// No taint evicts this pod, so n2 asks for the volume again when it boots.
	straggler := newWriter("straggler", "n2", "data-db-0")
	straggler.Spec.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
	straggler.Spec.Containers[0].Command = nil
	s.create(straggler)
	s.awaitRunning("straggler")

	next()
	next() // n2 is off, and Kubernetes has noticed
	s.forceDelete("db-0")
	s.awaitRefusal("db-0", "n2")
	s.wantTurns(v, old)

	next() // n2 is out of service
	s.awaitReason("data-db-0", "HoldEnded", "n2")
	replacement, _ := s.awaitWriting("db-0", "data-db-0")
	s.wantHolder(v, "n1")
	published := len(s.calls("NodePublishVolume", "data-db-0"))

	next() // n2 boots
	// Not the pod's own Event: its failures while the driver registers can use up kubelet's allowance for it.
	s.awaitReason("data-db-0", "VolumeHeld", `held by node "n1"`)
	s.awaitMetric([]string{"n2"}, "csi_ordinal_refusals_total", 1)
	if calls := s.calls("NodePublishVolume", "data-db-0")[published:]; len(calls) > 0 {
		t.Errorf("the driver was asked to publish again: %+v", calls)
	}
	s.wantHolder(v, "n1")
	s.wantTurns(v, old, replacement)

	// At a refusal after a reboot, kubelet deletes the vol_data.json that it needs to finish with this pod.
	s.forceDelete("straggler")
}

func rebootedNodeGetsItsOwnVolumeBack(t *testing.T, next func()) {
	s := newScene(t, wrapped)
	member, v := s.startMemberOn("n3")

	next() // n3 is off
	s.wantHolder(v, "n3")
	for range 3 {
		next()
	}
	s.awaitMoreWrites(v)
	s.wantTurns(v, member)
	s.wantHolder(v, "n3")
	s.wantNoRefusal()
}

func rebootedNodeFreesWhatItNoLongerUses(t *testing.T, next func()) {
	s := newScene(t, wrapped)
	volumes := map[string]volume{}
	for _, name := range []string{"remembered", "forgotten"} {
		s.create(newClaim(name, wrapped.name()), newWriter(name, "n3", name))
	}
	for _, name := range []string{"remembered", "forgotten"} {
		_, volumes[name] = s.awaitWriting(name, name)
	}

	next() // n3 is off
	// Without a pod's folder kubelet makes no undo call, so only the sweep can end that hold.
	must(t, os.RemoveAll(labFile("n3", "kubelet", "pods", string(s.pod("forgotten").UID))))
	for name, v := range volumes {
		s.forceDelete(name)
		s.wantHolder(v, "n3")
	}

	for range 3 {
		next()
	}
	for _, v := range volumes {
		s.awaitHolder(v, nobody)
	}
	if calls := s.calls("NodeUnpublishVolume", "forgotten"); len(calls) > 0 {
		t.Errorf("kubelet made the undo call, so the sweep was not tested: %+v", calls)
	}
}
