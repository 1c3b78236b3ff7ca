package rewrite

import (
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"testing"
	"time"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/ledger"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

// fileStore gives each replica a link of its own to the ledger's folder.
type fileStore struct {
	t     *testing.T
	links string

	mu      sync.Mutex
	files   *rig.Files
	rounds  int
	objects []runtime.Object
}

func newFileStore(t *testing.T) store {
	s := &fileStore{t: t, links: rig.Dir(t), files: rig.NewFiles(t)}
	for n := range replicas {
		rig.OK(t, os.Symlink(filepath.Dir(s.files.LedgerPath), s.link(n)))
	}
	return s
}

func (s *fileStore) link(replica int) string { return filepath.Join(s.links, fmt.Sprint(replica)) }

func (s *fileStore) flags(replica int) []string {
	return []string{"--ledger=" + filepath.Join(s.link(replica), filepath.Base(s.files.LedgerPath)), "--objects=" + s.files.ObjectsPath}
}

func (s *fileStore) records() *ledger.Ledger { return s.files.Ledger }

// namespace drops the last round's objects, since every replica parses the whole file after each change.
func (s *fileStore) namespace() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.files.Remove(s.objects...)
	s.objects, s.rounds = nil, s.rounds+1
	return fmt.Sprint("round-", s.rounds)
}

func (s *fileStore) add(objects ...client.Object) {
	s.mu.Lock()
	defer s.mu.Unlock()
	before := len(s.objects)
	for _, object := range objects {
		s.objects = append(s.objects, object)
	}
	s.files.Add(s.objects[before:]...)
}

func (s *fileStore) addSnapshot(snapshot *snapshotv1.VolumeSnapshot, content *snapshotv1.VolumeSnapshotContent) {
	s.add(snapshot, content)
}

func (s *fileStore) cut(replica int) func() {
	rename := func(from, to string) {
		if err := os.Rename(from, to); err != nil {
			s.t.Error(err)
		}
	}
	link := s.link(replica)
	rename(link, link+".away")
	return func() { rename(link+".away", link) }
}

func (s *fileStore) faults() []fault {
	return []fault{{name: "ledger late", beside: func(a *attempt) {
		time.Sleep(a.moment)
		file, err := os.Open(s.files.LedgerPath)
		if err == nil {
			defer file.Close()
			err = syscall.Flock(int(file.Fd()), syscall.LOCK_EX)
		}
		if err != nil {
			s.t.Error(err)
		}
		_ = abandon(a)
	}}}
}
