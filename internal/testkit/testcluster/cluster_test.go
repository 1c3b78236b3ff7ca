//go:build api

package testcluster_test

import (
	"strings"
	"testing"

	"github.com/csi-ordinal/csi-ordinal/internal/testkit/testcluster"
)

func start(t *testing.T, options testcluster.Options) *testcluster.Cluster {
	t.Helper()
	cluster, err := testcluster.Start(options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(cluster.Stop)
	return cluster
}

func kubectl(t *testing.T, client *testcluster.Client, args ...string) string {
	t.Helper()
	out, err := client.Kubectl(args...)
	if err != nil {
		t.Fatal(err)
	}
	return out
}

func TestAPIServer(t *testing.T) {
	cluster := start(t, testcluster.Options{})
	kubectl(t, cluster.Client, "create", "serviceaccount", "proxy")

	t.Run("an account has only the rights it is given", func(t *testing.T) {
		account, err := cluster.Account("default", "proxy")
		if err != nil {
			t.Fatal(err)
		}
		if _, err := account.Kubectl("get", "pods"); err == nil || !strings.Contains(err.Error(), "Forbidden") {
			t.Fatalf("get pods = %v, want Forbidden", err)
		}
	})
	t.Run("a pod's token names its node", func(t *testing.T) {
		account, err := cluster.AccountOnNode("default", "proxy", "node-7")
		if err != nil {
			t.Fatal(err)
		}
		const path = `--output=jsonpath={.status.userInfo.extra.authentication\.kubernetes\.io/node-name[0]}`
		if got := kubectl(t, account, "auth", "whoami", path); got != "node-7" {
			t.Fatalf("node in the token = %q, want node-7", got)
		}
	})
	t.Run("a CRD can be used as soon as it is applied", func(t *testing.T) {
		if err := cluster.InstallSnapshotCRDs(); err != nil {
			t.Fatal(err)
		}
		err := cluster.Apply(`---
{apiVersion: snapshot.storage.k8s.io/v1, kind: VolumeSnapshotClass, metadata: {name: a}, driver: a, deletionPolicy: Delete}`)
		if err != nil {
			t.Fatal(err)
		}
	})
	t.Run("objects outlast an outage", func(t *testing.T) {
		cluster.StopAPIServer()
		if _, err := cluster.Kubectl("get", "serviceaccount", "proxy"); err == nil {
			t.Fatal("a stopped API server answered")
		}
		if err := cluster.StartAPIServer(); err != nil {
			t.Fatal(err)
		}
		kubectl(t, cluster.Client, "get", "serviceaccount", "proxy")
	})
}

func TestControllersMakeAndScheduleAMember(t *testing.T) {
	cluster := start(t, testcluster.Options{ControllerManager: true, Scheduler: true})
	err := cluster.Apply(`
apiVersion: v1
kind: Node
metadata: {name: n1}
status: {allocatable: {pods: 10}, capacity: {pods: 10}}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec: {containers: [{name: db, image: none}]}
`)
	if err != nil {
		t.Fatal(err)
	}
	kubectl(t, cluster.Client, "wait", "--timeout=2m", "--for=create", "pod/db-0")
	kubectl(t, cluster.Client, "wait", "--timeout=2m", "--for=jsonpath={.spec.nodeName}=n1", "pod/db-0")
}

func TestMissingProgramNamesTheWayToInstallIt(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	if _, err := testcluster.Start(testcluster.Options{}); err == nil || !strings.Contains(err.Error(), "make test-api") {
		t.Fatalf("Start = %v, want an error that names make test-api", err)
	}
}
