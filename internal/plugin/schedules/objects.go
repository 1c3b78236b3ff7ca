package schedules

import (
	"fmt"
	"maps"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/base/text"
	"github.com/csi-ordinal/csi-ordinal/internal/model/schedule"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/tools"
)

// objects are in the order of kinds.
func (d *draft) objects() (objects parts, _ error) {
	namespace := d.set().Namespace
	subjects := []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: namespace, Name: d.Name}}
	roleOf := func(kind schema.GroupVersionKind) rbacv1.RoleRef {
		return rbacv1.RoleRef{APIGroup: kind.Group, Kind: kind.Kind, Name: keyOf(kind, namespace, d.Name).Name}
	}
	wanted := map[schema.GroupVersionKind]runtime.Object{
		accountKind: &corev1.ServiceAccount{},
		roleKind:    &rbacv1.Role{Rules: d.rules()},
		bindingKind: &rbacv1.RoleBinding{RoleRef: roleOf(roleKind), Subjects: subjects},
		cronJobKind: &batchv1.CronJob{Spec: d.cronJob()},
	}
	if d.readsPVs {
		wanted[clusterRoleKind] = &rbacv1.ClusterRole{Rules: []rbacv1.PolicyRule{rule(corev1.GroupName, "persistentvolumes", "get")}}
		wanted[clusterBindingKind] = &rbacv1.ClusterRoleBinding{RoleRef: roleOf(clusterRoleKind), Subjects: subjects}
	}
	for _, kind := range sift.Only(kinds, func(kind schema.GroupVersionKind) bool { return wanted[kind] != nil }) {
		fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(wanted[kind])
		if err != nil {
			return nil, fmt.Errorf("encode the %s: %w", kind.Kind, err)
		}
		delete(fields, "status")
		p, key := part{&unstructured.Unstructured{Object: fields}}, keyOf(kind, namespace, d.Name)
		p.SetGroupVersionKind(kind)
		p.SetNamespace(key.Namespace)
		p.SetName(key.Name)
		p.SetLabels(d.labels())
		p.SetAnnotations(map[string]string{v1alpha1.ScheduleTargetAnnotation: d.target})
		objects = append(objects, p)
	}
	return objects, nil
}

func (d *draft) labels() map[string]string {
	return map[string]string{v1alpha1.ScheduleLabel: d.Name, "app.kubernetes.io/name": "ordinal-schedule"}
}

// cronJob leaves out suspend, so that an update resumes nothing.
func (d *draft) cronJob() batchv1.CronJobSpec {
	return batchv1.CronJobSpec{
		Schedule: d.Cron, TimeZone: new(d.zone()), ConcurrencyPolicy: batchv1.ForbidConcurrent,
		JobTemplate: batchv1.JobTemplateSpec{
			ObjectMeta: metav1.ObjectMeta{Labels: d.labels()},
			Spec:       batchv1.JobSpec{ActiveDeadlineSeconds: new(int64(d.Timeout / time.Second)), BackoffLimit: new(int32(2)), Template: d.pod()},
		},
	}
}

// pod passes the restricted Pod Security level. It names no user, so that OpenShift can assign one.
func (d *draft) pod() corev1.PodTemplateSpec {
	meta := tools.OptedOut() // a mesh's sidecar would keep the Job from ending
	maps.Copy(meta.Labels, d.labels())
	amounts := func(cpu, memory string) corev1.ResourceList {
		return corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(cpu), corev1.ResourceMemory: resource.MustParse(memory)}
	}
	return corev1.PodTemplateSpec{ObjectMeta: meta, Spec: corev1.PodSpec{
		ServiceAccountName: d.Name,
		RestartPolicy:      corev1.RestartPolicyNever,
		EnableServiceLinks: new(false),
		NodeSelector:       map[string]string{corev1.LabelOSStable: "linux"},
		Tolerations:        d.set().PodTemplate.Spec.Tolerations,
		ImagePullSecrets: sift.Map(sift.Unique(d.PullSecrets), func(name string) corev1.LocalObjectReference {
			return corev1.LocalObjectReference{Name: name}
		}),
		SecurityContext: &corev1.PodSecurityContext{
			RunAsNonRoot: new(true), SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
		},
		Containers: []corev1.Container{{
			Name: schedule.Container, Image: d.Image, Command: []string{"kubectl-ordinal"},
			// Kubelet expands $(NAME), and makes $ of $$.
			Args:                     sift.Map(d.args(), strings.NewReplacer("$", "$$").Replace),
			TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
			// A quota may insist on limits.
			Resources: corev1.ResourceRequirements{Requests: amounts("10m", "64Mi"), Limits: amounts("500m", "512Mi")},
			SecurityContext: &corev1.SecurityContext{
				AllowPrivilegeEscalation: new(false), ReadOnlyRootFilesystem: new(true),
				Capabilities: &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
			},
		}},
	}}
}

// args name no namespace. The plugin takes its pod's, so the objects can be moved to another by Kustomize.
func (d *draft) args() []string {
	args := []string{"snapshot", d.target, "--series=" + d.Name, "--retain=" + d.Retain.String(), "--time-zone=" + d.zone()}
	add := func(given bool, flag string) {
		if given {
			args = append(args, flag)
		}
	}
	add(d.Class != "", "--class="+d.Class)
	add(d.AllowSkew, "--allow-skew")
	add(d.Hook.Skip, "--no-hook")
	add(d.Hook.Command != "", "--hook="+d.Hook.Command)
	add(d.Hook.Container != "", "--hook-container="+d.Hook.Container)
	add(len(d.CutsBeforeReady) > 0, "--cuts-before-ready="+strings.Join(sift.Unique(d.CutsBeforeReady), ","))
	if d.Hook.Timeout != nil {
		args = append(args, "--hook-timeout="+text.GoDuration(*d.Hook.Timeout))
	}
	if d.Hook.Together != nil {
		args = append(args, fmt.Sprint("--together=", *d.Hook.Together))
	}
	if d.Retain.DriverLimit != nil {
		args = append(args, fmt.Sprint("--max-snapshots=", *d.Retain.DriverLimit))
	}
	if d.DriverErrorWait != nil {
		args = append(args, "--driver-error-wait="+text.GoDuration(*d.DriverErrorWait))
	}
	return args
}
