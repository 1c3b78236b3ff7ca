package selftest

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/gate"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
)

const needsSeparate = "it is safe only on volumes that are known to be separate"

const (
	// lookScript prints no file's name, since the files may be somebody else's. A new file system has some entries of its own.
	lookScript = `if [ /0 -ef /1 ]; then echo same; exit; fi
for volume in /0 /1; do
  ls -A $volume >/dev/null
  if ls -A $volume | grep -qvxF -e lost+found -e .snapshot -e .zfs; then echo files; exit; fi
done
echo empty`
	writeScript = `echo "$RUN" >"/0/$RUN"
sync "/0/$RUN" /0
if [ -e "/1/$RUN" ]; then rm "/0/$RUN"; echo same; else echo separate; fi`
)

func fixedFolder(class *storagev1.StorageClass) string {
	return fmt.Sprintf("the parameter %s may give every PVC the same folder, which may have live data, so nothing was created",
		volumes.FixedFolder(class))
}

// A written volume is one with the run's file in it.
type written struct {
	claim *corev1.PersistentVolumeClaim
	pv    *corev1.PersistentVolume
	// node is where the file was written.
	node string
}

// trySeparate answers no only for what a pod has seen.
func (r *run) trySeparate(ctx context.Context) (answer, error) {
	first, second := r.newClaim(r.name+"-first", r.nodes.all), r.newClaim(r.name+"-second", r.nodes.all)
	look := readOnly(r.newPod("look", lookScript, r.nodes.all, first, second))
	for _, claim := range []*corev1.PersistentVolumeClaim{first, second} {
		if err := r.create(ctx, "PVC", claim); err != nil {
			return answer{}, err
		}
	}
	if err := r.create(ctx, "pod", look); err != nil {
		return answer{}, err
	}
	var pvs []*corev1.PersistentVolume
	for _, claim := range []*corev1.PersistentVolumeClaim{first, second} {
		pv, err := r.awaitBound(ctx, claim, look)
		if err != nil {
			return answer{}, inconclusive(err)
		}
		pvs = append(pvs, pv)
	}
	if err := r.judgeLook(ctx, look, pvs); err != nil {
		return answer{}, err
	}
	write := r.newPod("write", writeScript, only(r.nodes.all, look.Spec.NodeName), first, second)
	if err := r.create(ctx, "pod", write); err != nil {
		return answer{}, err
	}
	switch said, err := r.awaitOutput(ctx, write); {
	case err != nil:
		return answer{}, inconclusive(err)
	case said == "same":
		return answer{}, r.note(ctx, gate.FoundShared, deny("a file that was written to one volume appeared in the other"))
	case said != "separate":
		return answer{}, fmt.Errorf("pod %s printed %.200q", write.Name, said)
	}
	r.first = written{claim: first, pv: pvs[0], node: write.Spec.NodeName}
	return answer{detail: "both were empty, and a file in one did not appear in the other"}, nil
}

// judgeLook returns nil if the volumes may be written to.
func (r *run) judgeLook(ctx context.Context, look *corev1.Pod, pvs []*corev1.PersistentVolume) error {
	switch said, err := r.awaitOutput(ctx, look); {
	case err != nil:
		return inconclusive(err)
	case said == "same":
		return r.note(ctx, gate.FoundShared, deny("two new volumes are one folder; nothing was written to it"))
	case said == "files":
		return r.note(ctx, gate.FoundDoubtful, errors.New("a new volume has files, perhaps somebody else's; nothing was written"))
	case said != "empty":
		return fmt.Errorf("pod %s printed %.200q", look.Name, said)
	}
	all, err := r.allPVs(ctx)
	if err != nil {
		return err
	}
	for _, pv := range pvs {
		if refusal := gate.Decide(gate.Scratch{PV: pv, Profile: r.profile, All: all}); refusal != nil {
			return r.note(ctx, gate.FoundDoubtful, fmt.Errorf("nothing was written to the new PV %s, since %s", pv.Name, refusal.Message))
		}
	}
	return r.note(ctx, gate.FoundEmpty, nil)
}

// note stores a finding where a later clean-up reads it, and returns outcome.
// Ctrl-C must not lose one, or a volume with files would count as unseen.
func (r *run) note(ctx context.Context, found gate.Finding, outcome error) error {
	before := r.copy.DeepCopy()
	metav1.SetMetaDataAnnotation(&r.copy.ObjectMeta, v1alpha1.SelftestFoundAnnotation, string(found))
	err := r.await(context.WithoutCancel(ctx), func(ctx context.Context) error {
		return r.API.Patch(ctx, r.copy.DeepCopy(), client.MergeFrom(before))
	})
	if err != nil {
		return fmt.Errorf("annotate StorageClass %s: %w", r.name, err)
	}
	return outcome
}

// checkRemovable keeps the run from making more volumes, if the gate would let none of them go.
func (r *run) checkRemovable(ctx context.Context) error {
	all, err := r.allPVs(ctx)
	if err != nil {
		return err
	}
	scratch := gate.Scratch{PV: r.first.pv, Profile: r.profile}
	for _, pv := range all {
		if pv.Spec.StorageClassName != r.name || pv.UID == scratch.PV.UID {
			scratch.All = append(scratch.All, pv)
		}
	}
	if refusal := gate.Decide(gate.Discard{Scratch: scratch, Class: r.class}); refusal != nil {
		return fmt.Errorf("its volumes could not be deleted afterwards: %s", refusal.Message)
	}
	return nil
}

func (r *run) allPVs(ctx context.Context) ([]*corev1.PersistentVolume, error) {
	var pvs corev1.PersistentVolumeList
	if err := r.API.List(ctx, &pvs); err != nil {
		return nil, fmt.Errorf("list PVs: %w", err)
	}
	return lookup.Pointers(pvs.Items), nil
}
