//go:build e2e && full

package e2e

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	batchv1 "k8s.io/api/batch/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/snapshots"
)

const (
	dbSchedule = "snapshot-sts-db"
	// leapDay keeps Kubernetes from starting runs of its own.
	leapDay = "17 3 29 2 *"
)

func TestScheduleKeepsItsSnapshotsThroughAFailedNight(t *testing.T) {
	withTools(t, toolsImage)
	s, disks := newRestrictedScene(t, nil)
	s.scheduleDB("--cron=* * * * *", "--time-zone=Asia/Kolkata", "--retain=2")
	var jobs batchv1.JobList
	eventually(t, "Kubernetes starts a run", func() error {
		if must(t, s.api.List(t.Context(), &jobs)); len(jobs.Items) == 0 {
			return errors.New("there is no Job")
		}
		return nil
	})
	s.scheduleDB("--cron="+leapDay, "--retain=2")
	s.awaitRun(jobs.Items[0].Name, batchv1.JobComplete)
	oldest := s.wantReadySnapshots(1)[0]
	s.runSchedule("second", batchv1.JobComplete)
	s.runSchedule("third", batchv1.JobComplete)
	good := s.wantReadySnapshots(2)
	if slices.Contains(good, oldest) {
		t.Fatalf("the oldest snapshot is among %q", good)
	}
	s.awaitScheduleAlert(false)

	// One member's part never becomes ready, and the run is ended at its deadline.
	slow := s.stored("volumes", disks[1].id, "slow")
	must(t, os.WriteFile(slow, nil, 0o644))
	s.scheduleDB("--cron="+leapDay, "--retain=2", "--timeout=15s")
	s.runSchedule("failed", batchv1.JobFailed)
	if now := s.wantReadySnapshots(2); !slices.Equal(now, good) {
		t.Fatalf("the snapshots are %q after a failed night, want %q", now, good)
	}
	// The late part goes, since it would become ready once the driver is well, and make its snapshot count.
	var late snapshotv1.VolumeSnapshotList
	must(t, s.api.List(t.Context(), &late))
	for _, v := range late.Items {
		if !snapshots.Ready(&v) {
			must(t, client.IgnoreNotFound(s.api.Delete(t.Context(), &v)))
		}
	}
	must(t, os.Remove(slow))
	s.scheduleDB("--cron="+leapDay, "--retain=2")
	s.runSchedule("fifth", batchv1.JobComplete)
	if now := s.wantReadySnapshots(2); now[0] != good[1] {
		t.Fatalf("the snapshots are %q after the next night, want %s and a new one", now, good[1])
	}

	s.kubectl("patch", "cronjob", dbSchedule, "-p", `{"spec":{"suspend":true}}`)
	s.awaitScheduleAlert(true)
	_, _, err := ordinal("", "unschedule", "sts/db", "--namespace", s.namespace)
	must(t, err)
	s.awaitScheduleAlert(false)
	s.wantReadySnapshots(2)
}

func TestScheduleHoldsAHook(t *testing.T) {
	t.Parallel()
	s, _ := newRestrictedScene(t, map[string]string{v1alpha1.HookTimeoutAnnotation: "1m"})
	const untouched = "$$ $(KUBERNETES_SERVICE_HOST)"
	s.scheduleDB("--cron="+leapDay, "--retain=1", "--image="+toolsImage, "--together", "--hook=echo '"+untouched+"' >/data/hook; echo quiet; cat")
	s.runSchedule("first", batchv1.JobComplete)
	if got := strings.TrimSpace(s.kubectl("exec", memberName(1), "--", "cat", "/data/hook")); got != untouched {
		t.Errorf("the hook wrote %q, want %q", got, untouched)
	}

	s.kubectl("label", "namespace", s.namespace, "pod-security.kubernetes.io/enforce-")
	s.kubectl("scale", "statefulset/db", "--replicas=3")
	s.awaitWriting(memberName(2), memberClaim(2))
	s.runSchedule("grown", batchv1.JobComplete)
	eventually(t, "one snapshot of the three members is left", func() error {
		listed, _, err := ordinal("", "list", "--snapshots", "--namespace", s.namespace)
		if strings.Count(listed, " together\n") != 3 || strings.Count(listed, "\n") != 4 {
			return errors.Join(errors.New(listed), err)
		}
		return nil
	})
}

// newRestrictedScene has two members, which run as root. Any later pod must pass the restricted Pod Security level.
func newRestrictedScene(t *testing.T, annotations map[string]string) (s *scene, disks []volume) {
	t.Helper()
	s = newSwapScene(t, bare)
	s.create(newSet(2, bare.name(), annotations))
	for ordinal := range 2 {
		_, disk := s.awaitWriting(memberName(ordinal), memberClaim(ordinal))
		disks = append(disks, disk)
	}
	s.kubectl("label", "namespace", s.namespace, "pod-security.kubernetes.io/enforce=restricted")
	return s, disks
}

