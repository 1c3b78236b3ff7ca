//go:build api

package api

import (
	"net/http"
	"strings"
	"sync"
	"testing"

	"google.golang.org/grpc/codes"
	corev1 "k8s.io/api/core/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/controller"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

// taintBriefly adds the out-of-service taint, and removes it with the next request.
func (s *scene) taintBriefly(node *corev1.Node) {
	s.t.Helper()
	s.taint(node)
	node.Spec.Taints = nil
	rig.OK(s.t, s.api.Update(s.t.Context(), node))
}

func TestShortTaintEndsOnlyTheHoldsFromBeforeIt(t *testing.T) {
	// Each starts a controller that cannot act on a taint until letAct is called.
	for name, start := range map[string]func(*scene) (letAct func()){
		"the watch of Nodes lags": (*scene).controllerWithLateNodes,
		"no replica leads":        (*scene).standbyController,
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, shared)
			dead, a := s.node("a")
			_, b := s.node("b")
			s.setReady(dead, corev1.ConditionUnknown)
			rig.OK(t, a.Publish("old", "/old"))
			rig.OK(t, a.Publish("again", "/again"))
			rig.OK(t, b.Publish("elsewhere", "/elsewhere"))
			letAct := start(s)

			s.taintBriefly(dead)
			rig.OK(t, a.Publish("again", "/again"))
			rig.OK(t, a.Publish("new", "/new"))
			letAct()
			s.awaitEnd(v1alpha1.MountHold, "old")
			s.catchUp()
			rig.Fails(t, b.Publish("again", "/again"), codes.FailedPrecondition, dead.Name)
			rig.Fails(t, b.Publish("new", "/new"), codes.FailedPrecondition, dead.Name)
			rig.Fails(t, a.Publish("elsewhere", "/elsewhere"), codes.FailedPrecondition, s.name("b"))
		})
	}
}

func TestShortTaintCountsThoughTheNodeIsReadyOrDeleted(t *testing.T) {
	s := newScene(t, shared)
	ready, a := s.node("a")
	deleted, b := s.node("b")
	s.setReady(ready, corev1.ConditionTrue)
	rig.OK(t, a.Publish("on-ready", "/target"))
	rig.OK(t, b.Publish("on-deleted", "/target"))
	letAct := s.controllerWithLateNodes()
	s.taintBriefly(ready)
	s.taint(deleted)
	s.remove(deleted)
	letAct()
	s.awaitEnd(v1alpha1.MountHold, "on-ready")
	s.awaitEnd(v1alpha1.MountHold, "on-deleted")
}

// controllerWithLateNodes starts a controller whose watch of Nodes delivers nothing more until release is called.
func (s *scene) controllerWithLateNodes() (release func()) {
	s.t.Helper()
	var paused sync.RWMutex
	account := rig.Must(s.cluster.Account("csi-ordinal", controller.Name))(s.t)
	gate := rig.Must(account.Through(func(reply http.ResponseWriter, request *http.Request, api http.Handler) {
		if strings.HasSuffix(request.URL.Path, "/nodes") {
			reply = pausable{reply, &paused}
		}
		api.ServeHTTP(reply, request)
	}))(s.t)
	s.t.Cleanup(gate.Close)
	running := rig.Run(s.t, &controller.Options{}, "--kubeconfig="+gate.Kubeconfig, "--node-gone-wait=100h")
	running.Await(func() error { _, err := running.Get("/readyz"); return err })
	s.catchUp()
	paused.Lock()
	release = sync.OnceFunc(paused.Unlock)
	s.t.Cleanup(release)
	return release
}

type pausable struct {
	http.ResponseWriter
	paused *sync.RWMutex
}

func (p pausable) Write(data []byte) (int, error) {
	p.paused.RLock()
	defer p.paused.RUnlock()
	return p.ResponseWriter.Write(data)
}

func (p pausable) Unwrap() http.ResponseWriter { return p.ResponseWriter }

// standbyController starts a controller that does not get the Lease until promote is called.
func (s *scene) standbyController() (promote func()) {
	s.t.Helper()
	lease := func(args ...string) {
		rig.Must(s.cluster.Kubectl(append(args, "lease", controller.Name, "--namespace=csi-ordinal")...))(s.t)
	}
	lease("delete", "--ignore-not-found")
	rig.OK(s.t, s.cluster.Apply(`
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {name: ordinal-controller, namespace: csi-ordinal}
spec: {holderIdentity: dead, leaseDurationSeconds: 360000}`))
	s.controller("--leader-election", "--leader-election-retry-period=50ms")
	return func() { lease("delete") }
}
