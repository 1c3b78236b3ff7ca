package stage

import (
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

// Jam is a scene of several sets, with an admission webhook on new claims that can be made to hang.
type Jam struct {
	scene *Scene
	sets  []string
	swaps []*v1alpha1.VolumeSwap

	mu sync.Mutex
	// answer is closed while the webhook answers.
	answer chan struct{}
	// calls counts those that have come since the last Hang, and ended those that the caller has given up on.
	calls, ended int
}

// NewJam has this many sets of one member each. Its webhook listens on loopback, and admits every claim.
func (c *Cluster) NewJam(t testing.TB, sets int) *Jam {
	t.Helper()
	j := &Jam{scene: c.NewScene(t, fakenode.Driver{}, 1), answer: make(chan struct{})}
	close(j.answer)
	for n := range sets {
		j.sets = append(j.sets, fmt.Sprint("db", n))
		j.scene.Create(j.scene.Set(j.sets[n], 1, "data"))
	}
	server := httptest.NewTLSServer(http.HandlerFunc(j.review))
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	rig.OK(t, c.Apply(fmt.Sprintf(`
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: %[1]s}
webhooks:
  - name: claims.jam.example
    clientConfig: {url: %[2]q, caBundle: %[3]q}
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[1]s}}
    rules: [{apiGroups: [""], apiVersions: [v1], resources: [persistentvolumeclaims], operations: [CREATE]}]
    admissionReviewVersions: [v1]
    sideEffects: None
    timeoutSeconds: 30`, j.scene.Namespace, server.URL, base64.StdEncoding.EncodeToString(authority))))
	eventually(t, func() error {
		probe := rig.Claim(j.scene.Namespace, "probe")
		probe.UID = ""
		rig.OK(t, c.API.Create(t.Context(), probe, client.DryRunAll))
		calls, _ := j.counts()
		return rig.Is("the webhook is called", calls > 0, true)
	})
	return j
}

func (j *Jam) review(reply http.ResponseWriter, request *http.Request) {
	var review admissionv1.AdmissionReview
	if err := json.NewDecoder(request.Body).Decode(&review); err != nil || review.Request == nil {
		http.Error(reply, "not an AdmissionReview", http.StatusBadRequest)
		return
	}
	j.mu.Lock()
	j.calls++
	answer := j.answer
	j.mu.Unlock()
	select {
	case <-answer:
		review.Request, review.Response = nil, &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: true}
		_ = json.NewEncoder(reply).Encode(review) // the API server reports a reply that it lacks
	case <-request.Context().Done():
		j.mu.Lock()
		defer j.mu.Unlock()
		j.ended++
	}
}

func (j *Jam) counts() (calls, ended int) {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.calls, j.ended
}

// Hang stops the webhook from answering, and starts a swap of each set. It returns once the webhook has a call.
func (j *Jam) Hang() {
	s := j.scene
	s.t.Helper()
	j.swaps = nil
	for _, set := range j.sets {
		s.AwaitReady(set + "-0")
		claim := &corev1.PersistentVolumeClaim{}
		rig.OK(s.t, s.Get("data-"+set+"-0", claim))
		swap := s.NewSwap(v1alpha1.SwapSource{Empty: true})
		swap.Spec.StatefulSet, swap.Spec.Ordinals = set, []int32{0}
		swap.Spec.Replaces = map[string]types.UID{claim.Name: claim.UID}
		j.swaps = append(j.swaps, swap)
	}
	j.mu.Lock()
	j.answer, j.calls, j.ended = make(chan struct{}), 0, 0
	j.mu.Unlock()
	for _, swap := range j.swaps {
		s.Create(swap)
	}
	eventually(s.t, func() error {
		calls, _ := j.counts()
		return rig.Is("a swap waits for the webhook", calls > 0, true)
	})
}

// Unbroken tells whether every call since Hang is still waiting. The API server gives up on a call after 30 s.
func (j *Jam) Unbroken() bool {
	_, ended := j.counts()
	return ended == 0
}

// Clear lets the webhook answer again, and waits until the swaps have ended, in whichever way.
func (j *Jam) Clear() {
	j.scene.t.Helper()
	j.mu.Lock()
	close(j.answer)
	j.mu.Unlock()
	for _, swap := range j.swaps {
		j.scene.AwaitStep(swap, v1alpha1.StepDone)
	}
}
