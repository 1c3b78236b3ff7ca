package pvc

import (
	"context"
	"regexp"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Failure is the provisioner's last error for a claim. Its message is empty if there has been none.
type Failure struct {
	Message string
	// Retrying is true if the provisioner has begun another try since.
	Retrying bool
}

// LastFailure goes by the claim's Events.
func LastFailure(ctx context.Context, c client.Reader, claim *corev1.PersistentVolumeClaim) (Failure, error) {
	var events corev1.EventList
	err := c.List(ctx, &events, client.InNamespace(claim.Namespace), client.MatchingFields{"involvedObject.uid": string(claim.UID)})
	var message string
	var failed, begun time.Time
	for _, event := range events.Items {
		switch at := event.LastTimestamp.Time; {
		case event.Reason == "ProvisioningFailed" && !at.Before(failed):
			failed, message = at, event.Message
		case event.Reason == "Provisioning" && at.After(begun):
			begun = at
		}
	}
	return Failure{Message: message, Retrying: begun.After(failed)}, err
}

// unfinishedCall matches the errors after which the driver may still be making the volume.
var unfinishedCall = regexp.MustCompile(`code = (DeadlineExceeded|Aborted|Canceled) `)

// Over tells whether the last try has failed, and the driver is no longer at work on it.
func (f Failure) Over() bool {
	return f.Message != "" && !f.Retrying && !unfinishedCall.MatchString(f.Message)
}
