// Package kube is a small typed client for the few API groups that the proxy needs.
// client-go's clientset would link every group into a program that runs on every node.
package kube

import (
	"fmt"
	"net/http"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/util/flowcontrol"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
)

// NewScheme knows every type that the proxy reads or writes.
func NewScheme() *runtime.Scheme {
	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(corev1.AddToScheme, appsv1.AddToScheme, storagev1.AddToScheme, snapshotv1.AddToScheme, v1alpha1.AddToScheme)
	utilruntime.Must(builder.AddToScheme(scheme))
	return scheme
}

// Config reads kubeconfig, or the pod's service account if that is empty.
func Config(kubeconfig string) (*rest.Config, error) {
	if kubeconfig == "" {
		return rest.InClusterConfig()
	}
	rules := &clientcmd.ClientConfigLoadingRules{ExplicitPath: kubeconfig}
	loaded, err := rules.Load()
	if err != nil {
		return nil, err
	}
	return clientcmd.NewDefaultClientConfig(*loaded, nil).ClientConfig()
}

// Client reaches one API server.
type Client struct {
	scheme *runtime.Scheme
	groups map[schema.GroupVersion]rest.Interface
}

// NewClient sends nothing yet. All groups share one connection and one rate limit.
func NewClient(config *rest.Config) (*Client, error) {
	transport, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, fmt.Errorf("prepare the API client: %w", err)
	}
	c := &Client{scheme: NewScheme(), groups: map[schema.GroupVersion]rest.Interface{}}
	shared := rest.CopyConfig(config)
	shared.ContentType = runtime.ContentTypeJSON
	shared.NegotiatedSerializer = serializer.NewCodecFactory(c.scheme).WithoutConversion()
	if shared.RateLimiter == nil && shared.QPS > 0 {
		shared.RateLimiter = flowcontrol.NewTokenBucketRateLimiter(shared.QPS, shared.Burst)
	}
	for _, group := range c.scheme.PrioritizedVersionsAllGroups() {
		if c.groups[group], err = groupClient(*shared, group, transport); err != nil {
			return nil, fmt.Errorf("prepare the API client for %s: %w", group, err)
		}
	}
	return c, nil
}

func groupClient(config rest.Config, group schema.GroupVersion, transport *http.Client) (rest.Interface, error) {
	config.GroupVersion, config.APIPath = &group, "/apis"
	if group.Group == "" {
		config.APIPath = "/api"
	}
	return rest.RESTClientForConfigAndClient(&config, transport)
}
