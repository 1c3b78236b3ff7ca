package inject

import (
	"cmp"
	"fmt"
	"path"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/csi-ordinal/csi-ordinal/internal/base/endpoint"
	"github.com/csi-ordinal/csi-ordinal/internal/inject/wiring"
	"github.com/csi-ordinal/csi-ordinal/internal/model/policy"
)

const (
	privateVolume = "ordinal-private"
	tokenVolume   = "ordinal-token"

	publicFolder  = "/csi-ordinal/public"
	privateFolder = "/csi-ordinal/private"
	tokenFolder   = "/var/run/secrets/kubernetes.io/serviceaccount"
)

// proxy returns the proxy's container. As a native sidecar it stops after the driver, so unmounts
// still pass while a preStop hook waits for them. It has no probe: one would wait for the driver,
// which starts later.
func (r *Result) proxy(w *workload, move wiring.Move, image string) (*corev1.Container, error) {
	security, err := w.wiring.SecurityContext(w.choices.RunAsUser)
	if err != nil {
		return nil, err
	}
	c := &corev1.Container{
		Name:            ProxyContainer,
		Image:           image,
		Command:         []string{ProxyContainer},
		RestartPolicy:   new(corev1.ContainerRestartPolicyAlways),
		SecurityContext: security,
		Resources:       resources(w.roles()),
	}
	if err := addSockets(c, w.wiring, move); err != nil {
		return nil, err
	}
	c.Args = append(c.Args, "--mode="+string(w.mode()))
	c.VolumeMounts = append(c.VolumeMounts, corev1.VolumeMount{Name: tokenVolume, MountPath: tokenFolder, ReadOnly: true})
	if w.roles().Node {
		c.Args = append(c.Args, "--node-name=$(NODE_NAME)")
		c.Env = []corev1.EnvVar{{Name: "NODE_NAME", ValueFrom: &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: "spec.nodeName"}}}}
		if root, mounts, err := w.wiring.Sweep(w.choices.KubeletDir); err != nil {
			r.warn(w, "has its sweep off, since %v; a hold that kubelet forgets will stay until it is released", err)
		} else {
			c.Args = append(c.Args, literal("--kubelet-dir="+root))
			c.VolumeMounts = append(c.VolumeMounts, mounts...)
		}
	}
	for _, arg := range w.choices.ProxyArgs {
		c.Args = append(c.Args, literal(arg))
	}
	return c, nil
}

// resources come from docs/design/performance.md. A proxy that provisions grows with the cluster, so no one limit fits it.
func resources(roles wiring.Roles) corev1.ResourceRequirements {
	requests := corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("10m"), corev1.ResourceMemory: resource.MustParse("64Mi")}
	if roles.Controller {
		return corev1.ResourceRequirements{Requests: requests}
	}
	requests[corev1.ResourceMemory] = resource.MustParse("32Mi")
	return corev1.ResourceRequirements{Requests: requests, Limits: corev1.ResourceList{corev1.ResourceMemory: resource.MustParse("256Mi")}}
}

func (w *workload) mode() policy.Mode { return cmp.Or(w.choices.Mode, policy.Observe) }

// literal keeps kubelet from expanding variables in an argument.
func literal(arg string) string { return strings.ReplaceAll(arg, "$", "$$") }

// addSockets mounts the socket's folder alone, since its volume may be all of kubelet's.
func addSockets(c *corev1.Container, w *wiring.Wiring, move wiring.Move) error {
	folder, name := path.Dir(w.Socket.Path), path.Base(w.Socket.Path)
	if strings.Contains(w.Socket.Path, "$") || strings.HasPrefix(w.Socket.Path, "..") || w.Socket.Path == "." {
		return fmt.Errorf("the socket %s is not a fixed file below its mount; mount its folder with subPath, or leave this pod out with --skip", w.Socket)
	}
	public := corev1.VolumeMount{Name: w.Socket.Volume, MountPath: publicFolder}
	if folder != "." {
		public.SubPath = folder
	}
	if w.SocketPropagates() {
		public.MountPropagation = new(corev1.MountPropagationHostToContainer)
	}
	c.VolumeMounts = []corev1.VolumeMount{public}
	listen, dial := path.Join(publicFolder, name), path.Join(publicFolder, wiring.RenamedSocket(name))
	if move.Mount != nil {
		c.VolumeMounts = append(c.VolumeMounts, corev1.VolumeMount{Name: privateVolume, MountPath: privateFolder, SubPath: public.SubPath})
		dial = path.Join(privateFolder, name)
	}
	if _, err := endpoint.Parse(dial); err != nil {
		return fmt.Errorf("%w, or leave this pod out with --skip", err)
	}
	c.Args = []string{"--listen=" + listen, "--csi-address=" + dial}
	return nil
}

// proxyVolumes always has a token for the proxy alone, because a service account that is not in the
// input can turn the usual one off.
func proxyVolumes(move wiring.Move) []corev1.Volume {
	token := corev1.Volume{Name: tokenVolume, VolumeSource: corev1.VolumeSource{Projected: &corev1.ProjectedVolumeSource{
		Sources: []corev1.VolumeProjection{
			{ServiceAccountToken: &corev1.ServiceAccountTokenProjection{Path: "token"}},
			{ConfigMap: &corev1.ConfigMapProjection{
				LocalObjectReference: corev1.LocalObjectReference{Name: "kube-root-ca.crt"},
				Items:                []corev1.KeyToPath{{Key: "ca.crt", Path: "ca.crt"}},
			}},
			{DownwardAPI: &corev1.DownwardAPIProjection{Items: []corev1.DownwardAPIVolumeFile{
				{Path: "namespace", FieldRef: &corev1.ObjectFieldSelector{FieldPath: "metadata.namespace"}},
			}}},
		},
	}}}
	if move.Mount == nil {
		return []corev1.Volume{token}
	}
	return []corev1.Volume{{Name: privateVolume, VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}}, token}
}
