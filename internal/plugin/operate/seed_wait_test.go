package operate

import (
	"context"
	"errors"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/pvc"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/session"
)

// unsteadyAPI fails its first read of the claim wal. Every claim that it returns is barred.
type unsteadyAPI struct {
	client.WithWatch
	failure error
}

func (u *unsteadyAPI) Get(_ context.Context, key client.ObjectKey, into client.Object, _ ...client.GetOption) (err error) {
	if claim, is := into.(*corev1.PersistentVolumeClaim); is {
		pvc.Bar(claim, "swap")
	}
	if key.Name == "wal" {
		err, u.failure = u.failure, nil
	}
	return err
}

func TestWaitForSeedsOutlastsAFailedReadButNotARefusal(t *testing.T) {
	sw := &v1alpha1.VolumeSwap{Spec: v1alpha1.SwapSpec{Seeds: []string{"data", "wal"}}}
	sw.Name = "restore"
	await := func(failure error) error {
		s := Session{&session.Session{API: &unsteadyAPI{failure: failure}}}
		return s.awaitSeedsBarred(t.Context(), sw)
	}
	if err := await(apierrors.NewServiceUnavailable("restarting")); err != nil {
		t.Errorf("after an outage: %v", err)
	}
	err := await(apierrors.NewForbidden(corev1.Resource("persistentvolumeclaims"), "wal", errors.New("no right")))
	if !apierrors.IsForbidden(err) || !strings.Contains(err.Error(), "do not start a pod on claim wal") {
		t.Errorf("after a refusal: %v", err)
	}
}
