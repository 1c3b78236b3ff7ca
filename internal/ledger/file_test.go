package ledger_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.etcd.io/bbolt"

	"github.com/csi-ordinal/csi-ordinal/internal/ledger"
	"github.com/csi-ordinal/csi-ordinal/internal/ledger/file"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

func TestFileLedger(t *testing.T) {
	path := filepath.Join(t.TempDir(), "ledger")
	suite(t, func() *ledger.Ledger { return rig.Must(file.Open(t.Context(), path))(t) })
}

func filled(t *testing.T) (string, *ledger.Ledger) {
	path := filepath.Join(t.TempDir(), "ledger")
	l := rig.Must(file.Open(t.Context(), path))(t)
	for i := range 30 {
		k := key(t)
		k.ID = fmt.Sprint(i)
		rig.Must(l.Take(t.Context(), k, "the-holder", admission("/p", "t")))(t)
	}
	return path, l
}

func inBolt(t *testing.T, path string, change func(*bbolt.Tx) error) {
	db := rig.Must(bbolt.Open(path, 0o600, nil))(t)
	rig.OK(t, db.Update(change))
	rig.OK(t, db.Close())
}

func TestBadFileIsRefusedAndLeftUntouched(t *testing.T) {
	page := os.Getpagesize()
	rewrite := func(change func([]byte) []byte) func(*testing.T, string) {
		return func(t *testing.T, path string) {
			rig.OK(t, os.WriteFile(path, change(rig.Must(os.ReadFile(path))(t)), 0o600))
		}
	}
	overwrite := func(from, to int) func(*testing.T, string) {
		return rewrite(func(b []byte) []byte {
			copy(b[from:min(to, len(b))], bytes.Repeat([]byte{0xa5}, len(b)))
			return b
		})
	}
	for name, c := range map[string]struct {
		spoil func(*testing.T, string)
		want  string
	}{
		"text":             {rewrite(func([]byte) []byte { return []byte("holds: none\n") }), "damaged"},
		"cut short":        {rewrite(func(b []byte) []byte { return b[:4*page] }), "damaged"},
		"cut to one page":  {rewrite(func(b []byte) []byte { return b[:page] }), "damaged"},
		"first root page":  {overwrite(0, page), "damaged"},
		"second root page": {overwrite(page, 2*page), "damaged"},
		"data pages":       {overwrite(2*page, 1<<30), "damaged"},
		"a changed value":  {rewrite(func(b []byte) []byte { return bytes.ReplaceAll(b, []byte("the-holder"), []byte("the-bolder")) }), "wrong checksum"},
		"a lost entry": {func(t *testing.T, path string) {
			inBolt(t, path, func(tx *bbolt.Tx) error {
				first, _ := tx.Bucket([]byte("holds")).Cursor().First()
				return tx.Bucket([]byte("holds")).Delete(first)
			})
		}, "entries are missing"},
		"another program's": {func(t *testing.T, path string) {
			inBolt(t, path, func(tx *bbolt.Tx) error { return tx.DeleteBucket([]byte("meta")) })
		}, "not a ledger"},
		"newer": {func(t *testing.T, path string) {
			inBolt(t, path, func(tx *bbolt.Tx) error { return tx.Bucket([]byte("meta")).Put([]byte("format"), []byte("2")) })
		}, "its format is 2 and this program reads up to 1"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			path, _ := filled(t)
			c.spoil(t, path)
			before := rig.Must(os.ReadFile(path))(t)
			_, err := file.Open(t.Context(), path)
			if err == nil || !strings.Contains(err.Error(), c.want) || !strings.Contains(err.Error(), path) {
				t.Errorf("got %v, want an error that names the file and says %q", err, c.want)
			}
			rig.OK(t, rig.Is("untouched", bytes.Equal(before, rig.Must(os.ReadFile(path))(t)), true))
		})
	}
}

// A nearly full disk takes only the first blocks of a new file.
func TestFirstStartThatRanOutOfSpaceBlocksNoLaterOne(t *testing.T) {
	page := os.Getpagesize()
	for _, size := range []int{512, page, 2 * page, 3 * page, 4*page - 1, 4 * page} {
		path := filepath.Join(t.TempDir(), "ledger")
		rig.OK(t, rig.Must(bbolt.Open(path, 0o600, nil))(t).Close())
		rig.OK(t, os.Truncate(path, int64(size)))
		l, err := file.Open(t.Context(), path)
		if err != nil {
			t.Errorf("after %d bytes: %v", size, err)
			continue
		}
		rig.Must(l.Take(t.Context(), key(t), "node", admission("/p", "t")))(t)
	}
}

func TestFileThatGoesIsNotStartedAfresh(t *testing.T) {
	for name, lose := range map[string]func(string) error{"deleted": os.Remove, "emptied": func(path string) error { return os.Truncate(path, 0) }} {
		path, l := filled(t)
		rig.OK(t, lose(path))
		if _, err := l.Take(t.Context(), key(t), "second", admission("/p", "t")); err == nil {
			t.Errorf("a %s ledger gave out a hold", name)
		}
	}
}

func TestOpeningChangesNothing(t *testing.T) {
	path, _ := filled(t)
	before := rig.Must(os.ReadFile(path))(t)
	l := rig.Must(file.Open(t.Context(), path))(t)
	rig.OK(t, rig.Is("holds", len(rig.Must(l.Holds(t.Context(), "", ""))(t)), 30))
	rig.OK(t, rig.Is("untouched", bytes.Equal(before, rig.Must(os.ReadFile(path))(t)), true))
}
