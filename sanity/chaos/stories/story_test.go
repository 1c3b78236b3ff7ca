//go:build api

package stories

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
)

// driver is one kind of storage.
type driver struct {
	name string
	fakenode.Driver
	// fragile is set if deleting any claim destroys the others' data too, with or without the product.
	// The user then never asks for that.
	fragile bool
}

const byClaimName = "${pvc.metadata.name}"

var drivers = []driver{
	{name: "a plain driver"},
	{name: "a class that binds at once", Driver: fakenode.Driver{Immediate: true}},
	{name: "a class with Retain", Driver: fakenode.Driver{Retain: true}},
	{name: "a cloud disk", Driver: fakenode.Driver{
		Attaches: true, Profile: "separate-volumes=true,detach-fences=true,snapshots-outlive-volume=true",
	}},
	{name: "a wrapped driver", Driver: fakenode.Driver{Holds: true, Stages: true}},
	{name: "a driver that stages", Driver: fakenode.Driver{Stages: true}},
	{name: "snapshots that die with their volume", Driver: fakenode.Driver{SnapshotsDieWithVolume: true}},
	{name: "two snapshots a volume", Driver: fakenode.Driver{MaxSnapshots: 2, Profile: "max-snapshots=2,never-stages=true"}},
	{name: "one snapshot a second", Driver: fakenode.Driver{SnapshotInterval: time.Second}},
	{name: "passing errors", Driver: fakenode.Driver{PassingErrors: 1}},
	{name: "snapshots that stay in their zone", Driver: fakenode.Driver{StaysInZone: true}},
	{name: "no snapshots", Driver: fakenode.Driver{NoSnapshots: true}},
	{name: "a folder for each PV", Driver: fakenode.Driver{Folder: "${pv.metadata.name}"}},
	{name: "a folder for each claim's name", Driver: fakenode.Driver{Folder: byClaimName}},
	{name: "one folder, under Retain", Driver: fakenode.Driver{Folder: "app", Retain: true}},
	{name: "a folder for each namespace", Driver: fakenode.Driver{Folder: "${pvc.metadata.namespace}"}, fragile: true},
	{
		name:   "a folder for each PV, but no metadata",
		Driver: fakenode.Driver{Folder: "${pv.metadata.name}", NoMetadata: true}, fragile: true,
	},
}

// story is all that a seed decides. It stays valid whichever events are left out.
type story struct {
	driver driver
	// replicas is the set's size. Swaps are of its last member, which has two claims.
	replicas  int32
	order     appsv1.PodManagementPolicyType
	retention appsv1.StatefulSetPersistentVolumeClaimRetentionPolicy
	// keepFor puts that annotation into the set's manifest.
	keepFor bool
	// tools is set if the cluster has the tools image, so that a move can copy.
	tools  bool
	events []event
}

// event is one thing that happens. An event that does not apply when its time comes is passed over.
type event struct {
	name string
	do   func(*run)
}

type verb string

const (
	restore   verb = "restore"
	move      verb = "move"
	moveEmpty verb = "move --empty"
	undo      verb = "undo"
)

// pause is where the controller stands still while the next events happen: after so many writes of a step, or at
// that step's end.
type pause struct {
	step   v1alpha1.Step
	writes int
	// awaitsCopy also ends the step's writes once the movers have begun to write.
	awaitsCopy bool
}

// whileCopying comes while the member still runs.
var whileCopying = pause{step: v1alpha1.StepPrepare, writes: math.MaxInt, awaitsCopy: true}

func (p pause) String() string {
	if p.awaitsCopy {
		return "up to the first pass"
	}
	return fmt.Sprintf("up to write %d of %s", p.writes, p.step)
}

