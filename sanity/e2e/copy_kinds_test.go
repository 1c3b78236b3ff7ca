//go:build e2e && full

package e2e

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
)

var (
	// cloud attaches and stages, as a cloud's driver does, and restores a snapshot only in its zone without saying so.
	cloud = &driver{ID: "cloud", Wrapped: true, AttachRequired: true, DriverFlags: []string{"--attach", "--stage", "--block", "--quirk=zonal-snapshots"}}
)

func init() {
	maps.Copy(copyCases, map[string]func(*testing.T){
		"LocalToLocal":     localVolumeMovesToAnAvailableOne,
		"UnfinishedCopy":   unfinishedCopyIsNeverHandedOut,
		"HostPath":         hostPathMovesFromTheNamedNode,
		"OtherDriver":      volumeMovesToAnotherDriverInPlace,
		"RefusedRestore":   refusedRestoreBecomesACopy,
		"Shrink":           volumeShrinks,
		"Block":            blockVolumeMoves,
		"ReadWriteOncePod": singlePodClaimIsCopiedCold,
		"Restricted":       restrictedNamespaceCopiesAsTheMember,
		"TwoClaims":        twoClaimsMoveTogether,
	})
}

func localVolumeMovesToAnAvailableOne(t *testing.T) {
	s := newSwapScene(t, bare)
	s.createLocalPV("n2")
	s.create(setOn("n2", s.localClass()))
	log := s.logAt("/data/log")
	log.await()

	taken, folder := s.createLocalPV("n1")
	must(t, os.WriteFile(filepath.Join(folder, "precious"), []byte("somebody's"), 0o600))
	s.wantRefusedUndisturbed([]string{"--node", "n1"}, "SharedStorage", taken, "left as it is")
	if files, _ := filepath.Glob(filepath.Join(folder, "*")); len(files) != 1 {
		t.Errorf("the PV that was not empty has %q", files)
	}
	kubectl(t, "wait", "--for=jsonpath={.status.phase}=Available", "--timeout", patience.String(), "pv/"+taken)

	empty, _ := s.createLocalPV("n3")
	log.moveAndUndo([]string{"--node", "n3"}, func(said string) {
		wantSaid(t, said, "on PV "+empty)
		s.wantNode("db-0", "n3")
	})
}

func unfinishedCopyIsNeverHandedOut(t *testing.T) {
	s := newSwapScene(t, bare)
	s.createLocalPV("n2")
	s.create(setOn("n2", s.localClass()))
	first, _ := s.logAt("/data/log").await()
	s.kubectl("exec", "db-0", "--", "dd", "if=/dev/urandom", "of=/data/large", "bs=1M", "count=6")
	target, _ := s.createLocalPV("n3")
	s.ordinal("move", "db-0", "--node", "n3", "--bandwidth-limit=4Ki", "--wait=false")
	s.awaitSwap("copies", func(status v1alpha1.SwapStatus) bool {
		return len(status.Members) > 0 && status.Members[0].Copy.Progress.Pass > 0
	})
	if explained, _, _ := ordinal("", "explain", "--namespace", s.namespace, "db-0"); !strings.Contains(explained, "SwapRunning") || strings.Contains(explained, "ClaimShared") {
		t.Errorf("explain says %s, want the swap, and no word against its mover", explained)
	}
	s.ordinal("undo", "db-0")
	s.wantNothingLeft()

	said, err := s.try("restore", "db-0", "--from-volume", target)
	if err == nil {
		t.Fatal("the member was given the unfinished copy")
	}
	wantSaid(t, said, "UNFINISHED")
	explained, _, err := ordinal("", "explain", "--namespace", s.namespace, "pv/"+target)
	if err != nil || !strings.Contains(explained, "UNFINISHED") || strings.Contains(explained, "--from-volume") {
		t.Errorf("explain says %s%v, want a warning and no way to the member", explained, err)
	}
	s.wantUndisturbed(writerOf(first))
}

