package hook_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/model/hook"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
)

// writingSpec has a container that only reads the claim "data", and one that writes to it.
func writingSpec() corev1.PodSpec {
	source := corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: "data"}}
	return corev1.PodSpec{NodeName: "n1", Volumes: []corev1.Volume{{Name: "v", VolumeSource: source}}, Containers: []corev1.Container{
		{Name: "metrics", VolumeMounts: []corev1.VolumeMount{{Name: "v", ReadOnly: true}}},
		{Name: "db", VolumeMounts: []corev1.VolumeMount{{Name: "v"}}},
	}}
}

// deployment takes annotations as "hook=x", without their prefix.
func deployment(name string, annotations ...string) *appsv1.Deployment {
	d := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Name: name}}
	d.Spec.Template.Spec = writingSpec()
	for _, annotation := range annotations {
		key, value, _ := strings.Cut(annotation, "=")
		metav1.SetMetaDataAnnotation(&d.ObjectMeta, v1alpha1.SnapshotPrefix+key, value)
	}
	return d
}

func TestFlagsAndAnnotationsMakeOneHook(t *testing.T) {
	type users = []*appsv1.Deployment
	full := deployment("a", "hook=x", "hook-container= db", "hook-timeout=1m", "together=true")
	misplaced := deployment("a")
	misplaced.Spec.Template.Annotations = full.Annotations
	for name, c := range map[string]struct {
		users users
		flags hook.Flags
		want  string
	}{
		"none":                 {users{deployment("a")}, hook.Flags{}, "{  0s false}"},
		"a file from Windows":  {nil, hook.Flags{Command: "\ufeffa || exit\r\nb\r"}, "{a || exit\nb\n  30s false}"},
		"one in an annotation": {users{deployment("a", "hook=a\r\nb")}, hook.Flags{}, "{a\nb  30s false}"},
		"a file in UTF-16":     {nil, hook.Flags{Command: "\xff\xfea"}, "save its file as UTF-8"},
		"a flag":               {nil, hook.Flags{Command: "y"}, "{y  30s false}"},
		"annotations":          {users{full}, hook.Flags{}, "{x db 1m0s true}"},
		"flags come first":     {users{full}, hook.Flags{Command: "y", Timeout: new(time.Second), Together: new(false)}, "{y db 1s false}"},
		"skipped":              {users{deployment("a", "hok=x")}, hook.Flags{Skip: true}, "{  0s false}"},
		"skipped and not":      {nil, hook.Flags{Skip: true, Command: "y"}, "--no-hook does not go with"},
		"misspelt":             {users{deployment("a", "hok=secret")}, hook.Flags{}, "/hok: it is not known"},
		"empty":                {users{deployment("a", "hook= ")}, hook.Flags{}, "it is empty"},
		"misplaced":            {users{misplaced}, hook.Flags{}, "is on the pod template"},
		"no time":              {users{deployment("a", "hook=x", "hook-timeout=secret")}, hook.Flags{}, "it is not a time"},
		"no limit":             {nil, hook.Flags{Command: "y", Timeout: new(time.Duration(0))}, "whole seconds from 1s to 1h"},
		"no boolean":           {users{deployment("a", "hook=x", "together=yes")}, hook.Flags{}, "true or false"},
		"no command":           {nil, hook.Flags{Together: new(true)}, "but no hook"},
		"two that agree":       {users{deployment("a", "hook=x"), deployment("b", "hook=x")}, hook.Flags{}, "{x  30s false}"},
		"two that differ":      {users{deployment("a", "hook=secret"), deployment("b")}, hook.Flags{}, "deploy/a and deploy/b"},
	} {
		workloads := member.Workloads{Deployments: c.users}
		h, err := hook.For(workloads.Claim("", "data").Set, workloads, c.flags)
		got := fmt.Sprint(h)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, c.want) || strings.Contains(got, "secret") {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func runningPod() *corev1.Pod {
	running := corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: "p", UID: "first"}, Spec: writingSpec(),
		Status: corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{{Name: "metrics", State: running}, {Name: "db", State: running}}},
	}
}

func TestEachPodThatCanWriteHoldsTheHook(t *testing.T) {
	addWriter := func(p *corev1.Pod) { p.Spec.Containers[0].VolumeDevices = []corev1.VolumeDevice{{Name: "v"}} }
	for name, c := range map[string]struct {
		container string
		change    func(*corev1.Pod)
		want      string
	}{
		"running":         {"", func(*corev1.Pod) {}, "[db] <nil>"},
		"a named one":     {"metrics", func(*corev1.Pod) {}, "[metrics] <nil>"},
		"a misspelt one":  {"bd", func(*corev1.Pod) {}, "valid containers: metrics, db"},
		"not scheduled":   {"", func(p *corev1.Pod) { p.Spec.NodeName = "" }, "[] <nil>"},
		"ended":           {"", func(p *corev1.Pod) { p.Status.Phase = corev1.PodFailed }, "[] <nil>"},
		"only reading":    {"", func(p *corev1.Pod) { p.Spec.Volumes[0].PersistentVolumeClaim.ReadOnly = true }, "[] <nil>"},
		"about to start":  {"", func(p *corev1.Pod) { p.Status.ContainerStatuses = nil }, "is not running"},
		"a second writer": {"", addWriter, "with --hook-container; valid containers: metrics, db"},
		"a default one": {"", func(p *corev1.Pod) {
			addWriter(p)
			p.Annotations = map[string]string{"kubectl.kubernetes.io/default-container": "db"}
		}, "[db] <nil>"},
		"an init container": {"", func(p *corev1.Pod) {
			p.Spec.InitContainers = []corev1.Container{{Name: "chown", VolumeMounts: []corev1.VolumeMount{{Name: "v"}}}}
		}, "[db] <nil>"},
	} {
		pod := runningPod()
		c.change(pod)
		writers, err := hook.Hook{Container: c.container}.Writers([]*corev1.Pod{pod}, []string{"data"})
		if got := fmt.Sprint(sift.Map(writers, func(w hook.Writer) string { return w.Container }), err); !strings.Contains(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestAWriterThatHeldNoHookVoidsTheSnapshot(t *testing.T) {
	for want, change := range map[string]func(held, other *corev1.Pod){
		"<nil>":                            func(held, _ *corev1.Pod) { held.Status.ContainerStatuses[0].RestartCount++ },
		"container db of pod p was start":  func(held, _ *corev1.Pod) { held.Status.ContainerStatuses[1].RestartCount++ },
		"pod p was deleted":                func(held, _ *corev1.Pod) { held.UID = "second" },
		"pod q was started meanwhile, and": func(_, other *corev1.Pod) { other.Spec.NodeName = "n2" },
	} {
		held, other := runningPod(), runningPod()
		other.Name, other.UID, other.Spec.NodeName = "q", "other", ""
		change(held, other)
		err := hook.CheckUnchanged([]hook.Writer{{Pod: runningPod(), Container: "db"}}, []*corev1.Pod{held, other}, []string{"data"})
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
