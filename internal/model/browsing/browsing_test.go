package browsing

import (
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/model/placement"
	"github.com/csi-ordinal/csi-ordinal/internal/model/retention"
)

// wantError wants no error if text is empty.
func wantError(t *testing.T, name string, err error, text string) {
	t.Helper()
	if (err == nil) != (text == "") || (err != nil && !strings.Contains(err.Error(), text)) {
		t.Errorf("%s: the error is %v, want %q", name, err, text)
	}
}

func TestOnlyABrowsesOwnNamesAreTakenForItsClaims(t *testing.T) {
	own := Claim{Pod: PodName(0xbeef), Volume: 12, Role: Copy}
	for name, want := range map[string]Claim{
		own.Name():                        own,
		"ordinal-browse-0000beef-0-kept":  {Pod: own.Pod, Role: Loan},
		"data-" + own.Name():              {},
		own.Name() + "-0":                 {},
		"ordinal-browse-0000beef-0-other": {},
		"ordinal-browse-parked":           {},
	} {
		if got := ParseClaim(name); got != want {
			t.Errorf("ParseClaim(%q) = %+v, want %+v", name, got, want)
		}
	}
}

func TestRequestIsCheckedAndItsLeaseIsBounded(t *testing.T) {
	const kept = `{"claim":"a","pv":"p"}`
	for text, want := range map[string]struct {
		refusal string
		lease   time.Duration
	}{
		`{"volumes":[` + kept + `]}`:                                    {lease: DefaultLease},
		`{"volumes":[` + kept + `],"leaseSeconds":5}`:                   {lease: 5 * time.Second},
		`{"volumes":[` + kept + `],"leaseSeconds":2147483647}`:          {lease: longestLease},
		`{"volumes":[` + kept + `],"writable":true}`:                    {"controller's version", DefaultLease},
		`{"volumes":[` + kept + `,{"claim":"b","pv":"p"}]}`:             {"more than one claim", DefaultLease},
		`{"volumes":[` + kept + `,{"claim":"b","volumeSnapshot":"s"}]}`: {"either", DefaultLease},
		`{"volumes":[{"claim":"a","pv":"p","volumeSnapshot":"s"}]}`:     {"either", DefaultLease},
		`{"volumes":[{"claim":"a","pv":"../p"}]}`:                       {"can have the name", DefaultLease},
		`{}`: {"1 to 100", DefaultLease},
		"":   {"cannot read", DefaultLease},
	} {
		request, err := ReadRequest(&corev1.Pod{ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{v1alpha1.BrowseRequestAnnotation: text}}})
		wantError(t, text, err, want.refusal)
		if got := request.Lease(); got != want.lease {
			t.Errorf("%s: the lease is %s, want %s", text, got, want.lease)
		}
	}
}

func TestOnlyAVolumeThatIsMerelyKeptIsLent(t *testing.T) {
	type pv = corev1.PersistentVolume
	pointAt := func(claim string, phase corev1.PersistentVolumePhase) func(*pv, *retention.Note) {
		return func(v *pv, _ *retention.Note) {
			v.Spec.ClaimRef, v.Status.Phase = &corev1.ObjectReference{Name: claim, UID: "claim"}, phase
		}
	}
	for name, c := range map[string]struct {
		change  func(*pv, *retention.Note)
		refusal string
	}{
		"kept":          {func(*pv, *retention.Note) {}, ""},
		"left behind":   {func(_ *pv, n *retention.Note) { n.LeftBehind = true }, ""},
		"not kept yet":  {func(_ *pv, n *retention.Note) { n.Until = nil }, "not a volume that csi-ordinal keeps"},
		"in a swap":     {func(_ *pv, n *retention.Note) { n.Swap = &retention.SwapRef{Name: "s"} }, "swap s"},
		"a member's":    {pointAt("data-db-0", corev1.VolumeBound), "belongs to a claim"},
		"offered":       {pointAt("data-db-0", corev1.VolumeReleased), "reserved"},
		"browsed":       {pointAt("ordinal-browse-0000beef-0-kept", corev1.VolumeBound), "pod ordinal-browse-0000beef"},
		"freed by hand": {func(v *pv, _ *retention.Note) { v.Spec.ClaimRef = nil }, "freed"},
		"deleted":       {func(v *pv, _ *retention.Note) { v.DeletionTimestamp = new(metav1.Now()) }, "being deleted"},
		"given Delete": {func(v *pv, _ *retention.Note) {
			v.Spec.PersistentVolumeReclaimPolicy = corev1.PersistentVolumeReclaimDelete
		}, "being deleted"},
		"a device":                {func(v *pv, _ *retention.Note) { v.Spec.VolumeMode = new(corev1.PersistentVolumeBlock) }, "block device"},
		"a folder of any node":    {func(v *pv, _ *retention.Note) { v.Spec.CSI, v.Spec.HostPath = nil, &corev1.HostPathVolumeSource{} }, "hostPath"},
		"in use under another PV": {func(v *pv, _ *retention.Note) { v.Spec.CSI.VolumeHandle = "live" }, "has the same volume"},
	} {
		kept, live, note := &pv{}, &pv{}, &retention.Note{}
		kept.UID, kept.Spec.CSI, kept.Status.Phase = "kept", &corev1.CSIPersistentVolumeSource{VolumeHandle: "kept"}, corev1.VolumeReleased
		live.Name, live.Spec.CSI, live.Status.Phase = "live", &corev1.CSIPersistentVolumeSource{VolumeHandle: "live"}, corev1.VolumeBound
		note.Keep(kept, "csi-ordinal", time.Now(), time.Hour)
		c.change(kept, note)
		wantError(t, name, CheckLendable(Volume{}, kept, note, []*pv{kept, live}), c.refusal)
	}
}

