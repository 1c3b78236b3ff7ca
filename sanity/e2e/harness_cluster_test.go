//go:build e2e

package e2e

import (
	"bytes"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/go-logr/logr"
	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"
	runtimelog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/testcluster"
)

const (
	zoneA = "zone-a" // n1 and n2
	zoneB = "zone-b" // n3

	// patience only bounds a failure: no test depends on how soon something happens.
	patience = 3 * time.Minute
)

var (
	nodes = []string{"n1", "n2", "n3"}

	// admin runs kubectl, and api reads and writes objects, with every right.
	admin *testcluster.Client
	api   client.Client
)

func TestMain(m *testing.M) {
	if err := setUp(); err != nil {
		log.Fatal(err)
	}
	m.Run()
}

func setUp() error {
	// The tests install privileged pods and crash nodes, so they never take KUBECONFIG's word.
	if os.Getenv("LAB_DIR") == "" {
		return errors.New("these tests run inside the lab: use `make e2e`, or `make lab-up` and `make lab-test`")
	}
	var err error
	if admin, err = testcluster.Connect(labFile("kubeconfig")); err != nil {
		return err
	}
	if err := keepPodLogs(); err != nil {
		return err
	}
	kinds := runtime.NewScheme()
	if err := errors.Join(scheme.AddToScheme(kinds), snapshotv1.AddToScheme(kinds), v1alpha1.AddToScheme(kinds)); err != nil {
		return err
	}
	runtimelog.SetLogger(logr.Discard())
	api, err = client.New(admin.Config, client.Options{Scheme: kinds})
	return err
}

// labFile is a path in the running lab's state.
func labFile(parts ...string) string {
	return filepath.Join(os.Getenv("LAB_DIR"), "run", filepath.Join(parts...))
}

// lab runs a command of the lab, such as "crash n2" or "node n2 mount".
func lab(t testing.TB, args ...string) string {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.Command("../lab/lab", args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("lab %q: %v: %s", args, err, &stderr)
	}
	return string(out)
}

func kubectl(t testing.TB, args ...string) string {
	t.Helper()
	out, err := admin.Kubectl(args...)
	must(t, err)
	return out
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// eventually waits until check returns nil, and otherwise fails with its last error.
func eventually(t testing.TB, what string, check func() error) {
	t.Helper()
	must(t, await(what, check))
}

func await(what string, check func() error) error { return awaitFor(patience, what, check) }

func awaitFor(limit time.Duration, what string, check func() error) error {
	deadline := time.After(limit)
	for {
		err := check()
		if err == nil {
			return nil
		}
		select {
		case <-deadline:
			return fmt.Errorf("wait until %s: %w", what, err)
		case <-time.After(400 * time.Millisecond):
		}
	}
}
