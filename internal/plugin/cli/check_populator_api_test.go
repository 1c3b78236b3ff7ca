//go:build api

package cli_test

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/testcluster"
)

// agree adds --yes to the suggested commands that would ask.
func agree(got checked) checked {
	got.stdout = regexp.MustCompile(`(?m)kubectl ordinal use-populator .*$`).ReplaceAllString(got.stdout, "$0 --yes")
	return got
}

// annotatedSet makes a StatefulSet in the namespace db, with no member.
func (s scene) annotatedSet(name, annotations string) {
	s.Helper()
	s.ok(s.Apply(fmt.Sprintf(`---
{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: %s, namespace: db, annotations: {%s}}, spec: {replicas: 0,
  selector: {matchLabels: {app: %[1]s}}, template: {metadata: {labels: {app: %[1]s}}, spec: {containers: [{name: db, image: db}]}},
  volumeClaimTemplates: [{metadata: {name: data},
    spec: {storageClassName: disk, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]}}`, name, annotations)))
	s.do("wait", "-n", "db", "--for=jsonpath={.status.observedGeneration}=1", "--timeout=2m", "statefulset/"+name)
}

// needs is what each feature of the driver lacks, by check's JSON.
func (s scene) needs() map[string]string {
	s.Helper()
	var report struct {
		Items []struct {
			Driver   string
			Features []struct {
				Name  string
				Works bool
				Needs []string
			}
		}
	}
	s.ok(json.Unmarshal([]byte(s.check("-o", "json").stdout), &report))
	needs := map[string]string{}
	for _, item := range report.Items {
		for _, feature := range item.Features {
			if item.Driver == diskDriver && !feature.Works {
				needs[feature.Name] = strings.Join(feature.Needs, " ")
			}
		}
	}
	return needs
}

// playController stands in for the controller's pod and its Lease.
func (s scene) playController(manifests string) {
	s.Helper()
	s.ok(s.Apply(manifests))
	s.do("delete", "deployment/ordinal-controller", "-n", "csi-ordinal", "--cascade=foreground")
	s.start(pods(s.T, manifests)[0], "controller", "n1")
	s.ok(s.Apply(fmt.Sprintf(`---
{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: ordinal-controller, namespace: csi-ordinal},
 spec: {holderIdentity: test, leaseDurationSeconds: 3600, renewTime: %q}}`, time.Now().UTC().Format(metav1.RFC3339Micro))))
}

func TestCheckLeadsAManagedDriverToThePopulatorAndBack(t *testing.T) {
	s := startCluster(t, testcluster.Options{ControllerManager: true, MutatingPolicies: true}).scene(t)
	s.do("create", "namespace", "db")
	s.register("n1", "linux", diskDriver)
	s.ok(s.Apply("---\n{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: disk}, provisioner: " + diskDriver + "}"))
	s.want(0, "Works: list and explain Needs: A running controller, for history, keep-for,", "Needs: Snapshots, for snapshot, restore,",
		"Needs: The tools image, for move by copy, schedule and browse.", "Needs: A wrapped driver, for guard.")
	same(t, "what initial-snapshot needs", s.needs()["initial-snapshot"], "Controller Populator Snapshots")

	s.playController(mustRun(t, "", "manifests", "--image", image, "--tools-image", image).stdout)
	s.ok(s.InstallSnapshotCRDs())
	s.ok(s.Apply("---\n{apiVersion: snapshot.storage.k8s.io/v1, kind: VolumeSnapshotClass, metadata: {name: daily}, " +
		"deletionPolicy: Delete, driver: " + diskDriver + "}"))
	s.annotatedSet("first", "csi-ordinal.io/zones: a, csi-ordinal.io/initial-snapshot: nightly")
	same(t, "the needs", s.needs(), map[string]string{
		"initial-snapshot": "Populator", "zones": "Populator", "placement": "Populator", "reuse": "Populator", "guard": "Wrapping",
	})
	s.do("label", "namespace", "db", "csi-ordinal.io/populate=true")
	s.want(0, "does nothing on namespace db", "Populator: used by 0 of 1 StatefulSet")
	s.do("label", "namespace", "db", "csi-ordinal.io/populate-")
	s.follow(agree(s.want(0, "Policy: the populate policy is not installed", "statefulset db/first are not followed")))
	s.want(0, "Populator: used by 1 of 1 StatefulSet", "!Warning")
	same(t, "the needs", s.needs(), map[string]string{"guard": "Wrapping"})

	s.ok(s.Apply(edit(t, read(t, "../../../deploy/populate/policy.yaml"), "k8s.io/v1\n", "k8s.io/v1beta1\n")))
	s.annotatedSet("second", "csi-ordinal.io/zones: a")
	s.follow(s.want(0, "Populator: used by 1 of 2 StatefulSets", "statefulset db/second are not followed", "!use-populator sts/"))
	s.want(0, "Policy: the populate policy acts in namespace db", "Populator: used by 2 of 2", "!Warning")
	s.ok(s.Apply(`---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data-second-0, namespace: db},
  spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}`))
	s.want(0, "would start EMPTY: PVC data-second-0 does not use the populator")

	s.ok(s.Apply(`---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data-first-0, namespace: db}, spec: {accessModes: [ReadWriteOnce],
  dataSourceRef: {apiGroup: csi-ordinal.io, kind: MemberVolume, name: default}, resources: {requests: {storage: 1Gi}}}}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: scratch, namespace: db, labels: {csi-ordinal.io/populates: uid}},
  spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}`))
	got := s.check("--uninstall")
	contains(t, got.prose, "6. [next] Stop using the populator", "The policy ordinal-populate", "on namespace db",
		"statefulset db/first uses the populator", "a volume to pvc db/data-first-0", "its scratch pvc db/scratch")
	s.follow(agree(got))
	got = s.check("--uninstall")
	contains(t, got.prose, "6. [next] Stop using the populator To do: The populator has not yet given a volume to pvc db/data-first-0")
	s.do("delete", "pvc/data-first-0", "pvc/scratch", "-n", "db")
	rig.Eventually(t, func() error {
		return rig.Is("step 6 is done", strings.Contains(s.check("--uninstall").prose, "7. [next] Delete the controller"), true)
	})
}
