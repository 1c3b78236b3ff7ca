package rollout

import (
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
)

const grow, swap = v1alpha1.ByGrowth, v1alpha1.BySwap

func sized(request, capacity, want string, expands bool) Claim {
	return Claim{Request: resource.MustParse(request), Capacity: resource.MustParse(capacity),
		WantSize: resource.MustParse(want), Expands: expands}
}

func TestCheapestWay(t *testing.T) {
	larger, same := sized("1Gi", "1Gi", "2Gi", true), sized("1Gi", "1Gi", "1024Mi", true)
	for name, c := range map[string]struct {
		claims    []Claim
		misplaced bool
		want      v1alpha1.Way
	}{
		"nothing is wanted":          {claims: []Claim{sized("1Gi", "1Gi", "0", true)}},
		"the size in other units":    {claims: []Claim{same}},
		"the driver has rounded up":  {claims: []Claim{sized("5Mi", "1Gi", "5Mi", true)}},
		"a local disk has the room":  {claims: []Claim{sized("1Gi", "100Gi", "2Gi", false)}},
		"the class already":          {claims: []Claim{{Class: "a", WantClass: "a"}}},
		"the volume already":         {claims: []Claim{{Volume: "a", WantVolume: "a"}}},
		"larger":                     {claims: []Claim{larger, same}, want: grow},
		"a growth that has begun":    {claims: []Claim{sized("2Gi", "1Gi", "2Gi", true)}, want: grow},
		"only the request is behind": {claims: []Claim{sized("1Gi", "4Gi", "2Gi", true)}, want: grow},
		"larger, with no expansion":  {claims: []Claim{sized("1Gi", "1Gi", "2Gi", false)}, want: swap},
		"a growth that was given up": {claims: []Claim{sized("2Gi", "1Gi", "2Gi", false)}, want: swap},
		"smaller":                    {claims: []Claim{sized("2Gi", "2Gi", "1Gi", true)}, want: swap},
		"another volume":             {claims: []Claim{{Volume: "a", WantVolume: "b"}}, want: swap},
		"one claim's class decides":  {claims: []Claim{larger, {Class: "a", WantClass: "b"}}, want: swap},
		"larger and elsewhere":       {claims: []Claim{larger}, misplaced: true, want: swap},
	} {
		if got := WayOf(c.claims, c.misplaced); got != c.want {
			t.Errorf("%s: the way is %q, want %q", name, got, c.want)
		}
	}
}

// workload has a member for each letter: Ready, settling (y), Stranded, Missing or Down. A small letter needs no change.
func workload(letters string) Workload {
	w := Workload{Ordered: true}
	for i, letter := range strings.Split(letters, "") {
		m := Member{Name: string(rune('0' + i)), Ordinal: int32(i), Health: Health(strings.Index("RYSMD", strings.ToUpper(letter)))}
		if letter == strings.ToUpper(letter) {
			m.Way = swap
		}
		w.Members = append(w.Members, m)
	}
	return w
}

func TestWhoseTurnItIs(t *testing.T) {
	for name, c := range map[string]struct {
		members, order            string
		parallel, force, updating bool
		queue, notBegin, notStop  string
	}{
		"highest first":                  {members: "RRR", queue: "210"},
		"done members are left out":      {members: "RrR", queue: "20"},
		"the user's order":               {members: "RRR", order: "102", queue: "102"},
		"stranded before the blocked":    {members: "SMM", queue: "021"},
		"stranded before the order":      {members: "RSS", order: "021", queue: "120"},
		"down":                           {members: "RDR", queue: "210", notBegin: "1 is not Ready", notStop: "1 is not Ready"},
		"down, and not to be changed":    {members: "RdR", force: true, queue: "20", notBegin: "1 is not Ready", notStop: "1 is not Ready"},
		"down, by force":                 {members: "RDM", force: true, queue: "120"},
		"stranded, and not to be moved":  {members: "sR", queue: "1", notBegin: "0 is not Ready", notStop: "0 is not Ready"},
		"nothing blocks a parallel set":  {members: "SM", parallel: true, queue: "01", notBegin: "1 is not Ready"},
		"the last member has just begun": {members: "Ry", queue: "0", notStop: "1 has not been Ready for minReadySeconds"},
		"an update":                      {members: "RR", updating: true, queue: "10", notBegin: updating, notStop: updating},
	} {
		w := workload(c.members)
		w.Order, w.Ordered, w.TakesDown, w.Updating = strings.Split(c.order, ""), !c.parallel, c.force, c.updating
		queue := w.Queue()
		got := [3]string{strings.Join(sift.Map(queue, func(m Member) string { return m.Name }), ""),
			w.WhyNotBegin(), w.WhyNotStop(queue[0])}
		if want := [3]string{c.queue, c.notBegin, c.notStop}; got != want {
			t.Errorf("%s: the queue, why not begin and why not stop are %q, want %q", name, got, want)
		}
	}
}

