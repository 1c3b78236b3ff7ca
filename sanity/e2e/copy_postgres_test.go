//go:build e2e && full

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// runPostgres keeps the data and the write-ahead log on two claims. The programs are the lab's, and their libraries the machine's.
const runPostgres = `echo "postgres:x:999:999::/tmp:/bin/sh" >>/etc/passwd; echo "postgres:x:999:" >>/etc/group
mkdir -p /data/pg /wal/pg; chown postgres:postgres /data/pg /wal/pg
[ -e /data/pg/PG_VERSION ] || { su postgres -c "$BIN/initdb -D /data/pg -X /wal/pg -A trust --no-sync" && echo "host all all all trust" >>/data/pg/pg_hba.conf; }
su postgres -c "exec $BIN/postgres -D /data/pg -h '*' -k /tmp" &
trap 'kill -INT $(head -1 /data/pg/postmaster.pid); wait' TERM
wait`

// acknowledge commits one numbered row after another, and notes each number whose commit the server has confirmed.
const acknowledge = `n=0; while :; do n=$(( n + 1 )); $BIN/psql -qc "insert into acks values ($n)" 2>/dev/null && echo $n >>/tmp/acks; sleep 0.05; done`

func init() { copyCases["PostgreSQL"] = postgresMovesUnderLoad }

func postgresContainer(t testing.TB, pod *corev1.PodSpec, script string) {
	programs, err := filepath.Glob(filepath.Join(os.Getenv("LAB_DIR"), "postgresql/usr/lib/postgresql/*/bin"))
	if err != nil || len(programs) != 1 {
		t.Fatalf("the lab has PostgreSQL in %q: %v; install it with: sanity/lab/lab install postgresql", programs, err)
	}
	container := &pod.Containers[0]
	container.Command[2] = script
	container.Env = []corev1.EnvVar{{Name: "BIN", Value: programs[0]}, {Name: "PGUSER", Value: "postgres"}, {Name: "PGHOST", Value: "127.0.0.1"}}
	for _, path := range []string{filepath.Join(os.Getenv("LAB_DIR"), "postgresql"), "/usr", "/lib", "/lib64"} {
		mountHost(pod, path, path, true)
	}
}

func postgresMovesUnderLoad(t *testing.T) {
	s := newSwapScene(t, bare)
	must(t, wrapped.install())
	set := setOn("n2", bare.name())
	set.Spec.VolumeClaimTemplates = append(set.Spec.VolumeClaimTemplates, *newClaim("wal", bare.name()))
	for _, template := range set.Spec.VolumeClaimTemplates {
		template.Spec.Resources.Requests[corev1.ResourceStorage] = resource.MustParse("1Gi")
	}
	pod := &set.Spec.Template.Spec
	pod.Containers[0].VolumeMounts = append(pod.Containers[0].VolumeMounts, corev1.VolumeMount{Name: "wal", MountPath: "/wal"})
	postgresContainer(t, pod, runPostgres)
	s.create(set)
	inMember := func(command string) (out string) {
		eventually(t, command+" succeeds", func() (err error) {
			out, err = admin.Kubectl("exec", "--namespace", s.namespace, "db-0", "--", "sh", "-c", "$BIN/"+command)
			return err
		})
		return out
	}
	inMember("pgbench -qi -s 2")
	inMember("psql -c 'create table acks (n int primary key)'")

	load := &corev1.Pod{Spec: writerSpec()}
	load.Name, load.Spec.Containers[0].VolumeMounts = "load", nil
	postgresContainer(t, &load.Spec, "trap exit TERM; $BIN/pgbench -n -c 2 -R 100 -T 600 >/tmp/pgbench 2>&1 & ("+acknowledge+") & wait")
	load.Spec.Containers[0].Env[2].Value = s.pod("db-0").Status.PodIP
	s.create(load)
	acknowledged := func() []string {
		out, _ := admin.Kubectl("exec", "--namespace", s.namespace, "load", "--", "cat", "/tmp/acks") // it may not exist yet
		return strings.Fields(out)
	}
	eventually(t, "the load has begun", func() error {
		if n := len(acknowledged()); n < 5 {
			return fmt.Errorf("%d rows are committed", n)
		}
		return nil
	})

	s.ordinal("move", "db-0", "--class", wrapped.name(), "--zone", zoneB)
	s.wantClaim("wal-db-0", "1Gi", wrapped.name())
	acks := acknowledged()
	if got := strings.TrimSpace(inMember("psql -Atc 'select count(*) from acks where n in (" + strings.Join(acks, ",") + ")'")); got != strconv.Itoa(len(acks)) {
		t.Errorf("the moved database has %s of the %d committed rows", got, len(acks))
	}
	// Each of pgbench's transactions adds one amount to an account and to the history.
	const balanced = "select count(*) > 0 and sum(delta) = (select sum(abalance) from pgbench_accounts) from pgbench_history"
	if got := inMember("psql -Atc '" + balanced + "'"); got != "t\n" {
		t.Errorf("%s = %q, want true", balanced, got)
	}
	s.kubectl("exec", "db-0", "--", "sh", "-c", "$BIN/pg_amcheck --all --install-missing --heapallindexed --parent-check")
}
