package browsing

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
)

const (
	// DefaultLease is how long a browse outlives its plugin.
	DefaultLease = time.Minute
	longestLease = 10 * time.Minute
	// mostVolumes is as many as a claim's name can number.
	mostVolumes = 100
)

// UnknownImage stands in the pod of a user who may not read which tools image is installed. The controller replaces it.
const UnknownImage = "tools.invalid/csi-ordinal-tools:installed"

// Request is the value of [v1alpha1.BrowseRequestAnnotation]. Anybody who may create a pod can write one.
type Request struct {
	Volumes []Volume `json:"volumes"`
	// Home is where the member runs. The pod goes elsewhere only if it has to.
	Home Home `json:"home,omitzero"`
	// LeaseSeconds is how long the browse lasts after its last renewal.
	LeaseSeconds int32 `json:"leaseSeconds,omitempty"`
}

// Volume is the data for one of the member's claims. It names a VolumeSnapshot or a PV.
type Volume struct {
	Claim          string `json:"claim"`
	VolumeSnapshot string `json:"volumeSnapshot,omitempty"`
	PV             string `json:"pv,omitempty"`
	Block          bool   `json:"block,omitempty"`
}

// Mounted is the claim that the pod mounts for one of the request's volumes.
func (r Request) Mounted(pod string, volume int) Claim {
	if r.Volumes[volume].PV != "" {
		return Claim{Pod: pod, Volume: volume, Role: Loan}
	}
	return Claim{Pod: pod, Volume: volume, Role: Copy}
}

// Borrows tells whether the request is for kept volumes.
func (r Request) Borrows() bool { return len(r.Volumes) > 0 && r.Volumes[0].PV != "" }

// Lease is bounded, so that no request keeps its volumes for long after its plugin has gone.
func (r Request) Lease() time.Duration {
	if r.LeaseSeconds <= 0 {
		return DefaultLease
	}
	return min(time.Duration(r.LeaseSeconds)*time.Second, longestLease)
}

// Write puts the request on pod.
func (r Request) Write(pod *corev1.Pod) {
	text, _ := json.Marshal(r) // every field can be encoded
	metav1.SetMetaDataAnnotation(&pod.ObjectMeta, v1alpha1.BrowseRequestAnnotation, string(text))
	if r.Borrows() {
		metav1.SetMetaDataLabel(&pod.ObjectMeta, v1alpha1.BorrowsLabel, "true")
	}
}

// ReadRequest refuses a field that it does not know, since a newer plugin may depend on that field.
func ReadRequest(pod *corev1.Pod) (Request, error) {
	var r Request
	decoder := json.NewDecoder(bytes.NewBufferString(pod.Annotations[v1alpha1.BrowseRequestAnnotation]))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&r); err != nil {
		return Request{}, fmt.Errorf("the controller cannot read the request (%.200s); use a plugin of the controller's version", err.Error())
	}
	return r, r.Check()
}

// Check refuses a request with a name that no object can have.
func (r Request) Check() error {
	if len(r.Volumes) == 0 || len(r.Volumes) > mostVolumes {
		return fmt.Errorf("a browse takes 1 to %d volumes", mostVolumes)
	}
	for i, v := range r.Volumes {
		if (v.VolumeSnapshot == "") == (v.PV == "") || (v.PV == "") != (r.Volumes[0].PV == "") {
			return errors.New("a browse takes either a VolumeSnapshot for each claim, or a PV for each claim")
		}
		for _, name := range []string{v.Claim, v.VolumeSnapshot + v.PV} {
			if len(validation.IsDNS1123Subdomain(name)) > 0 {
				return fmt.Errorf("no claim, VolumeSnapshot or PV can have the name %.253q", name)
			}
		}
		if v.PV != "" && slices.ContainsFunc(r.Volumes[:i], func(earlier Volume) bool { return earlier.PV == v.PV }) {
			return fmt.Errorf("PV %q is named for more than one claim", v.PV)
		}
	}
	return nil
}

// Status is the value of [v1alpha1.BrowseStatusAnnotation].
type Status struct {
	// Node is the one for which the temporary volumes are made.
	Node string `json:"node,omitempty"`
	// Separate lists the volumes whose class is known to make separate storage.
	Separate []int `json:"separate,omitempty"`
	// Waiting says why the pod still has its gate.
	Waiting string `json:"waiting,omitempty"`
	// Refusal is final.
	Refusal string `json:"refusal,omitempty"`
}

// ReadStatus tells whether the controller has answered.
func ReadStatus(pod *corev1.Pod) (status Status, answered bool) {
	if json.Unmarshal([]byte(pod.Annotations[v1alpha1.BrowseStatusAnnotation]), &status) != nil {
		return Status{}, false
	}
	return status, true
}

// Write puts the status on pod.
func (s Status) Write(pod *corev1.Pod) {
	text, _ := json.Marshal(s) // every field can be encoded
	metav1.SetMetaDataAnnotation(&pod.ObjectMeta, v1alpha1.BrowseStatusAnnotation, string(text))
}

// Needs tells whether a browse whose pod exists still has a use for claim.
func (s Status) Needs(claim Claim) bool {
	return s.Refusal == "" && (claim.Role != Probe || !slices.Contains(s.Separate, claim.Volume))
}

// Gated tells whether pod is waiting for its volumes.
func Gated(pod *corev1.Pod) bool {
	return slices.Contains(pod.Spec.SchedulingGates, corev1.PodSchedulingGate{Name: v1alpha1.BrowseGate})
}
