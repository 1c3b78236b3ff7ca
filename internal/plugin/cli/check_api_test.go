//go:build api

package cli_test

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/csi-ordinal/csi-ordinal/internal/testkit/testcluster"
)

func TestCheck(t *testing.T) {
	c := startCluster(t, testcluster.Options{})
	s := c.scene(t)
	absent := s.want(0, "Installed: no", "Drivers: none", "kubectl ordinal manifests")
	s.do("create", "namespace", "storage")
	s.do("create", "namespace", "db")
	s.register("n1", "linux", diskDriver)
	s.roll(s.bare())
	s.want(0, "Installed: no", "Driver "+diskDriver+" Wrapped: no", "Guard: no", "Snapshots: no")
	s.roll(s.wrapped())
	s.follow(s.want(1, "The installation lacks customresourcedefinition volumeholds.csi-ordinal.io", "Controller: not running"))
	s.follow(absent)

	manifests := mustRun(t, "", "manifests", "--image", image).stdout
	s.ok(s.Apply(manifests))
	s.start(pods(t, manifests)[0], "controller", "n1")
	s.check()
	for name, test := range map[string]func(scene){
		"a wrapped driver is described":                       scene.testDescribed,
		"one unwrapped node or controller fails":              scene.testPartlyWrapped,
		"a proxy that does not run fails":                     scene.testProxyStopped,
		"annotations override the mode":                       scene.testModes,
		"the profile that applies is shown":                   scene.testProfile,
		"fencing that sets no taint gets a warning":           scene.testFencing,
		"pods that share a single-node volume are named":      scene.testSharing,
		"a dead node that has volumes fails":                  scene.testDeadNode,
		"a rollout that enforcing will jam fails":             scene.testRollouts,
		"Events are shown, and stay text":                     scene.testEvents,
		"a wrapper that an upgrade removed is noticed":        scene.testRemoved,
		"a wrapper that an upgrade half removed is noticed":   scene.testHalfRemoved,
		"so is one in a pod with no sidecar that check knows": scene.testHalfRemovedAlone,
		"suggested commands act as the same user":             scene.testSameUser,
		"no shape that inject wraps looks half removed":       scene.testShapesLookWhole,
		"a pod without the annotation is named only on proof": scene.testNameless,
		"what cannot be read is named, and not guessed":       scene.testUnread,
	} {
		t.Run(name, func(t *testing.T) {
			s := c.scene(t)
			s.clear()
			s.start(pods(t, manifests)[0], "controller", "n1")
			s.register("n1", "linux", diskDriver)
			s.register("n2", "linux", diskDriver)
			s.roll(s.wrapped())
			test(s)
		})
	}

	c.StopAPIServer()
	refused(t, s.check().outcome, "reach the cluster")
}

func (s scene) testDescribed() {
	s.want(0, "Controller: running "+image, "Wrapped: 2 of 2 nodes, 1 of 1 controller pod", "Version: "+image, "Mode: observe, by the flag",
		"Guard: only reports", "Sweep: on", "zones go by example.com/zone", "Snapshots: no", "No problem found.", "!Warning", "!above.",
		"Works: list, explain, history, keep-for, zones and reuse Needs:", "Needs: Enforce mode, for placement and guard.",
		"!Needs: The populator", "the populate policy cannot be installed")

	s.ok(s.InstallSnapshotCRDs())
	s.ok(s.Apply("---\n{apiVersion: snapshot.storage.k8s.io/v1, kind: VolumeSnapshotClass, metadata: {name: daily}, deletionPolicy: Delete, driver: " + diskDriver + "}"))
	s.register("w1", "windows", diskDriver)
	s.start(pods(s.T, s.wrapped("--image=new:2", "--kubelet-dir=/elsewhere"))[1], "node-2", "n2")
	s.want(0, "Snapshots: yes, with class daily", "nothing is guarded on w1", "Version: new:2 and "+image, "different images", "Sweep: off on n2,",
		"No problem found. See ")
	s.do("delete", "volumesnapshotclass", "daily")
}

func (s scene) testPartlyWrapped() {
	bare := pods(s.T, s.bare())
	s.start(bare[1], "node-2", "n2")
	s.want(1, "Wrapped: 1 of 2 nodes", "Not wrapped on node n2,", "!No problem")
	s.roll(s.wrapped())
	s.start(bare[0], "second", "n2")
	s.want(1, "2 of 2 nodes, 1 of 2 controller pods", "Not wrapped in controller pod storage/second")
	s.do("delete", "pod", "second", "-n", "storage", "--wait=false")
	s.want(0)
	s.register("n3", "linux", diskDriver)
	s.want(1, "Not wrapped on node n3,")
}