func hostPathMovesFromTheNamedNode(t *testing.T) {
	s := newSwapScene(t, bare)
	s.createLocalPV("n2", func(pv *corev1.PersistentVolume) {
		pv.Spec.HostPath = &corev1.HostPathVolumeSource{Path: pv.Spec.Local.Path, Type: new(corev1.HostPathDirectoryOrCreate)}
		pv.Spec.Local, pv.Spec.NodeAffinity = nil, nil
	})
	s.create(setOn("n2", s.localClass()))
	log := s.logAt("/data/log")
	log.await()
	to := []string{"--class", bare.name(), "--zone", zoneB}
	s.wantRefusedUndisturbed(to, "name that node with --from-node")
	s.wantRefusedUndisturbed(append(to, "--from-node", "n1"), "pod db-0 is on node n2")

	s.kubectl("scale", "statefulset", "db", "--replicas=0")
	s.kubectl("wait", "--for=delete", "pod/db-0", "--timeout", patience.String())
	said, err := s.try("move", append([]string{"db-0", "--from-node", "n1"}, to...)...)
	if err == nil {
		t.Fatal("the member was given the empty folder of the wrong node")
	}
	wantSaid(t, said, "its folder is empty", "it is not on n1")
	s.delete("volumeswaps", "--all")
	s.kubectl("scale", "statefulset", "db", "--replicas=1")

	log.moveAndUndo(append(to, "--from-node", "n2"), func(string) {
		// From now on only the PV can bring the member back to its data.
		s.kubectl("patch", "statefulset", "db", "--patch", `{"spec": {"updateStrategy": {"type": "OnDelete", "rollingUpdate": null}}}`)
		s.kubectl("patch", "statefulset", "db", "--type=json", "--patch",
			`[{"op": "replace", "path": "/spec/template/spec/affinity/nodeAffinity/preferredDuringSchedulingIgnoredDuringExecution/0/preference/matchExpressions/0/values/0", "value": "n1"}]`)
	})
}

func volumeMovesToAnotherDriverInPlace(t *testing.T) {
	s := newSwapScene(t, cloud)
	must(t, bare.install())
	s.create(setOn("n2", cloud.name()))
	s.logAt("/data/log").moveAndUndo([]string{"--class", bare.name(), "--verify", "full", "--bandwidth-limit", "1Mi"}, func(said string) {
		wantSaid(t, said, "cannot restore its snapshot", "every byte")
		s.wantNode("db-0", "n2")
		s.wantClaim("data-db-0", "8Mi", bare.name())
	})
}

func refusedRestoreBecomesACopy(t *testing.T) {
	s := newSwapScene(t, cloud)
	s.create(setOn("n2", cloud.name()))
	s.logAt("/data/log").moveAndUndo([]string{"--zone", zoneB}, func(said string) {
		wantSaid(t, said, "by snapshot", "went by copy after all, since the driver refused")
		s.wantNode("db-0", "n3")
	})
	s.delete("volumesnapshots", "--all")
}

func volumeShrinks(t *testing.T) {
	s := newSwapScene(t, wrapped)
	s.create(setOn("n2", wrapped.name()))
	log := s.logAt("/data/log")
	log.await()
	s.kubectl("exec", "db-0", "--", "dd", "if=/dev/urandom", "of=/data/large", "bs=1M", "count=3")
	s.wantRefusedUndisturbed([]string{"--size", "2Mi"}, "NoRoom", "give a larger --size")
	log.moveAndUndo([]string{"--size", "4Mi"}, func(said string) {
		wantSaid(t, said, "cannot be restored into 4Mi")
		s.wantClaim("data-db-0", "4Mi", wrapped.name())
	})
}

// writeSectors puts each line in a sector of its own, after those that are there.
const writeSectors = `trap exit TERM
n=$(head -c 1000000 /dev/data | tr -d '\0' | wc -l)
while :; do echo "$HOSTNAME $POD_UID $n" | dd of=/dev/data bs=512 seek=$n conv=sync,fsync 2>/dev/null || exit; n=$(( n + 1 )); sleep 0.5 & wait; done`

func blockVolumeMoves(t *testing.T) {
	s := newSwapScene(t, cloud)
	set := setOn("n2", cloud.name())
	set.Spec.VolumeClaimTemplates[0].Spec.VolumeMode = new(corev1.PersistentVolumeBlock)
	writer := &set.Spec.Template.Spec.Containers[0]
	writer.Command[2], writer.VolumeMounts, writer.VolumeDevices = writeSectors, nil, []corev1.VolumeDevice{{Name: "data", DevicePath: "/dev/data"}}
	s.create(set)
	log := memberLog{s, `head -c 1000000 /dev/data | tr -d '\0'`}
	log.await()
	s.wantRefusedUndisturbed([]string{"--size", "4Mi"}, "cannot shrink")
	log.moveAndUndo([]string{"--zone", zoneB, "--method", "copy"}, func(string) { s.wantNode("db-0", "n3") })
}

