package stage

import (
	"bytes"
	"context"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
)

// Write is a request by which the controller changes something, Events and dry runs aside.
type Write struct {
	Method, Resource, Name, Subresource string
	// Body is JSON for a patch and for a custom resource.
	Body []byte
}

func (w Write) String() string {
	return strings.TrimSpace(strings.Join([]string{w.Method, w.Resource, w.Name, w.Subresource}, " "))
}

var decoder = serializer.NewCodecFactory(lookup.NewScheme()).UniversalDeserializer()

func (c *Cluster) serve(reply http.ResponseWriter, r *http.Request, api http.Handler) {
	if r.Method == http.MethodGet || r.URL.Query().Has("dryRun") {
		api.ServeHTTP(reply, r)
		return
	}
	body, err := io.ReadAll(r.Body)
	if err != nil {
		http.Error(reply, err.Error(), http.StatusBadRequest)
		return
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	s, write, err := c.attribute(r, body)
	if s == nil && err == nil {
		api.ServeHTTP(reply, r)
		return
	}
	answer := httptest.NewRecorder()
	send := func() bool {
		api.ServeHTTP(answer, r)
		return answer.Code < http.StatusMultipleChoices
	}
	if err != nil || !s.judge(write, send) {
		http.Error(reply, "the gate is shut", http.StatusServiceUnavailable)
		return
	}
	maps.Copy(reply.Header(), answer.Header())
	reply.WriteHeader(answer.Code)
	_, _ = answer.Body.WriteTo(reply) // the controller may have been killed
}

// attribute finds the scene that r changes, if any.
func (c *Cluster) attribute(r *http.Request, body []byte) (_ *Scene, _ Write, err error) {
	path := strings.Split(r.URL.Path, "/")
	path = append(path[slices.IndexFunc(path, func(part string) bool { return strings.HasPrefix(part, "v1") })+1:], "", "")
	var world string
	if path[0] == "namespaces" {
		world, path = path[1], append(path[2:], "")
	}
	write := Write{Method: r.Method, Resource: path[0], Name: path[1], Subresource: path[2], Body: body}
	sent, _, _ := decoder.Decode(body, nil, nil) // a patch is no object
	if object, ok := sent.(client.Object); ok && write.Name == "" {
		write.Name = object.GetName()
	}
	created, _ := sent.(*corev1.PersistentVolume)
	switch record, isRecord := sent.(*v1alpha1.VolumeRecord); {
	case write.Resource == "events":
		world = ""
	case created != nil && created.Spec.CSI != nil:
		world = created.Spec.CSI.Driver
	case write.Resource == "persistentvolumes":
		world, err = c.driverOf(r.Context(), write.Name)
	case isRecord && c.records:
		world = record.Spec.Driver
	case write.Resource == "volumerecords" && c.records && byPopulator(write):
		stored := &v1alpha1.VolumeRecord{}
		err = client.IgnoreNotFound(c.API.Get(r.Context(), client.ObjectKey{Name: write.Name}, stored))
		world = stored.Spec.Driver
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.scenes[strings.TrimSuffix(world, ".example")], write, err
}

// byPopulator is true of a change to a request of the populator's, and of the one that gives a volume's record its decision.
func byPopulator(w Write) bool {
	return strings.HasPrefix(w.Name, "populate-") || bytes.Contains(w.Body, []byte(v1alpha1.PopulatesLabel))
}

func (c *Cluster) driverOf(ctx context.Context, name string) (string, error) {
	c.mu.Lock()
	driver, known := c.drivers[name]
	c.mu.Unlock()
	if known {
		return driver, nil
	}
	pv := &corev1.PersistentVolume{}
	if err := c.API.Get(ctx, client.ObjectKey{Name: name}, pv); err != nil || pv.Spec.CSI == nil {
		return "", client.IgnoreNotFound(err)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.drivers[name] = pv.Spec.CSI.Driver
	return pv.Spec.CSI.Driver, nil
}
