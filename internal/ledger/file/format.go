package file

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"hash/fnv"
	"os"
	"strconv"

	"go.etcd.io/bbolt"
)

// Format 1 of the ledger file has three buckets. "records" and "holds" map an object's name to
// four bytes of checksum followed by its JSON. "meta" has "format", the format in decimal, and
// "sum", the XOR of all those checksums; its sequence is the last version given out.
// bbolt checks none of its data pages, which is why the sums are there.
const fileFormat = 1

const (
	metaBucket    = "meta"
	recordsBucket = "records"
	holdsBucket   = "holds"
	formatKey     = "format"
	sumKey        = "sum"
	sumSize       = 4
)

var errInitialized = errors.New("already initialized")

func damaged(cause string) error {
	return fmt.Errorf("damaged, or not a ledger (%s); restore it, or move it away once no volume is mounted", cause)
}

func isBlank(tx *bbolt.Tx) bool {
	first, _ := tx.Cursor().First()
	return first == nil
}

func initialize(tx *bbolt.Tx) error {
	if !isBlank(tx) {
		return errInitialized // an error, so that nothing is written
	}
	for _, name := range []string{metaBucket, recordsBucket, holdsBucket} {
		if _, err := tx.CreateBucket([]byte(name)); err != nil {
			return err
		}
	}
	meta := tx.Bucket([]byte(metaBucket))
	return errors.Join(meta.Put([]byte(formatKey), []byte(strconv.Itoa(fileFormat))), meta.Put([]byte(sumKey), make([]byte, sumSize)))
}

func checkFormat(tx *bbolt.Tx) error {
	meta := tx.Bucket([]byte(metaBucket))
	if meta == nil {
		return damaged("it has no format")
	}
	format, err := strconv.Atoi(string(meta.Get([]byte(formatKey))))
	switch {
	case err != nil || format < 1:
		return damaged("it has no format")
	case format > fileFormat:
		return fmt.Errorf("its format is %d and this program reads up to %d; run the newer ordinal-proxy that wrote it", format, fileFormat)
	case tx.Bucket([]byte(recordsBucket)) == nil || tx.Bucket([]byte(holdsBucket)) == nil || len(meta.Get([]byte(sumKey))) != sumSize:
		return damaged("a part is missing")
	}
	return nil
}

// verify reads the whole file.
func verify(tx *bbolt.Tx, path string) error {
	if err := verifyPages(tx, path); err != nil || isBlank(tx) {
		return err
	}
	if err := checkFormat(tx); err != nil {
		return err
	}
	sum := binary.BigEndian.Uint32(tx.Bucket([]byte(metaBucket)).Get([]byte(sumKey)))
	for _, name := range []string{recordsBucket, holdsBucket} {
		err := tx.Bucket([]byte(name)).ForEach(func(key, value []byte) error {
			_, err := unseal(key, value)
			sum ^= sumOf(value)
			return err
		})
		if err != nil {
			return err
		}
	}
	if sum != 0 {
		return damaged("entries are missing")
	}
	var first error
	for err := range tx.Check() {
		if first == nil {
			first = damaged(err.Error())
		}
	}
	return first
}

// verifyPages wants both of bbolt's root pages whole. With only one, bbolt silently opens an older state.
func verifyPages(tx *bbolt.Tx, path string) error {
	file, err := os.Open(path) //nolint:gosec // the user names this file
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	if info, err := file.Stat(); err != nil || info.Size() < tx.Size() {
		return damaged("it is cut short")
	}
	for page := range 2 {
		if _, err := readRoot(file, int64(page*tx.DB().Info().PageSize)); err != nil {
			return err
		}
	}
	return nil
}

// The checksummed part of a root page, which its FNV-1a sum follows, and two fields' places within that part.
const (
	rootStart, rootLength         = 16, 56
	rootPageSize, rootTransaction = 8, 48
)

// readRoot returns the checksummed part of the root page at offset.
func readRoot(file *os.File, offset int64) ([]byte, error) {
	root := make([]byte, rootLength+8)
	if _, err := file.ReadAt(root, offset+rootStart); err != nil {
		return nil, err
	}
	sum := fnv.New64a()
	_, _ = sum.Write(root[:rootLength])
	if sum.Sum64() != binary.NativeEndian.Uint64(root[rootLength:]) {
		return nil, damaged("a root page has a wrong checksum")
	}
	return root[:rootLength], nil
}

func checksum(key, body []byte) uint32 {
	return crc32.Update(crc32.ChecksumIEEE(key), crc32.IEEETable, body)
}

func sumOf(value []byte) uint32 {
	if len(value) < sumSize {
		return 0
	}
	return binary.BigEndian.Uint32(value)
}

func unseal(key, value []byte) ([]byte, error) {
	if len(value) < sumSize || sumOf(value) != checksum(key, value[sumSize:]) {
		return nil, damaged("an entry has a wrong checksum")
	}
	return value[sumSize:], nil
}

// put stores body under key, or deletes the entry if body is nil, and keeps the file's sum right.
func put(tx *bbolt.Tx, bucket string, key, body []byte) error {
	entries, meta := tx.Bucket([]byte(bucket)), tx.Bucket([]byte(metaBucket))
	sum := sumOf(meta.Get([]byte(sumKey))) ^ sumOf(entries.Get(key))
	var err error
	if body == nil {
		err = entries.Delete(key)
	} else {
		value := append(binary.BigEndian.AppendUint32(nil, checksum(key, body)), body...)
		sum ^= sumOf(value)
		err = entries.Put(key, value)
	}
	return errors.Join(err, meta.Put([]byte(sumKey), binary.BigEndian.AppendUint32(nil, sum)))
}
