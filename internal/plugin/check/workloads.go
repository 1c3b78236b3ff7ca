package check

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/inject"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/cluster"
)

var workloadKinds = []cluster.Kind{cluster.DaemonSets, cluster.Deployments, cluster.Sets}

// An object is named as kubectl would name it.
type object struct{ kind, namespace, name string }

func (o object) String() string {
	if o.namespace == "" {
		return o.kind + " " + o.name
	}
	return o.kind + " " + o.namespace + "/" + o.name
}

// command is a kubectl command on o.
func (o object) command(verb string, more ...string) command {
	args := []string{verb, o.kind + "/" + o.name}
	if o.namespace != "" {
		args = append(args, "-n", o.namespace)
	}
	return kubectl(append(args, more...)...)
}

// A workload makes pods, though perhaps none at present.
type workload struct {
	object
	template corev1.PodTemplateSpec
}

func (c *Cluster) findWorkloads() {
	for _, w := range c.DaemonSets {
		c.workloads = append(c.workloads, workload{object{"daemonset", w.Namespace, w.Name}, w.Spec.Template})
	}
	for _, w := range c.Deployments {
		c.workloads = append(c.workloads, workload{object{"deployment", w.Namespace, w.Name}, w.Spec.Template})
	}
	for _, w := range c.Sets {
		c.workloads = append(c.workloads, workload{object{"statefulset", w.Namespace, w.Name}, w.Spec.Template})
	}
}

func asWorkload(pod *corev1.Pod) workload {
	return workload{object{"pod", pod.Namespace, pod.Name}, corev1.PodTemplateSpec{ObjectMeta: pod.ObjectMeta, Spec: pod.Spec}}
}

// marked tells whether any part of the wrapper is there.
func (w workload) marked() bool {
	return w.template.Labels[v1alpha1.WrappedLabel] != "" || w.template.Annotations[inject.OriginalAnnotation] != "" ||
		proxyIn(&w.template.Spec) != nil
}

func (w workload) account() object {
	return object{"serviceaccount", w.namespace, cmp.Or(w.template.Spec.ServiceAccountName, "default")}
}

func (w workload) isController() bool {
	return w.template.Labels["app.kubernetes.io/name"] == v1alpha1.ControllerName
}

// workloadsAndPods returns those that match, workloads first.
func (c *Cluster) workloadsAndPods(match func(workload) bool) (workloads, pods []workload) {
	for _, w := range c.workloads {
		if match(w) {
			workloads = append(workloads, w)
		}
	}
	for _, pod := range c.Pods {
		if w := asWorkload(pod); match(w) {
			pods = append(pods, w)
		}
	}
	return workloads, pods
}
