//go:build api && full

package formats

import (
	"reflect"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/ledger"
	"github.com/csi-ordinal/csi-ordinal/internal/model/retention"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
	"github.com/csi-ordinal/csi-ordinal/sanity/internal/installed"
)

const everyField = "every-field"

// filled has every field set. A string is its field's name, unless its type allows only some values.
func filled[T any]() (value T) {
	fill(reflect.ValueOf(&value).Elem(), "")
	return value
}

func fill(v reflect.Value, name string) {
	moment := time.Date(2100, 1, 2, 3, 4, 5, 6000, time.UTC)
	for _, fixed := range []any{
		metav1.NewTime(moment), metav1.NewMicroTime(moment), metav1.ConditionTrue, corev1.PersistentVolumeReclaimDelete,
		v1alpha1.Duration("1h30m"), v1alpha1.StepPutBack, v1alpha1.LeftBehind, v1alpha1.ByCopy,
		v1alpha1.RolloutPaused, v1alpha1.ByGrowth, v1alpha1.MemberRunning,
	} {
		if reflect.TypeOf(fixed) == v.Type() {
			v.Set(reflect.ValueOf(fixed))
			return
		}
	}
	switch v.Kind() {
	case reflect.String:
		v.SetString(name)
	case reflect.Bool:
		v.SetBool(true)
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem(), name)
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(v.Index(0), name)
	case reflect.Map:
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(reflect.ValueOf("key"), reflect.ValueOf(name).Convert(v.Type().Elem()))
	case reflect.Struct:
		for i := range v.NumField() {
			fill(v.Field(i), v.Type().Field(i).Name)
		}
	default:
		v.SetInt(int64(len(name)))
	}
}

func storeEveryField(t *testing.T, l *ledger.Ledger) (*v1alpha1.VolumeRecord, *v1alpha1.VolumeHold) {
	record := rig.Must(l.EditRecord(t.Context(), everyField, func(record *v1alpha1.VolumeRecord) error {
		cluster := record.Spec.Cluster
		record.Spec, record.Status = filled[v1alpha1.RecordSpec](), filled[v1alpha1.RecordStatus]()
		record.Spec.Cluster = cluster
		return nil
	}))(t)
	key := ledger.HoldKey{Volume: volumes.Volume{Driver: everyField, ID: everyField}, Kind: v1alpha1.MountHold}
	rig.Must(l.Take(t.Context(), key, everyField, filled[v1alpha1.Admission]()))(t)
	rig.OK(t, l.NoteAttachment(t.Context(), rig.Must(l.Hold(t.Context(), key))(t), everyField))
	return record, rig.Must(l.Hold(t.Context(), key))(t)
}

// createEveryField returns one object of each kind, as it was last written.
func createEveryField(t *testing.T, cluster *installed.Cluster) []client.Object {
	record, hold := storeEveryField(t, cluster.Ledger)
	swap := &v1alpha1.VolumeSwap{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: everyField}, Spec: v1alpha1.SwapSpec{
		StatefulSet: "db", Ordinals: []int32{0, 1}, From: v1alpha1.SwapSource{Empty: true}, To: &v1alpha1.Destination{Zone: "a"},
		Replaces: map[string]types.UID{"data-db-0": "a", "data-db-1": "b"}, Stop: v1alpha1.Delete, KeepFor: "1h30m", Deadline: "5m",
	}}
	pv, note := rig.PV(everyField, everyField, everyField, nil, corev1.ReadWriteOnce), filled[retention.Note]()
	note.Write(pv)
	cluster.Create(t, swap, pv)
	swap.Status = filled[v1alpha1.SwapStatus]()
	rig.OK(t, cluster.API.Status().Update(t.Context(), swap))
	return []client.Object{record, hold, swap, pv, createRollout(t, cluster)}
}

// createRollout also has the fields of a swap's spec that go with a workload, which those of a set rule out.
func createRollout(t *testing.T, cluster *installed.Cluster) *v1alpha1.VolumeRollout {
	rollout := &v1alpha1.VolumeRollout{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: everyField}, Spec: v1alpha1.RolloutSpec{
		Swap: v1alpha1.SwapSpec{
			Workload: &v1alpha1.Workload{Kind: v1alpha1.DeploymentWorkload, Name: "web"},
			From:     v1alpha1.CustomSource{Current: true, Sizes: map[string]v1alpha1.Size{"files": "2Gi"}}.Source(),
			Replaces: map[string]types.UID{"files": "a"},
		},
		Leave: &v1alpha1.Destination{Zone: "a"}, Order: []string{"deploy/web"}, Paused: true, Cancelled: true,
		Batch: &v1alpha1.Batch{Name: "batch", Parallel: 2, Position: 1, Owner: "owner"},
	}}
	cluster.Create(t, rollout)
	rollout.Status = filled[v1alpha1.RolloutStatus]()
	rig.OK(t, cluster.API.Status().Update(t.Context(), rollout))
	return rollout
}
