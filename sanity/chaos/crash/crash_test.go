//go:build api

package crash

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode/product"
	"github.com/csi-ordinal/csi-ordinal/sanity/internal/chaos"
	"github.com/csi-ordinal/csi-ordinal/sanity/internal/process"
)

// runsAtOnce is the size of a wave. Its runs wait for each other at every kill, and the long form has five kills in a run.
// With more runs, a busy machine does not finish a wave within the time that a run waits for its swap.
func runsAtOnce() int { return chaos.Size(24, 10) }

// byTiming matches the writes that depend on when the controller looks: what a record says of a passing
// state, a status within a step, and the nudge for a claim that is slow to bind. So do those to a Deployment's
// second pod, and to a claim that a GitOps loop may create first. Only those may be missed.
var byTiming = regexp.MustCompile(`^\w+ volumerecords | status: at |^PATCH persistentvolumeclaims \S+ metadata.annotations #|` +
	`^\w+ pods web.* #[2-9]|^POST persistentvolumeclaims files #|^PATCH persistentvolumeclaims files: (spec|metadata.annotations)`)

// mayMiss is true of a point whose write the story does not make every time.
func (s story) mayMiss(p point) bool { return p.write == s.raced || byTiming.MatchString(p.write) }

// onlyAMessage matches the writes that only say what a swap waits for. They are made if the wait lasts, and are no points:
// a kill there leaves what a kill after the write before leaves.
var onlyAMessage = regexp.MustCompile(` status: at \w+, waiting for `)

// tally is one story's points.
type tally struct {
	story story
	// writes are those that its rehearsals made.
	writes []string
	// chosen are the points to be tried, and left those of them that no run has reached.
	chosen, left []point
	runs         int
}

func TestControllerIsKilledAtEveryWrite(t *testing.T) {
	killAtWrites(t, stories, func(_ story, all []point) []point { return all[:min(4, len(all))] })
}

func TestControllerIsKilledAtEveryWriteOfACopy(t *testing.T) {
	product.InstallTools(t, cluster.Cluster)
	killAtWrites(t, copyStories, twoSurePoints)
}

func TestControllerIsKilledAtEveryWriteForADeployment(t *testing.T) {
	killAtWrites(t, deploymentStories, twoSurePoints)
}

func TestControllerIsKilledAtEveryWriteOfThePopulator(t *testing.T) {
	killAtWrites(t, populatorStories, twoSurePoints)
}

// twoSurePoints leaves out those that can be missed by timing. With so few points, one of them would be too many.
func twoSurePoints(s story, all []point) []point {
	return slices.DeleteFunc(all, s.mayMiss)[:2]
}

// killAtWrites tries every point of each story. The short form tries only those that sample picks from the shuffled points.
func killAtWrites(t *testing.T, stories []story, sample func(story, []point) []point) {
	random, program := chaos.Rand(t), build(t, process.Bug{})
	tallies := rehearse(t, program, stories)
	for _, one := range tallies {
		for _, write := range one.writes {
			one.chosen = append(one.chosen, point{write: write}, point{write: write, after: true})
		}
		shuffle(one.chosen, random.Uint64())
		one.chosen = chaos.Size(sample(one.story, slices.Clone(one.chosen)), one.chosen)
		one.left = slices.Clone(one.chosen)
	}
	// A kill can change the writes that follow it, so a point that was missed gets a run with fewer others.
	kills := 0
	for _, pointsPerRun := range chaos.Size([]int{2, 1}, []int{5, 2, 1}) {
		kills += try(t, program, chaos.Fork(random), tallies, pointsPerRun)
	}
	chosen, left := 0, 0
	for _, one := range tallies {
		chosen, left = chosen+len(one.chosen), left+len(one.left)
		chaos.Report(t, "%s: %d writes, killed at %d of %d chosen points in %d runs", one.story.name, len(one.writes), len(one.chosen)-len(one.left), len(one.chosen), one.runs)
		for _, p := range one.left {
			if one.story.mayMiss(p) {
				t.Logf("%s: no run came to the point %s", one.story.name, p)
			} else {
				t.Errorf("%s: no run came to the point %s, whose write should be made every time", one.story.name, p)
			}
		}
	}
	chaos.Report(t, "killed at %d points, with %d restarts; %d points not reached", chosen-left, kills, left)
	if left*4 > chosen {
		t.Errorf("%d of %d points were not reached, so writes do not have the same names in every run", left, chosen)
	}
}

// shuffle gives a seed the same order even if a rehearsal has made one write more or less.
func shuffle(points []point, salt uint64) {
	rank := func(p point) []byte { return new(sha256.Sum256(fmt.Append(nil, salt, p)))[:] }
	slices.SortFunc(points, func(a, b point) int { return bytes.Compare(rank(a), rank(b)) })
}

// rehearse tells each story with no kill, and notes the writes that the controller makes.
func rehearse(t *testing.T, program string, stories []story) []*tally {
	t.Helper()
	var runs []*run
	for _, story := range stories {
		for _, immediate := range chaos.Size([]bool{true}, []bool{true, false}) {
			runs = append(runs, &run{story: story, immediate: immediate})
		}
	}
	wave{program: program, runs: runs}.play(t)
	if t.Failed() {
		t.FailNow()
	}
	var tallies []*tally
	for _, story := range stories {
		one := &tally{story: story}
		for _, r := range runs {
			if r.story.name == story.name {
				one.writes = append(one.writes, r.made...)
			}
		}
		t.Logf("the writes of %s:\n%s", story.name, strings.Join(one.writes, "\n"))
		one.writes = slices.DeleteFunc(one.writes, onlyAMessage.MatchString)
		slices.Sort(one.writes)
		if one.writes = slices.Compact(one.writes); len(one.writes) == 0 {
			t.Fatalf("the gate saw no write of %s", story.name)
		}
		tallies = append(tallies, one)
	}
	return tallies
}

// try gives each point that is left to one run.
func try(t *testing.T, program string, random *rand.Rand, tallies []*tally, pointsPerRun int) (kills int) {
	t.Helper()
	var runs []*run
	for _, one := range tallies {
		for points := range slices.Chunk(slices.Clone(one.left), pointsPerRun) {
			runs = append(runs, &run{story: one.story, immediate: random.IntN(2) == 0, points: points})
			one.runs++
		}
	}
	for some := range slices.Chunk(runs, runsAtOnce()) {
		if kills += (wave{program: program, runs: some}).play(t); t.Failed() {
			t.FailNow()
		}
	}
	for _, r := range runs {
		one := tallies[slices.IndexFunc(tallies, func(one *tally) bool { return one.story.name == r.story.name })]
		one.left = slices.DeleteFunc(one.left, func(p point) bool { return slices.Contains(r.reached, p) })
	}
	return kills
}