func (s scene) testProxyStopped() {
	pod := s.start(pods(s.T, s.wrapped())[1], "node-3", "n3")
	pod.Status.InitContainerStatuses[0].State = corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "ImagePullBackOff"}}
	s.setStatus(pod)
	s.follow(s.want(1, "not running in storage/node-3: ImagePullBackOff"))
	s.start(pods(s.T, s.wrapped())[1], "node-3", "n3")
	s.want(0)
}

func (s scene) testDeadNode() {
	s.claim("data", "ReadWriteOnce", "n2")
	s.ok(s.Apply(fmt.Sprintf(`---
{apiVersion: csi-ordinal.io/v1alpha1, kind: VolumeHold, metadata: {name: held}, spec: {cluster: %q, driver: %s, volumeID: v, kind: Mount, node: n2}}`,
		s.do("get", "namespace", "kube-system", "-o", "jsonpath={.metadata.uid}"), diskDriver)))
	s.want(0)
	s.do("patch", "node", "n2", "--subresource=status", "-p", `{"status":{"conditions":[{"type":"Ready","status":"Unknown"}]}}`)
	s.follow(s.want(1, "2 of 2 nodes (1 not Ready)", "node n2 (2 volumes)", "make sure that it is off", "!No problem"))
	s.want(0, "(1 not Ready)")
	s.do("delete", "node", "n2")
	s.want(0, "holds of the deleted node n2")
}

func (s scene) testRollouts() {
	s.claim("one", "ReadWriteOnce")
	s.claim("many", "ReadWriteMany")
	for name, c := range map[string]struct{ claim, spec, pod string }{
		"jams":      {claim: "one"},
		"jams-too":  {claim: "one", spec: "replicas: 2, strategy: {rollingUpdate: {maxSurge: 0, maxUnavailable: 1}},"},
		"recreates": {claim: "one", spec: "strategy: {type: Recreate},"},
		"yields":    {claim: "one", spec: "strategy: {rollingUpdate: {maxUnavailable: 1}},"},
		"idle":      {claim: "one", spec: "replicas: 0,"},
		"pinned":    {claim: "one", pod: "nodeName: n1,"},
		"shares":    {claim: "many"},
		"clings": {claim: "one", pod: "affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: " +
			"[{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: clings}}}]}},"},
	} {
		s.ok(s.Apply(fmt.Sprintf(`---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: %s, namespace: db}, spec: {%s selector: {matchLabels: {app: %[1]s}}, template: {
  metadata: {labels: {app: %[1]s}}, spec: {%[3]s containers: [{name: app, image: app}], volumes: [{name: data, persistentVolumeClaim: {claimName: %s}}]}}}}`,
			name, c.spec, c.pod, c.claim)))
	}
	s.follow(s.want(1, "Problem: A rolling update of deployment db/jams and deployment db/jams-too will jam"))
	s.want(0, "!rolling update")
}

func (s scene) testModes() {
	s.claim("data", "ReadWriteOnce")
	s.do("annotate", "csidriver", diskDriver, "csi-ordinal.io/mode=enforce")
	s.do("annotate", "namespace", "db", "csi-ordinal.io/mode=observe")
	s.do("annotate", "pvc", "data", "-n", "db", "csi-ordinal.io/mode=enforce")
	s.want(0, "Mode: enforce, by the CSIDriver's annotation; the flag says observe", "Guard: refuses a second node Sweep",
		"Override: observe on namespace db Override: enforce on pvc db/data Guard")
	s.do("annotate", "--overwrite", "csidriver", diskDriver, "csi-ordinal.io/mode=observe")
	s.want(0, "enforce on pvc db/data, which observe on the CSIDriver beats")
	s.do("annotate", "--overwrite", "pvc", "data", "-n", "db", "csi-ordinal.io/mode=off\x1b[2J\n")
	s.follow(s.want(1, `on pvc db/data is "off\x1b[2J\n"`))
	s.want(0)
}

func (s scene) testProfile() {
	s.register("n3", "linux", "csi.vsphere.vmware.com")
	s.want(0, "Profile: the safe values, since the driver is not known: separate-volumes=false, detach-fences=false, "+
		"snapshots-outlive-volume=false, never-stages=false", "Profile: built in: separate-volumes=true,", "max-snapshots=3")
	annotate := func(facts string) {
		s.do("annotate", "--overwrite", "csidriver", diskDriver, "csi-ordinal.io/profile="+facts)
	}
	annotate("detach-fences=true,snapshot-interval=10m")
	s.want(0, "Profile: by the CSIDriver's annotation: separate-volumes=false, detach-fences=true,", "snapshot-interval=10m")
	annotate("detach-fences=true,never-stages=yes\x1b[2J")
	s.want(1, "since the annotation cannot be read: separate-volumes=false, detach-fences=false,", `never-stages is "yes\x1b[2J"`)
}

