package swap

import "sync"

const (
	// workers is how many swaps are worked on at once.
	workers = 48
	// The swaps whose members still run share these many workers, so that the rest are free for members that are down.
	upWorkers, upWorkersPerNamespace = 16, 4
)

// lanes keeps a namespace whose requests hang, as on a webhook, from holding up the swaps of any other.
type lanes struct {
	mu         sync.Mutex
	up         int
	namespaces map[string]*lane
}

// lane is what the swaps of one namespace share while they are worked on.
type lane struct {
	// checking makes Check and the storing of its plan one act, so that two swaps never share a member.
	checking  sync.Mutex
	users, up int
}

// enter returns nil if a swap must wait for a worker. A swap whose members are down never waits.
func (l *lanes) enter(namespace string, down bool) (_ *lane, leave func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	own := l.namespaces[namespace]
	if own == nil {
		own = &lane{}
	}
	up := 0
	if !down {
		if l.up >= upWorkers || own.up >= upWorkersPerNamespace {
			return nil, nil
		}
		up = 1
	}
	l.namespaces[namespace] = own
	l.up, own.up, own.users = l.up+up, own.up+up, own.users+1
	return own, func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.up, own.up, own.users = l.up-up, own.up-up, own.users-1
		if own.users == 0 {
			delete(l.namespaces, namespace)
		}
	}
}
