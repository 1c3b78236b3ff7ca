//go:build api

package keep

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/controller"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/testcluster"
)

// impossibleSchedule has a cron line that never fires, which makes it overdue from its last snapshot on.
const impossibleSchedule = `
apiVersion: batch/v1
kind: CronJob
metadata: {name: nightly, namespace: default, labels: {snapshot.csi-ordinal.io/schedule: nightly}}
spec:
  schedule: "0 0 30 2 *"
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: Never
          containers: [{name: snapshot, image: tools, args: [snapshot, sts/db, --series=nightly]}]
`

func TestMetricsFollowAnUpgradeAndTheSnapshotCRDs(t *testing.T) {
	t.Parallel()
	cluster := rig.Must(testcluster.Start(testcluster.Options{}))(t)
	t.Cleanup(cluster.Stop)
	rig.OK(t, cluster.ApplyKustomize("../../deploy"))
	api := rig.Must(client.New(cluster.Config, client.Options{Scheme: lookup.NewScheme()}))(t)
	kubectl := func(args ...string) string { t.Helper(); return rig.Must(cluster.Kubectl(args...))(t) }

	// The role of an earlier release has no right to CronJobs.
	role := kubectl("get", "clusterrole", controller.Name, "-o", "jsonpath={.rules}")
	setRules := func(rules string) { kubectl("patch", "clusterrole", controller.Name, "-p", `{"rules":`+rules+`}`) }
	setRules(strings.ReplaceAll(role, "cronjobs", "nothing"))
	set := rig.Set("default", "db", nil, "data")
	released := rig.PV("released", "driver", "id", rig.Claim("gone", "old"), corev1.ReadWriteOnce)
	for _, object := range []client.Object{set, released, rig.ClaimOf(set, "data", 0), rig.ClaimOf(set, "data", 1), rig.ClaimOf(set, "data", 7)} {
		rig.OK(t, api.Create(t.Context(), object))
	}
	kubectl("patch", "pv", "released", "--subresource=status", "-p", `{"status":{"phase":"Released"}}`)
	rig.OK(t, cluster.Apply(impossibleSchedule))

	running := rig.Run(t, &controller.Options{}, "--kubeconfig="+rig.Must(cluster.Account("csi-ordinal", controller.Name))(t).Kubeconfig)
	// await takes the starts of lines. One that starts with ! must not be there.
	await := func(starts ...string) {
		t.Helper()
		running.Await(func() error {
			page, err := running.Get("/metrics")
			for _, start := range starts {
				bare, negated := strings.CutPrefix(start, "!")
				err = errors.Join(err, rig.Is("a line with "+bare, strings.Contains(page, "\ncsi_ordinal_"+bare), !negated))
			}
			return err
		})
	}
	const ofSet, ofSchedule = `{target="sts/db",target_namespace="default"} `, `{schedule="nightly",target_namespace="default"} `
	await(`kept_volumes{state="LeftBehind",target_namespace="gone"} 1`+"\n", "!schedule", "!members_without")
	rig.OK(t, rig.Is("kept bytes", running.Metric("csi_ordinal_kept_volume_bytes"), rig.Size))
	running.Await(func() error { _, err := running.Get("/readyz"); return err })

	setRules(role)
	await("members_without_snapshot"+ofSet+"2\n", "schedule_suspended"+ofSchedule+"0\n", "!last_snapshot")
	created := rig.Must(time.Parse(time.RFC3339, kubectl("get", "cronjob", "nightly", "-o", "jsonpath={.metadata.creationTimestamp}")))(t)
	// countsFrom fails unless the schedule has been overdue since want.
	countsFrom := func(want time.Time) error {
		before := time.Now()
		overdue := time.Duration(running.Metric("csi_ordinal_schedule_overdue_seconds") * float64(time.Second))
		at := want.Add(overdue)
		return rig.Is(fmt.Sprint("overdue for ", overdue, " since ", want), !at.Before(before) && !at.After(time.Now()), true)
	}
	rig.OK(t, countsFrom(created))

	rig.OK(t, cluster.InstallSnapshotCRDs())
	cut := time.Unix(1e9, 0)
	addPart := func(ordinal int) *snapshotv1.VolumeSnapshot {
		v, _ := rig.Snapshot("driver", "first", set, "data", ordinal, cut.Add(time.Duration(ordinal)*time.Hour))
		v.Annotations = map[string]string{v1alpha1.OrdinalsAnnotation: "0,1", v1alpha1.SeriesAnnotation: "sts/db@nightly"}
		status := v.Status
		status.RestoreSize = new(resource.MustParse("5"))
		rig.OK(t, api.Create(t.Context(), v))
		v.Status = status
		rig.OK(t, api.Status().Update(t.Context(), v))
		return v
	}
	running.Await(func() error { return rig.Is("a later second", time.Since(created) > time.Second, true) })
	addPart(0)
	await("members_without_snapshot"+ofSet+"1\n", `snapshots{target_namespace="default"} 1`+"\n")
	rig.OK(t, countsFrom(created)) // half a snapshot is none
	rig.Must(cluster.Kubectl("delete", "volumesnapshots", "--all"))(t)
	first, second := addPart(0), addPart(1)
	await("members_without_snapshot"+ofSet+"0\n", "last_snapshot_timestamp_seconds"+ofSet+"1e+09\n",
		`snapshot_restore_bytes{target_namespace="default"} 10`+"\n")
	if countsFrom(first.CreationTimestamp.Time) != nil {
		rig.OK(t, countsFrom(second.CreationTimestamp.Time))
	}

	kubectl("patch", "cronjob", "nightly", "-p", `{"spec":{"suspend":true,"schedule":"@yearly"}}`)
	await("schedule_suspended"+ofSchedule+"1\n", "schedule_overdue_seconds"+ofSchedule+"0\n")
	kubectl("delete", "cronjob", "nightly")
	await("!schedule")
}
