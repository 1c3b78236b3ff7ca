package imported

import (
	"context"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// AsIfMade is c, reading as if the imports that do not exist yet were ready. With it, a restore is checked and shown
// before anything is created.
func (all Imports) AsIfMade(c client.WithWatch) client.WithWatch { return asIfMade{c, all} }

type asIfMade struct {
	client.WithWatch
	imports Imports
}

func (a asIfMade) Get(ctx context.Context, key client.ObjectKey, into client.Object, options ...client.GetOption) error {
	if content, is := into.(*snapshotv1.VolumeSnapshotContent); is {
		for _, i := range a.imports {
			if i.Content.UID == "" && i.Content.Name == key.Name {
				i.Content.DeepCopyInto(content)
				content.Status = &snapshotv1.VolumeSnapshotContentStatus{SnapshotHandle: &i.ID}
				return nil
			}
		}
	}
	return a.WithWatch.Get(ctx, key, into, options...)
}

func (a asIfMade) List(ctx context.Context, into client.ObjectList, options ...client.ListOption) error {
	err := a.WithWatch.List(ctx, into, options...)
	if list, is := into.(*snapshotv1.VolumeSnapshotList); is {
		for _, i := range a.imports {
			if i.Content.UID == "" {
				ready := i.Snapshot.DeepCopy()
				ready.Status = &snapshotv1.VolumeSnapshotStatus{BoundVolumeSnapshotContentName: &i.Content.Name, ReadyToUse: new(true)}
				list.Items = append(list.Items, *ready)
			}
		}
	}
	return err
}
