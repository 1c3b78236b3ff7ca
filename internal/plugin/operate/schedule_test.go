//go:build api

package operate_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

const (
	dbSchedule = "snapshot-sts-db"
	// leapDay keeps Kubernetes from starting runs of its own.
	leapDay = "17 3 29 2 *"
)

func (s scene) schedule(target string, flags ...string) *call {
	return s.ordinal(slices.Concat([]string{"schedule", target, "--cron", leapDay, "--image=tools:test"}, flags)...)
}

func (s scene) cronJob(name string) *batchv1.CronJob {
	s.t.Helper()
	job := &batchv1.CronJob{}
	rig.OK(s.t, s.Get(name, job))
	return job
}

func podOf(job *batchv1.CronJob) corev1.PodSpec { return job.Spec.JobTemplate.Spec.Template.Spec }

// runOf does what a pod of the schedule would, under its account.
func (s scene) runOf(name string) *call {
	s.t.Helper()
	pod := podOf(s.cronJob(name))
	s.kubeconfig = rig.Must(s.cluster.Account(s.Namespace, pod.ServiceAccountName))(s.t).Kubeconfig
	return s.ordinal(pod.Containers[0].Args...)
}

func (s scene) scheduleParts() []string {
	s.t.Helper()
	return strings.Fields(s.kubectl("get", "serviceaccounts,roles,rolebindings,cronjobs", "-l", v1alpha1.ScheduleLabel, "-o", "name"))
}

func (s scene) partsBySeries() map[string]int {
	s.t.Helper()
	counts := map[string]int{}
	for _, v := range s.parts() {
		counts[v.Annotations[v1alpha1.SeriesAnnotation]]++
	}
	return counts
}

// admittedTenant has the rights of a namespace's admin and of our operator, and none outside the namespace.
func (s scene) admittedTenant() scene {
	s.t.Helper()
	for _, role := range []string{"admin", "ordinal-viewer", "ordinal-operator"} {
		s.kubectl("create", "rolebinding", role, "--clusterrole="+role, "--serviceaccount="+s.Namespace+":tenant")
	}
	return s.as("tenant")
}

func TestTenantMakesUpdatesAndRemovesASchedule(t *testing.T) {
	t.Parallel()
	admin := newScene(t, 2, "data")
	admin.kubectl("label", "namespace", admin.Namespace, "pod-security.kubernetes.io/enforce=restricted", "pod-security.kubernetes.io/warn=restricted")
	s := admin.admittedTenant()
	s.ordinal("schedule", "sts/db", "--cron", leapDay, "--retain=2").fails("look up the tools image", "--image")
	created := s.schedule("statefulset/db", "--retain=2", "--time-zone=Asia/Tokyo", "--allow-skew").
		succeeds("Schedule snapshot-sts-db of sts/db is created", "03:17 JST", "could not check the snapshot class", "!PodSecurity", "!not admitted")
	same(t, "objects", len(s.scheduleParts()), 4)
	s.paste(created, "").succeeds("created")
	s.ordinal("list", "--schedules").succeeds(dbSchedule, "Asia/Tokyo", "Active", "<none>")
	for range 3 {
		s.runOf(dbSchedule).succeeds("is ready")
	}
	same(t, "parts", s.partsBySeries(), map[string]int{"sts/db@" + dbSchedule: 4})

	s.kubectl("patch", "cronjob", dbSchedule, "-p", `{"spec":{"suspend":true,"failedJobsHistoryLimit":5}}`)
	updated := s.schedule("sts/db", "--retain=daily=1").succeeds("is updated", "still suspended")
	s.ordinal("list", "--schedules", "sts", "db").succeeds("daily=1", "Suspended", "UTC", "!<none>")
	job := s.cronJob(dbSchedule)
	same(t, "somebody else's field", *job.Spec.FailedJobsHistoryLimit, 5)
	same(t, "arguments", podOf(job).Containers[0].Args, []string{"snapshot", "sts/db", "--series=" + dbSchedule, "--retain=daily=1", "--time-zone=UTC"})
	s.paste(updated, "").succeeds()
	s.ordinal("list", "--schedules", "-o", "json").succeeds(`"state": "Active"`, `"lastSnapshot"`)

	admin.kubectl("delete", "sts/db")
	s.ordinal("unschedule", "sts/web").fails("valid schedules: snapshot-sts-db of sts/db")
	s.ordinal("unschedule", "sts/db").succeeds("is removed")
	same(t, "objects after unschedule", len(s.scheduleParts()), 0)
	same(t, "parts after unschedule", len(s.parts()), 4)
	rig.Eventually(t, func() error { return rig.Is("jobs", s.kubectl("get", "jobs", "-o", "name"), "") })
}

