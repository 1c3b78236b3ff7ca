//go:build api

package cli_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/csi-ordinal/csi-ordinal/internal/testkit/testcluster"
)

func TestFollowingCheckUninstallLeavesNothing(t *testing.T) {
	s := startCluster(t, testcluster.Options{ControllerManager: true}).scene(t)
	s.ok(s.Apply(mustRun(t, "", "manifests", "--image", image, "--tools-image", image).stdout))
	s.do("create", "namespace", "storage")
	s.do("create", "serviceaccount", "disk", "-n", "storage")
	// With no kubelet no pod gets ready, and a rolling update would wait for that.
	bare := edit(t, s.bare(), "    matchLabels: {app: controller}\n", "    matchLabels: {app: controller}\n  strategy: {type: Recreate}\n")
	s.ok(s.Apply(inject(t, bare, "--mode=enforce").stdout))
	s.do("create", "clusterrolebinding", "by hand's; $x", "--clusterrole=ordinal-proxy-node", "--serviceaccount=storage:disk")
	s.ok(s.Apply(`---
{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db, namespace: storage, annotations: {csi-ordinal.io/zones: a, csi-ordinal.io/auto-move: "true"}}, spec: {replicas: 0,
  selector: {matchLabels: {app: db}}, template: {metadata: {labels: {app: db}}, spec: {containers: [{name: db, image: db}]}}}}
---
{apiVersion: csi-ordinal.io/v1alpha1, kind: VolumeSwap, metadata: {name: db-0, namespace: storage},
 spec: {statefulSet: db, ordinals: [0], from: {empty: true}, replaces: {data-db-0: any}}}
---
{apiVersion: csi-ordinal.io/v1alpha1, kind: VolumeRollout, metadata: {name: db, namespace: storage},
 spec: {swap: {statefulSet: db, ordinals: [0], from: {current: true}, replaces: {data-db-0: any}}}}
---
{apiVersion: v1, kind: PersistentVolume, spec: {capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce], hostPath: {path: /old}},
 metadata: {name: old, annotations: {csi-ordinal.io/keep: '{"format": 1, "policy": "Delete", "claim": {"namespace": "storage", "name": "data-db-0"}}'}}}`))
	for name, annotations := range map[string]string{
		"swapped": `csi-ordinal.io/keep: '{"format": 1, "policy": "Delete", "probation": {"until": "2100-01-01T00:00:00Z", "keepFor": "1h"}}'`,
		"lent":    `csi-ordinal.io/keep: '{"format": 1, "policy": "Delete", "until": "2100-01-01T00:00:00Z"}'`,
		"pinned":  `csi-ordinal.io/keep: '{"format": 1, "policy": "Delete"}', csi-ordinal.io/pin: "true"`,
	} {
		s.ok(s.Apply(fmt.Sprintf(`---
{apiVersion: v1, kind: PersistentVolume, metadata: {name: %[1]s, annotations: {%[2]s}},
 spec: {capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce], hostPath: {path: /%[1]s}, claimRef: {namespace: storage, name: %[1]s}}}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: %[1]s, namespace: storage},
 spec: {volumeName: %[1]s, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}`, name, annotations)))
		s.do("wait", "pv/"+name, "--for=jsonpath={.status.phase}=Bound", "--timeout=2m")
	}
	s.ok(s.InstallSnapshotCRDs())
	s.ok(s.Apply(`---
{apiVersion: snapshot.storage.k8s.io/v1, kind: VolumeSnapshot, spec: {source: {persistentVolumeClaimName: data-db-0}},
 metadata: {name: of-move, namespace: storage, labels: {csi-ordinal.io/swap: gone}, annotations: {csi-ordinal.io/kept-until: "2100-01-01T00:00:00Z"}}}
---
{apiVersion: v1, kind: PersistentVolume, metadata: {name: unreadable, annotations: {csi-ordinal.io/keep: "{"}},
 spec: {capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce], hostPath: {path: /unreadable}, storageClassName: none}}`))
	s.do("rollout", "status", "daemonset/node", "-n", "storage")

	await := func(phrase string) (got checked) {
		t.Helper()
		if err := wait.PollUntilContextTimeout(t.Context(), 200*time.Millisecond, 2*time.Minute, true, func(context.Context) (bool, error) {
			got = s.check("--uninstall")
			return strings.Contains(got.prose, phrase), nil
		}); err != nil {
			t.Fatalf("no %q in:\n%s%s", phrase, got.stdout, got.stderr)
		}
		return got
	}
	for i, says := range []string{"enforces", "Swap storage/db-0 has not ended", "PV old was kept for claim storage/data-db-0", "StatefulSet storage/db stop working", "by hand's", "", "deployment csi-ordinal/ordinal-controller", "go with the CRDs", "csidriver/" + diskDriver} {
		if says == "" { // nothing here uses the populator
			continue
		}
		got := await(fmt.Sprintf("%d. [next]", i+1))
		same(t, "status", got.status, 1)
		same(t, "steps for later", strings.Count(got.prose, "[later]"), 8-i)
		contains(t, got.prose, says)
		if strings.HasPrefix(says, "PV old") {
			for _, bound := range []string{"PV swapped was set to Retain by a swap", "another claim has bound it", "PV pinned is pinned", "A move has left volumesnapshot storage/of-move"} {
				contains(t, got.prose, bound)
			}
		}
		if strings.HasPrefix(says, "Swap") {
			contains(t, got.prose, "Rollout storage/db has not ended")
		}
		if says == "go with the CRDs" {
			contains(t, got.stdout, "--tools-image unused | kubectl delete")
		}
		s.follow(got)
	}
	same(t, "the kept PV, and the set's annotations", s.do("get", "pv/old", "sts/db", "-n", "storage", "-o", `jsonpath={range .items[*]}{.metadata.name}={.metadata.annotations.csi-ordinal\.io/auto-move};{end}`), "old=;db=;")
	same(t, "notes and pins on PVs", s.do("get", "pv", "-o", `jsonpath={.items[*].metadata.annotations['csi-ordinal\.io/keep','csi-ordinal\.io/pin']}`), "")
	same(t, "status", await("is not in this cluster").status, 0)
	left := s.do("get", "-A", "-o", "yaml", "crds,namespaces,clusterroles,clusterrolebindings,validatingadmissionpolicies,validatingadmissionpolicybindings,csidrivers,daemonsets,deployments,pods")
	if strings.Contains(left, "ordinal") {
		t.Errorf("something is left:\n%s", left)
	}
}