func oneOf[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func newStory(random *rand.Rand, tools bool) story {
	const retain, remove = appsv1.RetainPersistentVolumeClaimRetentionPolicyType, appsv1.DeletePersistentVolumeClaimRetentionPolicyType
	s := story{
		driver:    oneOf(random, drivers...),
		replicas:  oneOf[int32](random, 1, 1, 1, 1, 1, 2),
		order:     oneOf(random, appsv1.OrderedReadyPodManagement, appsv1.ParallelPodManagement),
		retention: appsv1.StatefulSetPersistentVolumeClaimRetentionPolicy{WhenDeleted: retain, WhenScaled: retain},
		keepFor:   random.IntN(3) == 0,
		tools:     tools,
	}
	if !s.driver.fragile {
		s.retention.WhenDeleted, s.retention.WhenScaled = oneOf(random, retain, remove), oneOf(random, retain, remove)
	}
	if random.IntN(3) > 0 {
		s.events = append(s.events, slowCollector)
	}
	s.add(random, random.IntN(2), preparations)
	verbs := []verb{oneOf(random, restore, move, move, moveEmpty)}
	if random.IntN(4) == 0 {
		verbs = append(verbs, oneOf(random, restore, move, moveEmpty, undo, undo, undo))
	}
	if tools && random.IntN(4) > 0 { // the other swaps mount on trial, or fall back on a copy
		verbs[0] = oneOf(random, copies...)
	}
	if slices.Contains(verbs, restore) || s.driver.SnapshotsDieWithVolume {
		s.events = append(s.events, event{"take a snapshot", (*run).snapshot})
	}
	for _, chosen := range verbs {
		s.addSwap(random, chosen)
	}
	s.events = append(s.events, collectorCatchesUp, deletePod)
	s.add(random, random.IntN(2), afterwards)
	s.events = append(s.events, uninstall)
	return s
}

func (s *story) add(random *rand.Rand, count int, choices []event) {
	for range count {
		s.events = append(s.events, oneOf(random, choices...))
	}
}

func (s *story) addSwap(random *rand.Rand, chosen verb) {
	// Most swaps keep volumes for longer than a story lasts. The others let it see their expiry.
	keepFor := oneOf[v1alpha1.Duration](random, "168h", "168h", "168h", "2s")
	steps := []v1alpha1.Step{v1alpha1.StepPrepare, v1alpha1.StepStop, v1alpha1.StepSwitch, v1alpha1.StepStart}
	if chosen == move {
		steps = append(steps, v1alpha1.StepCopy)
	}
	// Half of the pauses are on the border between two steps.
	writes := func() int { return oneOf(random, 0, random.IntN(12)) }
	at := pause{step: oneOf(random, steps...), writes: writes()}
	if slices.Contains(copies, chosen) {
		at = pauseInCopy(random, at)
	}
	s.events = append(s.events, event{
		fmt.Sprintf("%s --keep-for %s, %s", chosen, keepFor, at), func(r *run) { r.startSwap(chosen, keepFor, at) },
	})
	if s.tools {
		s.add(random, random.IntN(2), moverFaults)
	}
	s.add(random, oneOf(random, 0, 1, 1, 1, 2), slices.Concat(disruptions, disruptions, disruptions, others))
	if random.IntN(3) == 0 {
		back := pause{step: v1alpha1.StepPutBack, writes: writes()}
		s.events = append(s.events, event{fmt.Sprint("cancel, ", back), func(r *run) { r.cancelSwap(back) }})
		s.add(random, random.IntN(2), slices.Concat(disruptions, others))
	}
	s.events = append(s.events, event{"let the swap end", (*run).finishSwap})
	s.add(random, random.IntN(3), slices.Concat(disruptions, others, slices.Repeat(afterwards, 5)))
}

// without is the story with the events at these places left out.
func (s story) without(places ...int) story {
	all := s.events
	s.events = nil
	for i, e := range all {
		if !slices.Contains(places, i) {
			s.events = append(s.events, e)
		}
	}
	return s
}

func (s story) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s; replicas: %d, %s, whenDeleted: %s, whenScaled: %s, keep-for: %t, tools: %t",
		s.driver.name, s.replicas, s.order, s.retention.WhenDeleted, s.retention.WhenScaled, s.keepFor, s.tools)
	for i, e := range s.events {
		fmt.Fprintf(&text, "\n%2d. %s", i+1, e.name)
	}
	return text.String()
}
