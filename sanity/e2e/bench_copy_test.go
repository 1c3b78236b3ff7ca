//go:build e2e && full

package e2e

import (
	"bufio"
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/sanity/internal/figure"
)

const (
	benchBytes = 2 << 30
	benchFiles = 20_000
	// changeFiles keeps changing the first file of each folder of a hundred, so the final pass has 1% of the files to copy.
	// It appends: on a disk that discards, cutting a file short can keep a process from ending for seconds.
	changeFiles = `head -c 64 /dev/urandom | tee -a /data/[0-9]*/0 >/dev/null`
	changePage  = `dd if=/dev/urandom of=/data/0/0 bs=8k count=1 seek=$(( RANDOM * 4 )) conv=notrunc 2>/dev/null`
)

// copyBench is a member whose volume is moved back and forth by copy.
type copyBench struct {
	*scene
	// downtime, firstPass and whole are in seconds, and memory is the sender's peak in MB.
	downtime, firstPass, whole, memory figure.Series
}

func newCopyBench(b *testing.B, change string, fill func(folder string)) *copyBench {
	s := newSwapScene(b, shipped)
	set := setOn("n2", shipped.name())
	set.Spec.VolumeClaimTemplates[0].Spec.Resources.Requests[corev1.ResourceStorage] = resource.MustParse("12Gi")
	// The change runs in the background, so that the member ends at once.
	round := "{ [ ! -e /data/filled ] || " + change + "; sleep 0.5; }"
	set.Spec.Template.Spec.Containers[0].Command[2] = strings.Replace(writeLog, "sleep 0.5", round, 1)
	s.create(set)
	_, v := s.awaitWriting("db-0", "data-db-0")
	folder := s.stored("volumes", v.id, "data")
	fill(folder)
	must(b, os.WriteFile(filepath.Join(folder, "filled"), nil, 0o644))
	return &copyBench{scene: s}
}

// writeFiles puts them a hundred to a folder, whose name starts with prefix.
func writeFiles(b *testing.B, root, prefix string, files, size int) {
	data := make([]byte, size)
	for i := range files {
		folder := filepath.Join(root, fmt.Sprint(prefix, i/100))
		must(b, os.MkdirAll(folder, 0o755))
		_, _ = rand.Read(data) // it never fails
		must(b, os.WriteFile(filepath.Join(folder, fmt.Sprint(i%100)), data, 0o644))
	}
}

// move takes the member to the other zone, and deletes the old volume.
func (c *copyBench) move(offset time.Duration) {
	old := c.awaitVolume("data-db-0")
	syscall.Sync()
	done := make(chan struct{})
	go func() {
		defer close(done)
		c.followSwap()
	}()
	c.downtime.Add(c.scene.downtime(offset, func() error {
		return outcome(c.try("move", "db-0", "--method=copy", "--keep-for=1s", "--zone", map[string]string{zoneA: zoneB, zoneB: zoneA}[old.zone]))
	}))
	<-done
	c.awaitDeleted(old)
	must(c.t, c.api.DeleteAllOf(context.Background(), &v1alpha1.VolumeSwap{}))
}

// followSwap times the next swap by the changes of its status.
func (c *copyBench) followSwap() {
	watcher, err := client.NewWithWatch(admin.Config, client.Options{Scheme: api.Scheme(), Mapper: api.RESTMapper()})
	must(c.t, err)
	changes, err := watcher.Watch(context.Background(), &v1alpha1.VolumeSwapList{},
		&client.ListOptions{Namespace: c.namespace, Raw: &metav1.ListOptions{ResourceVersion: "0"}})
	must(c.t, err)
	defer changes.Stop()
	var began time.Time
	var warm bool
	for change := range changes.ResultChan() {
		swap, is := change.Object.(*v1alpha1.VolumeSwap)
		if !is || swap.Status.Step == v1alpha1.StepDone {
			return
		}
		if len(swap.Status.Members) == 0 {
			continue
		}
		switch copied := swap.Status.Members[0].Copy; {
		case began.IsZero() && copied.Written:
			began = time.Now()
			c.firstPass.Add(c.awaitFirstPass().Seconds())
		case !warm && copied.Stage == v1alpha1.CopyWarm:
			warm = true
			peak, err := figure.PeakResident.Of(c.pid("ordinal-mover", c.mover("send").UID))
			must(c.t, err)
			c.memory.Add(peak)
		case copied.Stage == v1alpha1.CopyVerified:
			c.whole.Add(time.Since(began).Seconds())
			return
		}
	}
}

// awaitFirstPass returns the time that the sending mover logs for its first pass.
func (c *copyBench) awaitFirstPass() time.Duration {
	clients, err := kubernetes.NewForConfig(admin.Config)
	must(c.t, err)
	log, err := clients.CoreV1().Pods(c.namespace).GetLogs(c.mover("send").Name, &corev1.PodLogOptions{Follow: true}).Stream(c.t.Context())
	must(c.t, err)
	defer log.Close()
	for lines := bufio.NewScanner(log); lines.Scan(); {
		if match := firstPassLine.FindStringSubmatch(lines.Text()); match != nil {
			took, err := time.ParseDuration(match[1])
			must(c.t, err)
			return took
		}
	}
	c.t.Fatal("the sending mover has logged no first pass")
	return 0
}

var firstPassLine = regexp.MustCompile(`"Made a warm pass" pass=1 .* took="(.+)"`)

