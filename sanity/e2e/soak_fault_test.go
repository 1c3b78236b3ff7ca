//go:build e2e && full

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/model/lifecycle"
)

// What the soak counts of its faults.
const (
	powerLosses      = "power losses"
	taints           = "out-of-service taints"
	releases         = "holds released by hand"
	partitions       = "partitions"
	forceDeletes     = "force deletes"
	deletesWhileCut  = "force deletes during a partition"
	refusals         = "second nodes refused"
	driverRestarts   = "driver restarts"
	proxyRestarts    = "proxy restarts"
	apiRestarts      = "API server restarts"
	faultsDuringSwap = "faults during a swap"
)

// A fault strikes a member, or its node, and is healed again before it returns. While a swap has
// the member, nothing is known of its pod, so the fault does not wait for what becomes of that.
type fault struct {
	name string
	// ofNode is set if the member must be away from n1.
	ofNode bool
	strike func(k *soak, m *soakMember, swapping bool)
}

var (
	reboot       = fault{"reboot", true, (*soak).reboot}
	deadNode     = fault{"dead node", true, (*soak).deadNode}
	releasedHold = fault{"dead node and release-hold", true, (*soak).releasedHold}
	partition    = fault{"partition", true, (*soak).partition}
	splitMember  = fault{"partition and force delete", true, (*soak).splitMember}
	forceDelete  = fault{"force delete", false, func(k *soak, m *soakMember, _ bool) { k.deleteByForce(m) }}
	driverCrash  = fault{"driver restart", false, func(k *soak, m *soakMember, _ bool) { k.restart(m, "driver", driverRestarts) }}
	proxyCrash   = fault{"proxy restart", false, func(k *soak, m *soakMember, _ bool) { k.restart(m, "ordinal-proxy", proxyRestarts) }}
	apiOutage    = fault{"API server restart", false, (*soak).apiOutage}
)

// mendNodes leaves the lab as the next test expects it, wherever a failure has stopped a fault.
func mendNodes(t *testing.T) {
	lab(t, "api", "start")
	for _, node := range []string{"n2", "n3"} {
		lab(t, "heal", node)
		lab(t, "boot", node)
		if strings.Contains(kubectl(t, "get", "node", node, "--output=jsonpath={.spec.taints}"), corev1.TaintNodeOutOfService) {
			kubectl(t, "taint", "node", node, outOfService+"-")
		}
		awaitSchedulable(t, node)
	}
}

// linger lets a fault last for a random time. Nothing is being waited for.
func (k *soak) linger(most time.Duration) { time.Sleep(time.Duration(k.rand.Int64N(int64(most)))) }

// leaveN1 replaces the member's pod until it is on a node that may fail.
func (k *soak) leaveN1(m *soakMember) {
	k.t.Helper()
	k.await(m.name+" is away from n1", func() error {
		if m.node != "n1" {
			return nil
		}
		k.delete("pod/" + m.name)
		k.settle()
		return fmt.Errorf("it is on %s", m.node)
	})
}

// canFailOver tells whether another node, which is n1, reaches the member's disk.
func canFailOver(m *soakMember) bool { return m.node == "n2" }

func (k *soak) deleteByForce(m *soakMember) {
	k.kubectl("delete", "pod", m.name, "--force", "--grace-period=0", "--wait=false", "--ignore-not-found")
	k.counts[forceDeletes]++
}

func (k *soak) cutPower(node string) {
	lab(k.t, "crash", node)
	k.counts[powerLosses]++
}

func (k *soak) boot(node string) {
	lab(k.t, "boot", node)
	k.awaitBack(node)
}

// awaitBack waits for kubelet's own word, since Kubernetes may not have noticed that the node was away.
func (k *soak) awaitBack(name string) {
	k.t.Helper()
	since := time.Now()
	k.await(name+" is back", func() error {
		var lease coordinationv1.Lease
		if err := api.Get(k.t.Context(), client.ObjectKey{Namespace: corev1.NamespaceNodeLease, Name: name}, &lease); err != nil {
			return err
		}
		if lease.Spec.RenewTime.Time.Before(since) {
			return fmt.Errorf("it was last heard at %s", lease.Spec.RenewTime)
		}
		return nil
	})
}

func (k *soak) reboot(m *soakMember, _ bool) {
	k.cutPower(m.node)
	k.linger(10 * time.Second)
	k.boot(m.node)
}