func TestGrowthInPlace(t *testing.T) {
	const (
		pending, refused = corev1.PersistentVolumeClaimFileSystemResizePending, corev1.PersistentVolumeClaimControllerResizeError
		infeasible       = corev1.PersistentVolumeClaimControllerResizeInfeasible
		short, long      = time.Second, time.Hour
	)
	for name, c := range map[string]struct {
		capacity, allocated  string
		condition            corev1.PersistentVolumeClaimConditionType
		status               corev1.ClaimResourceStatus
		unmounted, restarted bool
		lasted               time.Duration
		want                 string
	}{
		"grown":                      {capacity: "2Gi", want: "Grown"},
		"no resizer yet":             {lasted: short, want: "Unanswered"},
		"no resizer":                 {lasted: long, want: "Unanswered, give up"},
		"a slow driver":              {condition: corev1.PersistentVolumeClaimResizing, lasted: long, want: "Expanding"},
		"a passing error":            {condition: refused, lasted: short, want: "Failing"},
		"a lasting error":            {condition: refused, lasted: 2 * time.Minute, want: "Failing, give up"},
		"infeasible":                 {status: infeasible, allocated: "2Gi", want: "Infeasible, give up"},
		"an earlier size's answer":   {status: infeasible, allocated: "1500Mi", want: "Failing"},
		"kubelet has not synced yet": {condition: pending, lasted: 2 * time.Minute, want: "FileSystem"},
		"a slow file system": {condition: pending, status: corev1.PersistentVolumeClaimNodeResizeInProgress,
			lasted: long, want: "Expanding"},
		"it grows only offline":       {condition: pending, lasted: long, want: "FileSystem, restart"},
		"the restart has not helped":  {condition: pending, lasted: long, restarted: true, want: "FileSystem, give up"},
		"it grows at the next mount":  {condition: pending, unmounted: true, want: "Grown"},
		"an earlier size is mounting": {condition: pending, unmounted: true, allocated: "1500Mi", want: "Unanswered"},
	} {
		claim := &corev1.PersistentVolumeClaim{Status: corev1.PersistentVolumeClaimStatus{
			Conditions:                []corev1.PersistentVolumeClaimCondition{{Type: c.condition, Status: corev1.ConditionTrue}},
			AllocatedResourceStatuses: map[corev1.ResourceName]corev1.ClaimResourceStatus{corev1.ResourceStorage: c.status},
		}}
		if c.capacity != "" {
			claim.Status.Capacity = corev1.ResourceList{corev1.ResourceStorage: resource.MustParse(c.capacity)}
		}
		if c.allocated != "" {
			claim.Status.AllocatedResources = corev1.ResourceList{corev1.ResourceStorage: resource.MustParse(c.allocated)}
		}
		stage, cause := StageOf(claim, resource.MustParse("2Gi"), !c.unmounted)
		got := string(stage)
		switch restart, why := (Growth{stage, cause, c.lasted, c.restarted}).Next(Patience{Error: time.Minute, Silence: 3 * time.Minute}); {
		case restart:
			got += ", restart"
		case why != "":
			got += ", give up"
		}
		if got != c.want {
			t.Errorf("%s: %s, want %s", name, got, c.want)
		}
	}
}

// batchOf has a rollout of its own set for each letter: Waiting, Running, Paused or Done.
func batchOf(letters string) (all []*v1alpha1.VolumeRollout) {
	phases := map[rune]v1alpha1.RolloutPhase{'R': v1alpha1.RolloutRunning, 'P': v1alpha1.RolloutPaused, 'D': v1alpha1.RolloutDone}
	for i, letter := range letters {
		name := string(rune('0' + i))
		r := &v1alpha1.VolumeRollout{ObjectMeta: metav1.ObjectMeta{Name: name, UID: types.UID(name)}}
		r.Spec = v1alpha1.RolloutSpec{Batch: &v1alpha1.Batch{Name: "b", Parallel: 2, Position: int32(i)}, Paused: letter == 'P'}
		r.Spec.Swap.StatefulSet, r.Status.Phase = name, phases[letter]
		all = append([]*v1alpha1.VolumeRollout{r}, all...)
	}
	return all
}

