package fakenode

import (
	"encoding/json"
	"fmt"
	"net/http"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/csi-ordinal/csi-ordinal/internal/base/moverapi"
)

// mover stands in for ordinal-mover, and copies the backend's writes. It works only when it is asked:
// the first request for a job leaves the job half done, and the second ends it.
type mover struct {
	backend *backend
	pod     types.UID
	// address is empty for an idle pod.
	address string
	stop    func()
	// sources and targets have the volumes' IDs, by the names that pair them.
	sources, targets map[string]string

	// The backend's mu guards these.
	job    moverapi.Job
	status moverapi.Status
}

func (m *mover) ServeHTTP(reply http.ResponseWriter, request *http.Request) {
	var job moverapi.Job
	if err := json.NewDecoder(request.Body).Decode(&job); err != nil {
		http.Error(reply, err.Error(), http.StatusBadRequest)
		return
	}
	status, running := m.answer(job)
	if !running {
		panic(http.ErrAbortHandler) // this drops the connection, as the end of a process does
	}
	_ = json.NewEncoder(reply).Encode(status) // the controller asks again
}

func (m *mover) answer(job moverapi.Job) (_ moverapi.Status, running bool) {
	m.backend.mu.Lock()
	defer m.backend.mu.Unlock()
	if m.backend.mounts[m.pod] == nil {
		return moverapi.Status{}, false
	}
	begins := !reflect.DeepEqual(job, m.job)
	if !begins && m.status.State != moverapi.Working {
		return m.status, true
	}
	m.job, m.status.Failure = job, m.work(job, begins)
	switch {
	case m.status.Failure != nil:
		m.status.State = moverapi.Failed
	case begins:
		m.status.State = moverapi.Working
	default:
		m.status.State = moverapi.Done
	}
	return m.status, true
}

// work does the first half of a job, or all of it.
func (m *mover) work(job moverapi.Job, half bool) *moverapi.Failure {
	b, receiver := m.backend, m.receiver(job.Receiver)
	if receiver == nil {
		return &moverapi.Failure{Cause: moverapi.Unreachable, Message: "nothing listens at " + job.Receiver}
	}
	if job.Task == moverapi.Check {
		for _, name := range job.Empty {
			if target := b.volumes[receiver.targets[name]]; target != nil && len(target.Writes) > 0 {
				return &moverapi.Failure{Cause: moverapi.NotEmpty, Volume: name, Message: "the new volume has files"}
			}
		}
		return nil
	}
	progress := moverapi.Progress{Pass: m.status.Progress.Pass}
	if half {
		progress.Pass++
	}
	for name, id := range m.sources {
		source, target := b.volumes[id], receiver.targets[name]
		if source == nil || b.volumes[target] == nil {
			return &moverapi.Failure{Cause: moverapi.Broken, Volume: name, Message: "one of the two volumes is missing"}
		}
		// The sender is on the writer's node, so it also sees what only that node's memory holds.
		writes := slices.Concat(source.Writes, b.unflushed[id])
		progress.TotalFiles += int64(len(writes))
		if half {
			writes = writes[:len(writes)/2]
		}
		progress.Files += int64(len(writes))
		b.overwrite(target, Disk{Writes: writes, Corrupt: source.Corrupt, Unfinished: half || job.Task != moverapi.Final})
	}
	m.status.Progress = progress
	return nil
}

// receiver is the running mover at address, or nil. With no address, m receives too.
func (m *mover) receiver(address string) *mover {
	if address == "" {
		return m
	}
	for _, other := range m.backend.mounts {
		if other.mover != nil && other.mover.address == address {
			return other.mover
		}
	}
	return nil
}

// overwrite gives a volume the contents of with. The caller holds mu.
func (b *backend) overwrite(id string, with Disk) {
	for _, disk := range b.sharing(id) {
		for _, m := range b.mounts {
			for claim, mounted := range m.volumes {
				if mounted == disk.ID && (m.mover == nil || slices.Contains(m.readOnly, mounted)) {
					b.harms = append(b.harms, fmt.Sprintf("a mover wrote to volume %q while it was mounted for claim %q", mounted, claim))
				}
			}
		}
		disk.Writes, disk.Corrupt, disk.Unfinished = slices.Clip(with.Writes), with.Corrupt, with.Unfinished
	}
}