func (k *soak) deadNode(m *soakMember, swapping bool) {
	k.cutPower(m.node)
	awaitUnreachable(k.t, m.node)
	kubectl(k.t, "taint", "node", m.node, outOfService)
	k.counts[taints]++
	if canFailOver(m) && !swapping {
		k.awaitAcks(m, "on n1", func(w write) bool { return w.node == "n1" })
	} else {
		k.linger(20 * time.Second)
	}
	k.boot(m.node)
	kubectl(k.t, "taint", "node", m.node, outOfService+"-")
}

func (k *soak) releasedHold(m *soakMember, swapping bool) {
	k.cutPower(m.node)
	awaitUnreachable(k.t, m.node)
	k.deleteByForce(m)
	if canFailOver(m) && !swapping {
		k.awaitSecondNode(m)
		_, _, err := ordinal("", "release-hold", m.name, "--namespace", k.namespace, "--node", m.node, "--reason", "powered off")
		must(k.t, err)
		k.counts[releases]++
		k.awaitAcks(m, "on n1", func(w write) bool { return w.node == "n1" })
	}
	k.boot(m.node)
}

func (k *soak) partition(m *soakMember, _ bool) {
	lab(k.t, "cut", m.node)
	k.counts[partitions]++
	k.linger(40 * time.Second)
	lab(k.t, "heal", m.node)
	k.awaitBack(m.node)
}

// splitMember gives the member a second pod while its first, out of reach, writes on.
func (k *soak) splitMember(m *soakMember, swapping bool) {
	lab(k.t, "cut", m.node)
	k.counts[partitions]++
	awaitUnreachable(k.t, m.node)
	k.deleteByForce(m)
	k.counts[deletesWhileCut]++
	if canFailOver(m) && !swapping {
		k.awaitSecondNode(m)
		k.awaitAcks(m, "behind the partition", func(w write) bool { return w.node == m.node })
	}
	k.linger(8 * time.Second)
	lab(k.t, "heal", m.node)
	k.awaitBack(m.node)
}

// awaitSecondNode waits until the member's next pod has been refused, or writes. Only the audit judges that.
func (k *soak) awaitSecondNode(m *soakMember) {
	k.t.Helper()
	k.await("n1 has asked for the disk of "+m.name, func() error {
		var pod corev1.Pod
		if err := k.get(m.name, &pod); err != nil {
			return err
		}
		if slices.ContainsFunc(k.acks(m), func(w write) bool { return w.pod == string(pod.UID) }) {
			return nil
		}
		for _, event := range k.warnings() {
			if event.InvolvedObject.UID == pod.UID && strings.Contains(event.Message, "is held by") {
				k.counts[refusals]++
				return nil
			}
		}
		return fmt.Errorf("its pod is %s on %q", pod.Status.Phase, pod.Spec.NodeName)
	})
}

// restart kills a container in the driver's pod on the member's node, in its controller, or in both.
func (k *soak) restart(m *soakMember, name, count string) {
	targets := [][]string{{"node"}, {"controller"}, {"node", "controller"}}[k.rand.IntN(3)]
	for _, pod := range k.driverPods() {
		part := pod.Labels["app.kubernetes.io/component"]
		if !slices.Contains(targets, part) || part == "node" && pod.Spec.NodeName != m.node {
			continue
		}
		k.killContainer(pod, name)
		k.counts[count]++
		if container(pod, name).RestartCount >= 2 {
			must(k.t, api.Delete(k.t.Context(), &pod)) // or kubelet's pauses would grow to minutes
		}
	}
}

func (k *soak) apiOutage(*soakMember, bool) {
	lab(k.t, "api", "stop")
	k.linger(15 * time.Second)
	lab(k.t, "api", "start")
	k.counts[apiRestarts]++
	for _, node := range nodes {
		k.awaitBack(node)
	}
}

// awaitHealed waits until the nodes, the driver and the controller are ready for the next fault.
func (k *soak) awaitHealed() {
	k.t.Helper()
	for _, node := range nodes {
		awaitSchedulable(k.t, node)
	}
	for namespace, want := range map[string]int{k.driver.namespace(): len(nodes) + 1, productNamespace: 1} {
		k.await("the pods in "+namespace+" are Ready", func() error {
			var pods corev1.PodList
			if err := api.List(k.t.Context(), &pods, client.InNamespace(namespace)); err != nil {
				return err
			}
			for _, pod := range pods.Items {
				if !lifecycle.PodReady(&pod) {
					return fmt.Errorf("%s has the containers %+v", pod.Name, containers(pod))
				}
			}
			if len(pods.Items) < want {
				return fmt.Errorf("there are %d, want %d", len(pods.Items), want)
			}
			return nil
		})
	}
}
