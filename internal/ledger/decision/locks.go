package decision

import (
	"context"
	"hash/maphash"
)

// memberLocks lets one claim of a member be decided at a time, so that the next finds the first one's
// decision. It spares conflicts within one process; overtake is what holds across replicas.
type memberLocks [64]chan struct{}

var lockSeed = maphash.MakeSeed()

func newMemberLocks() *memberLocks {
	var locks memberLocks
	for i := range locks {
		locks[i] = make(chan struct{}, 1)
	}
	return &locks
}

func (l *memberLocks) lock(ctx context.Context, member string) (unlock func(), err error) {
	lock := l[maphash.String(lockSeed, member)%uint64(len(l))]
	select {
	case lock <- struct{}{}:
		return func() { <-lock }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