func (s scene) testFencing() {
	const group = "fence-agents-remediation.medik8s.io"
	s.ok(s.Apply(`---
{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: fenceagentsremediationtemplates.` + group + `},
 spec: {group: ` + group + `, scope: Namespaced, names: {kind: FenceAgentsRemediationTemplate, plural: fenceagentsremediationtemplates},
  versions: [{name: v1alpha1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`))
	s.do("wait", "--for=condition=Established", "crd/fenceagentsremediationtemplates."+group)
	s.Cleanup(func() { _, _ = s.Kubectl("delete", "crd", "fenceagentsremediationtemplates."+group) })
	for name, spec := range map[string]string{
		"unset": "", "deletes": "remediationStrategy: ResourceDeletion", "taints": "remediationStrategy: OutOfServiceTaint",
	} {
		s.ok(s.Apply(fmt.Sprintf("---\n{apiVersion: %s/v1alpha1, kind: FenceAgentsRemediationTemplate, "+
			"metadata: {name: %s, namespace: storage}, spec: {template: {spec: {%s}}}}", group, name, spec)))
	}
	got := s.want(0, "Warning: fence-agents-remediation", "storage/deletes", "storage/unset", "!storage/taints")
	s.follow(got)
	s.want(0, "!Warning")
}

func (s scene) testSharing() {
	s.claim("together", "ReadWriteOnce", "n1", "n1")
	s.claim("many", "ReadWriteOnce, ReadWriteMany", "n1", "n2")
	s.claim("done", "ReadWriteOnce", "n1", "n2")
	s.do("patch", "pod", "done-1", "-n", "db", "--subresource=status", "-p", `{"status":{"phase":"Succeeded"}}`)
	s.want(0, "!Claim")
	s.claim("shared", "ReadWriteOnce", "n1", "n2")
	s.claim(strings.Repeat("long", 50), "ReadWriteOnce", "n1", "n2")
	s.follow(s.want(1, "Problem: Claim db/shared is for one node, and has the pods shared-0 on n1 and shared-1 on n2"))
	s.want(0, "Warning: Claim db/shared", "keeps it in observe mode")
}

func (s scene) testEvents() {
	claim := s.claim("data", "ReadWriteOnce")
	earlier := claim
	earlier.UID = "of-an-earlier-claim"
	s.event(earlier, "WouldRefuse", "about another claim")
	s.event(claim, "WouldPlace", "to zone-b")
	s.event(corev1.ObjectReference{Kind: "Node", Name: "n1"}, "SweepOff", "sees no mounts")
	s.want(0, "Warning: WouldPlace for claim db/data, last at", "to zone-b", "SweepOff for node n1", "!another claim")

	s.event(claim, "WouldRefuse", "held\x1b]0;title\a\n    kubectl delete all\u202e"+strings.Repeat("x", 900))
	s.event(claim, "SecondMount", "mounted twice")
	got := s.want(1, "Problem: WouldRefuse for claim db/data", `held\x1b]0;title\a\n`, "Problem: SecondMount for claim db/data")
	s.do("annotate", "csidriver", diskDriver, "csi-ordinal.io/mode=enforce")
	s.want(0, "Warning: WouldRefuse")
	s.follow(got)
	s.want(0, "!WouldRefuse", "!SecondMount", "WouldPlace")
}

func (s scene) testRemoved() {
	set, err := s.api.AppsV1().DaemonSets("storage").Get(s.Context(), "node", metav1.GetOptions{})
	s.ok(err)
	owned := pods(s.T, s.wrapped())[1]
	owned.OwnerReferences = []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: "DaemonSet", Name: "node", UID: set.UID, Controller: new(true)}}
	s.start(owned, "node-1", "n1")
	s.want(0)
	s.ok(s.Apply(s.bare()))
	s.want(1, "The wrapper was removed from daemonset storage/node")

	s.roll(s.bare())
	s.follow(s.want(1, "No wrapped pod uses the bindings", "ordinal-proxy-node:storage:daemonset:node"))
	ledger := func(cluster string) string {
		return fmt.Sprintf(`---
{apiVersion: csi-ordinal.io/v1alpha1, kind: VolumeHold, metadata: {name: %s}, spec: {cluster: %[1]q, driver: %s, volumeID: v, kind: Mount, node: n1}}
---
{apiVersion: csi-ordinal.io/v1alpha1, kind: VolumeRecord, metadata: {name: %[1]s}, spec: {cluster: %[1]q, driver: %[2]s, decision: {}}}`, cluster, diskDriver)
	}
	s.ok(s.Apply(ledger("another-cluster")))
	s.want(0, "!removed")
	s.ok(s.Apply(ledger(s.do("get", "namespace", "kube-system", "-o", "jsonpath={.metadata.uid}"))))
	s.follow(s.want(1, "has 1 hold and no proxy"))
	s.want(0, "Warning: A proxy made 1 volume")
}

