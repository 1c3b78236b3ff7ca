//go:build e2e && full

package e2e

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

const postgresSnapshots = 20

// checkpointUnderLoad runs pgbench, and a checkpoint every 200 ms.
const checkpointUnderLoad = `trap exit TERM
$BIN/pgbench -n -c 2 -R 200 -T 3600 &
while :; do echo 'checkpoint;'; sleep 0.2; done | $BIN/psql -q &
wait`

// Each of pgbench's transactions adds one amount to an account and to the history.
const countIfBalanced = "select count(*) from pgbench_history having sum(delta) = (select sum(abalance) from pgbench_accounts)"

// checkRestored starts a server on the restored claims in /restored/$1, and prints how many transactions it has.
const checkRestored = `set -e; data=/restored/$1/data/pg
rm $data/postmaster.pid; ln -sfn /restored/$1/wal/pg $data/pg_wal
trap 'su postgres -c "$BIN/pg_ctl -D $data -m immediate stop" >/dev/null 2>&1 || :' EXIT
su postgres -c "$BIN/pg_ctl -D $data -l /tmp/$1.log -o '-k /tmp -F' start" >/dev/null || { tail -n 5 /tmp/$1.log >&2; exit 1; }
$BIN/pg_amcheck --all --install-missing --heapallindexed --parent-check >&2
$BIN/psql -Atc "` + countIfBalanced + `"`

// Its load takes a whole processor, so it is not parallel.
func TestEveryHookedSnapshotOfABusyPostgreSQLRestores(t *testing.T) {
	s := newScene(t, bare)
	s.startBusyPostgres()
	transactions := map[string]bool{}
	for i, outcome := range s.restorePostgres(patientHook, "--hook", recipe(t, "PostgreSQL")) {
		if outcome.err != nil {
			t.Errorf("snapshot %d: %v", i, outcome.err)
		}
		transactions[outcome.transactions] = true
	}
	if len(transactions) < postgresSnapshots {
		t.Errorf("the snapshots have these numbers of transactions, so the load did not go on between them: %v", transactions)
	}
}

func (s *scene) startBusyPostgres() {
	s.t.Helper()
	set := setOn("n2", s.driver.name())
	set.Spec.VolumeClaimTemplates = []corev1.PersistentVolumeClaim{*s.postgresClaim("data"), *s.postgresClaim("wal")}
	pod := &set.Spec.Template.Spec
	pod.Containers[0].VolumeMounts = append(pod.Containers[0].VolumeMounts, corev1.VolumeMount{Name: "wal", MountPath: "/wal"})
	postgresContainer(s.t, pod, strings.Replace(runPostgres, "--no-sync", "--no-sync --wal-segsize=1", 1))
	pod.Containers[0].Env = append(pod.Containers[0].Env, corev1.EnvVar{Name: "PGDATA", Value: "/data/pg"})
	s.create(set)
	succeeds := func(command string) {
		eventually(s.t, command+" succeeds", func() error {
			_, err := admin.Kubectl("exec", "--namespace", s.namespace, "db-0", "--", "sh", "-c", command)
			return err
		})
	}
	succeeds("$BIN/pgbench -qi -s 1")

	load := &corev1.Pod{Spec: writerSpec()}
	load.Name, load.Spec.Containers[0].VolumeMounts = "load", nil
	postgresContainer(s.t, &load.Spec, checkpointUnderLoad)
	load.Spec.Containers[0].Env[2].Value = s.pod("db-0").Status.PodIP
	s.create(load)
	succeeds("$BIN/psql -Atc '" + countIfBalanced + "' | grep .")
}

func (s *scene) postgresClaim(name string) *corev1.PersistentVolumeClaim {
	claim := newClaim(name, s.driver.name())
	claim.Spec.Resources.Requests[corev1.ResourceStorage] = resource.MustParse("1Gi")
	return claim
}

type postgresOutcome struct {
	transactions string
	err          error
}

