//go:build e2e

package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/csi-ordinal/csi-ordinal/driver/reference"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
)

// volume is what is behind a bound claim.
type volume struct{ pv, id, zone string }

// writer is a pod as a volume's log knows it. A member's next pod has another UID.
type writer struct {
	name string
	uid  types.UID
}

func writerOf(pod *corev1.Pod) writer { return writer{pod.Name, pod.UID} }

// awaitVolume waits until the claim is bound.
func (s *scene) awaitVolume(name string) volume {
	s.t.Helper()
	var claim corev1.PersistentVolumeClaim
	eventually(s.t, "claim "+name+" is bound", func() error {
		if err := s.get(name, &claim); err != nil {
			return err
		}
		if claim.Status.Phase != corev1.ClaimBound {
			return fmt.Errorf("it is %s", claim.Status.Phase)
		}
		return nil
	})
	var pv corev1.PersistentVolume
	must(s.t, s.get(claim.Spec.VolumeName, &pv))
	var zones []string
	if pv.Spec.NodeAffinity != nil {
		for _, term := range pv.Spec.NodeAffinity.Required.NodeSelectorTerms {
			for _, requirement := range term.MatchExpressions {
				if strings.HasSuffix(requirement.Key, "/zone") {
					zones = append(zones, requirement.Values...)
				}
			}
		}
	}
	return volume{pv: pv.Name, id: volumes.HeldUnder(&pv).ID, zone: strings.Join(zones, ",")}
}

// turns lists who wrote to the volume's log, with one entry for each unbroken run of lines.
// It reads the storage itself, so it also sees the pods of a node that is cut off.
func (s *scene) turns(v volume) []writer {
	s.t.Helper()
	var turns []writer
	for _, line := range s.storedLines("volumes", v.id, "data", "log") {
		var w writer
		if _, err := fmt.Sscan(line, &w.name, &w.uid); err != nil {
			s.t.Fatalf("the log of volume %s has the line %q: %v", v.id, line, err)
		}
		turns = append(turns, w)
	}
	return slices.Compact(turns)
}

// awaitWriting waits until the pod has written to the claim.
func (s *scene) awaitWriting(pod, claim string) (writer, volume) {
	s.t.Helper()
	w, v := writerOf(s.awaitRunning(pod)), s.awaitVolume(claim)
	eventually(s.t, pod+" writes to "+claim, func() error {
		if turns := s.turns(v); !slices.Contains(turns, w) {
			return fmt.Errorf("the writers are %v", turns)
		}
		return nil
	})
	return w, v
}

// wantTurns fails unless exactly these pods wrote to the volume, each after the last had stopped.
func (s *scene) wantTurns(v volume, want ...writer) {
	s.t.Helper()
	if got := s.turns(v); !slices.Equal(got, want) {
		s.t.Errorf("writers of %s = %v, want %v", v.pv, got, want)
	}
}

// calls lists the calls of one method that reached the driver for a claim's volume, made or not.
func (s *scene) calls(method, claimName string) []reference.Call {
	s.t.Helper()
	var claim corev1.PersistentVolumeClaim
	must(s.t, s.get(claimName, &claim))
	var id string
	if claim.Spec.VolumeName != "" {
		id = s.awaitVolume(claimName).id
	}
	var calls []reference.Call
	for _, line := range s.storedLines("calls.jsonl") {
		var call reference.Call
		must(s.t, json.Unmarshal([]byte(line), &call))
		if call.Method == method && (call.Name == "pvc-"+string(claim.UID) || id != "" && call.VolumeID == id) {
			calls = append(calls, call)
		}
	}
	return calls
}

// storedLines returns the whole lines of a file in the driver's storage; the last may be half written.
func (s *scene) storedLines(path ...string) []string {
	s.t.Helper()
	text, err := os.ReadFile(labFile(append([]string{"storage", s.driver.name()}, path...)...))
	if !errors.Is(err, fs.ErrNotExist) {
		must(s.t, err)
	}
	lines := strings.Split(string(text), "\n")
	return lines[:len(lines)-1]
}

// awaitMoreWrites waits until each volume's log has grown.
func (s *scene) awaitMoreWrites(all ...volume) {
	s.t.Helper()
	for _, v := range all {
		before := len(s.storedLines("volumes", v.id, "data", "log"))
		eventually(s.t, "the log of "+v.pv+" grows", func() error {
			if len(s.storedLines("volumes", v.id, "data", "log")) <= before {
				return fmt.Errorf("it stays at %d lines", before)
			}
			return nil
		})
	}
}