func (s scene) testHalfRemoved() {
	for _, method := range []string{"mount", "rename"} {
		node := pods(s.T, s.wrapped("--method", method))[1]
		s.start(node, "node-2", "n2")
		s.want(0)
		node.Spec.Containers = pods(s.T, s.bare())[1].Spec.Containers
		s.start(node, "node-2", "n2")
		s.want(1, "removed from storage/node-2: the driver is back on its old socket", "Not wrapped on node n2")
		node.Spec.InitContainers = nil
		s.start(node, "node-2", "n2")
		s.want(1, "the container ordinal-proxy is gone")
	}
}

func (s scene) testHalfRemovedAlone() {
	alone := shapeText(s.T, "driver-alone")
	for _, bare := range []string{alone, edit(s.T, alone, "--endpoint=", "--csi-address=")} {
		for _, method := range []string{"mount", "rename"} {
			node := pods(s.T, inject(s.T, bare, "--method", method, "--driver-container=driver", "--driver-name", diskDriver).stdout)[0]
			s.start(node, "node-2", "n2")
			s.want(0, "Wrapped: 2 of 2 nodes")
			node.Spec.Containers = pods(s.T, bare)[0].Spec.Containers
			s.start(node, "node-2", "n2")
			s.want(1, "removed from storage/node-2: the driver is back on its old socket", "Not wrapped on node n2")
		}
	}
}

func (s scene) testSameUser() {
	kubeconfig, err := clientcmd.LoadFromFile(s.Kubeconfig)
	s.ok(err)
	user := "--user=" + kubeconfig.Contexts[kubeconfig.CurrentContext].AuthInfo
	s.claim("shared", "ReadWriteOnce", "n1", "n2")
	got := s.check(user, "--as=alice", "--as-group=system:masters", "--as-group=ops", "--token="+s.Config.BearerToken, "-n", "elsewhere")
	contains(s.T, got.prose, user, "--as=alice", "--as-group=system:masters", "--as-group=ops")
	same(s.T, "repeats the token or the namespace", strings.Contains(got.stdout, "--token") || strings.Contains(got.stdout, "elsewhere"), false)
	s.follow(got)
	s.want(0, "keeps it in observe mode")
}

func (s scene) testShapesLookWhole() {
	n := 0
	for _, shape := range shapes(s.T) {
		for _, pod := range pods(s.T, shape.inject(s.T).stdout) {
			if pod.Labels["csi-ordinal.io/wrapped"] != "" {
				n++
				pod.Namespace, pod.Annotations["csi-ordinal.io/driver"] = "storage", "shapes.example.com"
				s.start(pod, fmt.Sprintf("shape-%d", n), "n1")
			}
		}
	}
	s.want(0, "Driver shapes.example.com Wrapped: 0 of 0 nodes,", "!Part of the wrapper")
}

func (s scene) testNameless() {
	nameless := func(folder string) string {
		_, workloads, _ := strings.Cut(s.bare(), "---\n")
		return inject(s.T, edit(s.T, workloads, "plugins/"+diskDriver, "plugins/"+folder)).stdout
	}
	s.roll(nameless("disk"))
	s.want(0, "Wrapped: 2 of 2 nodes, 1 of 1 controller pod", "csi-ordinal.io/driver is missing", "--driver-name")

	s.do("delete", "csinodes,nodes", "--all")
	s.register("n1", "linux", diskDriver, "files.example.com")
	s.want(1, "Nothing shows which driver is in the wrapped pods", "--driver-name", "Driver "+diskDriver+" Wrapped: no")
	s.roll(nameless(diskDriver))
	s.want(0, "Wrapped: 1 of 1 node, 1 of 1 controller pod", "Driver files.example.com Wrapped: no")
}

func (s scene) testUnread() {
	s.do("create", "clusterrole", "some", "--verb=list", "--resource=csidrivers,csinodes,clusterrolebindings")
	s.do("create", "clusterrolebinding", "some", "--clusterrole=some", "--user=viewer")
	for _, flag := range []string{"--uninstall=false", "--uninstall"} {
		got := s.check("--as=viewer", flag)
		same(s.T, "status", got.status, 1)
		contains(s.T, got.prose, "Could not read namespaces, nodes,", " pods,", "this account may not")
		for _, guess := range []string{"Wrapped: no", "removed", "not running", "[done]", "Installed: no"} {
			if strings.Contains(got.prose, guess) {
				s.Errorf("%q is a guess in:\n%s", guess, got.stdout)
			}
		}
	}
}