// restorePostgres takes the snapshots with these flags, restores each to new claims, and checks all in one pod.
func (s *scene) restorePostgres(flags ...string) (outcomes []postgresOutcome) {
	s.t.Helper()
	checker := &corev1.Pod{Spec: writerSpec()}
	checker.Name, checker.Spec.Containers[0].VolumeMounts = "checker", nil
	checker.Spec.NodeSelector = map[string]string{corev1.LabelHostname: s.pod("db-0").Spec.NodeName}
	for i := range postgresSnapshots {
		_, err := s.try("snapshot", append([]string{"db-0", "--name", fmt.Sprint("s", i)}, flags...)...)
		must(s.t, err)
		for _, template := range []string{"data", "wal"} {
			claim := s.postgresClaim(fmt.Sprintf("%s-db-0-s%d", template, i))
			claim.Spec.DataSource = &corev1.TypedLocalObjectReference{APIGroup: new("snapshot.storage.k8s.io"), Kind: "VolumeSnapshot", Name: claim.Name}
			s.create(claim)
			source := corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim.Name}}
			checker.Spec.Volumes = append(checker.Spec.Volumes, corev1.Volume{Name: claim.Name, VolumeSource: source})
			mounts := &checker.Spec.Containers[0].VolumeMounts
			*mounts = append(*mounts, corev1.VolumeMount{Name: claim.Name, MountPath: fmt.Sprintf("/restored/%d/%s", i, template)})
		}
	}
	s.delete("pod/load")
	addUser, _, _ := strings.Cut(runPostgres, "\n")
	postgresContainer(s.t, &checker.Spec, addUser+"; trap exit TERM; sleep 3600 & wait")
	s.create(checker)
	s.awaitRunning("checker")
	for i := range postgresSnapshots {
		out, err := admin.Kubectl("exec", "--namespace", s.namespace, "checker", "--", "sh", "-c", checkRestored, "sh", fmt.Sprint(i))
		if out = strings.TrimSpace(out); err == nil && out == "" {
			err = fmt.Errorf("the accounts and the history of snapshot %d do not balance", i)
		}
		outcomes = append(outcomes, postgresOutcome{out, err})
	}
	return outcomes
}

func TestRedisRecipeHoldsWritesAndRestores(t *testing.T) {
	t.Parallel()
	s := newSwapScene(t, wrapped)
	s.startRedis()
	s.redis("redis-0", "config", "set", "appendfsync", "no")
	s.redis("redis-0", "set", "early", "x")
	// The hook itself tries a write while it is quiet, which must be held back until after the cut.
	tryWrite := "{ redis-cli set during x & } >/dev/null 2>&1; until redis-cli info clients | grep -q blocked_clients:1; do sleep 0.1; done; echo quiet"
	s.ordinal("snapshot", "redis-0", "--name", "safe", patientHook, "--hook", strings.Replace(recipe(t, "Redis"), "echo quiet", tryWrite, 1))
	s.redis("redis-0", "set", "late", "x")
	s.wantKeys("redis-0", "during", "early", "late")
	s.ordinal("restore", "redis-0", "--from", "safe")
	s.wantKeys("redis-0", "early")
}

func TestHookThatCannotWorkSaysWhy(t *testing.T) {
	t.Parallel()
	s := newScene(t, bare)
	set := newSet(1, bare.name(), nil)
	set.Spec.Template.Spec.Containers = append(set.Spec.Template.Spec.Containers, corev1.Container{
		Name: "no-shell", Image: "localhost/busybox:lab", Command: []string{"/bin/sh", "-c", "trap exit TERM; /bin/sleep 3600 & wait"},
		Env: []corev1.EnvVar{{Name: "PATH", Value: "/nowhere"}},
	})
	s.create(set)
	_, v := s.awaitWriting("db-0", "data-db-0")
	for want, flags := range map[string][]string{
		"PID 1 may write":           {"--hook", recipe(t, "Any application")},
		"PostgreSQL is PID 1":       {"--hook", "PGDATA=/tmp; echo 1 >/tmp/postmaster.pid\n" + recipe(t, "PostgreSQL")},
		"the container has no sh":   {"--hook", "true", "--hook-container", "no-shell"},
		"printed no line within 1s": {"--hook", "sleep 600", "--hook-timeout", "1s"},
	} {
		said, err := s.try("snapshot", append([]string{"db-0"}, flags...)...)
		if _, report, _ := strings.Cut(said, "Holding the hook"); err == nil || !strings.Contains(report, want) || strings.Contains(report, "not seen to end") {
			t.Errorf("want a failure with %q, got %v after:\n%s", want, err, said)
		}
	}
	if left := s.kubectl("get", "volumesnapshots", "--output=name"); left != "" {
		t.Errorf("the namespace has %s", left)
	}
	s.awaitMoreWrites(v)
}