func (s *scene) scheduleDB(flags ...string) {
	s.t.Helper()
	out, report, err := ordinal("", append([]string{"schedule", "sts/db", "--namespace", s.namespace}, flags...)...)
	s.t.Log(out + report)
	must(s.t, err)
}

func (s *scene) runSchedule(name string, want batchv1.JobConditionType) {
	s.t.Helper()
	s.kubectl("create", "job", name, "--from=cronjob/"+dbSchedule)
	s.awaitRun(name, want)
}

func (s *scene) awaitRun(name string, want batchv1.JobConditionType) {
	s.t.Helper()
	var job batchv1.Job
	ended := func(c batchv1.JobCondition) bool { return c.Type == batchv1.JobComplete || c.Type == batchv1.JobFailed }
	eventually(s.t, "Job "+name+" ends", func() error {
		if must(s.t, s.get(name, &job)); !slices.ContainsFunc(job.Status.Conditions, ended) {
			return fmt.Errorf("its status is %+v", job.Status)
		}
		return nil
	})
	log, _ := admin.Kubectl("logs", "--namespace", s.namespace, "--selector=job-name="+name) // a pod that met its deadline is deleted
	s.t.Logf("Job %s:\n%s", name, log)
	if got := job.Status.Conditions[slices.IndexFunc(job.Status.Conditions, ended)]; got.Type != want {
		s.t.Fatalf("Job %s ended with %+v, want %s", name, got, want)
	}
}

// wantReadySnapshots returns the names of the snapshots that have a ready part of both members, oldest first.
func (s *scene) wantReadySnapshots(want int) (names []string) {
	s.t.Helper()
	var all snapshotv1.VolumeSnapshotList
	must(s.t, s.api.List(s.t.Context(), &all))
	parts := map[string]int{}
	for _, v := range all.Items {
		if name := v.Labels[v1alpha1.SnapshotLabel]; snapshots.Ready(&v) {
			if parts[name]++; parts[name] == 2 {
				names = append(names, name)
			}
		}
	}
	if len(names) != want {
		s.t.Fatalf("the ready parts are %v, want %d whole snapshots", parts, want)
	}
	return slices.Sorted(slices.Values(names))
}

// awaitScheduleAlert gives the shipped rules what the controller reports of the namespace, as if that had lasted for 20 minutes.
func (s *scene) awaitScheduleAlert(firing bool) {
	s.t.Helper()
	rules, err := filepath.Abs("../../deploy/monitoring/alerts.yml")
	must(s.t, err)
	want := "[]"
	if firing {
		want = fmt.Sprintf(`[{labels: '{target_namespace="%s", schedule="%s"}', value: 1}]`, s.namespace, dbSchedule)
	}
	test := filepath.Join(s.t.TempDir(), "test.yml")
	eventually(s.t, fmt.Sprint("the alert is firing: ", firing), func() error {
		var series []string
		for line := range strings.Lines(s.controllerMetrics()) {
			if name, value, _ := strings.Cut(strings.TrimSpace(line), " "); strings.Contains(name, `target_namespace="`+s.namespace+`"`) {
				series = append(series, fmt.Sprintf("{series: '%s', values: '%sx20'}", name, value))
			}
		}
		if len(series) == 0 {
			return errors.New("the controller reports nothing of the namespace")
		}
		must(s.t, os.WriteFile(test, fmt.Appendf(nil, `
rule_files: [%q]
tests:
  - interval: 1m
    input_series: [%s]
    promql_expr_test:
      - expr: count by (target_namespace, schedule) (ALERTS{alertname="OrdinalScheduleStopped", alertstate="firing"})
        eval_time: 20m
        exp_samples: %s
`, rules, strings.Join(series, ", "), want), 0o600))
		if out, err := exec.Command("promtool", "test", "rules", test).CombinedOutput(); err != nil {
			return fmt.Errorf("promtool: %w: %s", err, out)
		}
		return nil
	})
}

// controllerMetrics joins the pages of the controller's pods.
func (s *scene) controllerMetrics() (pages string) {
	s.t.Helper()
	names := kubectl(s.t, "get", "pods", "--namespace", productNamespace, "--selector=app.kubernetes.io/name=ordinal-controller",
		"--output=jsonpath={.items[*].metadata.name}")
	for pod := range strings.FieldsSeq(names) {
		page, _ := admin.Kubectl("get", "--raw", "/api/v1/namespaces/"+productNamespace+"/pods/"+pod+":8080/proxy/metrics") // it may be stopping
		pages += page + "\n"
	}
	return pages
}
