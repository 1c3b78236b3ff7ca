//go:build api

package stories

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/sanity/internal/stage"
)

var (
	cluster *stage.Cluster
	// listeners has each running story's *run, by its namespace.
	listeners sync.Map
)

func TestMain(m *testing.M) {
	if err := withCluster(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func withCluster(m *testing.M) (err error) {
	cluster, err = stage.Start(stage.Options{Deploy: "../../../deploy"})
	if err != nil {
		return err
	}
	defer cluster.Stop()
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	if err := errors.Join(cluster.Apply(collectorPolicy), watch(ctx)); err != nil {
		return err
	}
	m.Run()
	return nil
}

// watch gives each story every change to its pods, claims and PVs.
func watch(ctx context.Context) error {
	watched, err := cache.New(cluster.Config, cache.Options{Scheme: cluster.API.Scheme()})
	if err != nil {
		return err
	}
	for _, kind := range []client.Object{&corev1.Pod{}, &corev1.PersistentVolumeClaim{}, &corev1.PersistentVolume{}} {
		informer, err := watched.GetInformer(ctx, kind)
		if err != nil {
			return err
		}
		_, err = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
			AddFunc:    func(object any) { deliver(object, false) },
			UpdateFunc: func(_, object any) { deliver(object, false) },
			DeleteFunc: func(object any) { deliver(object, true) },
		})
		if err != nil {
			return err
		}
	}
	go func() { _ = watched.Start(ctx) }() // it fails only if it is started twice
	watched.WaitForCacheSync(ctx)
	return nil
}

func deliver(object any, gone bool) {
	var namespace string
	switch object := object.(type) {
	case *corev1.PersistentVolume:
		namespace = strings.TrimSuffix(object.Spec.CSI.Driver, ".example")
	case client.Object:
		namespace = object.GetNamespace()
	}
	listener, _ := listeners.Load(namespace)
	if r, running := listener.(*run); running {
		r.hear(object, gone)
	}
}

func listen(r *run) {
	listeners.Store(r.Namespace, r)
	r.t.Cleanup(func() { listeners.Delete(r.Namespace) })
}
