//go:build api

package api

import (
	"context"
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/deploy"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/tools"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

// spoiler changes each pod on its way to the API server, as a controller that was taken over could.
type spoiler struct {
	client.Client
	spoil func(*corev1.PodSpec, *corev1.Container)
}

func (s spoiler) Create(ctx context.Context, object client.Object, options ...client.CreateOption) error {
	if pod, is := object.(*corev1.Pod); is {
		s.spoil(&pod.Spec, &pod.Spec.Containers[0])
		options = append(options, client.DryRunAll)
	}
	return s.Client.Create(ctx, object, options...)
}

func TestControllerCanCreateOnlyMoversAndTheirKeys(t *testing.T) {
	manifests := rig.Must(deploy.RenderTools("example.com/tools:v1"))(t)
	rig.OK(t, shared.Apply(manifests))
	t.Cleanup(func() { rig.Must(shared.KubectlWithInput(manifests, "delete", "-f", "-"))(t) })
	account := rig.Must(shared.Account(v1alpha1.ControllerNamespace, v1alpha1.ControllerName))(t)
	controller := rig.Must(client.New(account.Config, client.Options{Scheme: lookup.NewScheme()}))(t)
	swap := &v1alpha1.VolumeSwap{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "move", UID: "0123456789"}}
	keys := &tools.Keys{Namespace: v1alpha1.ControllerNamespace}
	create := func(spoil func(*corev1.PodSpec, *corev1.Container)) error {
		pods := tools.Pods{Client: spoiler{controller, spoil}, Swap: swap, Keys: keys, Save: func(context.Context) error { return nil }}
		_, err := pods.Create(t.Context(), tools.Pod{
			Name: "mover", Member: &corev1.Pod{}, Node: "a",
			Sources: []tools.Mount{{Volume: "data", Claim: "old"}}, Targets: []tools.Mount{{Volume: "data", Claim: "new", Block: true}},
		})
		return err
	}
	denied := func(err error, policy string) error {
		if err == nil || !strings.Contains(err.Error(), "ValidatingAdmissionPolicy '"+policy+"'") {
			return fmt.Errorf("the answer is %w, want a refusal by %s", err, policy)
		}
		return nil
	}
	volume := func(source corev1.VolumeSource) func(*corev1.PodSpec, *corev1.Container) {
		return func(pod *corev1.PodSpec, _ *corev1.Container) {
			pod.ServiceAccountName = "default"
			pod.Volumes = append(pod.Volumes, corev1.Volume{Name: "more", VolumeSource: source})
		}
	}
	other, shell := corev1.LocalObjectReference{Name: "other"}, &corev1.ExecAction{Command: []string{"sh"}}
	for name, spoil := range map[string]func(*corev1.PodSpec, *corev1.Container){
		"another image":   func(_ *corev1.PodSpec, c *corev1.Container) { c.Image = "example.com/other" },
		"another command": func(_ *corev1.PodSpec, c *corev1.Container) { c.Command = []string{"sh"} },
		"no command":      func(_ *corev1.PodSpec, c *corev1.Container) { c.Command = nil },
		"an init container": func(p *corev1.PodSpec, _ *corev1.Container) {
			p.InitContainers = []corev1.Container{{Name: "init", Image: "other"}}
		},
		"a hook": func(_ *corev1.PodSpec, c *corev1.Container) {
			c.Lifecycle = &corev1.Lifecycle{PostStart: &corev1.LifecycleHandler{Exec: shell}}
		},
		"a probe": func(_ *corev1.PodSpec, c *corev1.Container) {
			c.LivenessProbe = &corev1.Probe{ProbeHandler: corev1.ProbeHandler{Exec: shell}}
		},
		"a claim over the programs": func(_ *corev1.PodSpec, c *corev1.Container) { c.VolumeMounts[0].MountPath = "/usr/local/bin" },
		"a PATH": func(_ *corev1.PodSpec, c *corev1.Container) {
			c.Env = []corev1.EnvVar{{Name: "PATH", Value: "/source/0"}}
		},
		"a token": func(p *corev1.PodSpec, _ *corev1.Container) { p.AutomountServiceAccountToken = nil },
		"a projected token": volume(corev1.VolumeSource{Projected: &corev1.ProjectedVolumeSource{
			Sources: []corev1.VolumeProjection{{ServiceAccountToken: &corev1.ServiceAccountTokenProjection{Path: "token"}}},
		}}),
		"a host path":    volume(corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: "/"}}),
		"another Secret": volume(corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: other.Name}}),
		"a Secret in a variable": func(_ *corev1.PodSpec, c *corev1.Container) {
			c.Env = []corev1.EnvVar{{Name: "A", ValueFrom: &corev1.EnvVarSource{SecretKeyRef: &corev1.SecretKeySelector{LocalObjectReference: other, Key: "a"}}}}
		},
		"a Secret as variables": func(_ *corev1.PodSpec, c *corev1.Container) {
			c.EnvFrom = []corev1.EnvFromSource{{SecretRef: &corev1.SecretEnvSource{LocalObjectReference: other}}}
		},
		"the host's network":   func(p *corev1.PodSpec, _ *corev1.Container) { p.HostNetwork = true },
		"the host's processes": func(p *corev1.PodSpec, _ *corev1.Container) { p.HostPID = true },
		"a capability": func(_ *corev1.PodSpec, c *corev1.Container) {
			c.SecurityContext.Capabilities.Add = []corev1.Capability{"SYS_ADMIN"}
		},
		"no security context": func(_ *corev1.PodSpec, c *corev1.Container) { c.SecurityContext = nil },
	} {
		t.Run(name, func(t *testing.T) {
			rig.Eventually(t, func() error { return denied(create(spoil), "ordinal-movers") }) // a new policy takes a moment to come into force
		})
	}
	rig.OK(t, create(func(*corev1.PodSpec, *corev1.Container) {}))

	foreign := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "ordinal-mover-foreign"}}
	rig.Eventually(t, func() error {
		return denied(controller.Create(t.Context(), foreign.DeepCopy(), client.DryRunAll), "ordinal-mover-keys")
	})
	rig.Must(shared.Kubectl("create", "secret", "generic", foreign.Name, "--namespace", foreign.Namespace))(t)
	rig.OK(t, denied(controller.Delete(t.Context(), foreign), "ordinal-mover-keys"))
	if err := controller.Get(t.Context(), client.ObjectKeyFromObject(foreign), foreign); !apierrors.IsForbidden(err) {
		t.Errorf("reading a tenant's Secret = %v, want Forbidden", err)
	}
}
