//go:build e2e

package e2e

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// driverPods lists the driver's controller and node pods, by name.
func (s *scene) driverPods(filters ...client.ListOption) []corev1.Pod {
	s.t.Helper()
	var pods corev1.PodList
	must(s.t, api.List(s.t.Context(), &pods, append(filters, client.InNamespace(s.driver.namespace()))...))
	return pods.Items
}

// nodePod is the pod of the driver's DaemonSet on a node.
func (s *scene) nodePod(node string) corev1.Pod {
	s.t.Helper()
	pods := s.driverPods(client.MatchingLabels{"app.kubernetes.io/component": "node"}, client.MatchingFields{"spec.nodeName": node})
	if len(pods) != 1 {
		s.t.Fatalf("the driver has %d node pods on %s, want 1", len(pods), node)
	}
	return pods[0]
}

// liveWorkloads is the driver's DaemonSet, Deployment and CSIDriver, as `kubectl get` prints them.
func (s *scene) liveWorkloads() string {
	s.t.Helper()
	return kubectl(s.t, "get", "--namespace", s.driver.namespace(), "--output=yaml", "daemonset/node", "deployment/controller", "csidriver/"+s.driver.name())
}

// wrapLive passes the running driver through inject, and applies the result.
func (s *scene) wrapLive(flags ...string) {
	s.t.Helper()
	installed.Delete(s.driver.name()) // it is no longer as declared
	must(s.t, installProduct())
	manifests, err := inject(s.liveWorkloads(), flags...)
	must(s.t, err)
	must(s.t, admin.Apply(manifests))
}

// awaitMetric waits until the series of a metric that have these labels add up to at least want, over the proxies of these nodes.
func (s *scene) awaitMetric(on []string, metric string, want float64, labels ...string) {
	s.t.Helper()
	eventually(s.t, fmt.Sprintf("%s%v is %v", metric, labels, want), func() error {
		var sum float64
		for _, node := range on {
			page, err := admin.Kubectl("get", "--raw", fmt.Sprintf("/api/v1/namespaces/%s/pods/%s:%s/proxy/metrics", s.driver.namespace(), s.nodePod(node).Name, metricsPort))
			if err != nil {
				return err
			}
			for line := range strings.SplitSeq(page, "\n") {
				series, number, _ := strings.Cut(line, "} ")
				if strings.HasPrefix(series, metric+"{") && containsAll(series, labels) {
					value, err := strconv.ParseFloat(number, 64)
					must(s.t, err)
					sum += value
				}
			}
		}
		if sum < want {
			return fmt.Errorf("it is %v", sum)
		}
		return nil
	})
}

func containsAll(text string, parts []string) bool {
	return !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(text, part) })
}

func containers(pod corev1.Pod) []corev1.ContainerStatus {
	return slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses)
}

func container(pod corev1.Pod, name string) corev1.ContainerStatus {
	for _, status := range containers(pod) {
		if status.Name == name {
			return status
		}
	}
	return corev1.ContainerStatus{}
}

// wantSameContainers fails if any of these pods was replaced, or restarted a container, since it was read.
func (s *scene) wantSameContainers(before ...corev1.Pod) {
	s.t.Helper()
	for _, pod := range before {
		var now corev1.Pod
		must(s.t, api.Get(s.t.Context(), client.ObjectKeyFromObject(&pod), &now))
		for _, was := range containers(pod) {
			if is := container(now, was.Name); is.ContainerID != was.ContainerID || is.State.Running == nil {
				s.t.Errorf("%s in %s has restarted or stopped: %s", was.Name, pod.Name, &is.State)
			}
		}
	}
}