func TestBatchTakesTurns(t *testing.T) {
	for letters, want := range map[string]string{"WWW": "01", "RWW": "1", "RRW": "", "DRWW": "2", "PWWW": "12", "WRRR": ""} {
		all := batchOf(letters)
		if got := strings.Join(sift.Map(Due(all[0].Spec.Batch, all), (*v1alpha1.VolumeRollout).GetName), ""); got != want {
			t.Errorf("%s: %q are due, want %q", letters, got, want)
		}
	}
}

func TestResumedRolloutGetsThePlaceBeforeOneThatWaitsForIt(t *testing.T) {
	all := batchOf("WW")
	resumed, waiting := all[0], all[1]
	resumed.Status = v1alpha1.RolloutStatus{Phase: v1alpha1.RolloutPaused, Members: []v1alpha1.RolloutMember{{}}}
	resumed.Spec.Batch.Owner, waiting.Spec.Batch.Owner = "x", "x"
	if due := Due(&v1alpha1.Batch{Name: "b", Parallel: 1}, all); len(due) != 1 || due[0] != resumed {
		t.Errorf("%v are due, want the resumed one", due)
	}
}

func TestPodIsRestartedOnlyIfItsSuccessorCanMountTheVolume(t *testing.T) {
	for cause, want := range map[string]bool{"": true, "code = FailedPrecondition desc = in use": true,
		"code = Internal desc = resize2fs": false} {
		if restart, why := (Growth{Stage: FileSystem, Cause: cause}).Next(Patience{}); restart != want || (why == "") != want {
			t.Errorf("after %q, restart is %t and the reason to give up is %q", cause, restart, why)
		}
	}
}

func TestMemberThatIsDownAfterItsRestartMayBeSwapped(t *testing.T) {
	w := workload("RD")
	w.Members[1].Restarted = true
	if why := w.WhyNotStop(w.Queue()[0]); why != "" {
		t.Errorf("the rollout waits, since %s", why)
	}
}

func TestOneRolloutHasAWorkload(t *testing.T) {
	type rollout = v1alpha1.VolumeRollout
	sameSet := func(first, second *rollout) { second.Spec.Swap.StatefulSet = first.Spec.Swap.StatefulSet }
	for name, c := range map[string]struct {
		change                  func(first, second *rollout)
		firstWaits, secondWaits bool
	}{
		"two sets":  {change: func(_, _ *rollout) {}},
		"one set":   {change: sameSet, secondWaits: true},
		"one owner": {change: func(a, b *rollout) { a.Spec.Batch.Owner, b.Spec.Batch.Owner = "x", "x" }, secondWaits: true},
		"one claim": {secondWaits: true, change: func(a, b *rollout) {
			a.Spec.Swap.Replaces, b.Spec.Swap.Replaces = map[string]types.UID{"c": ""}, map[string]types.UID{"c": ""}
		}},
		"the first has ended": {change: func(a, b *rollout) { sameSet(a, b); a.Status.Phase = v1alpha1.RolloutDone }},
		"the second has begun": {firstWaits: true, secondWaits: true, change: func(a, b *rollout) {
			sameSet(a, b)
			b.Status.Members = []v1alpha1.RolloutMember{{}}
		}},
	} {
		all := batchOf("WW")
		second, first := all[0], all[1]
		c.change(first, second)
		if got, want := [2]bool{Rival(first, all) != nil, Rival(second, all) != nil}, [2]bool{c.firstWaits, c.secondWaits}; got != want {
			t.Errorf("%s: whether each has a rival is %v, want %v", name, got, want)
		}
	}
}

func TestPartHasOnlyItsMembersClaims(t *testing.T) {
	whole := v1alpha1.SwapSpec{StatefulSet: "db", Ordinals: []int32{1, 11},
		Replaces: map[string]types.UID{"data-db-1": "a", "data-db-11": "b"}}
	whole.From.Custom = &v1alpha1.CustomSource{Sizes: map[string]v1alpha1.Size{"data-db-1": "1Gi", "data-db-11": "2Gi"}}
	part := Part(whole, "db-1")
	if len(part.Ordinals) != 1 || len(part.Replaces) != 1 || len(part.From.Custom.Sizes) != 1 ||
		part.From.Custom.Sizes["data-db-1"] != "1Gi" {
		t.Errorf("the part of db-1 is %+v with %+v", part, part.From.Custom)
	}
	if len(whole.Replaces) != 2 {
		t.Errorf("the whole has become %+v", whole)
	}
}
