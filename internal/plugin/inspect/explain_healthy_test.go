//go:build api

package inspect_test

import (
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

// Each case has a pod that is Ready, and something that is wrong between its container and its disk.
func TestReadyPodIsNotHealthyWhileSomethingIsWrong(t *testing.T) {
	for name, c := range map[string]struct {
		before func(*appsv1.StatefulSet)
		spoil  func(scene)
		says   []string
	}{
		"no container mounts the claim": {
			before: func(set *appsv1.StatefulSet) { set.Spec.Template.Spec.Containers[0].VolumeMounts = nil },
			says:   []string{": ClaimNotMounted", "nothing that the pod writes is on its disk"},
		},
		"the claim template was renamed": {
			spoil: func(s scene) {
				s.kubectl("delete", "sts", "db", "--cascade=orphan")
				set := s.Set("db", 1, "storage")
				set.Spec.UpdateStrategy.Type = appsv1.OnDeleteStatefulSetStrategyType
				s.kubectl("label", "pod", "db-0", "app-") // or the set would try to adopt it
				s.Create(set)
			},
			says: []string{": TemplateChanged", "runs on claim data-db-0, which its next pod will not get", "storage-db-0"},
		},
		"the set is being deleted": {
			before: func(set *appsv1.StatefulSet) { set.Finalizers = []string{"example.com/wait"} },
			spoil:  func(s scene) { s.kubectl("delete", "sts", "db", "--wait=false") },
			says:   []string{": OwnerTerminating", "is then DELETED"},
		},
		"no resizer takes up a larger request": {spoil: scene.askForMore, says: []string{": ResizePending", "asks for 2Gi, and still has 1Gi", "No resizer"}},
		"a second PV has the disk": {
			spoil: func(s scene) {
				_, pv := s.Bound("data-db-0")
				twin := rig.Twin(pv)
				s.Create(twin, rig.ClaimFor(twin, s.Namespace, "imported"))
			},
			says: []string{": SharedDisk", "is also behind claim"},
		},
		"the driver has left the node": {
			spoil: func(s scene) { s.kubectl("delete", "csinode", s.AwaitReady("db-0").Spec.NodeName) },
			says:  []string{": DriverMissing", "is not registered on node"},
		},
		"another node has the hold": {
			spoil: func(s scene) {
				_, pv := s.Bound("data-db-0")
				rig.OK(s.t, s.take(pv, s.elsewhere(s.AwaitReady("db-0").Spec.NodeName)))
			},
			says: []string{": Held", "may still have it mounted"},
		},
		"the node is not Ready": {spoil: func(s scene) { s.silence(s.AwaitReady("db-0").Spec.NodeName) }, says: []string{": NodeNotReady"}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, fakenode.Driver{})
			set := s.Set("db", 1, "data")
			if c.before != nil {
				c.before(set)
			}
			s.Run(set)
			if c.spoil != nil {
				s.await("explain db-0", ": Healthy")
				c.spoil(s)
			}
			s.await("explain db-0", append(c.says, "!: Healthy")...)
			s.await("explain", "NAME CAUSE SUMMARY", "db-0 "+strings.TrimPrefix(c.says[0], ": "))
		})
	}
}

func (s scene) askForMore() {
	s.Hold(fakenode.Resizing)
	s.kubectl("patch", "storageclass", s.Namespace, "-p", `{"allowVolumeExpansion":true}`)
	rig.Eventually(s.t, func() error { // admission reads the class from a cache
		_, err := s.cluster.Kubectl("-n", s.Namespace, "patch", "pvc", "data-db-0", "-p", `{"spec":{"resources":{"requests":{"storage":"2Gi"}}}}`)
		return err
	})
}

func TestExplainRestartsAPodWhoseFileSystemWaitsToGrow(t *testing.T) {
	s := newScene(t, fakenode.Driver{})
	s.Run(s.Set("db", 1, "data"))
	before := s.AwaitReady("db-0").UID
	s.askForMore()
	// The test is the resizer, and then the kubelet that grows the file system as it mounts it.
	status := func(fields string) {
		s.kubectl("patch", "pvc", "data-db-0", "--subresource=status", "--type=merge", "-p", `{"status":{`+fields+`}}`)
	}
	status(`"conditions":[{"type":"FileSystemResizePending","status":"True"}]`)
	s.follow(s.await("explain db-0", "has the condition FileSystemResizePending"), "Restart the pod")
	rig.Eventually(t, func() error { return rig.Is("a new pod", s.AwaitReady("db-0").UID != before, true) })
	status(`"conditions":null,"capacity":{"storage":"2Gi"}`)
	s.await("explain db-0", ": Healthy")
}

