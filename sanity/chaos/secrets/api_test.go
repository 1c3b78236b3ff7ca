//go:build api

package secrets

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"strings"
	"sync"
	"testing"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/controller"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/testcluster"
	"github.com/csi-ordinal/csi-ordinal/sanity/internal/installed"
	"github.com/csi-ordinal/csi-ordinal/sanity/internal/process"
)

const inOutput place = "the plugin's output"

func TestSecretsOnAPIServer(t *testing.T) {
	cluster := installed.Start(t, "../../../deploy")
	for _, name := range []string{"n1", "n2"} {
		node, registered := rig.NodeIn(name, "a", rig.DriverName)
		node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}
		node.Status.Allocatable = corev1.ResourceList{corev1.ResourcePods: resource.MustParse("110")}
		cluster.Create(t, node, registered)
	}
	t.Run("none leaks", func(t *testing.T) {
		w := &apiWorld{t: t, cluster: cluster, written: map[place]string{}}
		s := newScene(t, w, "sound", process.Bug{})
		held := s.walk()
		w.awaitEvents("Restoring", "Placed", "WrongTopology", "CreateRefused", "VolumeHeld", "DeleteRefused", "WouldRefuse")
		w.runController(s, held)
		s.seen[inOutput] = w.runPlugin(held)
		s.seen[inLedger] += rig.Must(cluster.Kubectl("get", "volumerecords,volumeholds,volumeswaps,pvc,events", "--all-namespaces", "--output=json"))(t)
		s.wantNoLeak("/api/v1/persistentvolumes/"+held.pv.Name, "/storageclasses/sound", "Starting workers")
	})
	t.Run("leaks are found", func(t *testing.T) {
		w := &apiWorld{t: t, cluster: cluster, written: map[place]string{}}
		s := newScene(t, w, "leaky", leaky)
		s.walk()
		w.awaitEvents("Asked")
		seen := s.end()
		wantLeaks(t, seen, inLogs, inMetrics, inLedger, inEvents)
		wantAll(t, "logs that have the API server's replies", seen[inLogs], markers([]string{"attributes", "options", "class"}))
	})
}

// apiWorld has each program under its shipped role, behind a gate that keeps all that it writes.
type apiWorld struct {
	t       *testing.T
	cluster *installed.Cluster

	mu      sync.Mutex
	down    bool
	written map[place]string
}

func (w *apiWorld) through(account *testcluster.Client) string {
	gate := rig.Must(account.Through(w.serve))(w.t)
	w.t.Cleanup(gate.Close)
	return "--kubeconfig=" + gate.Kubeconfig
}

func (w *apiWorld) serve(out http.ResponseWriter, r *http.Request, api http.Handler) {
	body, _ := io.ReadAll(r.Body) // the API server refuses one that is cut short
	r.Body = io.NopCloser(bytes.NewReader(body))
	w.mu.Lock()
	down := w.down
	switch {
	case strings.Contains(r.URL.Path, "/events"):
		w.written[inEvents] += string(body)
		down = false // so that what is said of an outage is seen
	case !strings.Contains(r.URL.Path, "/persistentvolumes/"): // a PV is written back with what it had
		w.written[inLedger] += string(body)
	}
	w.mu.Unlock()
	if down {
		http.Error(out, "the API server is away", http.StatusServiceUnavailable)
		return
	}
	api.ServeHTTP(out, r)
}

func (w *apiWorld) flags(node string) []string {
	if node == "" {
		return []string{w.through(rig.Must(w.cluster.Account("default", installed.ControllerAccount))(w.t))}
	}
	return []string{w.through(rig.Must(w.cluster.AccountOnNode("default", installed.NodeAccount, node))(w.t))}
}

func (w *apiWorld) add(objects ...client.Object) { w.cluster.Create(w.t, objects...) }

func (w *apiWorld) addSnapshot(snapshot *snapshotv1.VolumeSnapshot, content *snapshotv1.VolumeSnapshotContent) {
	w.cluster.CreateSnapshot(w.t, snapshot, content)
}

func (w *apiWorld) outages(during func()) {
	set := func(down bool) {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.down = down
	}
	set(true)
	defer set(false)
	during()
}

