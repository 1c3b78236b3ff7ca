//go:build api

package api

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/controller"
	"github.com/csi-ordinal/csi-ordinal/internal/kube"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/ledger"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/testcluster"
	"github.com/csi-ordinal/csi-ordinal/sanity/internal/installed"
)

const (
	nodeRole       = installed.NodeAccount
	controllerRole = installed.ControllerAccount
)

// shared has the product installed and no snapshot CRDs. Nothing runs in it but what a test starts.
// Tests that start a controller take turns, since it acts on the whole cluster.
var shared *testcluster.Cluster

func TestMain(m *testing.M) {
	var err error
	if shared, err = testcluster.Start(testcluster.Options{}); err == nil {
		err = install(shared)
	}
	code := 1
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
	} else {
		code = m.Run()
	}
	if shared != nil {
		shared.Stop()
	}
	os.Exit(code)
}

func install(cluster *testcluster.Cluster) error { return installed.Apply(cluster, "../../deploy") }

// scene is one test's namespace and driver name.
type scene struct {
	t         *testing.T
	cluster   *testcluster.Cluster
	api       client.Client
	ledger    *ledger.Ledger
	namespace string
	driver    string
}

var scenes atomic.Int32

func newScene(t *testing.T, cluster *testcluster.Cluster) *scene {
	t.Helper()
	name := fmt.Sprint("scene-", scenes.Add(1))
	s := &scene{
		t: t, cluster: cluster, namespace: name, driver: name + ".example",
		api:    rig.Must(client.New(cluster.Config, client.Options{Scheme: lookup.NewScheme()}))(t),
		ledger: ledger.InCluster(rig.Must(kube.NewClient(cluster.Config))(t)),
	}
	s.create(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}})
	return s
}

func ownCluster(t *testing.T, options testcluster.Options) *testcluster.Cluster {
	t.Helper()
	cluster := rig.Must(testcluster.Start(options))(t)
	t.Cleanup(cluster.Stop)
	return cluster
}

// name makes a cluster-scoped name this scene's own.
func (s *scene) name(of string) string { return s.namespace + "-" + of }

func (s *scene) create(objects ...client.Object) {
	s.t.Helper()
	for _, object := range objects {
		object.SetUID("")
		rig.OK(s.t, s.api.Create(s.t.Context(), object))
	}
}

// remove deletes objects at once, as the controllers that own their finalizers would.
func (s *scene) remove(objects ...client.Object) {
	s.t.Helper()
	for _, object := range objects {
		s.change(object, func() { object.SetFinalizers(nil) })
		rig.OK(s.t, s.api.Delete(s.t.Context(), object))
	}
}

func (s *scene) change(object client.Object, edit func()) {
	s.t.Helper()
	rig.OK(s.t, s.api.Get(s.t.Context(), client.ObjectKeyFromObject(object), object))
	edit()
	rig.OK(s.t, s.api.Update(s.t.Context(), object))
}

func (s *scene) changeStatus(object client.Object, edit func()) {
	s.t.Helper()
	rig.OK(s.t, s.api.Get(s.t.Context(), client.ObjectKeyFromObject(object), object))
	edit()
	rig.OK(s.t, s.api.Status().Update(s.t.Context(), object))
}

// bind creates pv and claim, bound to each other.
func (s *scene) bind(claim *corev1.PersistentVolumeClaim, pv *corev1.PersistentVolume) {
	s.t.Helper()
	if claim.ResourceVersion == "" {
		s.create(claim)
	}
	pv.Spec.ClaimRef = rig.PV("", "", "", claim).Spec.ClaimRef
	s.create(pv)
	s.change(claim, func() { claim.Spec.VolumeName = pv.Name })
	s.changeStatus(pv, func() { pv.Status.Phase = corev1.VolumeBound })
}

// volume makes a bound ReadWriteOnce claim whose PV and volume ID both have the returned name.
func (s *scene) volume(name string) (string, *corev1.PersistentVolumeClaim) {
	s.t.Helper()
	claim := rig.Claim(s.namespace, name)
	s.bind(claim, rig.PV(s.name(name), s.driver, s.name(name), nil, corev1.ReadWriteOnce))
	return s.name(name), claim
}

// node makes a Node, and starts the proxy that a pod there would have.
func (s *scene) node(name string, args ...string) (*corev1.Node, *rig.Proxy) {
	s.t.Helper()
	node, registered := rig.NodeIn(s.name(name), name, s.driver)
	s.create(node, registered)
	account := rig.Must(s.cluster.AccountOnNode("default", nodeRole, node.Name))(s.t)
	return node, rig.StartProxy(s.t, rig.StartDriver(s.t, s.driver), append(args, "--kubeconfig="+account.Kubeconfig, "--node-name="+node.Name)...)
}

func (s *scene) provisioner(args ...string) *rig.Proxy {
	s.t.Helper()
	account := rig.Must(s.cluster.Account("default", controllerRole))(s.t)
	return rig.StartProxy(s.t, rig.StartDriver(s.t, s.driver), append(args, "--kubeconfig="+account.Kubeconfig)...)
}

func (s *scene) controller(args ...string) *rig.Running {
	s.t.Helper()
	account := rig.Must(s.cluster.Account("csi-ordinal", controller.Name))(s.t)
	running := rig.Run(s.t, &controller.Options{}, append(args, "--kubeconfig="+account.Kubeconfig)...)
	running.Await(func() error { _, err := running.Get("/readyz"); return err })
	return running
}

// awaitEvent waits for an Event on object with this reason and each of these texts.
func (s *scene) awaitEvent(object client.Object, reason string, texts ...string) {
	s.t.Helper()
	rig.Eventually(s.t, func() error {
		messages := s.events(object, reason)
		for _, message := range messages {
			if containsAll(message, texts) {
				return nil
			}
		}
		return fmt.Errorf("%s has no %s Event with %q, but %q", object.GetName(), reason, texts, messages)
	})
}

func (s *scene) events(object client.Object, reason string) []string {
	var events corev1.EventList
	rig.OK(s.t, s.api.List(s.t.Context(), &events, client.InNamespace(object.GetNamespace()), client.MatchingFields{"involvedObject.name": object.GetName(), "reason": reason}))
	var messages []string
	for _, event := range events.Items {
		messages = append(messages, event.Message)
	}
	return messages
}

func containsAll(text string, parts []string) bool {
	for _, part := range parts {
		if !strings.Contains(text, part) {
			return false
		}
	}
	return true
}

// awaitRecord waits until the record's summary is want.
func (s *scene) awaitRecord(name, want string) {
	s.t.Helper()
	rig.Eventually(s.t, func() error {
		got := "none"
		if record, err := s.ledger.Record(s.t.Context(), name); err == nil {
			got = summary(record)
		} else if !errors.Is(err, ledger.ErrNotFound) {
			return err
		}
		return rig.Is("record "+name, got, want)
	})
}

// summary is a record's state, member, zone and timeline.
func summary(record *v1alpha1.VolumeRecord) string {
	words := []string{string(record.Status.State)}
	if record.Spec.Member != nil {
		words = append(words, record.Spec.Member.Name)
	}
	if record.Status.Zone != "" {
		words = append(words, "in", record.Status.Zone)
	}
	words[len(words)-1] += ":"
	for _, entry := range record.Status.Timeline {
		if entry.Reason != "Bound" { // it depends on whether the PV or its claim is seen first
			words = append(words, entry.Reason)
		}
	}
	return strings.Join(words, " ")
}