func TestExplainRestartsNoPodThatWouldTakeItsClaimWithIt(t *testing.T) {
	s := newScene(t, fakenode.Driver{})
	s.Run(s.Set("db", 1, "data"))
	claim, _ := s.Bound("data-db-0")
	owner := metav1.NewControllerRef(s.AwaitReady("db-0"), corev1.SchemeGroupVersion.WithKind("Pod"))
	s.Change(claim, func() { claim.OwnerReferences = []metav1.OwnerReference{*owner} })
	s.askForMore()
	s.kubectl("patch", "pvc", claim.Name, "--subresource=status", "-p", `{"status":{"conditions":[{"type":"FileSystemResizePending","status":"True"}]}}`)
	s.await("explain db-0", "FileSystemResizePending", "!delete pod")
}

func TestHealthyShowsWhereTheDiskIsMountedAndIsSaidOnce(t *testing.T) {
	s := newScene(t, fakenode.Driver{})
	set := s.Set("db", 2, "data")
	spec := &set.Spec.Template.Spec
	spec.Volumes = []corev1.Volume{{Name: "scratch", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}}}
	spec.Containers[0].VolumeMounts = append(spec.Containers[0].VolumeMounts, corev1.VolumeMount{Name: "scratch", MountPath: "/data/base"})
	s.Run(set)
	got := s.await("explain sts db", "db-0, db-1: Healthy", "Container app mounts it at /data, but /data/base is the pod's volume scratch")
	rig.OK(t, rig.Is("verdicts", strings.Count(got.stdout, "nothing is wrong"), 1))
	s.ordinal("explain").says("Found nothing wrong", "!CAUSE")
}

// finished is a pod that has ended, and still names claim.
func (s scene) finished(name, claim, node string) {
	s.t.Helper()
	start := s.Hold(fakenode.Starting)
	s.borrower(name, claim, node)
	s.kubectl("patch", "pod", name, "--subresource=status", "-p", `{"status":{"phase":"Succeeded"}}`)
	start()
}

func TestExplainNamesAFinishedPodThatPinsAClaim(t *testing.T) {
	s := newScene(t, fakenode.Driver{})
	s.Run(s.Set("db", 1, "data"))
	node := s.AwaitReady("db-0").Spec.NodeName
	s.finished("report", "data-db-0", node)
	s.follow(s.await("explain db-0", ": ClaimShared", "Pod report names the claim, and is Succeeded", "!: Healthy"), "Option")
	s.await("explain db-0", ": Healthy")

	s.finished("again", "data-db-0", node)
	claim, _ := s.Bound("data-db-0")
	s.kubectl("delete", "pvc", claim.Name, "--wait=false")
	s.Hold(fakenode.Provisioning)
	s.follow(s.await("explain db-0", "Pod again is Succeeded, and holds up the deletion"), mends)
	s.awaitNewClaimOn(claim)
}

func TestExplainLetsADeletionFinishThatOnlyLeftoversHoldUp(t *testing.T) {
	s := newScene(t, fakenode.Driver{Immediate: true})
	claim := s.claim("files")
	claim.Finalizers = []string{"example.com/member-exists"}
	s.Create(claim)
	disk := s.Volume("files")
	s.finished("job", "files", s.Node(disk.Zone))
	s.kubectl("delete", "pvc", "files", "--wait=false")
	s.await("explain -A", s.Namespace+" pvc/files ClaimTerminating")
	s.follow(s.await("explain pvc/files", "once nothing holds up", "Pod job is Succeeded", "finalizer example.com/member-exists", "!next restart"), mends+"|Option")
	s.await("explain pvc/files", "finalizer example.com/member-exists", "!Pod job")
	s.Change(claim, func() { claim.Finalizers = nil })
	s.await("explain pvc/files", ": Unclaimed", disk.ID, "LeftBehind")
}
