//go:build api

package stories

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode/product"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
	"github.com/csi-ordinal/csi-ordinal/sanity/internal/chaos"
)

const (
	// atOnce is how many stories run side by side. They mostly wait.
	atOnce = 12
	// waveSize is how many run before the cluster is cleared, so that the last ones are as cheap as the first.
	waveSize = 100
)

// controllerFlags bring the default probation back, and keep the stories from waiting for each other.
var controllerFlags = []string{"--probation=10m", "--swap-poll=400ms", "--kube-api-qps=2000", "--kube-api-burst=4000"}

// teller gives a subtest its story.
type teller struct {
	name  string
	story func(*testing.T) story
}

func TestWhatIsSaidToBeKeptCanBeRead(t *testing.T) {
	tellStories(t, randomTellers(chaos.Size(24, 500), false), false)
}

func TestCopiesLoseNothingAndLeaveNothing(t *testing.T) {
	product.InstallTools(t, cluster.Cluster)
	tellStories(t, append([]teller{
		{"mover-lost-early", func(*testing.T) story { return interruptedCopy(whileCopying) }},
		{"mover-lost-late", func(*testing.T) story { return interruptedCopy(pause{step: v1alpha1.StepCopy, writes: 0}) }},
	}, randomTellers(chaos.Size(6, 300), true)...), true)
}

func randomTellers(count int, tools bool) []teller {
	tellers := make([]teller, count)
	for i := range tellers {
		tellers[i] = teller{fmt.Sprintf("story-%03d", i), func(t *testing.T) story { return newStory(chaos.Rand(t), tools) }}
	}
	return tellers
}

func tellStories(t *testing.T, tellers []teller, tools bool) {
	var results []*result
	for wave := range slices.Chunk(tellers, waveSize) {
		results = append(results, tellAll(t, wave)...)
	}
	counts, checked, told := map[string]int{}, 0, 0
	var finds []story
	var last string
	for i, found := range results {
		if found == nil {
			continue
		}
		told, checked = told+1, checked+found.checked
		counts["movers lost"] += found.moversLost
		for _, outcome := range found.outcomes {
			counts[outcome]++
		}
		if found.broken != nil {
			finds, last = append(finds, found.story), tellers[i].name
			t.Logf("replay and shorten: make chaos SEED=%d RUN='%s/%s'", chaos.Seed(t), t.Name(), tellers[i].name)
		}
	}
	chaos.Report(t, "%d stories; swaps: %d switched, %d put back, %d refused, %d unfinished; %d promises; %d stories broke one",
		told, counts["switched"], counts["put back"], counts["refused"], counts["unfinished"], checked, len(finds))
	if tools {
		chaos.Report(t, "copies among those: %d switched, %d put back, %d unfinished; %d movers killed or deleted",
			counts["copy switched"], counts["copy put back"], counts["copy unfinished"], counts["movers lost"])
	}
	if told == len(tellers) && ((tools && counts["copy switched"] == 0) || counts["switched"] == 0 || counts["put back"] == 0 || checked == 0) {
		t.Error("the stories did not get far enough to show anything")
	}
	if told == 1 && len(finds) == 1 {
		t.Logf("the shortest story that was found to break a promise: %s", shorten(t, last, finds[0]))
	}
}

// tellAll runs stories against a new controller, and then clears the cluster. A story that -run leaves out, or
// that could not be told to its end, has a nil result.
func tellAll(t *testing.T, tellers []teller) []*result {
	stop := rig.Must(cluster.StartController(controllerFlags...))(t)
	results, turns := make([]*result, len(tellers)), make(chan struct{}, atOnce)
	var running sync.WaitGroup
	for i, teller := range tellers {
		turns <- struct{}{}
		running.Go(func() {
			defer func() { <-turns }()
			t.Run(teller.name, func(t *testing.T) { results[i] = new(tell(t, teller.story(t))) })
		})
	}
	running.Wait()
	stop()
	rig.OK(t, cluster.Clear(context.Background(), &v1alpha1.VolumeSwapList{}, &v1alpha1.VolumeRecordList{}, &v1alpha1.VolumeHoldList{}))
	return results
}

// shorten leaves out events for as long as the story still breaks a promise. The subtests' names begin with
// name, so that -run lets them through.
func shorten(t *testing.T, name string, s story) story {
	for {
		var tellers []teller
		for i := range s.events {
			tellers = append(tellers, teller{name + "-shorter", func(*testing.T) story { return s.without(i) }})
		}
		results := tellAll(t, tellers)
		i := slices.IndexFunc(results, func(found *result) bool { return found != nil && found.broken != nil })
		if i < 0 {
			return s
		}
		s = results[i].story
	}
}