func TestNoRetainDeletesWhatAnotherMeansToKeep(t *testing.T) {
	t.Parallel()
	s := newScene(t, 1, "data")
	s.schedule("sts/db", "--retain=yearly=2,last=2").succeeds("!Warning")
	s.schedule("sts/db", "--retain=1", "--name=often").succeeds("also has these schedules", dbSchedule)
	for range 2 {
		s.runOf(dbSchedule).succeeds("!Deleted")
		s.runOf("often").succeeds()
		s.ordinal("snapshot", "sts/db", "--retain=1").succeeds()
	}
	same(t, "parts", s.partsBySeries(), map[string]int{"sts/db@" + dbSchedule: 2, "sts/db@often": 1, "sts/db": 1})
	s.ordinal("unschedule", "sts/db").fails("several schedules", "often, "+dbSchedule)
	s.ordinal("unschedule", "sts/db", "--name=often").succeeds()
	s.ordinal("list", "--schedules").succeeds(dbSchedule, "!often")
}

func TestScheduleLeavesOthersObjectsAlone(t *testing.T) {
	t.Parallel()
	s := newScene(t, 1, "data")
	s.kubectl("create", "role", dbSchedule, "--verb=get", "--resource=secrets")
	s.schedule("sts/db", "--retain=1").fails("Role snapshot-sts-db exists and is no part of a schedule", "--name")
	s.schedule("sts/db", "--retain=1", "--dry-run").fails("is no part of a schedule")
	s.ordinal("unschedule", "sts/db").fails("so it stays", "has no schedule")
	same(t, "the Role", s.kubectl("get", "role", dbSchedule, "-o", "jsonpath={.rules[*].resources}"), `["secrets"]`)

	// This user has every right but that to bind a Role, which shows only once the others are made.
	s.as("half", "get,list,create,patch,delete", "serviceaccounts,roles,cronjobs,statefulsets,pods,pvc,volumesnapshots,volumeswaps", "get", "rolebindings").
		schedule("sts/db", "--retain=1", "--name=nightly").fails("apply RoleBinding nightly", "forbidden")
	same(t, "objects after the failure", len(s.scheduleParts()), 0)

	s.schedule("db-0", "--retain=1", "--name=nightly").succeeds()
	s.schedule("sts/db", "--retain=1", "--name=nightly").fails("belongs to a schedule of db-0")
	s.ordinal("unschedule", "sts/db", "--name=nightly").fails("belongs to a schedule of db-0")
	same(t, "objects", len(s.scheduleParts()), 4)
	s.kubectl("delete", "cronjob", "nightly")
	s.ordinal("unschedule", "db-0", "--name=nightly").succeeds()
	same(t, "objects after unschedule", len(s.scheduleParts()), 0)
}

func TestScheduleThatCouldNeverWorkIsRefused(t *testing.T) {
	t.Parallel()
	s := newScene(t, 1, "data", "wal")
	for line, want := range map[string]string{
		"sts/db --allow-skew":                                       "say which snapshots to keep",
		"sts/db --retain=1 --allow-skew --cron=@nightly":            "unrecognized descriptor",
		"sts/db --retain=1 --allow-skew --cron=TZ=UTC":              "use --time-zone",
		"sts/db --retain=1 --allow-skew --time-zone=Mars/Olympus":   "no time zone",
		"sts/db --retain=1 --allow-skew --name=Nightly":             "lower-case",
		"sts/db --retain=1 --allow-skew --pull-secret=a/b":          "no Secret's name",
		"sts/db --retain=1 --allow-skew --class=cold":               `no VolumeSnapshotClass "cold"`,
		"sts/db --retain=1 --allow-skew --together":                 "but no hook",
		"sts/db --retain=4 --allow-skew --max-snapshots=3":          "needs room for 4",
		"sts/db --retain=1":                                         "add --allow-skew",
		"sts/db --retain=1 --hook=true --hook-container=ap":         "valid containers: app",
		"sts/db --retain=1 --hook=true --timeout=10s":               "longer than the hook's time",
		"sts/bd --retain=1":                                         "valid sets: sts/db",
		"sts/db --retain=1 --allow-skew --name=" + longScheduleName: "at most 52",
	} {
		words := strings.Fields(line)
		s.schedule(words[0], words[1:]...).fails(want)
		refused := s.schedule(words[0], append(words[1:], "--dry-run", "-o=yaml")...).fails(want)
		same(t, "output of "+line, refused.stdout.String(), "")
	}
	s.kubectl("delete", "volumesnapshotclass", s.Namespace)
	s.schedule("sts/db", "--retain=1", "--allow-skew").fails("has no VolumeSnapshotClass")
	same(t, "objects", len(s.scheduleParts()), 0)
}

var longScheduleName = strings.Repeat("n", 53)