func (w *apiWorld) stored() map[place]string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return map[place]string{inLedger: w.written[inLedger], inEvents: w.written[inEvents]}
}

func (w *apiWorld) awaitEvents(reasons ...string) {
	for _, reason := range reasons {
		rig.Eventually(w.t, func() error {
			return rig.Is("whether there is an Event "+reason, strings.Contains(w.stored()[inEvents], reason), true)
		})
	}
}

// runController has the controller record all PVs, rewrite the held one for keep-for, and check a swap of it.
func (w *apiWorld) runController(s *scene, held subject) {
	t, api, ctx := w.t, w.cluster.API, w.t.Context()
	held.claim.Spec.VolumeName = held.pv.Name
	rig.OK(t, api.Update(ctx, held.claim))
	held.claim.Status.Phase, held.pv.Status.Phase = corev1.ClaimBound, corev1.VolumeBound
	rig.OK(t, api.Status().Update(ctx, held.claim))
	rig.OK(t, api.Status().Update(ctx, held.pv))
	swap := &v1alpha1.VolumeSwap{ObjectMeta: metav1.ObjectMeta{Namespace: s.namespace, Name: "swap"}, Spec: v1alpha1.SwapSpec{
		StatefulSet: held.set(), Ordinals: []int32{0}, From: v1alpha1.SwapSource{Snapshot: "safe"}, Replaces: map[string]types.UID{held.claim.Name: held.claim.UID},
	}}

	program := rig.Must(programs.Build(ctx, "cmd/ordinal-controller"))(t)
	p := rig.Must(process.Launch(program, w.through(rig.Must(w.cluster.Account("csi-ordinal", controller.Name))(t)), "--leader-election", "--http-endpoint=127.0.0.1:0", loudest))(t)
	t.Cleanup(p.Kill)
	s.processes = append(s.processes, p)
	rig.Eventually(t, func() error {
		rig.OK(t, api.Get(ctx, client.ObjectKeyFromObject(held.pv), held.pv))
		return rig.Is("policy", held.pv.Spec.PersistentVolumeReclaimPolicy, corev1.PersistentVolumeReclaimRetain)
	})
	rig.OK(t, rig.Is("the marker in what the controller added to the PV", leak(held.pv.Annotations[v1alpha1.KeepAnnotation]), ""))
	w.add(swap)
	rig.Eventually(t, func() error {
		rig.OK(t, api.Get(ctx, client.ObjectKeyFromObject(swap), swap))
		if step := swap.Status.Step; step == "" || step == v1alpha1.StepCheck {
			return fmt.Errorf("the swap has not been checked: %+v", swap.Status)
		}
		return nil
	})
}

func (u subject) set() string { return u.claim.Labels["app"] }

// runPlugin returns what the verbs that read PVs and classes print, whether they succeed or refuse.
func (w *apiWorld) runPlugin(held subject) string {
	program, member := rig.Must(programs.Build(w.t.Context(), "cmd/kubectl-ordinal"))(w.t), held.set()+"-0"
	var all strings.Builder
	for _, line := range []string{
		"list", "list " + loudest, "list -A -o wide", "list -o json", "list --holds -o yaml", "list --kept -o yaml", "list --snapshots -o yaml",
		"history " + member, "history -o yaml " + member, "explain " + member, "explain -o json pv/" + held.pv.Name, "check", "check --uninstall",
		"restore db1-0 --from safe --dry-run -o yaml", "move --dry-run " + member, "undo --dry-run " + member, "purge --yes pv/" + held.pv.Name,
		"release-hold --node n1 --reason off " + member,
	} {
		command := exec.CommandContext(w.t.Context(), program, append(strings.Fields(line),
			"--kubeconfig="+w.cluster.Kubeconfig, "--cache-dir="+w.t.TempDir(), "--namespace="+held.claim.Namespace)...)
		command.Env = process.Environment()
		output, err := command.CombinedOutput()
		if len(output) == 0 {
			w.t.Errorf("%s printed nothing, and ended with %v", line, err)
		}
		all.Write(output)
	}
	wantAll(w.t, string(inOutput), all.String(), []string{held.pv.Name, member})
	return all.String()
}
