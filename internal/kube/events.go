package kube

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/record"
)

// Recorder writes Events in the background, folding repeats together, until ctx ends.
func (c *Client) Recorder(ctx context.Context, source corev1.EventSource) record.EventRecorder {
	broadcaster := record.NewBroadcaster(record.WithContext(ctx))
	broadcaster.StartRecordingToSink(eventSink{For[corev1.Event](c)})
	return broadcaster.NewRecorder(c.scheme, source)
}

// eventSink returns the API's errors as they are, since the broadcaster retries by their type.
type eventSink struct {
	events *Resource[corev1.Event, *corev1.Event]
}

func (s eventSink) Create(event *corev1.Event) (*corev1.Event, error) {
	return sendEvent(s.events.request("POST", event.Namespace).Body(event))
}

func (s eventSink) Update(event *corev1.Event) (*corev1.Event, error) {
	return sendEvent(s.events.request("PUT", event.Namespace).Name(event.Name).Body(event))
}

func (s eventSink) Patch(event *corev1.Event, patch []byte) (*corev1.Event, error) {
	return sendEvent(s.events.client.Patch(types.StrategicMergePatchType).Namespace(event.Namespace).Resource("events").Name(event.Name).Body(patch))
}

func sendEvent(request *rest.Request) (*corev1.Event, error) {
	stored := &corev1.Event{}
	return stored, request.Timeout(10 * time.Second).Do(context.Background()).Into(stored)
}