// serveRsync runs Debian's rsync as a daemon on n3, and returns the folder that it writes to.
func serveRsync(b *testing.B) string {
	folder, config := labFile("storage", "by-hand"), labFile("rsyncd.conf")
	must(b, os.WriteFile(config, fmt.Appendf(nil, "[copy]\npath = %s\nread only = no\nuid = 0\ngid = 0\nuse chroot = no\n", folder), 0o600))
	must(b, os.MkdirAll(folder, 0o755))
	lab(b, "node", "n3", "sh", "-c", `rsync --daemon --config="$0" --dparam=pidfile=/run/rsyncd.pid </dev/null >/dev/null 2>&1`, config)
	b.Cleanup(func() {
		lab(b, "node", "n3", "sh", "-c", "kill $(cat /run/rsyncd.pid)")
		must(b, os.RemoveAll(folder))
	})
	eventually(b, "rsync listens", func() error { return exec.Command("../lab/lab", "node", "n2", "rsync", "rsync://10.77.0.13/").Run() })
	return folder
}

// emptyFolder leaves folder with no files, and the disk with nothing to write.
func emptyFolder(t testing.TB, folder string) {
	must(t, os.RemoveAll(folder))
	must(t, os.Mkdir(folder, 0o755))
	syscall.Sync()
}

// rsync copies the member's files from n2 to n3, and flushes them.
func (c *copyBench) rsync(source, target string) {
	lab(c.t, "node", "n2", "sh", "-c", `rsync -aHAXS "$0/" rsync://10.77.0.13/copy/ && sync -f "$1"`, source, target)
}

// plainPass times one rsync while the member runs, as it does during a first pass.
func (c *copyBench) plainPass(target string) float64 {
	source := c.stored("volumes", c.awaitVolume("data-db-0").id, "data")
	emptyFolder(c.t, target)
	began := time.Now()
	c.rsync(source, target)
	return time.Since(began).Seconds()
}

// byHand returns the downtime of a stop, one rsync and a start. It spends no time on claims.
func (c *copyBench) byHand(offset time.Duration, target string) float64 {
	source := c.stored("volumes", c.awaitVolume("data-db-0").id, "data")
	emptyFolder(c.t, target)
	return c.scene.downtime(offset, func() error {
		c.kubectl("scale", "statefulset", "db", "--replicas=0")
		c.kubectl("wait", "--for=delete", "pod/db-0", "--timeout", patience.String())
		c.rsync(source, target)
		c.kubectl("scale", "statefulset", "db", "--replicas=1")
		return nil
	})
}

// rest keeps a member from using the machine while another is measured.
func (c *copyBench) rest() {
	must(c.t, os.Remove(c.stored("volumes", c.awaitVolume("data-db-0").id, "data", "filled")))
}

func beside(series figure.Series, name string, target figure.Target) figure.Series {
	series.Name, series.Target = name, target
	return series
}

// BenchmarkCopy times moves by copy of a volume that keeps changing.
func BenchmarkCopy(b *testing.B) {
	withTools(b, toolsImage)
	const rounds = 5
	offset := func(round int) time.Duration { return time.Duration(round) * time.Second / rounds }
	usual := newCopyBench(b, changeFiles, func(root string) { writeFiles(b, root, "", benchFiles, benchBytes/benchFiles) })
	target := serveRsync(b)
	var restarts, byHand, plain figure.Series
	for round := range rounds {
		restarts.Add(usual.scene.downtime(offset(round), func() error { return api.Delete(context.Background(), usual.pod("db-0")) }))
		byHand.Add(usual.byHand(offset(round), target))
		plain.Add(usual.plainPass(target))
		usual.move(offset(round))
	}
	usual.rest()
	figure.Figure{What: "Downtime in a copy of 2 GiB in 20,000 files", Unit: "s", Ours: usual.downtime, Beside: []figure.Series{
		beside(restarts, "a restart of its pod", figure.AtMost(2)), beside(byHand, "stop, one rsync, start", figure.AtMost(0.5)),
	}}.Save(b)
	figure.Figure{What: "Its first pass", Unit: "s", Ours: usual.firstPass,
		Beside: []figure.Series{beside(plain, "one rsync", figure.AtMost(1/0.8))}}.Save(b)

	measure := func(change string, fill func(string)) *copyBench {
		bench := newCopyBench(b, change, fill)
		for round := range rounds {
			bench.move(offset(round))
		}
		bench.rest()
		return bench
	}
	large := measure(changeFiles, func(root string) {
		writeFiles(b, root, "", benchFiles, benchBytes/benchFiles)
		writeFiles(b, root, "cold-", 128, 4*benchBytes/128)
	})
	figure.Figure{What: "Downtime in a copy of 10 GiB with the same changes", Unit: "s", Ours: large.downtime,
		Beside: []figure.Series{beside(usual.downtime, "2 GiB", figure.Under(1.2))}}.Save(b)

	many, tenfold := measure(changeFiles, func(root string) { writeFiles(b, root, "", 10*benchFiles, benchBytes/benchFiles/10) }), figure.AtMost(10)
	figure.Figure{What: "Downtime in a copy of 200,000 files", Unit: "s", Ours: many.downtime,
		Beside: []figure.Series{beside(usual.downtime, "20,000", tenfold)}}.Save(b)
	figure.Figure{What: "All passes over 200,000 files", Unit: "s", Ours: many.whole,
		Beside: []figure.Series{beside(usual.whole, "20,000", tenfold)}}.Save(b)
	figure.Figure{What: "Sending mover's peak memory, 200,000 files", Unit: "MB", Ours: many.memory,
		Beside: []figure.Series{beside(usual.memory, "20,000", tenfold)}}.Save(b)

	hot := measure(changePage, func(root string) { writeFiles(b, root, "", 1, benchBytes/2) })
	figure.Figure{What: "Downtime in a copy of one changing file of 1 GiB", Unit: "s", Ours: hot.downtime,
		Beside: []figure.Series{beside(restarts, "a restart of its pod", figure.Target{})}}.Save(b)
}
