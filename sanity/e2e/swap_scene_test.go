//go:build e2e

package e2e

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/driver/reference"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/retention"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
)

// newSwapScene is a scene with the controller installed, also on a bare driver. After a pass, the
// time of its kept volumes is brought to an end, and they must then go.
func newSwapScene(t testing.TB, d *driver) *scene {
	t.Helper()
	s := newScene(t, d)
	must(t, installProduct())
	t.Cleanup(func() {
		if !t.Failed() {
			s.expireKept()
		}
	})
	return s
}

// try runs a verb of the plugin in the namespace, and returns all that it printed.
func (s *scene) try(verb string, args ...string) (string, error) {
	args = append([]string{verb, "--namespace", s.namespace}, args...)
	if verb != "snapshot" {
		args = append(args, "--yes", "--timeout", patience.String())
	}
	out, report, err := ordinal("", args...)
	return fmt.Sprintf("$ kubectl ordinal %s\n%s%s", strings.Join(args, " "), out, report), err
}

func (s *scene) ordinal(verb string, args ...string) {
	s.t.Helper()
	said, err := s.try(verb, args...)
	s.t.Log(said)
	must(s.t, err)
}

func (s *scene) onlySwap() v1alpha1.VolumeSwap {
	s.t.Helper()
	var swaps v1alpha1.VolumeSwapList
	must(s.t, s.api.List(s.t.Context(), &swaps))
	if len(swaps.Items) != 1 {
		s.t.Fatalf("there are %d swaps, want one", len(swaps.Items))
	}
	return swaps.Items[0]
}

// stored is a path in the driver's storage.
func (s *scene) stored(path ...string) string {
	return labFile(append([]string{"storage", s.driver.name()}, path...)...)
}

// callLog lists all that has reached the driver, from any test, in order.
func (s *scene) callLog() []reference.Call {
	s.t.Helper()
	lines := s.storedLines("calls.jsonl")
	calls := make([]reference.Call, len(lines))
	for i, line := range lines {
		must(s.t, json.Unmarshal([]byte(line), &calls[i]))
	}
	return calls
}

func (s *scene) awaitState(v volume, want v1alpha1.State) {
	s.t.Helper()
	eventually(s.t, fmt.Sprintf("the record of %s shows %s", v.pv, want), func() error {
		_, rows := s.records()
		if !slices.ContainsFunc(rows, func(row string) bool {
			return strings.HasPrefix(row, v.pv+" ") && strings.HasSuffix(row, " "+string(want))
		}) {
			return fmt.Errorf("the records are %q", rows)
		}
		return nil
	})
}

// awaitDeleted waits until the volume has gone from the backend, and its PV too.
func (s *scene) awaitDeleted(v volume) {
	s.t.Helper()
	s.awaitGone(v)
	s.awaitState(v, v1alpha1.Deleted)
}

// awaitGone does not look at the volume's record, which outlives the volume only if that was a set's.
func (s *scene) awaitGone(v volume) {
	s.t.Helper()
	eventually(s.t, v.pv+" is deleted", func() error {
		if _, err := os.Stat(s.stored("volumes", v.id)); !errors.Is(err, fs.ErrNotExist) {
			return errors.Join(errors.New("the backend still has it"), err)
		}
		if pv := kubectl(s.t, "get", "persistentvolume", v.pv, "--ignore-not-found"); pv != "" {
			return fmt.Errorf("its PV is left: %s", pv)
		}
		return nil
	})
}

// awaitNoSnapshotsOf waits until the namespace has no VolumeSnapshot, and the backend no snapshot of the volume.
func (s *scene) awaitNoSnapshotsOf(v volume) {
	s.t.Helper()
	eventually(s.t, "the snapshots of "+v.pv+" are deleted", func() error {
		if left := s.madeFrom("snapshots", v.id); len(left) > 0 {
			return fmt.Errorf("the backend has %q", left)
		}
		if left := s.kubectl("get", "volumesnapshots", "--output=name"); left != "" {
			return fmt.Errorf("the namespace has %s", left)
		}
		return nil
	})
}

// madeFrom lists the backend's "volumes" or "snapshots" whose source has this ID.
func (s *scene) madeFrom(shelf, source string) []string {
	s.t.Helper()
	entries, err := os.ReadDir(s.stored(shelf))
	must(s.t, err)
	var ids []string
	for _, entry := range entries {
		info, err := os.ReadFile(s.stored(shelf, entry.Name(), "info.json"))
		if !errors.Is(err, fs.ErrNotExist) { // it has just gone
			must(s.t, err)
		}
		if strings.Contains(string(info), `"`+source+`"`) {
			ids = append(ids, entry.Name())
		}
	}
	return ids
}

func (s *scene) expireKept() {
	s.t.Helper()
	ctx := context.Background()
	var pvs corev1.PersistentVolumeList
	// A volume on probation would be kept once the scene's claims are deleted.
	eventually(s.t, "no volume is on probation", func() error {
		must(s.t, api.List(ctx, &pvs))
		for _, pv := range pvs.Items {
			note, err := retention.Read(&pv)
			must(s.t, err)
			if note != nil && note.Claim.Namespace == s.namespace && note.Probation != nil && time.Now().Before(note.Probation.Until.Time) {
				return fmt.Errorf("PV %s is, until %s", pv.Name, note.Probation.Until)
			}
		}
		return nil
	})
	var expired []volume
	ofSet := map[string]bool{}
	for _, pv := range pvs.Items {
		note, err := retention.Read(&pv)
		must(s.t, err)
		if note.Kept() && note.Claim.Namespace == s.namespace {
			ofSet[pv.Name] = kubectl(s.t, "get", "volumerecord", pv.Name, "--ignore-not-found", "-o", "jsonpath={.spec.member.name}") != ""
			before := client.MergeFrom(pv.DeepCopy())
			note.Until = new(metav1.Now())
			if pv.Spec.CSI != nil {
				note.Policy = corev1.PersistentVolumeReclaimDelete // it may have inherited Retain from a local PV
			}
			note.Write(&pv)
			must(s.t, client.IgnoreNotFound(api.Patch(ctx, &pv, before)))
			if disk := volumes.HeldUnder(&pv); disk.Driver == s.driver.name() {
				expired = append(expired, volume{pv: pv.Name, id: disk.ID})
			}
		}
	}
	for _, v := range expired {
		if ofSet[v.pv] {
			s.awaitDeleted(v)
		} else {
			s.awaitGone(v)
		}
	}
}
