package guard

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"

	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

// paths is a set of one volume's places.
type paths uint16

func (p place) path() paths { return 1 << (p.node*slots + p.slot) }

func pathsOf(node int) paths { return (1<<slots - 1) << (node * slots) }

// knowledge is what callers can know of one volume. A call of unknown outcome may land at any time
// until the next confirmed change of its path. Keeping that here, and not as a call that never
// returns, spares porcupine a search that doubles with each such call.
type knowledge struct {
	// mounted is as last confirmed or seen.
	mounted              paths
	mayMount, mayUnmount paths
}

// step is the one-holder model: nothing is mounted on a node while another surely has the volume.
// A refusal is always allowed if it names another node, since a hold may outlast its mounts.
func (k knowledge) step(c call) (next knowledge, legal bool) {
	path := c.path()
	heldElsewhere := k.mounted&^k.mayUnmount&^pathsOf(c.node) != 0
	settled := knowledge{mounted: k.mounted &^ path, mayMount: k.mayMount &^ path, mayUnmount: k.mayUnmount &^ path}
	switch {
	case c.outcome == refused:
		return k, c.verb == mount && c.holder != c.node
	case c.outcome == unknown && c.verb == mount:
		k.mayMount |= path
		return k, true
	case c.outcome == unknown && c.verb != look:
		k.mayUnmount |= path
		return k, true
	case c.outcome == unknown:
		return k, true
	case c.outcome == absent:
		legal = k.mounted&^k.mayUnmount&path == 0
		k.mounted &^= path
		return k, legal
	case c.verb == look:
		legal = (k.mounted|k.mayMount)&path != 0 && !heldElsewhere
		k.mounted |= path
		return k, legal
	case c.verb == mount:
		settled.mounted |= path
		return settled, !heldElsewhere
	}
	return settled, true
}

var oneHolder = porcupine.Model{
	Partition: func(operations []porcupine.Operation) [][]porcupine.Operation {
		byVolume := map[volume][]porcupine.Operation{}
		for _, operation := range operations {
			v := operation.Input.(call).volume
			byVolume[v] = append(byVolume[v], operation)
		}
		return slices.Collect(maps.Values(byVolume))
	},
	Init: func() any { return knowledge{} },
	Step: func(state, input, _ any) (bool, any) {
		next, legal := state.(knowledge).step(input.(call))
		return legal, next
	},
	DescribeOperation: func(input, _ any) string { return input.(call).String() },
	DescribeState: func(state any) string {
		k := state.(knowledge)
		return fmt.Sprintf("mounted %09b, may mount %09b, may unmount %09b", k.mounted, k.mayMount, k.mayUnmount)
	},
}

// checkTime is far more than a check takes. Running out of it is a failure.
const checkTime = 5 * time.Minute

func operations(calls []call) []porcupine.Operation {
	all := make([]porcupine.Operation, len(calls))
	for i, c := range calls {
		all[i] = porcupine.Operation{ClientId: c.node*slots + c.slot, Input: c, Call: int64(c.start), Return: int64(c.end)}
	}
	return all
}

func check(calls []call) porcupine.CheckResult {
	return porcupine.CheckOperationsTimeout(oneHolder, operations(calls), checkTime)
}

func TestModelTellsGoodHistoriesFromBad(t *testing.T) {
	a, a2, b := place{node: 0, slot: 1}, place{node: 0, slot: 2}, place{node: 1, slot: 1}
	other := place{volume: volume{id: "other"}, node: 1, slot: 1}
	do := func(v verb, p place, result outcome) call { return call{verb: v, place: p, outcome: result} }
	early := func(c call) call { // it overlaps the call before it
		c.start = -7
		return c
	}
	for want, histories := range map[porcupine.CheckResult]map[string][]call{
		porcupine.Ok: {
			"a handover":                 {do(mount, a, done), do(mount, b, refused), do(undo, a, done), do(mount, b, done)},
			"a mount that meets an undo": {do(mount, a, done), do(mount, b, done), early(do(undo, a, done))},
			"two pods on one node":       {do(mount, a, done), do(mount, a2, done)},
			"two volumes":                {do(mount, a, done), do(mount, other, done)},
			"a mount that never lands":   {do(mount, a, unknown), do(mount, b, done)},
			"a mount that lands late":    {do(mount, a, unknown), do(look, a, absent), do(look, a, done)},
			"an undo that lands late":    {do(mount, a, done), do(undo, a, unknown), do(look, a, done), do(mount, b, done)},
			"a skipped undo":             {do(mount, a, done), do(vanish, a, done), do(mount, b, done)},
		},
		porcupine.Illegal: {
			"two nodes":                         {do(mount, a, done), do(mount, b, done)},
			"two nodes at the same time":        {do(mount, a, done), early(do(mount, b, done))},
			"one pod is left":                   {do(mount, a, done), do(mount, a2, done), do(undo, a, done), do(mount, b, done)},
			"a refused node's undo":             {do(mount, a, done), do(mount, b, refused), do(undo, b, done), do(mount, b, done)},
			"a late mount beside another":       {do(mount, a, unknown), do(mount, b, done), do(look, a, done)},
			"a late mount, seen, then another":  {do(mount, a, unknown), do(look, a, done), do(mount, b, done)},
			"an undo that was overruled":        {do(undo, a, unknown), do(mount, a, done), do(mount, b, done)},
			"a refused call that was forwarded": {do(mount, b, refused), do(look, b, done)},
			"a mount that is gone":              {do(mount, a, done), do(look, a, absent)},
			"the holder is refused":             {do(mount, a, done), do(mount, a2, refused)},
		},
	} {
		for name, calls := range histories {
			for i := range calls {
				calls[i].start += time.Duration(10 * i)
				calls[i].end = time.Duration(10*i + 5)
			}
			if err := rig.Is(name, check(calls), want); err != nil {
				t.Error(err)
			}
		}
	}
}