func singlePodClaimIsCopiedCold(t *testing.T) {
	s := newSwapScene(t, cloud)
	set := setOn("n2", cloud.name())
	set.Spec.VolumeClaimTemplates[0].Spec.AccessModes = []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOncePod}
	s.create(set)
	s.logAt("/data/log").moveAndUndo([]string{"--zone", zoneB, "--method", "copy"}, func(said string) {
		wantSaid(t, said, "is ReadWriteOncePod, so ALL data is copied while db-0 is down")
		s.wantNode("db-0", "n3")
	})
}

// restrict puts the namespace under the restricted Pod Security level, and makes set fit that.
func (s *scene) restrict(set *appsv1.StatefulSet) {
	kubectl(s.t, "label", "namespace", s.namespace, "pod-security.kubernetes.io/enforce=restricted")
	pod := &set.Spec.Template.Spec
	pod.SecurityContext = &corev1.PodSecurityContext{
		RunAsNonRoot: new(true), RunAsUser: new(int64(999)), RunAsGroup: new(int64(999)), FSGroup: new(int64(2000)),
		FSGroupChangePolicy: new(corev1.FSGroupChangeOnRootMismatch), SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
	}
	pod.Containers[0].SecurityContext = &corev1.SecurityContext{AllowPrivilegeEscalation: new(false), Capabilities: &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}}}
}

func restrictedNamespaceCopiesAsTheMember(t *testing.T) {
	s := newSwapScene(t, wrapped)
	_, folder := s.createLocalPV("n2")
	set := setOn("n2", s.localClass())
	s.restrict(set)
	s.create(set)
	log := s.logAt("/data/log")
	log.await()
	s.kubectl("exec", "db-0", "--", "sh", "-c", "mkdir -m 700 /data/private && echo secret >/data/private/key && chmod 400 /data/private/key")
	to := []string{"--class", wrapped.name()}

	foreign := filepath.Join(folder, "of-root")
	must(t, os.WriteFile(foreign, nil, 0o600))
	s.wantRefusedUndisturbed(to, "(Files)", "of-root", "baseline Pod Security")
	must(t, os.Remove(foreign))

	describe := func() string {
		return s.kubectl("exec", "db-0", "--", "stat", "-c", "%n %a %u %g", "/data/private", "/data/private/key")
	}
	before := describe()
	log.moveAndUndo(to, func(string) {
		if got := describe(); got != before {
			t.Errorf("the copy has\n%swant\n%s", got, before)
		}
	})
	if got := describe(); got != before {
		t.Errorf("the original has\n%swant\n%s", got, before)
	}
}

func twoClaimsMoveTogether(t *testing.T) {
	s := newSwapScene(t, bare)
	must(t, wrapped.install())
	set := setOn("n2", bare.name())
	set.Spec.VolumeClaimTemplates = append(set.Spec.VolumeClaimTemplates, *newClaim("wal", bare.name()))
	set.Spec.VolumeClaimTemplates[1].Spec.Resources.Requests[corev1.ResourceStorage] = resource.MustParse("4Mi")
	writer := &set.Spec.Template.Spec.Containers[0]
	writer.VolumeMounts = append(writer.VolumeMounts, corev1.VolumeMount{Name: "wal", MountPath: "/wal"})
	writer.Command[2] = strings.Replace(writeLog, ">>/data/log", "| tee -a /wal/log >>/data/log", 1)
	s.create(set)
	s.logAt("/wal/log /data/log").moveAndUndo([]string{"--class", wrapped.name(), "--size", "data=16Mi", "--zone", zoneB}, func(string) {
		s.wantClaim("data-db-0", "16Mi", wrapped.name())
		s.wantClaim("wal-db-0", "4Mi", wrapped.name())
	})
}

// wantRefusedUndisturbed fails unless a move of db-0 says texts and fails, while db-0 keeps its pod and its volume. It then deletes the swap.
func (s *scene) wantRefusedUndisturbed(args []string, texts ...string) {
	s.t.Helper()
	pod, claim := s.pod("db-0"), s.claim("data-db-0")
	said, err := s.try("move", slices.Concat([]string{"db-0"}, args)...)
	s.t.Log(said)
	if err == nil {
		s.t.Fatal("the move has succeeded")
	}
	wantSaid(s.t, said, texts...)
	s.wantUndisturbed(writerOf(pod))
	if now := s.claim("data-db-0"); now.UID != claim.UID {
		s.t.Errorf("the claim was replaced, and has %s", describeClaim(now))
	}
	s.wantNothingLeft()
	must(s.t, s.api.DeleteAllOf(s.t.Context(), &v1alpha1.VolumeSwap{}))
}
