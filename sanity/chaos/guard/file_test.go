package guard

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
	"github.com/csi-ordinal/csi-ordinal/sanity/internal/chaos"
)

func TestOneWriterOnTheFile(t *testing.T) {
	prove(t, chaos.Size(4_000, 100_000), newFileLedger)
}

// A file has no replies to lose. Its late reply is a lock that another process keeps, its late
// write is that of a process frozen in a transaction, and its lost reply that of one killed there.
const (
	fileLocked    fault = "held file locks"
	frozenInWrite fault = "freezes in a ledger write"
	killedInWrite fault = "kills in a ledger write"
)

type fileLedger struct {
	*rig.Files
	run *run
}

func newFileLedger(r *run) faultyLedger {
	l := fileLedger{Files: rig.NewFiles(r.t), run: r}
	for _, v := range volumes {
		l.Add(v.pv())
	}
	return l
}

func (l fileLedger) faults() []fault { return []fault{fileLocked, frozenInWrite, killedInWrite} }

func (l fileLedger) calm() {}

func (l fileLedger) holds(ctx context.Context) ([]*v1alpha1.VolumeHold, error) {
	return l.Ledger.Holds(ctx, "", "")
}

// join gives the host a link of its own, so that it can be cut off alone.
func (l fileLedger) join(h *host) ([]string, []strike) {
	link := filepath.Join(rig.Dir(l.run.t), "ledger")
	rig.OK(l.run.t, os.Symlink(l.LedgerPath, link))
	cut := func(length time.Duration) error {
		before := ledgerErrors(h)
		err := os.Remove(link)
		if time.Sleep(length); ledgerErrors(h) > before {
			l.run.counts.add(ledgerCut)
		}
		return errors.Join(err, os.Symlink(l.LedgerPath, link))
	}
	return []string{"--ledger=" + link, "--objects=" + l.ObjectsPath, "--ledger-timeout=300ms", "--sweep-interval=40ms"}, []strike{
		cut, l.lock,
		l.inWrite(h, frozenInWrite, h.thawAfter),
		l.inWrite(h, killedInWrite, h.kill),
	}
}

func ledgerErrors(h *host) int { return strings.Count(h.proxy.Output(), "no such file") }

func (l fileLedger) lock(length time.Duration) error {
	file, err := os.Open(l.LedgerPath)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX); err != nil {
		return err
	}
	l.run.counts.add(fileLocked)
	time.Sleep(length)
	return nil
}

// inWrite stops the proxy again and again until it is caught with the file's write lock, and then strikes.
func (l fileLedger) inWrite(h *host, name fault, then strike) strike {
	return func(length time.Duration) error {
		writing := regexp.MustCompile(fmt.Sprintf(`(?m)^\d+: FLOCK +ADVISORY +WRITE +%d `, h.proxy.PID()))
		for range 200 {
			if err := h.stop(); err != nil {
				return err
			}
			locks, err := os.ReadFile("/proc/locks")
			if writing.Match(locks) {
				l.run.counts.add(name)
				return then(length)
			}
			if err := errors.Join(err, h.proxy.Signal(syscall.SIGCONT)); err != nil {
				return err
			}
			time.Sleep(3 * time.Millisecond)
		}
		return nil
	}
}
