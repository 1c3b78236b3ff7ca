//go:build e2e && full

package e2e

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
)

// stalled has its controller stopped, so that no snapshot is cut and a hook stays held.
var stalled = &driver{ID: "stalled"}

func TestApplicationGoesOnWhateverIsKilledWhileItsHookIsHeld(t *testing.T) {
	s := newScene(t, stalled)
	set := setOn("n2", stalled.name())
	set.Annotations = map[string]string{v1alpha1.HookAnnotation: recipe(t, "Any application")}
	set.Spec.Template.Spec.ShareProcessNamespace = new(true)
	s.create(set)
	w, v := s.awaitWriting("db-0", "data-db-0")
	scale := func(replicas string) {
		kubectl(t, "scale", "--namespace", stalled.namespace(), "deployment/controller", "--replicas="+replicas)
	}
	t.Cleanup(func() { scale("1") })
	scale("0")
	eventually(t, "the driver's controller has gone", func() error {
		if pods := kubectl(t, "get", "--namespace", stalled.namespace(), "pods", "--output=name"); strings.Contains(pods, "pod/controller-") {
			return fmt.Errorf("the pods are %s", pods)
		}
		return nil
	})

	// A limit of an hour is beyond the test's patience, so only the end of the stream can let the application go on.
	plugin, _ := s.startSnapshot("plugin", time.Hour)
	s.awaitHeld("plugin")
	must(t, plugin.Process.Kill())
	s.awaitResumed(v, "the plugin was killed", patience)

	s.startSnapshotJob("job")
	s.awaitHeld("job")
	id := s.kubectl("get", "pods", "--selector", batchv1.JobNameLabel+"=job", "--output=jsonpath={..containerStatuses[0].containerID}")
	lab(t, "node", "n1", "ctr", "--namespace=k8s.io", "tasks", "kill", "--signal=KILL", strings.TrimPrefix(id, "containerd://"))
	s.awaitResumed(v, "the job was killed", patience)

	// A stopped plugin keeps its connection and says nothing, as one behind a broken network does.
	const limit = 10 * time.Second
	plugin, said := s.startSnapshot("silent", limit)
	s.awaitHeld("silent")
	must(t, plugin.Process.Signal(syscall.SIGSTOP))
	s.awaitResumed(v, "the plugin fell silent", limit+2*time.Second)
	must(t, plugin.Process.Signal(syscall.SIGCONT))
	if err := plugin.Wait(); err == nil || !strings.Contains(said.String(), "reached its time limit") {
		t.Errorf("the plugin ended with %v, and said:\n%s", err, said)
	}

	plugin, said = s.startSnapshot("outage", limit)
	s.awaitHeld("outage")
	func() {
		defer lab(t, "api", "start")
		lab(t, "api", "stop")
		s.awaitResumed(v, "the API server was stopped", limit+2*time.Second)
		if err := plugin.Wait(); err == nil {
			t.Errorf("the plugin succeeded, and said:\n%s", said)
		}
		t.Log(said)
	}()

	// Now Kubernetes cuts what was left, long after the application has resumed.
	scale("1")
	s.awaitSnapshot("data-db-0-plugin")
	if said, err := s.try("restore", "db-0", "--from", "latest"); err == nil || !strings.Contains(said, "after its hook had ended") {
		t.Errorf("restore ended with %v, and said:\n%s", err, said)
	}
	s.wantUndisturbed(w)
	s.kubectl("delete", "job/job")
}

func (s *scene) startSnapshot(name string, limit time.Duration) (*exec.Cmd, *bytes.Buffer) {
	var said bytes.Buffer
	cmd := exec.CommandContext(s.t.Context(), "../../bin/kubectl-ordinal", "snapshot", "db-0",
		"--namespace", s.namespace, "--name", name, "--hook-timeout", limit.String())
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), "KUBECONFIG="+admin.Kubeconfig), &said, &said
	must(s.t, cmd.Start())
	return cmd, &said
}

// startSnapshotJob gives the job only the rights that the guide names for a hook, and those of any snapshot.
func (s *scene) startSnapshotJob(name string) {
	meta := metav1.ObjectMeta{Name: name}
	rule := func(group, resource string, verbs ...string) rbacv1.PolicyRule {
		return rbacv1.PolicyRule{APIGroups: []string{group}, Resources: []string{resource}, Verbs: verbs}
	}
	job := &batchv1.Job{ObjectMeta: meta, Spec: batchv1.JobSpec{BackoffLimit: new(int32(0))}}
	job.Spec.Template.Spec = corev1.PodSpec{
		NodeName: "n1", ServiceAccountName: name, RestartPolicy: corev1.RestartPolicyNever, DNSPolicy: corev1.DNSDefault,
		Containers: []corev1.Container{{Name: "snapshot", Image: toolsImage, Command: []string{
			"kubectl-ordinal", "snapshot", "db-0", "--name", name, "--class", s.driver.name(), "--hook-timeout=1h",
		}}},
	}
	s.create(&corev1.ServiceAccount{ObjectMeta: meta}, &rbacv1.Role{ObjectMeta: meta, Rules: []rbacv1.PolicyRule{
		rule("apps", "statefulsets", "list"), rule("", "persistentvolumeclaims", "list"), rule("", "pods", "list"),
		rule("", "pods/exec", "get", "create"), rule("snapshot.storage.k8s.io", "volumesnapshots", "list", "create", "patch", "delete"),
	}}, &rbacv1.RoleBinding{
		ObjectMeta: meta, RoleRef: rbacv1.RoleRef{Kind: "Role", Name: name},
		Subjects: []rbacv1.Subject{{Kind: "ServiceAccount", Name: name, Namespace: s.namespace}},
	}, job)
}

// awaitHeld returns once the named snapshot has been asked for, and the application is seen to be stopped.
func (s *scene) awaitHeld(name string) {
	s.t.Helper()
	eventually(s.t, "snapshot "+name+" is asked for", func() error {
		_, err := admin.Kubectl("get", "--namespace", s.namespace, "volumesnapshot", "data-db-0-"+name)
		return err
	})
	s.kubectl("exec", "db-0", "--", "sh", "-c", "grep -q '^State:.T' /proc/[0-9]*/status")
}

func (s *scene) awaitResumed(v volume, after string, within time.Duration) {
	s.t.Helper()
	began, before := time.Now(), len(s.storedLines("volumes", v.id, "data", "log"))
	must(s.t, awaitFor(within, "the application goes on after "+after, func() error {
		if len(s.storedLines("volumes", v.id, "data", "log")) == before {
			return fmt.Errorf("its log stays at %d lines", before)
		}
		return nil
	}))
	s.t.Logf("the application wrote again %s after %s", time.Since(began).Round(100*time.Millisecond), after)
}