func TestPrintedScheduleWorksOnceApplied(t *testing.T) {
	t.Parallel()
	s := newScene(t, 0, "data")
	s.Create(s.Claim("files"), s.Deployment("web", "files"))
	s.AwaitUser("files")
	s.kubectl("patch", "serviceaccount", "default", "-p", `{"imagePullSecrets":[{"name":"registry"}]}`)
	s.kubectl("annotate", "volumesnapshotclass", s.Namespace, "snapshot.storage.kubernetes.io/is-default-class-")
	var list struct{ Items []json.RawMessage }
	rig.OK(t, json.Unmarshal([]byte(s.schedule("deploy/web", "--retain=2", "--dry-run", "-o=json").succeeds().stdout.String()), &list))
	same(t, "objects in JSON", len(list.Items), 4)
	printed := s.schedule("deploy/web", "--retain=2", "--dry-run", "-o=yaml").succeeds("nothing was changed", "!status", "!creationTimestamp")
	same(t, "objects after a dry run", len(s.scheduleParts()), 0)

	rig.OK(t, shared.Apply(printed.stdout.String()))
	pod := podOf(s.cronJob("snapshot-deploy-web"))
	same(t, "pull secrets", pod.ImagePullSecrets, []corev1.LocalObjectReference{{Name: "registry"}})
	s.runOf("snapshot-deploy-web").succeeds("is ready")
	same(t, "the class, which is no default", *s.parts()[0].Spec.VolumeSnapshotClassName, s.Namespace)

	s.kubectl("create", "quota", "none", "--hard=pods=0")
	s.schedule("deploy/web", "--retain=2").succeeds("is updated", "its pod is not admitted")
}

func TestScheduleMayRunAHookOnlyInItsOwnMembers(t *testing.T) {
	t.Parallel()
	s := newScene(t, 2, "data")
	mayEnter := func(name string) []string {
		return sift.Only([]string{"db-0", "db-1", "db-13", "db-14", "web-0"}, func(pod string) bool {
			_, err := s.cluster.Kubectl("auth", "can-i", "create", "pods/"+pod, "--subresource=exec", "-n", s.Namespace,
				"--as=system:serviceaccount:"+s.Namespace+":"+name)
			return err == nil
		})
	}
	s.schedule("sts/db", "--retain=1", "--name=plain").succeeds()
	s.schedule("db-1", "--retain=1", "--name=one", "--hook", "echo $$ $(HOME)", "--hook-timeout=5s").succeeds("must hold no password")
	s.kubectl("annotate", "sts/db", v1alpha1.HookAnnotation+"=echo; cat")
	s.schedule("sts/db", "--retain=1", "--together").succeeds("!Warning")
	same(t, "with an annotation", mayEnter(dbSchedule), []string{"db-0", "db-1", "db-13"})
	same(t, "for one member", mayEnter("one"), []string{"db-1"})
	same(t, "with no hook", mayEnter("plain"), []string{})
	same(t, "arguments", podOf(s.cronJob("one")).Containers[0].Args[5:], []string{"--hook=echo $$$$ $$(HOME)", "--hook-timeout=5s"})
	s.runOf("plain").fails("forbidden")
	same(t, "parts", len(s.parts()), 0)
}

func TestScheduleTellsItsRunsWhichClassCutsBeforeReady(t *testing.T) {
	t.Parallel()
	s := sceneOn(t, shared, cutsFirst, 2, "data")
	s.schedule("sts/db", "--retain=1", "--hook=echo").succeeds()
	same(t, "arguments", podOf(s.cronJob(dbSchedule)).Containers[0].Args[5:], []string{"--hook=echo", "--cuts-before-ready=" + s.Namespace})
}

func TestScheduleKeepsWithinALimitThatItsRoleCannotRead(t *testing.T) {
	t.Parallel()
	s := limited(t, 2, 1)
	s.schedule("sts/db", "--retain=daily=2,yearly=2").fails("needs room for 3", "the driver allows 2")
	s.schedule("sts/db", "--retain=2").succeeds()
	s.runOf(dbSchedule).succeeds("!Deleted")
	s.runOf(dbSchedule).succeeds("!Deleted")
	s.runOf(dbSchedule).succeeds("first, since the driver has no room")
	same(t, "parts", len(s.parts()), 2)
}

func TestSnapshotThatNeverBecameReadyMakesRoomAtTheDriversLimit(t *testing.T) {
	t.Parallel()
	s := newScene(t, 1, "data")
	night := func(n int) *call {
		return s.ordinal("snapshot", "db-0", fmt.Sprint("--name=n", n), "--retain=3", "--max-snapshots=3")
	}
	night(1).succeeds()
	stuck := s.parts()[0]
	stuck.Name, stuck.ResourceVersion, stuck.Finalizers, stuck.Labels[v1alpha1.SnapshotLabel] = "stuck", "", nil, "n2"
	stuck.Spec.Source.PersistentVolumeClaimName = new("gone")
	s.Create(&stuck)
	night(3).succeeds("!Deleted")
	night(4).succeeds("Deleted snapshot n2 first")
	same(t, "snapshots", s.snapshotNames(), []string{"n1", "n3", "n4"})
}

// It is not parallel, since only one world can be the migrated driver.
func TestScheduleSnapshotsAnInTreeVolume(t *testing.T) {
	s := sceneOn(t, shared, fakenode.Driver{InTree: true}, 1, "data")
	s.schedule("sts/db", "--retain=1").succeeds()
	clusterParts := func() int {
		return strings.Count(s.kubectl("get", "clusterroles,clusterrolebindings", "-l", v1alpha1.ScheduleLabel, "-o", "name"), ":"+s.Namespace+":")
	}
	s.runOf(dbSchedule).succeeds("is ready")
	same(t, "objects outside the namespace", clusterParts(), 2)
	s.ordinal("unschedule", "sts/db").succeeds()
	same(t, "those objects after unschedule", clusterParts(), 0)
}
