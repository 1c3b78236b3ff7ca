package fakenode

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/ledger"
)

// use is one pod's need for a volume on its node.
type use struct {
	pod    types.UID
	node   string
	volume disk
}

func (u use) hold() ledger.HoldKey {
	key := ledger.HoldKey{Kind: v1alpha1.MountHold}
	key.Driver, key.ID = u.volume.Driver, u.volume.ID
	return key
}

func (u use) attachment() *storagev1.VolumeAttachment {
	return &storagev1.VolumeAttachment{ObjectMeta: metav1.ObjectMeta{
		Name:       fmt.Sprintf("csi-%x", sha256.Sum256([]byte(u.volume.ID+u.volume.Driver+u.node))),
		Finalizers: []string{"external-attacher/" + strings.ReplaceAll(u.volume.Driver, ".", "-")},
	}}
}

// attachments has the uses for which a hold or a VolumeAttachment may exist.
type attachments struct {
	// mu is held across API calls, so that a detach never overtakes the next pod's attach.
	mu   sync.Mutex
	uses []use
}

// attach gives pv its VolumeAttachment and its hold on pod's node, where the driver has those.
func (w *World) attach(ctx context.Context, pod *corev1.Pod, pv *corev1.PersistentVolume) error {
	if pv.Spec.CSI == nil || slices.Contains(pv.Spec.AccessModes, corev1.ReadWriteMany) {
		return nil
	}
	if !w.quirks.Attaches && !w.quirks.Holds {
		return nil
	}
	u := use{pod: pod.UID, node: pod.Spec.NodeName, volume: diskOf(pv)}
	w.attached.mu.Lock()
	defer w.attached.mu.Unlock()
	if slices.ContainsFunc(w.attached.uses, func(other use) bool { return other.volume == u.volume && other.node != u.node }) {
		return fmt.Errorf("volume %q is still on another node", pv.Name)
	}
	if !slices.Contains(w.attached.uses, u) {
		w.attached.uses = append(w.attached.uses, u)
	}
	if w.quirks.Attaches {
		if err := w.createAttachment(ctx, u, pv.Name); err != nil {
			return err
		}
	}
	if !w.quirks.Holds {
		return nil
	}
	_, err := w.cluster.ledger.Take(ctx, u.hold(), u.node, v1alpha1.Admission{
		Path:  fmt.Sprintf("/var/lib/kubelet/pods/%s/volumes/kubernetes.io~csi/%s/mount", pod.UID, pv.Name),
		Token: string(pod.UID), Time: metav1.Now(),
	})
	return err
}

func (w *World) createAttachment(ctx context.Context, u use, pv string) error {
	attachment := u.attachment()
	attachment.Spec = storagev1.VolumeAttachmentSpec{
		Attacher: w.Driver, NodeName: u.node, Source: storagev1.VolumeAttachmentSource{PersistentVolumeName: &pv},
	}
	if err := w.API.Create(ctx, attachment); client.IgnoreAlreadyExists(err) != nil {
		return err
	}
	attached := client.RawPatch(types.MergePatchType, []byte(`{"status": {"attached": true}}`))
	return w.API.Status().Patch(ctx, attachment, attached)
}

// detachSoon takes the volumes of a pod that has ended off its node. Like kubelet, it does not make the pod wait.
func (w *World) detachSoon(pod types.UID) {
	if !w.quirks.Attaches && !w.quirks.Holds {
		return
	}
	go func() {
		_ = wait.PollUntilContextCancel(w.t.Context(), tick, false, func(ctx context.Context) (bool, error) {
			return w.detach(ctx, pod) == nil, nil
		})
	}()
}

func (w *World) detach(ctx context.Context, pod types.UID) error {
	if w.holds(Unstaging) {
		return errLater
	}
	w.attached.mu.Lock()
	defer w.attached.mu.Unlock()
	own := slices.DeleteFunc(slices.Clone(w.attached.uses), func(u use) bool { return u.pod != pod })
	if w.quirks.Holds {
		for _, u := range own {
			if _, err := w.cluster.ledger.Release(ctx, u.hold(), nil, string(pod)); err != nil {
				return err
			}
		}
	}
	if w.quirks.Attaches {
		if w.holds(Detaching) {
			return errLater
		}
		for _, u := range own {
			if slices.ContainsFunc(w.attached.uses, func(other use) bool { return other.volume == u.volume && other != u }) {
				continue
			}
			if err := w.cluster.remove(ctx, u.attachment()); err != nil {
				return err
			}
		}
	}
	w.attached.uses = slices.DeleteFunc(w.attached.uses, func(u use) bool { return u.pod == pod })
	return nil
}