func TestPodGoesWhereTheMemberWouldUnlessTheDataIsElsewhere(t *testing.T) {
	var nodes []*corev1.Node
	var registered []*storagev1.CSINode
	for _, name := range []string{"a", "b", "other-pool", "cordoned", "tainted", "down", "no-driver"} {
		node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"pool": "db"}}}
		node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}
		nodes = append(nodes, node)
		registered = append(registered, &storagev1.CSINode{ObjectMeta: node.ObjectMeta, Spec: storagev1.CSINodeSpec{Drivers: []storagev1.CSINodeDriver{{Name: "d"}}}})
	}
	nodes[2].Labels, nodes[3].Spec.Unschedulable = nil, true
	nodes[4].Spec.Taints, nodes[5].Status.Conditions = []corev1.Taint{{Key: "gpu", Effect: corev1.TaintEffectNoSchedule}}, nil
	only := func(name string) []placement.NodeTest {
		return []placement.NodeTest{func(node *corev1.Node) bool { return node.Name == name }}
	}
	for _, c := range []struct {
		needs, likes []placement.NodeTest
		want         string
	}{
		{want: "b a"},
		{likes: only("a"), want: "a"},
		{likes: only("down"), want: "b a"},
		{needs: only("other-pool"), want: "other-pool"},
		{needs: only("cordoned"), want: "cordoned"},
		{needs: only("tainted")},
		{needs: only("down")},
		{needs: only("no-driver")},
	} {
		place := Place{Pod: &corev1.Pod{}, Drivers: []string{"d"}, Needs: c.needs, Likes: c.likes}
		place.Home = Home{Node: "b", NodeSelector: map[string]string{"pool": "db"}}
		best := sift.Map(place.Best(nodes, registered[:6]), (*corev1.Node).GetName)
		if got := strings.Join(best, " "); got != c.want {
			t.Errorf("the best nodes are %q, want %q", got, c.want)
		}
	}
}

func TestVolumesAreAtTheMembersOwnPaths(t *testing.T) {
	type mounts = []corev1.VolumeMount
	env := []corev1.EnvVar{
		{Name: "POD", ValueFrom: &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: "metadata.name"}}},
		{Name: "SECRET", ValueFrom: &corev1.EnvVarSource{SecretKeyRef: &corev1.SecretKeySelector{}}},
		{Name: "MAJOR", Value: "17"},
	}
	data, wal := corev1.VolumeMount{Name: "data", MountPath: "/data"}, corev1.VolumeMount{Name: "wal", MountPath: "/wal"}
	for name, c := range map[string]struct {
		app, sidecar, init mounts
		want               string
	}{
		"plain":         {app: mounts{data, wal, {Name: "config", MountPath: "/etc/db"}}, want: "[{0 /data } {1 /wal }]"},
		"in a sidecar":  {app: mounts{data}, sidecar: mounts{data, wal}, want: "[{0 /data } {1 /wal }]"},
		"at init":       {app: mounts{data}, init: mounts{{Name: "data", MountPath: "/init"}, wal}, want: "[{0 /data } {1 /wal }]"},
		"nowhere":       {app: mounts{data}, want: "[{0 /data } {1 /volumes/wal }]"},
		"one path each": {app: mounts{data}, sidecar: mounts{{Name: "wal", MountPath: "/data/"}}, want: "[{0 /data } {1 /volumes/wal }]"},
		"subPath": {
			app:  mounts{{Name: "data", MountPath: "/a", SubPath: "a"}, {Name: "data", MountPath: "/b", SubPathExpr: "$(MAJOR)/$(POD)"}, wal},
			want: "[{0 /a a} {0 /b 17/db-1} {1 /wal }]",
		},
		"a subPath that is not known": {
			app: mounts{{Name: "data", MountPath: "/a", SubPathExpr: "$(SECRET)"}, wal}, want: "[{0 /volumes/data } {1 /wal }]",
		},
	} {
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "db-1"}, Spec: corev1.PodSpec{
			InitContainers: []corev1.Container{{VolumeMounts: c.init}},
			Containers:     []corev1.Container{{VolumeMounts: c.app, Env: env}, {VolumeMounts: c.sidecar}},
		}}
		if got := fmt.Sprint(Mounts(pod, []Volume{{Claim: "data-db-1"}, {Claim: "wal-db-1"}}, []string{"data", "wal"})); got != c.want {
			t.Errorf("%s: the mounts are %s, want %s", name, got, c.want)
		}
	}
}

func TestDeviceThatIsMountedByNameIsAtOnePath(t *testing.T) {
	pod := &corev1.Pod{Spec: corev1.PodSpec{
		Volumes: []corev1.Volume{{Name: "raw", VolumeSource: corev1.VolumeSource{
			PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: "disk"},
		}}},
		Containers: []corev1.Container{
			{VolumeDevices: []corev1.VolumeDevice{{Name: "disk", DevicePath: "/dev/other"}, {Name: "raw", DevicePath: "/dev/xvda"}}},
			{VolumeDevices: []corev1.VolumeDevice{{Name: "raw", DevicePath: "/dev/xvdb"}}},
		},
	}}
	if got, want := fmt.Sprint(Mounts(pod, []Volume{{Claim: "disk", Block: true}}, []string{"disk"})), "[{0 /dev/xvda }]"; got != want {
		t.Errorf("the mounts are %s, want %s", got, want)
	}
}
